// Package starter drafts a configuration file from a site's Hadoop configuration.
package starter

import (
	"bytes"
	"cmp"
	_ "embed"
	"os"
	"os/exec"
	"os/user"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/bobbin-project/bobbin/internal/doctor/hadoopconf"
	"github.com/bobbin-project/bobbin/internal/task"
)

//go:embed bobbin.yml.tmpl
var text string

var file = template.Must(template.New("").Funcs(template.FuncMap{"quote": quote}).Parse(text))

// defaultHeapMB is for a site that names none. The shuffle's buffers come on top.
const defaultHeapMB = 1024

// Draft is what goes into the file.
type Draft struct {
	Master, User                      string
	HadoopConfDir, YarnHome, JavaHome string
	MasterGuessed, HomeGuessed        bool
	Stores                            []string // the best first
	HeapMB, JVMMemoryMB               int64
	SiteHeap                          bool
	Ports                             []hadoopconf.Port
}

// New drafts a file for the site in dir. master may be empty.
func New(dir, master string) (*Draft, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	site, err := hadoopconf.Load(dir)
	if err != nil {
		return nil, err
	}
	home, heap := yarnHome(site), site.HeapMB()
	d := &Draft{
		Master: cmp.Or(master, "127.0.0.1:5050"), MasterGuessed: master == "",
		YarnHome: cmp.Or(home, "/opt/hadoop"), HomeGuessed: home == "",
		HeapMB: cmp.Or(heap, defaultHeapMB), SiteHeap: heap > 0,
		HadoopConfDir: dir,
		JavaHome:      firstPath(site.Env["JAVA_HOME"], os.Getenv("JAVA_HOME")),
		User:          site.NodeManagerUser(),
	}
	d.JVMMemoryMB, d.Stores = task.JVMFor(d.HeapMB), stores(site, master, d.User)
	for _, port := range site.Ports() {
		// Two of Spark's services share one property.
		if !slices.ContainsFunc(d.Ports, func(p hadoopconf.Port) bool { return p.Property == port.Property }) {
			d.Ports = append(d.Ports, port)
		}
	}
	return d, nil
}

// YAML returns the file's text.
func (d *Draft) YAML() ([]byte, error) {
	var out bytes.Buffer
	err := file.Execute(&out, d)
	return out.Bytes(), err
}

func yarnHome(site *hadoopconf.Folder) string {
	candidates := []string{site.Env["HADOOP_YARN_HOME"], site.Env["YARN_HOME"], site.Env["HADOOP_HOME"]}
	if _, err := os.Stat(filepath.Join(site.Dir, "../../bin/yarn")); err == nil && strings.HasSuffix(site.Dir, "/etc/hadoop") {
		candidates = append(candidates, filepath.Join(site.Dir, "../.."))
	}
	candidates = append(candidates, os.Getenv("HADOOP_YARN_HOME"), os.Getenv("YARN_HOME"), os.Getenv("HADOOP_HOME"))
	if yarn, err := exec.LookPath("yarn"); err == nil {
		yarn, _ = filepath.EvalSymlinks(yarn)
		home := filepath.Dir(filepath.Dir(yarn))
		if _, err := os.Stat(filepath.Join(home, "libexec/yarn-config.sh")); err == nil { // JavaScript has a yarn too
			candidates = append(candidates, home)
		}
	}
	return firstPath(candidates...)
}

// firstPath passes over what only a shell could make a path of.
func firstPath(candidates ...string) string {
	for _, candidate := range candidates {
		if filepath.IsAbs(candidate) && !strings.ContainsAny(candidate, "$`") {
			return filepath.Clean(candidate)
		}
	}
	return ""
}

// stores prefers those that outlive the scheduler's machine.
func stores(site *hadoopconf.Folder, master, owner string) (urls []string) {
	quorum := cmp.Or(site.Get("yarn.resourcemanager.zk-address"), site.Get("hadoop.zk.address"), site.Get("ha.zookeeper.quorum"))
	if registry, ok := strings.CutPrefix(master, "zk://"); ok && quorum == "" {
		at := strings.LastIndex(registry, "@") + 1 // a password may have slashes
		servers, _, _ := strings.Cut(registry[at:], "/")
		quorum = registry[:at] + servers
	}
	if quorum = strings.Join(strings.Fields(quorum), ""); quorum != "" && !strings.Contains(quorum, "$") {
		urls = append(urls, "zk://"+strings.TrimSuffix(quorum, "/")+"/bobbin")
	}
	if strings.HasPrefix(site.Get("fs.defaultFS"), "hdfs://") {
		if me, err := user.Current(); err == nil {
			owner = cmp.Or(owner, me.Username)
		}
		urls = append(urls, "hdfs://"+path.Join("/user", owner, "bobbin"))
	}
	return append(urls, "file:///var/lib/bobbin")
}

var plain = regexp.MustCompile(`^[\w/][\w/.:,-]*[\w/]$`)

// quote leaves alone what YAML reads as it is written.
func quote(value string) string {
	if plain.MatchString(value) {
		return value
	}
	return strconv.Quote(value)
}
