package testhadoop

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
)

//go:embed tez/pom.xml
var tezPOM []byte

// Tez is the jars of Tez and of its examples.
type Tez struct{ dir string }

// InstallTez has Maven fetch about 20 MB into the user's cache, the first time.
func InstallTez(ctx context.Context, log logrus.FieldLogger) (Tez, error) {
	sum := sha256.Sum256(tezPOM)
	dir, err := cached(ctx, log, fmt.Sprintf("tez-%x", sum[:4]), func(dir string) error {
		pom := filepath.Join(dir, "pom.xml")
		if err := os.WriteFile(pom, tezPOM, 0o644); err != nil {
			return err
		}
		return run(exec.CommandContext(ctx, "mvn", "--batch-mode", "--file", pom))
	})
	return Tez{dir}, err
}

var tezCounter = regexp.MustCompile(`(?m)^\s+([A-Z_]+)=(\d+)$`)

// OrderedWordCount runs that example, a DAG of three vertices, on the files in dir/input, and
// leaves its result in dir/output. As at a site, Tez groups the files into a few more tasks
// than fit into the headroom that it sees. The counters are the DAG's, by Tez's names.
func (t Tez) OrderedWordCount(ctx context.Context, c *localhadoop.Cluster, dir string) (counters map[string]int, err error) {
	jars := filepath.Join(t.dir, "*")
	cmd := c.Command("org.apache.tez.examples.ExampleDriver", "orderedwordcount",
		"-Dtez.ignore.lib.uris=true",
		"-Dtez.use.cluster.hadoop-libs=true",
		"-Dtez.cluster.additional.classpath.prefix="+jars,
		"-Dtez.staging-dir="+filepath.Join(dir, "staging"),
		"-Dtez.am.tez-ui.webservice.enable=false",
		"-Dtez.am.launch.cmd-opts="+jvm,
		"-Dtez.task.launch.cmd-opts="+jvm,
		"-Dtez.grouping.min-size=1",
		"-Dtez.runtime.io.sort.mb=16",
		"-counter", filepath.Join(dir, "input"), filepath.Join(dir, "output"), "2")
	cmd.Env = append(cmd.Env, "HADOOP_CLASSPATH="+jars)
	printed, err := runClient(ctx, cmd, dir)
	counters = map[string]int{}
	for _, match := range tezCounter.FindAllStringSubmatch(printed, -1) {
		counters[match[1]], _ = strconv.Atoi(match[2])
	}
	return counters, err
}
