// Package localhadoop runs a real Hadoop on this machine, for the demo and the tests. It installs
// Hadoop into the user's cache, and keeps all else under the cluster's own folder.
package localhadoop

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/internal/local/usercache"
	"github.com/bobbin-project/bobbin/internal/platform/child"
)

const defaultVersion = "3.5.0"

var (
	//go:embed home/pom.xml
	pom []byte
	//go:embed home/bin/yarn
	yarnScript []byte
)

// Home is an installed Hadoop.
type Home struct {
	Dir string

	javaHome string
	examples string // It is the jar of MapReduce examples.
}

// Install returns the Hadoop that HADOOP_HOME names. If that is not set, it
// returns one in the user's cache, which Maven fetches the first time.
func Install(ctx context.Context, log logrus.FieldLogger) (*Home, error) {
	dir := os.Getenv("HADOOP_HOME")
	if dir == "" {
		return InstallVersion(ctx, log, defaultVersion)
	}
	javaHome, err := findJava(ctx)
	if err != nil {
		return nil, err
	}
	home, err := open(dir, javaHome)
	if err != nil {
		return nil, fmt.Errorf("HADOOP_HOME: %w; name a Hadoop distribution, or unset it and Bobbin will fetch one", err)
	}
	return home, nil
}

func open(dir, javaHome string) (*Home, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	h := &Home{Dir: dir, javaHome: javaHome}
	if _, err := exec.LookPath(h.yarn()); err != nil {
		return nil, fmt.Errorf("%s has no bin/yarn that can be run", dir)
	}
	const examples = "share/hadoop/mapreduce/hadoop-mapreduce-examples-*.jar"
	jars, _ := filepath.Glob(filepath.Join(dir, examples))
	if len(jars) == 0 {
		return nil, fmt.Errorf("%s has no %s", dir, examples)
	}
	h.examples = jars[0]
	return h, nil
}

func (h *Home) yarn() string { return filepath.Join(h.Dir, "bin", "yarn") }

// InstallVersion returns that release of Hadoop, such as "3.3.6", from the user's
// cache. Maven fetches it the first time. HADOOP_HOME plays no part.
func InstallVersion(ctx context.Context, log logrus.FieldLogger, version string) (*Home, error) {
	javaHome, err := findJava(ctx)
	if err != nil {
		return nil, err
	}
	// Other embedded files make another folder, and leave this one to its users.
	sum := sha256.Sum256(slices.Concat(pom, yarnScript))
	dir, err := usercache.Dir(ctx, log, fmt.Sprintf("hadoop-%s-%x", version, sum[:4]), func(dir string) error {
		if _, err := exec.LookPath("mvn"); err != nil {
			return fmt.Errorf("mvn is needed once, to fetch Hadoop: install it with `%s`, or set HADOOP_HOME", installCommand("maven", "maven"))
		}
		log.Infof("Fetching Hadoop %s with Maven into the user's cache (about 100 MB, once)", version)
		return build(ctx, dir, version, javaHome)
	})
	if err != nil {
		return nil, err
	}
	home, err := open(dir, javaHome)
	if err != nil {
		return nil, fmt.Errorf("%w: remove that folder, and it is fetched anew", err)
	}
	return home, nil
}

func build(ctx context.Context, dir, version, javaHome string) error {
	if err := errors.Join(
		os.Mkdir(filepath.Join(dir, "bin"), 0o755),
		os.WriteFile(filepath.Join(dir, "pom.xml"), pom, 0o644),
		os.WriteFile(filepath.Join(dir, "bin", "yarn"), yarnScript, 0o755),
		os.Symlink("yarn", filepath.Join(dir, "bin", "mapred")),
	); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "mvn", "--batch-mode", "-Dhadoop.version="+version)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "JAVA_HOME="+javaHome)
	maven, err := child.Start(cmd, filepath.Join(dir, "mvn.log"))
	if err != nil {
		return err
	}
	<-maven.Done()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := maven.Err(); err != nil {
		return fmt.Errorf("mvn could not fetch Hadoop %s (%w): check that it reaches Maven Central, or set HADOOP_HOME\n%s", version, err, maven.LogTail())
	}
	return nil
}
