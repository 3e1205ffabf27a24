package testhadoop

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
)

const flinkVersion = "1.20.5"

//go:embed flink/Remainders.java
var remainders []byte

// Flink is the one jar of a Flink release that a job on YARN needs.
type Flink struct{ jar string }

// InstallFlink fetches about 230 MB into the user's cache, the first time. It takes the
// package in which Flink publishes its distribution for Python.
func InstallFlink(ctx context.Context, log logrus.FieldLogger) (Flink, error) {
	dir, err := cached(ctx, log, "flink-"+flinkVersion, func(dir string) error { return pip(ctx, dir, "apache-flink-libraries=="+flinkVersion) })
	return Flink{filepath.Join(dir, "pyflink", "lib", "flink-dist-"+flinkVersion+".jar")}, err
}

// flinkConfig gives each container 1024 MB and each TaskManager one slot. With no restarts,
// a container that is lost fails the job.
const flinkConfig = `
jobmanager.memory.process.size: 1024m
taskmanager.memory.process.size: 1024m
taskmanager.memory.managed.size: 32m
taskmanager.numberOfTaskSlots: 1
restart-strategy.type: none
yarn.application-attempts: 1
env.java.opts.all: ` + jvm + ` -Djava.net.preferIPv4Stack=true --add-opens=java.base/java.lang=ALL-UNNAMED --add-opens=java.base/java.util=ALL-UNNAMED
`

// SubmitRemainders starts flink/Remainders.java in application mode, with that many
// TaskManagers, and returns once YARN runs it. Its result will be in dir/sums. It needs a JDK.
func (f Flink) SubmitRemainders(ctx context.Context, c *localhadoop.Cluster, dir string, numbers, taskManagers int) error {
	in := func(name string) string { return filepath.Join(dir, name) }
	jdk := func(tool string, args ...string) error {
		return run(exec.CommandContext(ctx, filepath.Join(c.Env()["JAVA_HOME"], "bin", tool), args...))
	}
	config := fmt.Sprintf("%sparallelism.default: %d\nyarn.flink-dist-jar: %s\nyarn.staging-directory: file://%s\n", flinkConfig, taskManagers, f.jar, in("staging"))
	if err := cmp.Or(
		os.WriteFile(in("config.yaml"), []byte(config), 0o644),
		os.WriteFile(in("Remainders.java"), remainders, 0o644),
		jdk("javac", "-proc:none", "-cp", f.jar, "-d", in("classes"), in("Remainders.java")),
		jdk("jar", "--create", "--file", in("job.jar"), "--main-class", "Remainders", "-C", in("classes"), "."),
	); err != nil {
		return err
	}
	cmd := c.Command("org.apache.flink.client.cli.CliFrontend", "run-application", "--target", "yarn-application", in("job.jar"), strconv.Itoa(numbers), in("sums"))
	cmd.Env = append(cmd.Env, "HADOOP_CLASSPATH="+f.jar, "HADOOP_USER_CLASSPATH_FIRST=true", "FLINK_CONF_DIR="+dir)
	_, err := runClient(ctx, cmd, dir)
	return err
}
