//go:build e2e

package e2e

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

// run is a container's run as its NM logged it, which owes nothing to Bobbin.
type run struct {
	outcome string // the state that followed RUNNING; empty while it runs
	ended   time.Time
}

// history returns every container that has run.
func (r *rig) history() map[string]run {
	transitions, err := testhadoop.Transitions(r.SandboxFiles("stdout")...)
	require.NoError(r.t, err)
	runs := map[string]run{}
	for _, t := range transitions {
		switch {
		case t.To == "RUNNING":
			runs[t.Container] = run{}
		case t.From == "RUNNING":
			runs[t.Container] = run{t.To, t.At}
		}
	}
	return runs
}

// end is what the end of a lease says of a container.
type end struct {
	lease      string
	exitStatus int
}

// ends reads the containers from the ends of all leases, and checks each end's form.
func (r *rig) ends(t require.TestingT) map[string]end {
	ends, logged := map[string]end{}, map[string]string{}
	if r.OnKubernetes() { // A pod's note has room for only the last few containers, and its log names them all.
		for _, path := range r.SandboxFiles("stderr") {
			for _, m := range releaseInLog.FindAllStringSubmatch(r.read(path), -1) {
				logged[m[1]] = m[2]
			}
		}
	}
	for _, lease := range r.tasks(t, isLease) {
		if !lease.Ended {
			continue
		}
		named := endInMessage.FindAllStringSubmatch(cmp.Or(logged[lease.ID], lease.Message), -1)
		for _, m := range named {
			exitStatus, _ := strconv.Atoi(m[2])
			assert.NotContains(t, ends, m[1], "two leases name one container")
			ends[m[1]] = end{lease.ID, exitStatus}
		}
		if lease.Proto != nil {
			checkLabels(t, lease, named)
		}
	}
	return ends
}

var (
	endInMessage = regexp.MustCompile(`(container_\w+) exited with status (-?\d+)`)
	releaseInLog = regexp.MustCompile(`released (lease\S+): (.*)`)
)

// checkLabels holds a lease's status at Mesos against the containers that its message names.
func checkLabels(t require.TestingT, lease localcluster.Task, named [][]string) {
	require.Len(t, lease.Proto.GetStatuses(), 1, "a lease sends only its terminal status")
	status := lease.Status()
	labels := status.GetLabels().GetLabels()
	require.Len(t, labels, max(len(named), 1), "%v", status)
	if len(named) == 0 {
		assert.Equal(t, task.UnusedLabel, labels[0].GetKey())
		return
	}
	for i, label := range labels {
		assert.Equal(t, named[i][1]+named[i][2], label.GetKey()+label.GetValue())
	}
	assert.Equal(t, labels[len(labels)-1].GetValue() == "0", status.GetState() == mesospb.TaskState_TASK_FINISHED, "%v", status)
}

// requireEveryContainerNamed holds the ends of the leases against the NMs' logs, and
// returns how many containers ran.
func (r *rig) requireEveryContainerNamed() int {
	r.t.Helper()
	runs, ends := r.history(), r.ends(r.t)
	for id, run := range runs {
		if assert.Contains(r.t, ends, id) {
			assert.Equal(r.t, run.outcome == "EXITED_WITH_SUCCESS", ends[id].exitStatus == 0, "%s: %v, %v", id, run, ends[id])
		}
	}
	for id, end := range ends {
		if _, ran := runs[id]; !ran {
			assert.Negative(r.t, end.exitStatus, "%s never ran, so YARN must have stopped it", id)
		}
	}
	return len(runs)
}

func isAM(container string) bool { return strings.HasSuffix(container, "_000001") }

// awaitNewMaps returns when two containers have started since the call, besides the AM.
func (r *rig) awaitNewMaps() {
	r.t.Helper()
	old := r.history()
	r.await("maps to start", func(t *assert.CollectT) {
		started := 0
		for id, run := range r.history() {
			if _, known := old[id]; !known && !isAM(id) && run.outcome == "" {
				started++
			}
		}
		assert.GreaterOrEqual(t, started, 2)
	})
}

// requireContainersSeen is requireEveryContainerNamed for at least so many, which the
// checker must have seen too.
func (r *rig) requireContainersSeen(least int) {
	r.t.Helper()
	assert.GreaterOrEqual(r.t, r.requireEveryContainerNamed(), least)
	_, seen := r.checker.containers()
	assert.GreaterOrEqual(r.t, seen, least, "the checker saw the containers")
}
