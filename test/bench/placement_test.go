package bench

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/internal/platform/child"
	"github.com/bobbin-project/bobbin/test/kit/measure"
)

const (
	placedTasks = 1000
	hostCPUs    = 16
	// jitRounds is how many placements on 1,000 hosts warm each side up.
	jitRounds = 15
)

// placer puts tasks of so many cpus, each with as many GB, on empty hosts. It is timed from
// the offers going in to the assignments coming out.
type placer func(tasks []int, hosts int) (took time.Duration, placed, hostsUsed int)

// BenchmarkPlacement compares the core with Netflix Fenzo's cpuMemBinPacker.
func BenchmarkPlacement(b *testing.B) {
	fenzo, random := startFenzo(b), rand.New(rand.NewPCG(1, 1))
	tasks := make([]int, placedTasks)
	for i := range tasks {
		tasks[i] = 1 << random.IntN(4)
	}
	for range jitRounds {
		fenzo(tasks, 1000)
		placeWithCore(tasks, 1000)
	}

	for _, size := range []struct {
		hosts  int
		target float64
	}{{1000, 20}, {10_000, 100}} {
		var ours, theirs struct{ ms, hosts measure.Sample }
		side := func(place placer, ms, hosts *measure.Sample) func() {
			return func() {
				took, placed, used := place(tasks, size.hosts)
				require.Equal(b, placedTasks, placed)
				ms.Add(took.Seconds() * 1000)
				hosts.Add(float64(used))
			}
		}
		measure.Alternate(side(placeWithCore, &ours.ms, &ours.hosts), side(fenzo, &theirs.ms, &theirs.hosts))

		fmt.Printf("%d tasks on %d hosts\n", placedTasks, size.hosts)
		measure.Show("Bobbin, ms", ours.ms.Mean())
		measure.Show("Fenzo, ms", theirs.ms.Mean())
		measure.Show("Bobbin, hosts used", ours.hosts.Mean())
		measure.Show("Fenzo, hosts used", theirs.hosts.Mean())
		theirs.ms.Ratio(ours.ms).AtLeast("times as fast", size.target)
		measure.AtMost("hosts used", ours.hosts.Median(), theirs.hosts.Median())
	}
}

// placeWithCore gives each task an application of its own, so that they are served in the
// order in which Fenzo gets them. The order decides how many hosts are used.
func placeWithCore(tasks []int, hosts int) (took time.Duration, placed, hostsUsed int) {
	sized := func(cpus int) resource.Amount { return resource.Of(float64(cpus), 1024*int64(cpus)) }
	now := time.Now()
	estimate := core.Estimate{Source: "yarn", Taken: now, Expires: now.Add(time.Hour)}
	for i, cpus := range tasks {
		estimate.Apps = append(estimate.Apps, core.App{ID: strconv.Itoa(i), Containers: 1, Requests: []core.Request{{Size: sized(cpus), Count: 1}}})
	}
	var nodes []core.Node
	var offers []core.Offer
	for i := range hosts {
		host := placement.Host{Name: fmt.Sprint("h", i)}
		launch := &core.Launch{Agent: host.Name, Host: host, Elastic: true, MilliCPUPerVCore: 1000}
		nodes = append(nodes, core.Node{ID: task.NodeID("zero", host.Name), Serial: int64(i), State: core.Running, Launch: launch, Address: host.Name + ":1"})
		offers = append(offers, core.Offer{ID: host.Name, Agent: host.Name, Host: host, Pool: resource.Pool{{Amount: sized(hostCPUs)}}})
		estimate.Nodes = append(estimate.Nodes, core.Usage{Address: nodes[i].Address})
	}
	c := core.New(core.Config{MaxLeased: sized(hosts * hostCPUs), MaxLeasedPerNode: sized(hostCPUs), NewID: uuid.NewString}, nodes, core.Settings{})
	c.Handle(now, core.Connected{})
	for _, n := range nodes {
		c.Handle(now, core.Status{ID: n.ID, State: core.TaskRunning})
	}
	now = now.Add(time.Minute) // when reconciliation is over
	c.Plan(now)
	runtime.GC()

	began := time.Now()
	c.Estimate(estimate)
	for _, offer := range offers {
		c.Handle(now, offer)
	}
	plan := c.Plan(now)
	took = time.Since(began)

	for _, accept := range plan.Accepts {
		placed += len(accept.Tasks)
	}
	return took, placed, len(plan.Accepts)
}

// startFenzo fetches Fenzo with Maven, and runs its driver in one JVM with default flags.
func startFenzo(b *testing.B) placer {
	ctx, cancel := context.WithTimeout(b.Context(), 30*time.Minute)
	b.Cleanup(cancel)
	dir := folder(b)
	output, err := exec.CommandContext(ctx, "mvn", "--batch-mode", "--quiet", "--file", "testdata/fenzo/pom.xml",
		"org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath", "-Dmdep.outputFile="+filepath.Join(dir, "classpath")).CombinedOutput()
	require.NoError(b, err, "%s", output)
	classpath, err := os.ReadFile(filepath.Join(dir, "classpath"))
	require.NoError(b, err)

	java := "java"
	if home := os.Getenv("JAVA_HOME"); home != "" {
		java = filepath.Join(home, "bin", java)
	}
	cmd := exec.CommandContext(ctx, java, "-cp", string(classpath), "testdata/fenzo/Placement.java")
	requests, err := cmd.StdinPipe()
	require.NoError(b, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(b, err)
	jvm, err := child.Start(cmd, filepath.Join(dir, "fenzo.log"))
	require.NoError(b, err)
	b.Cleanup(jvm.Kill)

	answers := bufio.NewReader(stdout)
	return func(tasks []int, hosts int) (took time.Duration, placed, hostsUsed int) {
		_, err := io.WriteString(requests, fmt.Sprintln(hosts, hostCPUs, strings.Trim(fmt.Sprint(tasks), "[]")))
		if err == nil {
			_, err = fmt.Fscanln(answers, &took, &placed, &hostsUsed)
		}
		require.NoError(b, err, jvm.LogTail())
		// The JVM compiles and collects for a while yet, which would slow the other side.
		for spent := time.Duration(-1); spent != costOf(b, jvm.Pid()).CPU; time.Sleep(50 * time.Millisecond) {
			spent = costOf(b, jvm.Pid()).CPU
		}
		return took, placed, hostsUsed
	}
}
