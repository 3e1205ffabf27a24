package nmexecutor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/cluster/mesos/masterpb"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesosapi"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/schedulerpb"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/internal/platform/freeport"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

const (
	nodeID   = "nm.zero.1"
	patience = 30 * time.Second
)

const (
	killed = mesospb.TaskState_TASK_KILLED
	failed = mesospb.TaskState_TASK_FAILED
)

func labelsOf(status *mesospb.TaskStatus) map[string]string {
	labels := map[string]string{}
	for _, label := range status.GetLabels().GetLabels() {
		labels[label.GetKey()] = label.GetValue()
	}
	return labels
}

// TestMain lets the test binary be the executor.
func TestMain(m *testing.M) {
	localmesos.InitIfAsked()
	var err error
	switch {
	case slices.Equal(os.Args[1:], []string{"executor"}):
		err = Run(context.Background(), logrus.StandardLogger())
	case slices.Equal(os.Args[1:], []string{"executor", "--" + CheckFlag}):
		err = CheckHandover(context.Background(), os.Stdin, os.Stdout, logrus.StandardLogger())
	default:
		m.Run()
	}
	if err != nil {
		logrus.Fatal(err)
	}
}

// launched is one task on a new executor, under a Mesos of its own.
type launched struct {
	*testing.T
	ctx     context.Context
	id      string
	address string
	master  *mesosapi.Scheduler
	events  chan *schedulerpb.Event
}

func launch(t *testing.T, id string, data []byte, timeout time.Duration) *launched {
	log := logrus.New()
	log.SetOutput(t.Output())
	l := &launched{T: t, id: id, address: closedAddress(t), events: make(chan *schedulerpb.Event)}
	l.master = mesosapi.NewScheduler([]string{l.address}, &mesospb.FrameworkInfo{User: new(""), Name: new("test"), Capabilities: []*mesospb.FrameworkInfo_Capability{
		{Type: mesospb.FrameworkInfo_Capability_TASK_KILLING_STATE.Enum()},
	}}, log)

	workDir := t.TempDir()
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	t.Cleanup(cancel)
	l.ctx = ctx
	running.Go(func() {
		agents := []localmesos.Agent{{Hostname: "127.0.0.1", Resources: "cpus:1;mem:1024"}}
		assert.NoError(t, localmesos.Run(ctx, localmesos.Options{Listen: l.address, WorkDir: workDir, Agents: agents, Log: log}))
	})
	running.Go(func() {
		defer close(l.events)
		err := l.master.Run(ctx, func(event *schedulerpb.Event) {
			select {
			case l.events <- event:
			case <-ctx.Done():
			}
		}, func() {})
		if !errors.Is(err, mesosapi.ErrFrameworkRemoved) {
			assert.NoError(t, err)
		}
	})

	offer := l.next(schedulerpb.Event_OFFERS).GetOffers().GetOffers()[0]
	require.NoError(t, l.master.Call(ctx, launchCall(t, offer, id, data)))
	return l
}

func (l *launched) next(kind schedulerpb.Event_Type) *schedulerpb.Event {
	for event := range l.events {
		if event.GetType() == kind {
			return event
		}
	}
	require.FailNow(l, "no event", "%v", kind)
	return nil
}

func (l *launched) status() *mesospb.TaskStatus {
	status := l.next(schedulerpb.Event_UPDATE).GetUpdate().GetStatus()
	require.Equal(l, mesospb.TaskStatus_SOURCE_EXECUTOR, status.GetSource(), "%v", status)
	return status
}

// expect acknowledges the next status, which must have that state.
func (l *launched) expect(state mesospb.TaskState) *mesospb.TaskStatus {
	status := l.status()
	require.Equal(l, state, status.GetState(), status.GetMessage())
	require.NoError(l, l.master.Call(l.ctx, &schedulerpb.Call{Type: schedulerpb.Call_ACKNOWLEDGE.Enum(), Acknowledge: &schedulerpb.Call_Acknowledge{
		AgentId: status.GetAgentId(), TaskId: status.GetTaskId(), Uuid: status.GetUuid(),
	}}))
	return status
}

func (l *launched) kill(grace time.Duration) {
	require.NoError(l, l.master.Call(l.ctx, &schedulerpb.Call{Type: schedulerpb.Call_KILL.Enum(), Kill: &schedulerpb.Call_Kill{
		TaskId: &mesospb.TaskID{Value: &l.id}, KillPolicy: &mesospb.KillPolicy{GracePeriod: &mesospb.DurationInfo{Nanoseconds: new(grace.Nanoseconds())}},
	}}))
}

// lastWord launches one task, and returns its status once the executor has exited by itself.
func lastWord(t *testing.T, id string, data []byte) *mesospb.TaskStatus {
	l := launch(t, id, data, patience)
	status := l.status()

	// Nothing acknowledges the status: the executor must not need a scheduler to exit.
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		response, err := mesosapi.Operate(l.ctx, l.address, &masterpb.Call{Type: masterpb.Call_GET_EXECUTORS.Enum()})
		require.NoError(t, err)
		assert.Empty(t, response.GetGetExecutors().GetExecutors())
	}, patience, 10*time.Millisecond)
	return status
}

func launchCall(t *testing.T, offer *mesospb.Offer, id string, data []byte) *schedulerpb.Call {
	self, err := os.Executable()
	require.NoError(t, err)
	info := &mesospb.TaskInfo{
		Name: &id, TaskId: &mesospb.TaskID{Value: &id}, AgentId: offer.GetAgentId(), Resources: offer.GetResources(), Data: data,
		Executor: &mesospb.ExecutorInfo{
			ExecutorId:          &mesospb.ExecutorID{Value: new(nodeID)},
			ShutdownGracePeriod: &mesospb.DurationInfo{Nanoseconds: new(int64(time.Hour))},
			Command:             &mesospb.CommandInfo{Shell: new(false), Value: &self, Arguments: []string{"bobbin", "executor"}},
		},
	}
	return &schedulerpb.Call{Type: schedulerpb.Call_ACCEPT.Enum(), Accept: &schedulerpb.Call_Accept{
		OfferIds: []*mesospb.OfferID{offer.GetId()},
		Operations: []*mesospb.Offer_Operation{{
			Type: mesospb.Offer_Operation_LAUNCH.Enum(), Launch: &mesospb.Offer_Operation_Launch{TaskInfos: []*mesospb.TaskInfo{info}},
		}},
	}}
}

// closedAddress returns a loopback address that is this test's alone.
func closedAddress(t *testing.T) string {
	port, err := freeport.Reserve(1)
	require.NoError(t, err)
	t.Cleanup(port.Release)
	return fmt.Sprintf("127.0.0.1:%d", port.First)
}

// brokenHome returns a YARN_HOME whose bin/yarn is the script, and whose RM is down.
func brokenHome(t *testing.T, script string) string {
	home, rm := t.TempDir(), closedAddress(t)
	for _, dir := range []string{"bin", "etc/hadoop", "local"} {
		require.NoError(t, os.MkdirAll(filepath.Join(home, dir), 0o755))
	}
	require.NoError(t, os.WriteFile(filepath.Join(home, "bin/yarn"), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
	properties := map[string]string{"yarn.nodemanager.local-dirs": filepath.Join(home, "local")}
	for _, service := range []string{"address", "resource-tracker.address", "admin.address", "webapp.address"} {
		properties["yarn.resourcemanager."+service] = rm
	}
	require.NoError(t, site.File{Properties: properties}.Write(filepath.Join(home, "etc/hadoop/yarn-site.xml")))
	return home
}

func nodeData(home string) []byte {
	env := map[string]string{"YARN_HOME": home, "HADOOP_CONF_DIR": filepath.Join(home, "etc/hadoop")}
	return task.Data{Node: &task.NodeData{MemoryMB: 512, Env: env}}.Encode()
}

func TestLeaseAsTheFirstTaskFailsUnused(t *testing.T) {
	status := lastWord(t, "lease.a.1x1024."+nodeID, task.Data{Lease: &task.LeaseData{IdleTimeout: time.Hour}}.Encode())
	assert.Equal(t, failed, status.GetState())
	assert.Contains(t, labelsOf(status), task.UnusedLabel)
}

func TestExecutorOfARemovedFrameworkWaitsForNoAcknowledgement(t *testing.T) {
	note := filepath.Join(t.TempDir(), "sandbox")
	l := launch(t, nodeID, nodeData(brokenHome(t, `echo "/proc/$PPID $(readlink /proc/$PPID/cwd)" >`+note+"; exec sleep 3600")), patience)
	var process, sandbox string
	require.Eventually(t, func() bool {
		text, _ := os.ReadFile(note)
		_, err := fmt.Sscanln(string(text), &process, &sandbox)
		return err == nil
	}, patience, 10*time.Millisecond)

	response, err := mesosapi.Operate(l.ctx, l.address, &masterpb.Call{Type: masterpb.Call_GET_TASKS.Enum()})
	require.NoError(t, err)
	_, err = mesosapi.Operate(l.ctx, l.address, &masterpb.Call{
		Type: masterpb.Call_TEARDOWN.Enum(), Teardown: &masterpb.Call_Teardown{FrameworkId: response.GetGetTasks().GetTasks()[0].GetFrameworkId()},
	})
	require.NoError(t, err)

	require.EventuallyWithT(t, func(t *assert.CollectT) { assert.NoDirExists(t, process) }, patience, 10*time.Millisecond)
	require.NoError(t, l.ctx.Err(), "it must end by itself")
	log, err := os.ReadFile(filepath.Join(sandbox, "stderr"))
	require.NoError(t, err)
	assert.NotContains(t, string(log), "acknowledged")
}

func TestNodeFromANewerSchedulerFails(t *testing.T) {
	status := lastWord(t, nodeID, []byte(`{"version": 999, "node": {}}`))
	assert.Equal(t, failed, status.GetState())
	assert.Contains(t, status.GetMessage(), "version 999")
}

func TestNodeWithAWrongYARNHomeFailsWithThePathAndTheKey(t *testing.T) {
	home := t.TempDir()
	status := lastWord(t, nodeID, nodeData(home))
	assert.Equal(t, failed, status.GetState())
	assert.Contains(t, status.GetMessage(), filepath.Join(home, "bin/yarn"))
	assert.Contains(t, status.GetMessage(), "yarnEnvironment's YARN_HOME")
}

func TestNodeWhoseNodeManagerEndsAtOnceFailsWithItsLog(t *testing.T) {
	for ending, cause := range map[string]string{
		"exit 3":     "exited with status 3",
		"exit 0":     "exited with status 0",
		"kill -9 $$": "was ended by signal 9",
	} {
		t.Run(cause, func(t *testing.T) {
			home := brokenHome(t, `echo "starting $1"; echo "JAVA_HOME is not set" >&2; `+ending)
			status := lastWord(t, nodeID, nodeData(home))
			assert.Equal(t, failed, status.GetState())
			assert.Contains(t, status.GetMessage(), "the NodeManager "+cause)
			assert.Contains(t, status.GetMessage(), "ends with:\n  starting nodemanager\n  JAVA_HOME is not set")

			left, err := os.ReadDir(filepath.Join(home, "local"))
			require.NoError(t, err)
			assert.Empty(t, left, "the node's folders")
		})
	}
}
