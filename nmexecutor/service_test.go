package nmexecutor

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

const (
	serviceID = "web.web.1"
	running   = mesospb.TaskState_TASK_RUNNING
	killing   = mesospb.TaskState_TASK_KILLING
)

// every10ms is a health check that is patient but for its failures in a row.
func every10ms(check task.HealthCheck) task.HealthCheck {
	check.Interval, check.Timeout, check.GracePeriod, check.Failures = 10*time.Millisecond, patience, patience, 3
	return check
}

// launchService also returns a folder, which the commands know as $DIR.
func launchService(t *testing.T, data task.ServiceData) (*launched, string) {
	home, dir := brokenHome(t, ""), t.TempDir()
	data.Env = map[string]string{"YARN_HOME": home, "HADOOP_CONF_DIR": filepath.Join(home, "etc/hadoop"), "DIR": dir}
	return launch(t, serviceID, task.Data{Service: &data}.Encode(), patience), dir
}

// alive reports whether the process whose ID is in that file exists.
func alive(t *testing.T, pidFile string) bool {
	pid, err := os.ReadFile(pidFile)
	require.NoError(t, err)
	_, err = os.Stat("/proc/" + strings.TrimSpace(string(pid)) + "/stat")
	return err == nil
}

func TestServiceThatExitsFailsWithItsLogAndLeavesNoProcess(t *testing.T) {
	for _, code := range []string{"0", "3"} {
		l, dir := launchService(t, task.ServiceData{
			Command: "setsid sleep 60 & echo $! >$DIR/pid; echo out; echo err >&2; exit " + code,
			Health:  every10ms(task.HealthCheck{Command: "false"}),
		})
		assert.Regexp(t, "^the service exited with status "+code+"\n.*stdout ends with:\n(  .*\n)*  out\n  err$", l.expect(failed).GetMessage())
		assert.False(t, alive(t, dir+"/pid"))
	}
}

func TestServicesCommandIsOnNoShellsCommandLine(t *testing.T) {
	const showShells = `PASSWORD=hunter2 cat /proc/$$/cmdline /proc/$PPID/cmdline >$DIR/`
	l, dir := launchService(t, task.ServiceData{
		Command: showShells + "service; touch $DIR/up; sleep 60",
		Health:  every10ms(task.HealthCheck{Command: "test -e $DIR/up && { test -e $DIR/health || " + showShells + "health; }"}),
	})
	l.expect(running)
	for _, name := range []string{"service", "health"} {
		lines, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.Contains(t, string(lines), "/bin/sh")
		assert.NotContains(t, string(lines), "hunter2")
	}
}

func TestServiceWithNoCheckRunsAtOnce(t *testing.T) {
	l, _ := launchService(t, task.ServiceData{Command: "sleep 60"})
	assert.NotContains(t, labelsOf(l.expect(running)), task.AddressLabel)
	l.kill(0)
	l.expect(killing)
	l.expect(killed)
}

func TestKillLetsTheShellsChildrenFinish(t *testing.T) {
	l, dir := launchService(t, task.ServiceData{
		Command: `sh -c 'trap "while kill -0 $PPID; do :; done; sleep 0.2; touch $DIR/saved; exit" TERM; touch $DIR/up; while :; do sleep 0.01; done'; true`,
		Health:  every10ms(task.HealthCheck{Command: "test -e $DIR/up"}),
	})
	l.expect(running)
	l.kill(time.Minute)
	l.expect(killing)
	l.expect(killed)
	assert.FileExists(t, dir+"/saved")
}

func TestKillWithNoGraceEndsAServiceThatIgnoresSIGTERM(t *testing.T) {
	l, dir := launchService(t, task.ServiceData{
		Command: `trap "" TERM; sleep 60 & echo $! >$DIR/pid; wait`,
		Health:  every10ms(task.HealthCheck{Command: "test -s $DIR/pid"}),
	})
	l.expect(running)
	l.kill(time.Minute)
	l.expect(killing)
	assert.True(t, alive(t, dir+"/pid"))
	l.kill(0)
	l.expect(killed)
	assert.False(t, alive(t, dir+"/pid"))
}

func TestOnlyFailuresInARowEndAService(t *testing.T) {
	answers := []int{503, 503, 503, 503, 302, 500, 500, 200, 500, 500, 404}
	var probes atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(answers[min(int(probes.Add(1)), len(answers))-1])
	}))
	defer server.Close()
	address := server.Listener.Addr().(*net.TCPAddr)

	l, _ := launchService(t, task.ServiceData{
		Command: "sleep 60",
		Ports:   map[string]int{"myriad.web.address": address.Port},
		Health:  every10ms(task.HealthCheck{Port: "web.address", Path: "/ready"}),
	})
	assert.Equal(t, map[string]string{task.UpgradableLabel: "true", task.AddressLabel: address.String()}, labelsOf(l.expect(running)))
	assert.Contains(t, l.expect(failed).GetMessage(), "3 in a row: "+server.URL+"/ready answers 404 Not Found")
	assert.EqualValues(t, len(answers), probes.Load())
}

func TestServiceFailsWhenItsPortCloses(t *testing.T) {
	listener, err := net.Listen("tcp", closedAddress(t))
	require.NoError(t, err)
	defer listener.Close()
	l, _ := launchService(t, task.ServiceData{
		Command: "sleep 60",
		Ports:   map[string]int{"rpc": listener.Addr().(*net.TCPAddr).Port},
		Health:  every10ms(task.HealthCheck{Port: "rpc"}),
	})
	l.expect(running)
	listener.Close()
	assert.Contains(t, l.expect(failed).GetMessage(), "connection refused")
}

func TestServiceThatIsNeverHealthyFailsWithTheProbesOutput(t *testing.T) {
	check := every10ms(task.HealthCheck{Command: "echo not yet; exit 7"})
	check.GracePeriod = 100 * time.Millisecond
	l, _ := launchService(t, task.ServiceData{Command: "sleep 60", Health: check})
	assert.Regexp(t, "grace period of 100ms: .*exit status 7\n.*health.log ends with:\n  not yet\n.*stdout ends with", l.expect(failed).GetMessage())
}

func TestHealthCommandObeysItsTimeout(t *testing.T) {
	check := every10ms(task.HealthCheck{Command: "sleep 60"})
	check.Timeout, check.GracePeriod = 50*time.Millisecond, 0
	l, _ := launchService(t, task.ServiceData{Command: "sleep 60", Health: check})
	assert.Contains(t, l.expect(failed).GetMessage(), "no end within its timeout of 50ms")
}

func TestHealthCommandLeavesNoProcess(t *testing.T) {
	l, dir := launchService(t, task.ServiceData{
		Command: "sleep 60",
		Health:  every10ms(task.HealthCheck{Command: "test -e $DIR/pid || { sleep 60 & echo $! >$DIR/pid; }"}),
	})
	l.expect(running)
	assert.Eventually(t, func() bool { return !alive(t, dir+"/pid") }, patience/2, 10*time.Millisecond)
}

func TestServiceWithAFaultyCheckDoesNotStart(t *testing.T) {
	for want, check := range map[string]task.HealthCheck{
		"add it to the service's ports": every10ms(task.HealthCheck{Port: "absent"}),
		"a timeout above 0":             {Command: "true"},
	} {
		l, dir := launchService(t, task.ServiceData{Command: "touch $DIR/ran", Health: check})
		assert.Contains(t, l.expect(failed).GetMessage(), want)
		assert.NoFileExists(t, dir+"/ran")
	}
}
