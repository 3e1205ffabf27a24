package site_test

import (
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/bobbin-project/bobbin/yarnproto/site"
)

type files = map[string]string

// folder writes files, in which DIR stands for the folder itself.
func folder(t *testing.T, content files) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range content {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(text, "DIR", dir)), 0o644))
	}
	return dir
}

func conf(body string) string {
	return `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">` + body + `</configuration>`
}

func a(value string) string {
	return "<property><name>a</name><value>" + value + "</value></property>"
}

func TestLoad(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().
		String(`<?xml version="1.0" encoding="UTF-16"?>` + conf(a("é")))
	require.NoError(t, err)
	const core, yarn = "core-site.xml", "yarn-site.xml"

	for name, test := range map[string]struct {
		files files
		want  string
	}{
		"yarn after core":     {files{core: conf(a("1")), yarn: conf(a("2"))}, "2"},
		"resource types last": {files{yarn: conf(a("2")), "resource-types.xml": conf(a("3"))}, "3"},
		"final":               {files{core: conf(`<property><name> a </name><value>1</value><final>true</final></property>`), yarn: conf(a("2") + a("3"))}, "1"},
		"final with no value": {files{yarn: conf(a("1") + `<property name="a" final="true"/>` + a("2"))}, "1"},
		"attributes":          {files{yarn: conf(`<property name="a" value="1" final="true"/>` + a("2"))}, "1"},
		"empty element":       {files{yarn: conf(a("1") + a(""))}, "1"},
		"empty attribute":     {files{yarn: conf(a("1") + `<property name="a" value=""/>`)}, ""},
		"nested":              {files{yarn: conf(conf(a("1")))}, "1"},
		"CDATA and comments":  {files{yarn: conf(a("x<!-- no --><![CDATA[<&>]]>&amp;"))}, "x<&>&"},
		"entity":              {files{yarn: `<!DOCTYPE configuration [<!ENTITY rm "host">]>` + conf(a("&rm;:1"))}, "host:1"},
		"BOM and CRLF":        {files{yarn: "\ufeff<?xml version=\"1.0\"?>\r\n" + conf(a("x\r\ny"))}, "x\ny"},
		"Latin-1":             {files{yarn: `<?xml version="1.0" encoding="ISO-8859-1"?>` + conf(a("\xe9"))}, "é"},
		"UTF-16":              {files{yarn: utf16}, "é"},
		"include in place":    {files{yarn: conf(`<xi:include href="x.xml"/>` + a("2")), "x.xml": conf(a("1"))}, "2"},
		"include twice":       {files{yarn: conf(`<xi:include href="x.xml"/>` + a("2") + `<xi:include href="DIR/x.xml"/>`), "x.xml": a("1")}, "1"},
		"include by URL":      {files{yarn: conf(`<xi:include href="file://DIR/x.xml"/>`), "x.xml": a("1")}, "1"},
		"nested include":      {files{yarn: conf(`<xi:include href="d/x.xml"/>`), "d/x.xml": conf(`<xi:include href="d/y.xml"/>`), "d/y.xml": a("1")}, "1"},
		"fallback":            {files{yarn: conf(`<xi:include href="x.xml"><xi:fallback>` + a("2") + `</xi:fallback></xi:include>`)}, "2"},
		"fallback not needed": {files{yarn: conf(`<xi:include href="x.xml"><xi:fallback>` + a("2") + `</xi:fallback></xi:include>`), "x.xml": a("1")}, "1"},
	} {
		t.Run(name, func(t *testing.T) {
			c, err := site.Load(folder(t, test.files))
			require.NoError(t, err)
			got, ok := c.Lookup("a")
			assert.True(t, ok)
			assert.Equal(t, test.want, got)
		})
	}
}

func TestLoadSaysWhereAFaultIs(t *testing.T) {
	for want, content := range map[string]files{
		"has none of core-site.xml":                {"hdfs-site.xml": conf("")},
		"yarn-site.xml:3: bad XML":                 {"yarn-site.xml": conf("\n<property>\n</name>")},
		"yarn-site.xml:1: the file has no":         {"yarn-site.xml": ""},
		`unsupported charset: "morse"`:             {"yarn-site.xml": `<?xml version="1.0" encoding="morse"?>` + conf("")},
		"yarn-site.xml:2: the included file":       {"yarn-site.xml": conf("\n" + `<xi:include href="x.xml"/>`)},
		"yarn-site.xml:1: cannot include http":     {"yarn-site.xml": conf(`<xi:include href="http://conf.invalid/x.xml"/>`)},
		"x.xml:1: yarn-site.xml ends up including": {"yarn-site.xml": conf(`<xi:include href="x.xml"/>`), "x.xml": conf(`<xi:include href="yarn-site.xml"/>`)},
	} {
		_, err := site.Load(folder(t, content))
		assert.ErrorContains(t, err, want)
	}
	_, err := site.Load(filepath.Join(t.TempDir(), "absent"))
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestBadXMLComesWithItsFix(t *testing.T) {
	for text, want := range map[string]string{
		conf(a("R & M")):                     "write &amp; for &",
		conf(a("1 < 2")):                     "&lt; for <",
		conf(a("caf\xe9")):                   "save the file as UTF-8",
		conf("<!-- old <!-- older --> -->"):  "the inner comment",
		conf("<property name=“a”/>"):         "in plain quotes",
		conf("<property><name>a</property>"): "close each tag",
		"<configuration>" + a("1"):           "close each tag",
		conf("") + a("1"):                    "<property> comes after the end of <configuration>: move it inside",
		`<?xml version="1.1"?>` + conf(""):   `start it with <?xml version="1.0"?>`,
	} {
		_, err := site.Load(folder(t, files{"yarn-site.xml": text}))
		assert.ErrorContains(t, err, "yarn-site.xml:1: ", text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestPropertiesKnowTheirLine(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(conf("\r\n" + `<property name="c" value="4"/>`))
	require.NoError(t, err)
	dir := folder(t, files{
		"yarn-site.xml": conf("\n" + a("1") + "\n<!--\n" + a("2") + "-->\n" + `<property name="b" value="3"/><xi:include href="d/more.xml"/>`),
		"d/more.xml":    utf16,
		"unused.xml":    conf(`<property name="d" value="5"/>`),
	})
	c, err := site.Load(dir)
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b", "c"}, c.Names())
	for name, origin := range map[string]string{"a": "/yarn-site.xml:2", "b": "/yarn-site.xml:5", "c": "/d/more.xml:2", "d": ""} {
		assert.Equal(t, dir+origin, c.Origin(name))
	}
}

func TestMiswrittenPropertiesAreSkippedAsHadoopDoesAndNamed(t *testing.T) {
	dir := folder(t, files{"yarn-site.xml": conf(`<property><name>a</name><vaule>1</vaule></property>
<property><Name>b</Name><value>2</value></property>
<property><name>c</name><value>3</value><name>d</name><value>4</value></property>
<property><name>e</name><value/><description>Empty on purpose</description></property>
<property><name>f</name><value>5</value><note>A stray element does no harm here</note></property>`)})
	c, err := site.Load(dir)
	require.NoError(t, err)
	assert.Equal(t, []string{"d", "f"}, c.Names())
	assert.Equal(t, []string{
		dir + "/yarn-site.xml:1: a has <vaule> and no <value>",
		dir + "/yarn-site.xml:2: a <property> has no <name>",
		dir + "/yarn-site.xml:3: c shares its <property> with a later <name>",
	}, c.Skipped())
}

func TestExpansion(t *testing.T) {
	t.Setenv("SET", "set")
	t.Setenv("EMPTY", "")
	me, err := user.Current()
	require.NoError(t, err)
	for written, want := range map[string]string{
		" ${host}:${port} ":        "rm:1",
		"${${which}}":              "rm",
		"${host}/${nil}/${port}":   "rm/${nil}/${port}",
		"${} ${a b} $host ${host":  "${} ${a b} $host ${host",
		"/tmp/${user.name}":        "/tmp/" + me.Username,
		"${env.SET}${env.UNSET}":   "set${env.UNSET}",
		"${env.SET:-d}":            "set",
		"${env.EMPTY:-d}":          "d",
		"${env.EMPTY-d}":           "",
		"${env.UNSET-a-b}":         "a-b",
		"${env.UNSET:-${host}}":    "rm",
		"${host}${a}":              "${host}${a}",
		"${ping}":                  "${ping}",
		"${env.THEIRS}${log.home}": "x/logs",
	} {
		c := site.New(map[string]string{
			"a": written, "host": "rm", "port": "1", "which": "host",
			"ping": "${pong}", "pong": "${ping}", "log.home": "loses",
		}).WithVariables(map[string]string{"env.THEIRS": "x", "log.home": "/logs"})
		assert.Equal(t, want, c.Get("a"), written)
	}
}

func TestTypedValues(t *testing.T) {
	c := site.New(map[string]string{"list": " a, b\n c,,", "ten": " 010 ", "hex": "-0x10", "yes": "TRUE", "no": "false"})
	assert.Equal(t, []string{"a", "b", "c"}, c.List("list"))
	assert.Empty(t, c.List("unset"))
	for name, want := range map[string]int64{"ten": 10, "hex": -16, "unset": 7} {
		got, err := c.Int(name, 7)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	assert.True(t, c.Bool("yes", false))
	assert.False(t, c.Bool("no", true))
	assert.True(t, c.Bool("ten", true))

	c, err := site.Load(folder(t, files{"yarn-site.xml": conf("\n\n" + a("8g"))}))
	require.NoError(t, err)
	_, err = c.Int("a", 0)
	assert.ErrorContains(t, err, `yarn-site.xml:3: a is "8g"`)
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	dir := folder(t, files{"a&b.xml": conf(a("theirs") + `<property name="b" value="kept"/>`)})
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`x[a-z<>&"'\]\[!é \r\n]*x`).Draw(t, "value")
		file := site.File{Properties: map[string]string{"a": value}, Final: true, Includes: []string{"a&b.xml"}}
		require.NoError(t, file.Write(filepath.Join(dir, "core-site.xml")))
		c, err := site.Load(dir)
		require.NoError(t, err)
		assert.Equal(t, value, c.Get("a"))
		assert.Equal(t, "kept", c.Get("b"))
	})
}
