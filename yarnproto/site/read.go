package site

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// loader gathers the properties of one folder.
type loader struct {
	dir      string
	settings map[string]setting
	final    map[string]bool
	skipped  []string
	open     []string // the chain of includes that is being read
}

// element is any XML element. Hadoop goes by local names and has no schema.
type element struct {
	name     string
	line     int
	attrs    map[string]string
	text     string
	children []*element
}

func (l *loader) load(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	document, err := parse(path, data)
	if err != nil {
		return err
	}
	l.open = append(l.open, path)
	defer func() { l.open = l.open[:len(l.open)-1] }()
	return l.walk(path, document)
}

func (l *loader) walk(path string, parent *element) error {
	for _, e := range parent.children {
		var err error
		switch e.name {
		case "property":
			l.property(path, e)
		case "include":
			err = l.include(path, e)
		default:
			err = l.walk(path, e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) property(path string, e *element) {
	name, final := e.attrs["name"], e.attrs["final"]
	value, hasValue := e.attrs["value"]
	origin := fmt.Sprintf("%s:%d", path, e.line)
	for _, field := range e.children {
		switch {
		case field.name == "name":
			if name != "" {
				l.skip(origin, "%s shares its <property> with a later <name>", name)
			}
			name = strings.TrimSpace(field.text)
		case field.name == "final":
			final = field.text
		case field.name == "value" && field.text != "": // an empty element sets nothing, and clears nothing
			value, hasValue = field.text, true
		}
	}
	stray := slices.IndexFunc(e.children, func(field *element) bool { return !slices.Contains(fields, field.name) })
	switch {
	case name == "" && len(e.children) > 0:
		l.skip(origin, "a <property> has no <name>")
	case !hasValue && stray >= 0:
		l.skip(origin, "%s has <%s> and no <value>", name, e.children[stray].name)
	}
	if name == "" || l.final[name] {
		return
	}
	if hasValue {
		l.settings[name] = setting{value, origin}
	}
	l.final[name] = final == "true"
}

// fields are the elements that a property may have.
var fields = []string{"name", "value", "final", "description", "source", "tag"}

func (l *loader) skip(origin, format string, args ...any) {
	l.skipped = append(l.skipped, origin+": "+fmt.Sprintf(format, args...))
}

func (l *loader) include(path string, e *element) error {
	href, ok := e.attrs["href"]
	if !ok {
		return nil
	}
	target := href
	if u, err := url.Parse(href); err == nil && u.Scheme == "file" {
		target = u.Path + u.Opaque
	} else if strings.Contains(href, "://") {
		return fmt.Errorf("%s:%d: cannot include %s, which is not a file: copy it into %s", path, e.line, href, l.dir)
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(l.dir, target)
	}
	if slices.Contains(l.open, target) {
		return fmt.Errorf("%s:%d: %s ends up including itself: remove this include", path, e.line, href)
	}
	if _, err := os.Stat(target); errors.Is(err, fs.ErrNotExist) {
		if slices.ContainsFunc(e.children, func(e *element) bool { return e.name == "fallback" }) {
			return l.walk(path, e)
		}
		return fmt.Errorf("%s:%d: the included file %s does not exist: create it, or add an xi:fallback", path, e.line, target)
	}
	if err := l.load(target); err != nil {
		return fmt.Errorf("%w (included at %s:%d)", err, path, e.line)
	}
	return nil
}

// entity matches the declaration of an internal entity in a DOCTYPE.
var entity = regexp.MustCompile(`<!ENTITY\s+(\S+)\s+(?:"([^"]*)"|'([^']*)')`)

// parse returns an element whose child is the document's root.
func parse(path string, data []byte) (*element, error) {
	d := newDecoder(data)
	stack := []*element{{}}
	for {
		line, _ := d.InputPos()
		token, err := d.Token()
		top := stack[len(stack)-1]
		if errors.Is(err, io.EOF) {
			if len(top.children) == 0 {
				return nil, fmt.Errorf("%s:%d: the file has no <configuration> element: write <configuration/> if it sets nothing", path, line)
			}
			return top, nil
		}
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			return nil, fmt.Errorf("%s:%d: bad XML: %s: %s", path, syntax.Line, syntax.Msg, advice(syntax))
		}
		if err != nil {
			return nil, fmt.Errorf(`%s:%d: %w: save the file as UTF-8, and start it with <?xml version="1.0"?>`, path, line, err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if len(stack) == 1 && len(top.children) > 0 { // Go reads on, but no Hadoop daemon would start
				return nil, fmt.Errorf("%s:%d: <%s> comes after the end of <%s>: move it inside", path, line, token.Name.Local, top.children[0].name)
			}
			e := &element{name: token.Name.Local, line: line, attrs: map[string]string{}}
			for _, attr := range token.Attr {
				e.attrs[attr.Name.Local] = attr.Value
			}
			top.children = append(top.children, e)
			stack = append(stack, e)
		case xml.EndElement:
			stack = stack[:len(stack)-1]
		case xml.CharData:
			top.text += string(token)
		case xml.Directive:
			for _, match := range entity.FindAllStringSubmatch(string(token), -1) {
				d.Entity[match[1]] = match[2] + match[3]
			}
		}
	}
}

// advice goes by the library's message, which is all that tells its errors apart.
func advice(err *xml.SyntaxError) string {
	switch has := func(text string) bool { return strings.Contains(err.Msg, text) }; {
	case has("entity"), has("after <"):
		return "in a text, write &amp; for & and &lt; for <"
	case has("UTF-8"):
		return "save the file as UTF-8"
	case has("in comments"):
		return `take the "--" or the inner comment out of this comment`
	case has("attribute"):
		return `put the attribute's value in plain quotes (")`
	}
	return "close each tag and comment that is opened here or above"
}

// newDecoder believes a byte order mark first, and the XML declaration second.
func newDecoder(data []byte) *xml.Decoder {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		text = data // the decoder will say where it is broken
	}
	d := xml.NewDecoder(bytes.NewReader(text))
	d.Entity = map[string]string{}
	d.CharsetReader = charset.NewReaderLabel
	if !bytes.Equal(text, data) {
		d.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	}
	return d
}
