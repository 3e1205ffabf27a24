// Package hadoopconf reads a whole Hadoop configuration folder, as a person who sets
// Bobbin up would: every site file, the env scripts, and what they mean for a NodeManager.
package hadoopconf

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// Folder is a site's configuration. Its Config has the properties of all the files.
type Folder struct {
	*site.Config
	Dir string
	Env map[string]string // what hadoop-env.sh and yarn-env.sh set

	origins map[string]string
}

// Load reads the folder at dir.
func Load(dir string) (*Folder, error) {
	config, err := site.Load(dir)
	if err != nil {
		return nil, err
	}
	more := []string{"mapred-site.xml", "capacity-scheduler.xml", "dynamic-resources.xml"}
	for _, name := range more {
		if config, err = config.WithFile(name); err != nil {
			return nil, err
		}
	}
	f := &Folder{Config: config, Dir: dir, Env: map[string]string{}, origins: map[string]string{}}

	// Any other file may be included in one of those. The last to name a property stands.
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".xml" {
			f.index(entry.Name())
		}
	}
	for _, name := range append([]string{"core-site.xml", "yarn-site.xml"}, more...) {
		f.index(name)
	}
	for _, script := range []string{"hadoop-env.sh", "yarn-env.sh"} {
		text, _ := f.Read(script)
		assign(f.Env, text)
	}
	return f, nil
}

var (
	comment      = regexp.MustCompile(`(?s)<!--.*?-->`)
	propertyName = regexp.MustCompile(`<name>\s*([^<\s]+)|<property[^>]*\sname=["']([^"']+)`)
)

// index notes where a file names the properties that are set.
func (f *Folder) index(file string) {
	text, _ := f.Read(file)
	data := []byte(text)
	for _, match := range propertyName.FindAllSubmatchIndex(data, -1) {
		name := string(propertyName.Expand(nil, []byte("$1$2"), data, match))
		if _, ok := f.Lookup(name); ok {
			f.origins[name] = fmt.Sprintf("%s:%d", filepath.Join(f.Dir, file), 1+bytes.Count(data[:match[0]], []byte("\n")))
		}
	}
}

// Read returns the text of a file, at a path from the folder or an absolute one. The
// comments of an XML file are blank in it.
func (f *Folder) Read(path string) (string, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(f.Dir, path)
	}
	data, err := os.ReadFile(path)
	if filepath.Ext(path) == ".xml" {
		data = comment.ReplaceAllFunc(data, func(c []byte) []byte { return bytes.Repeat([]byte("\n"), bytes.Count(c, []byte("\n"))) })
	}
	return string(data), err
}

// Names returns the properties that are set, in order.
func (f *Folder) Names() []string { return slices.Sorted(maps.Keys(f.origins)) }

// Origin returns the file and line that set a property, or else the folder.
func (f *Folder) Origin(name string) string { return cmp.Or(f.origins[name], f.Dir) }
