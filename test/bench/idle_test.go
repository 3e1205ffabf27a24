package bench

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/test/kit/measure"
)

const idleWindow = 20 * time.Second

// BenchmarkIdle watches a node that has run a job and has nothing more to do.
func BenchmarkIdle(b *testing.B) {
	machine := twoMachines
	machine.hosts = machine.hosts[:1]
	sites := newBuilder(b, machine)
	var static, nm, executor, scheduler idler
	var lines measure.Sample
	measure.Alternate(func() {
		sites.run(1, func(s *site) { s.watchIdle(map[*idler]int{&static: s.static[0].Pid()}) })
	}, func() {
		sites.run(0, func(s *site) {
			lines.Add(s.watchIdle(map[*idler]int{&nm: s.pid("nodemanager.NodeManager"), &executor: s.pid("bobbin executor"), &scheduler: s.Scheduler.Pid()}))
		})
	})

	static.show("a static NM")
	nm.show("a node's NM")
	executor.show("its executor")
	scheduler.show("the scheduler")
	executor.mb.Mean().AtMost("the executor's MB", 30)
	executor.cpu.Ratio(nm.cpu).AtMost("the executor's CPU / its NM's", 1)
	measure.AtMost("lines in the logs of the scheduler and the executor", lines.Quantile(1), 0)
}

type idler struct{ cpu, mb measure.Sample }

func (i idler) show(who string) {
	measure.Show(who+": % of a core", i.cpu.Mean())
	measure.Show(who+": MB", i.mb.Mean())
}

// watchIdle measures those processes, and returns how many lines Bobbin has logged meanwhile.
func (s *site) watchIdle(pids map[*idler]int) (lines float64) {
	s.wordCount(1, 1)
	s.awaitEmpty()
	before, logged := map[*idler]measure.Cost{}, s.loggedLines()
	for who, pid := range pids {
		before[who] = costOf(s.b, pid)
	}
	time.Sleep(idleWindow)
	for who, pid := range pids {
		after := costOf(s.b, pid)
		who.cpu.Add(100 * (after.CPU - before[who].CPU).Seconds() / idleWindow.Seconds())
		who.mb.Add(after.MB)
	}
	return float64(s.loggedLines() - logged)
}

func (s *site) loggedLines() (lines int) {
	logs := s.SandboxFiles("stderr")
	if s.elastic() {
		logs = append(logs, s.Scheduler.Log())
	}
	for _, log := range logs {
		text, err := os.ReadFile(log)
		require.NoError(s.b, err)
		lines += bytes.Count(text, []byte("\n"))
	}
	return lines
}

// pid finds the one process whose command line has that text, and that is no shell around it.
func (s *site) pid(text string) int {
	var pids []int
	for pid, args := range s.Processes() {
		if strings.Contains(args, text) && !strings.Contains(args, "sh -c") {
			pids = append(pids, pid)
		}
	}
	require.Len(s.b, pids, 1, text)
	return pids[0]
}
