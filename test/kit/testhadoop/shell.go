package testhadoop

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
)

const shellVersion = "3.4.2"

// Shell is Hadoop's DistributedShell.
type Shell struct{ jar string }

// InstallShell has Maven fetch it into the user's cache, the first time. It makes one jar of
// it and of a library that it needs, which later releases of Hadoop have dropped.
func InstallShell(ctx context.Context, log logrus.FieldLogger) (Shell, error) {
	const jar = "shell.jar"
	dir, err := cached(ctx, log, "distributedshell-"+shellVersion, func(dir string) error {
		classes := filepath.Join(dir, "classes")
		for _, artifact := range []string{"com.sun.jersey:jersey-client:1.19.4", "org.apache.hadoop:hadoop-yarn-applications-distributedshell:" + shellVersion} {
			mvn := exec.CommandContext(ctx, "mvn", "--batch-mode", "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:unpack",
				"-Dartifact="+artifact, "-DoutputDirectory="+classes)
			mvn.Dir = dir
			if err := run(mvn); err != nil {
				return err
			}
		}
		var packed bytes.Buffer
		archive := zip.NewWriter(&packed)
		return errors.Join(archive.AddFS(os.DirFS(classes)), archive.Close(), os.WriteFile(filepath.Join(dir, jar), packed.Bytes(), 0o644))
	})
	return Shell{filepath.Join(dir, jar)}, err
}

// Run gives its client those options, such as -shell_command, and fails unless every
// container succeeds. The client's files are in dir.
func (s Shell) Run(ctx context.Context, c *localhadoop.Cluster, dir string, options ...string) error {
	cmd := c.Command(append([]string{"org.apache.hadoop.yarn.applications.distributedshell.Client", "-jar", s.jar, "-master_memory", "512"}, options...)...)
	// The client puts its files into the user's home, which is a real one here.
	cmd.Env = append(cmd.Env, "HADOOP_CLASSPATH="+s.jar, "HADOOP_CLIENT_OPTS=-Duser.home="+dir)
	_, err := runClient(ctx, cmd, dir)
	return err
}
