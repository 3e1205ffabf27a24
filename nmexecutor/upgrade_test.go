package nmexecutor

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/schedulerpb"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// served returns an order for that program, which a server of the test's has under a secret path.
func served(t *testing.T, mark string, program []byte) task.Upgrade {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/secret" {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		_, _ = w.Write(program)
	}))
	t.Cleanup(server.Close)
	return task.Upgrade{URL: server.URL + "/secret", SHA256: fmt.Sprintf("%x", sha256.Sum256(program)), Mark: mark, Attempt: "attempt " + mark}
}

// release is the test's binary, with a name at its end.
func release(t *testing.T, name string) []byte {
	program, err := os.ReadFile("/proc/self/exe")
	require.NoError(t, err)
	return append(program, name...)
}

// upgrade sends the order to the executor that has sent that status, and returns its answer.
func (l *launched) upgrade(from *mesospb.TaskStatus, order task.Upgrade) *mesospb.TaskStatus {
	require.NoError(l, l.master.Call(l.ctx, &schedulerpb.Call{Type: schedulerpb.Call_MESSAGE.Enum(), Message: &schedulerpb.Call_Message{
		AgentId: from.GetAgentId(), ExecutorId: from.GetExecutorId(), Data: task.Message{Upgrade: &order}.Encode(),
	}}))
	return l.expect(running)
}

// launchUpgradable starts a service whose health check notes the process of the executor that runs it.
// Its framework does not checkpoint.
func launchUpgradable(t *testing.T) (l *launched, dir string, first *mesospb.TaskStatus) {
	l, dir = launchService(t, task.ServiceData{
		Command: `echo $$ >>$DIR/pid; trap 'touch $DIR/stopped; exit' TERM; sleep 3600 & wait`,
		Health:  every10ms(task.HealthCheck{Command: `test -e $DIR/pid && { test -e $DIR/executor || cut -d' ' -f4 /proc/$PPID/stat >$DIR/executor; }`}),
	})
	first = l.expect(running)
	require.Equal(t, map[string]string{task.UpgradableLabel: "true"}, labelsOf(first))
	return l, dir, first
}

func TestServiceRunsOnThroughUpgradesAndStopsGentlyAfterThem(t *testing.T) {
	l, dir, first := launchUpgradable(t)
	executor, err := os.ReadFile(filepath.Join(dir, "executor"))
	require.NoError(t, err)

	for _, name := range []string{"second", "third", "third"} {
		answer := l.upgrade(first, served(t, name, release(t, name)))
		require.Equal(t, name, labelsOf(answer)[task.BinaryLabel], answer.GetMessage())
		program, err := os.ReadFile("/proc/" + strings.TrimSpace(string(executor)) + "/exe")
		require.NoError(t, err)
		assert.True(t, bytes.HasSuffix(program, []byte(name)), "the same process runs the new binary")
		assert.True(t, alive(t, dir+"/pid"), "the service has run all the time, and once")
	}

	l.kill(patience)
	l.expect(killing)
	l.expect(killed)
	assert.FileExists(t, dir+"/stopped")
	assert.False(t, alive(t, dir+"/pid"))
}

func TestUpgradeThatFailsSaysWhyAndStopsNothing(t *testing.T) {
	l, dir, first := launchUpgradable(t)
	script := func(text string) task.Upgrade { return served(t, "broken", []byte("#!/bin/sh\n"+text)) }
	forged, missing, away := script(""), script(""), script("")
	forged.SHA256, missing.URL, away.URL = "00", missing.URL+"s", "http://"+closedAddress(t)+"/secret"

	for cause, order := range map[string]task.Upgrade{
		"has the SHA-256 .*, and not 00":            forged,
		"answers 404":                               missing,
		"refused: the node must be able to reach":   away,
		"it must be built for this machine":         served(t, "broken", []byte("no program")),
		"a release that has no upgrades in place":   script(`echo "unknown flag: $2" >&2`),
		"cannot take over: its check has ended wit": script("kill -9 $$"),
		// This one passes its check, and is then gone.
		"execute the new binary: no such file": script(`rm $0; echo ` + ready),
	} {
		answer := l.upgrade(first, order)
		assert.Equal(t, map[string]string{task.FailedUpgradeLabel: order.Attempt}, labelsOf(answer))
		assert.Regexp(t, cause, answer.GetMessage())
		assert.NotContains(t, answer.GetMessage(), "/secret")
		assert.True(t, alive(t, dir+"/pid"))
	}
	assert.Equal(t, "good", labelsOf(l.upgrade(first, served(t, "good", release(t, "good"))))[task.BinaryLabel])
}

// The file is a handover of version 1 with every field. It must never change.
func TestHandoverOfTheFirstVersionIsReadInFull(t *testing.T) {
	text, err := os.ReadFile("testdata/handover-1.json")
	require.NoError(t, err)
	var h handover
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	require.NoError(t, decoder.Decode(&h))
	assert.Len(t, h.Ledger.Leases, 1)
}

func TestCheckRefusesWhatItCouldNotTakeOver(t *testing.T) {
	t.Setenv("MESOS_AGENT_ENDPOINT", closedAddress(t))
	t.Setenv("MESOS_FRAMEWORK_ID", "test")
	t.Setenv("MESOS_EXECUTOR_ID", nodeID)
	t.Setenv("MESOS_SANDBOX", t.TempDir())
	text, err := os.ReadFile("testdata/handover-1.json")
	require.NoError(t, err)
	at := func(home string) string { return strings.ReplaceAll(string(text), "/opt/hadoop", home) }

	for cause, handover := range map[string]string{
		"is of a later release, whose handover has version 2": `{"version": 2, "child": "of another type"}`,
		"neither a node nor a service":                        `{"version": 1}`,
		"read the handover":                                   `no JSON`,
		"correct yarnEnvironment's YARN_HOME":                 at(t.TempDir()),
		"connection refused":                                  at(brokenHome(t, "")),
	} {
		var out strings.Builder
		assert.ErrorContains(t, CheckHandover(t.Context(), strings.NewReader(handover), &out, logrus.New()), cause)
		assert.Empty(t, out.String())
	}
}
