package testhadoop

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
)

const sparkVersion = "4.0.1"

//go:embed spark/ShuffleService.java
var shuffleService []byte

// Spark is pyspark, which holds all of Spark and its client for YARN.
type Spark struct {
	UI bool // Drivers serve their web pages, as they do by default at a site.

	dir, python string
}

// InstallSpark fetches about 450 MB into the user's cache, the first time.
func InstallSpark(ctx context.Context, log logrus.FieldLogger) (*Spark, error) {
	// Executors need the driver's own Python, and what is on the PATH may be a shim.
	python, err := exec.CommandContext(ctx, "python3", "-c", "import sys; print(sys.executable, end='')").Output()
	if err != nil {
		return nil, fmt.Errorf("install python3 and its pip, which Spark needs: %w", err)
	}
	dir, err := cached(ctx, log, "pyspark-"+sparkVersion, func(dir string) error { return pip(ctx, dir, "pyspark=="+sparkVersion) })
	return &Spark{dir: dir, python: string(python)}, err
}

// Jars returns Spark's classpath.
func (s *Spark) Jars() string { return filepath.Join(s.dir, "pyspark", "jars", "*") }

// ShuffleSettings returns those with which NodeManagers serve Spark's shuffle on that port, and no other. CompileShuffle must fill dir.
func (s *Spark) ShuffleSettings(dir string, port int) map[string]string {
	return map[string]string{
		"yarn.nodemanager.aux-services":                         "spark_shuffle",
		"yarn.nodemanager.aux-services.spark_shuffle.class":     "ShuffleService",
		"yarn.nodemanager.aux-services.spark_shuffle.classpath": dir + ":" + s.Jars(),
		"spark.shuffle.service.port":                            strconv.Itoa(port),
	}
}

// CompileShuffle puts the class of the shuffle service into dir.
func (s *Spark) CompileShuffle(ctx context.Context, c *localhadoop.Cluster, dir string) error {
	source, home := filepath.Join(dir, "ShuffleService.java"), c.Env()["YARN_HOME"]
	if err := os.WriteFile(source, shuffleService, 0o644); err != nil {
		return err
	}
	classpath := s.Jars() + ":" + filepath.Join(home, "share/hadoop/yarn/*") + ":" + filepath.Join(home, "share/hadoop/mapreduce/*")
	javac := filepath.Join(c.Env()["JAVA_HOME"], "bin", "javac")
	if out, err := exec.CommandContext(ctx, javac, "-proc:none", "-cp", classpath, "-d", dir, source).CombinedOutput(); err != nil {
		return fmt.Errorf("the shuffle service needs a JDK: %w: %s", err, out)
	}
	return nil
}

// SparkDriver returns the command of a Python driver in client mode, which works in dir. After
// args, the script gets the PROPERTY=VALUE pairs that it must give its SparkConf.
func SparkDriver(c *localhadoop.Cluster, s *Spark, dir, script string, args ...string) *exec.Cmd {
	cmd := exec.Command(s.python, slices.Concat([]string{script}, args, []string{
		// With Spark's overhead, each container has 1024 MB.
		"spark.executor.memory=640m",
		"spark.yarn.am.memory=640m",

		"spark.yarn.jars=local:" + s.Jars(),
		"spark.executorEnv.PYTHONPATH=" + s.dir,
		"spark.yarn.stagingDir=" + filepath.Join(dir, "staging"),
		"spark.local.dir=" + filepath.Join(dir, "local"),
		"spark.ui.enabled=" + strconv.FormatBool(s.UI),
		"spark.ui.port=0",
		"spark.driver.host=127.0.0.1",
		"spark.driver.extraJavaOptions=" + jvm + " -Djava.io.tmpdir=" + dir,
		"spark.executor.extraJavaOptions=" + jvm,
		"spark.yarn.am.extraJavaOptions=" + jvm,
	})...)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "JAVA_HOME=" + c.Env()["JAVA_HOME"], "HADOOP_CONF_DIR=" + c.ConfDir,
		"PYTHONPATH=" + s.dir, "PYSPARK_PYTHON=" + s.python, "SPARK_LOCAL_IP=127.0.0.1",
	}
	return cmd
}
