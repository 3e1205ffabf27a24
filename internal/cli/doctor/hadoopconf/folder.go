// Package hadoopconf reads a whole Hadoop configuration folder, as a person who sets
// Bobbin up would: every site file, the env scripts, and what they mean for a NodeManager.
package hadoopconf

import (
	"bytes"
	"path/filepath"
	"regexp"

	"github.com/bobbin-project/bobbin/internal/hadoop/envscript"
	"github.com/bobbin-project/bobbin/internal/platform/bounded"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// Folder is a site's configuration. Its Config has the properties of all the files.
type Folder struct {
	*site.Config
	Dir string
	// Env is the likeliest value of what hadoop-env.sh and yarn-env.sh set: that of the last
	// branch of an if, and with a $(...) in the place of a command's output.
	Env map[string]string
	// EnvErr says why the scripts cannot be read, in which case Env is empty.
	EnvErr error

	scripts envscript.Variables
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
	// A node does not get this shell's environment, so the scripts start from none.
	variables, err := envscript.Read(dir, nil)
	f := &Folder{Config: config, Dir: dir, Env: map[string]string{}, EnvErr: err, scripts: variables}
	for name, variable := range variables {
		f.Env[name] = variable.Value
	}
	return f, nil
}

// Sure returns a variable of the env scripts, or "" if a shell could arrive at another value.
func (f *Folder) Sure(name string) string {
	if variable := f.scripts[name]; variable.Doubt == "" {
		return variable.Value
	}
	return ""
}

const maxFile = 32 << 20

var comment = regexp.MustCompile(`(?s)<!--.*?-->`)

// Read returns the text of a file, at a path from the folder or an absolute one. The
// comments of an XML file are blank in it.
func (f *Folder) Read(path string) (string, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(f.Dir, path)
	}
	data, err := bounded.ReadFile(path, maxFile)
	if filepath.Ext(path) == ".xml" {
		data = comment.ReplaceAllFunc(data, func(c []byte) []byte { return bytes.Repeat([]byte("\n"), bytes.Count(c, []byte("\n"))) })
	}
	return string(data), err
}
