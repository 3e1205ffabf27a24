package nmexecutor

import (
	"context"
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

	"github.com/bobbin-project/bobbin/internal/freeport"
	"github.com/bobbin-project/bobbin/internal/localmesos"
	"github.com/bobbin-project/bobbin/internal/mesos"
	"github.com/bobbin-project/bobbin/internal/mesos/masterpb"
	"github.com/bobbin-project/bobbin/internal/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/mesos/schedulerpb"
	"github.com/bobbin-project/bobbin/internal/task"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

const (
	nodeID   = "nm.zero.1"
	patience = 30 * time.Second
)

// TestMain lets the test binary be the executor.
func TestMain(m *testing.M) {
	localmesos.InitIfAsked()
	if !slices.Equal(os.Args[1:], []string{"executor"}) {
		m.Run()
	} else if err := Run(context.Background(), logrus.StandardLogger()); err != nil {
		logrus.Fatal(err)
	}
}

// lastWord launches one task on a new executor, and returns its status once the
// executor has exited by itself.
func lastWord(t *testing.T, id string, data []byte) *mesospb.TaskStatus {
	log := logrus.New()
	log.SetOutput(t.Output())
	address, workDir := closedAddress(t), t.TempDir()
	master := mesos.NewScheduler([]string{address}, &mesospb.FrameworkInfo{User: new(""), Name: new("test")}, log)
	events := make(chan *schedulerpb.Event)

	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	running.Go(func() {
		agents := []localmesos.Agent{{Hostname: "127.0.0.1", Resources: "cpus:1;mem:1024"}}
		assert.NoError(t, localmesos.Run(ctx, localmesos.Options{Listen: address, WorkDir: workDir, Agents: agents, Log: log}))
	})
	running.Go(func() {
		defer close(events)
		assert.NoError(t, master.Run(ctx, func(event *schedulerpb.Event) {
			select {
			case events <- event:
			case <-ctx.Done():
			}
		}, func() {}))
	})
	next := func(kind schedulerpb.Event_Type) *schedulerpb.Event {
		for event := range events {
			if event.GetType() == kind {
				return event
			}
		}
		require.FailNow(t, "no event", "%v", kind)
		return nil
	}

	offer := next(schedulerpb.Event_OFFERS).GetOffers().GetOffers()[0]
	require.NoError(t, master.Call(ctx, launchCall(t, offer, id, data)))
	status := next(schedulerpb.Event_UPDATE).GetUpdate().GetStatus()
	require.Equal(t, mesospb.TaskStatus_SOURCE_EXECUTOR, status.GetSource(), "%v", status)

	// Nothing acknowledges the status: the executor must not need a scheduler to exit.
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		response, err := mesos.Operate(ctx, address, &masterpb.Call{Type: masterpb.Call_GET_EXECUTORS.Enum()})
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
			ExecutorId: &mesospb.ExecutorID{Value: new(nodeID)},
			Command:    &mesospb.CommandInfo{Shell: new(false), Value: &self, Arguments: []string{"bobbin", "executor"}},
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
