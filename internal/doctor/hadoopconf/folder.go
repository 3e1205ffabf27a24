// Package hadoopconf reads a whole Hadoop configuration folder, as a person who sets
// Bobbin up would: every site file, the env scripts, and what they mean for a NodeManager.
package hadoopconf

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"

	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// Folder is a site's configuration. Its Config has the properties of all the files.
type Folder struct {
	*site.Config
	Dir string
	Env map[string]string // what hadoop-env.sh and yarn-env.sh set
}

// Load reads the folder at dir.
func Load(dir string) (*Folder, error) {
	config, err := site.Load(dir)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"mapred-site.xml", "capacity-scheduler.xml", "dynamic-resources.xml"} {
		if config, err = config.WithFile(name); err != nil {
			return nil, err
		}
	}
	f := &Folder{Config: config, Dir: dir, Env: map[string]string{}}
	for _, script := range []string{"hadoop-env.sh", "yarn-env.sh"} {
		text, _ := f.Read(script)
		assign(f.Env, text)
	}
	return f, nil
}

var comment = regexp.MustCompile(`(?s)<!--.*?-->`)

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
