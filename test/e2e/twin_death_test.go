//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

// These are the deaths of a node.
var _ = addTwins(twin{
	name: "a node dies as a map ends", machines: 2, room: resource.Of(3, 3072),
	run: func(s *side) string { return s.loseNode(false) },
}, twin{
	name: "a node dies with its agent", machines: 2, room: resource.Of(3, 3072),
	run: func(s *side) string { return s.loseNode(true) },
})

// loseNode runs a job that fills both machines, and kills the node that lacks the AM. A map
// there has then told the AM of its success, and the NM has yet to report the container's end.
//
// The static side gets by hand what Bobbin does by itself, or it would take a quarter of an
// hour: its job is told to give a node up sooner, and its RM is told of the death.
func (s *side) loseNode(withAgent bool) string {
	const maps = 5
	if withAgent && borrowedMesos != "" {
		s.t.Skip("it cannot cause its faults at BOBBIN_MESOS")
	}
	job := localhadoop.WordCount{Maps: maps, Reducers: 1, Properties: map[string]string{slowstart: "1", "yarn.app.mapreduce.am.resource.mb": "1024"}}
	if !s.leased {
		job.Properties["yarn.client.nodemanager-connect.max-wait-ms"] = "10000"
	}
	wait := s.submit(job)

	attempt, address := s.awaitMapAwayFromAM(maps)
	host, _, _ := strings.Cut(address, ":")
	dir := s.folderOfNode(address)
	for pid, args := range localcluster.ProcessesIn(dir) {
		if strings.Contains(args, nmProcess) {
			require.NoError(s.t, syscall.Kill(pid, syscall.SIGSTOP))
		}
	}
	s.await("the map to succeed", func(t *assert.CollectT) {
		assert.Contains(t, s.amLog(), "Task succeeded with attempt "+attempt)
	})
	if s.leased && withAgent {
		require.NoError(s.t, s.faults().StopAgent(s.ctx, host))
	}
	s.checker.metered.Store(false) // An agent that is down frees nothing.
	s.killNode(dir)
	died := time.Now()
	if !s.leased {
		node, err := yarnpb.ParseNodeID(address)
		require.NoError(s.t, err)
		require.NoError(s.t, s.rm.UnregisterNodeManager(s.ctx, node))
	}

	counters := wait().Counters
	s.t.Logf("the job ended %v after the death", time.Since(died).Round(poll))
	assert.Less(s.t, time.Since(died), 3*time.Minute, "the AM has waited for the node as long as Hadoop does by default")
	assert.Contains(s.t, s.amLog(), "cleanup failed for container", "the AM has not called the dead node")
	assert.Greater(s.t, counters["TOTAL_LAUNCHED_MAPS"], int64(maps), "no map has run again")
	return fmt.Sprint(counters["REDUCE_OUTPUT_RECORDS"], " words")
}

// amLog returns what the AM of the only application has logged so far.
func (s *side) amLog() string {
	for _, dir := range []string{"logs/containers/*", "nm-*/containers"} {
		if logs, _ := filepath.Glob(s.Hadoop.Path(dir, "application_*/container_*_01_000001/syslog")); len(logs) > 0 {
			return s.read(logs[0])
		}
	}
	return ""
}

var launchLine = regexp.MustCompile(`TaskAttempt: \[(\w+_m_\w+)\] using containerId: .* on NM: \[(\S+)\]`)

// awaitMapAwayFromAM waits until all maps are launched, and one of them works on the node
// that has most, which is the one without the AM. It returns that attempt and that node.
func (s *side) awaitMapAwayFromAM(maps int) (attempt, address string) {
	s.await("a map to work on the node without the AM", func(t *assert.CollectT) {
		log, byNode := s.amLog(), map[string][]string{}
		launches := launchLine.FindAllStringSubmatch(log, -1)
		require.Len(t, launches, maps)
		for _, launch := range launches {
			if byNode[launch[2]] = append(byNode[launch[2]], launch[1]); 2*len(byNode[launch[2]]) > maps {
				address = launch[2]
			}
		}
		i := slices.IndexFunc(byNode[address], func(attempt string) bool { return strings.Contains(log, "given task: "+attempt) })
		require.GreaterOrEqual(t, i, 0)
		attempt = byNode[address][i]
	})
	return attempt, address
}

// folderOfNode returns a folder that the node's processes work in or name, and no others.
func (s *side) folderOfNode(address string) string {
	if !s.leased {
		host, _, _ := strings.Cut(address, ":")
		return filepath.Dir(s.nms[slices.Index(s.hosts, host)].Log())
	}
	logs := s.SandboxFiles("stderr")
	i := slices.IndexFunc(logs, func(log string) bool { return strings.Contains(s.read(log), "registered as "+address) })
	require.GreaterOrEqual(s.t, i, 0)
	return filepath.Dir(filepath.Dir(logs[i]))
}

// killNode kills a static NM with its containers, or an executor, whose agent ends the rest.
func (s *side) killNode(dir string) {
	for pid, args := range localcluster.ProcessesIn(dir) {
		if !s.leased || strings.Contains(args, executorProcess) {
			_ = syscall.Kill(pid, syscall.SIGKILL) // A container may have ended by itself.
		}
	}
}
