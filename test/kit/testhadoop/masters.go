package testhadoop

import (
	_ "embed"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/platform/child"
)

//go:embed app/ScriptedMaster.java
var scriptedMaster []byte

// Masters is one JVM that runs the ApplicationMasters of any number of Apps.
type Masters struct {
	dir     string
	process *child.Process
	orders  io.Writer
}

// StartMasters needs a JDK, since Java compiles the program as it starts. The caller must Kill it in the end.
func StartMasters(c *localhadoop.Cluster) (*Masters, error) {
	dir, err := os.MkdirTemp(c.Path("jobs"), "masters-")
	if err != nil {
		return nil, err
	}
	source := filepath.Join(dir, "ScriptedMaster.java")
	if err := os.WriteFile(source, scriptedMaster, 0o644); err != nil {
		return nil, err
	}
	classpath := strings.NewReplacer(",", ":", "$HADOOP_CONF_DIR", c.ConfDir).Replace(c.Classpath())
	cmd := c.Command()
	cmd.Path = filepath.Join(c.Env()["JAVA_HOME"], "bin", "java")
	cmd.Args = slices.Concat([]string{cmd.Path}, strings.Fields(c.Env()["HADOOP_OPTS"]), []string{"-cp", classpath, source})

	m := &Masters{dir: dir}
	if m.orders, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	m.process, err = child.Start(cmd, filepath.Join(dir, "master.log"))
	return m, err
}

// Kill ends the process, and tells the ResourceManager nothing.
func (m *Masters) Kill() { m.process.Kill() }
