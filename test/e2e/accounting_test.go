//go:build e2e

package e2e

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bobbin-project/bobbin/internal/cli/doctor"
	"github.com/bobbin-project/bobbin/internal/cli/savings"
	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/test/kit/browser"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
	"github.com/bobbin-project/bobbin/yarnproto"
)

// chargedMB is what Mesos has allocated, or what the pods request.
func (r *rig) chargedMB() (mb int64) {
	if r.OnKubernetes() {
		pods, err := r.Kubernetes.Client.Pods(localcluster.Namespace).List(r.ctx, metav1.ListOptions{})
		if assert.NoError(r.t, err) {
			for _, pod := range pods.Items {
				mb += pod.Spec.Containers[0].Resources.Requests.Memory().Value() >> 20
			}
		}
		return mb
	}
	agents, err := r.Agents(r.ctx)
	assert.NoError(r.t, err)
	for _, agent := range agents {
		mb += agent.Allocated.MemMB
	}
	return mb
}

// charge adds that up, in MB-seconds, until the function that it returns is called.
func (r *rig) charge() (stop func() (mbSeconds float64, since, until time.Time)) {
	ctx, cancel := context.WithCancel(r.ctx)
	sum, first, last, done := 0.0, time.Now(), time.Now(), make(chan struct{})
	go func() {
		defer close(done)
		for tick := time.Tick(poll / 2); ctx.Err() == nil; <-tick {
			mb, now := r.chargedMB(), time.Now()
			sum, last = sum+float64(mb)*now.Sub(last).Seconds(), now
		}
	}()
	r.t.Cleanup(func() { <-done })
	return func() (float64, time.Time, time.Time) {
		cancel()
		<-done
		return sum, first, last
	}
}

func TestAccountsAgreeWithTheRMAndTheClusterAcrossARestart(t *testing.T) {
	r := newRig(t, localcluster.Options{
		Agents: []localmesos.Agent{{Hostname: "127.0.0.2", Resources: "cpus:8;mem:8192"}}, Config: "nmInstances: {zero: 1}",
		Hadoop: localhadoop.Options{Capacity: map[string]string{
			queues + "queues": "default,etl", queues + "default.capacity": "50", queues + "etl.capacity": "50",
			queues + "default.user-limit-factor": "2", queues + "etl.user-limit-factor": "2", queues + "default.maximum-am-resource-percent": "1",
		}},
	}).up(1)
	masters, err := testhadoop.StartMasters(r.Hadoop)
	require.NoError(t, err)
	t.Cleanup(masters.Kill)
	start := func(user, queue string, request testhadoop.Request) *testhadoop.App {
		app, err := masters.Submit(r.ctx, testhadoop.AppOptions{Name: "=job of " + user, User: user, Queue: queue})
		require.NoError(t, err)
		require.NoError(t, app.Ask(r.ctx, request))
		_, err = app.AwaitStarted(r.ctx, request.Count)
		require.NoError(t, err)
		return app
	}
	finish := func(app *testhadoop.App) {
		_, err := app.AwaitEnded(r.ctx, app.Containers()...)
		require.NoError(t, err)
		require.NoError(t, app.Finish(r.ctx))
	}

	// The first ends under the first scheduler, the second with none, and the third under the next.
	stopCharge := r.charge()
	first := start("ada", "default", testhadoop.Request{Count: 2, MemoryMB: 1024, Life: 5 * time.Second})
	second := start("ada", "etl", testhadoop.Request{Count: 2, MemoryMB: 1024, Life: 16 * time.Second})
	third := start("bob", "default", testhadoop.Request{Count: 1, MemoryMB: 2048})
	held := third.Containers()
	finish(first)
	page := call[apiv1.Application](r, t, http.MethodGet, "applications/"+third.ID, "")
	assert.Equal(t, []apiv1.Placement{{Address: held[0].Node, Node: r.nodes()[0], Containers: 1, Size: apiv1.Size{CPU: 1, Mem: 2048}}}, page.Nodes)
	// Of a lease that ends between the last save and a crash, the time is known only to a second, which is much for containers as short as these.
	firstEnded := time.Now()
	r.await("the first one's end to be saved", func(t *assert.CollectT) {
		assert.True(t, slices.ContainsFunc(list[apiv1.Sample](r, t, "history?since=1m"), func(s apiv1.Sample) bool {
			return s.Time.After(firstEnded) && s.Seconds > 1.9 && s.Leased.Mem <= 4096
		}))
	})
	r.Scheduler.Kill()
	finish(second)
	r.restartScheduler(1)
	require.NoError(t, third.Ask(r.ctx, testhadoop.Request{Count: 2, MemoryMB: 1024, Life: 8 * time.Second}))
	all, err := third.AwaitStarted(r.ctx, 3)
	require.NoError(t, err)
	_, err = third.AwaitEnded(r.ctx, all[1:]...)
	require.NoError(t, err)
	r.finishContainers(third, held...)
	finish(third)
	r.awaitOverheadOnly(1)
	charged, since, until := stopCharge()

	var report apiv1.Report
	r.await("the scheduler to have the RM's last word", func(t *assert.CollectT) {
		assert.Len(t, list[apiv1.Application](r, t, "applications?state=succeeded"), 3)
		period := url.Values{"since": {since.Format(time.RFC3339Nano)}, "until": {until.Format(time.RFC3339Nano)}}
		report = call[apiv1.Report](r, t, http.MethodGet, "usage?by=application&"+period.Encode(), "")
		assert.WithinDuration(t, until, report.Until, time.Millisecond)
		ended, err := r.rm.EndedApps(r.ctx, time.Time{})
		require.NoError(t, err)
		assert.False(t, slices.ContainsFunc(ended, func(app yarnproto.EndedApp) bool { return !app.Final }))
	})
	t.Logf("leased %.0f MB-seconds, and the cluster has charged %.0f: %.4f, with a gap of %.1f s", report.Total.LeasedMBSeconds, charged, report.Total.LeasedMBSeconds/charged, report.GapSeconds)
	assert.InEpsilon(t, charged, report.Total.LeasedMBSeconds, 0.02)
	assert.Positive(t, report.GapSeconds)
	for _, app := range []*testhadoop.App{first, second, third} {
		var atRM struct {
			App struct{ MemorySeconds float64 }
		}
		require.NoError(t, r.Hadoop.GetJSON(r.ctx, r.Hadoop.WebURL()+"/ws/v1/cluster/apps/"+app.ID, &atRM))
		i := slices.IndexFunc(report.Items, func(row apiv1.Usage) bool { return row.Name == app.ID })
		require.GreaterOrEqual(t, i, 0, "%+v", report.Items)
		t.Logf("%s has used %.0f MB-seconds, and the RM says %.0f", app.ID, report.Items[i].UsedMBSeconds, atRM.App.MemorySeconds)
		assert.InEpsilon(t, atRM.App.MemorySeconds, report.Items[i].UsedMBSeconds, 0.02)
	}

	r.showsTheAccounts(third.ID)
	r.passesTheSmokeTest()
}

// showsTheAccounts reads them as an operator would.
func (r *rig) showsTheAccounts(bobs string) {
	t := r.t
	shown := map[string]string{}
	for _, command := range []string{"apps", "apps " + bobs, "why " + bobs, "usage", "usage --by application --csv", "savings", "events", "status"} {
		shown[command] = r.bobbin(t, strings.Fields(command)...)
		t.Logf("bobbin %s\n%s", command, shown[command])
	}
	assert.Contains(t, shown["apps"], "=job of ada")
	assert.Regexp(t, `(?s)default.*etl.*\(idle leases\).*\(overhead of nodes\)`, shown["usage"])
	assert.Contains(t, shown["events"], "launching "+r.nodes()[0], "the first scheduler has logged that")
	rows, err := csv.NewReader(strings.NewReader(shown["usage --by application --csv"])).ReadAll()
	require.NoError(t, err)
	assert.True(t, slices.ContainsFunc(rows, func(row []string) bool { return row[0] == bobs && row[2] == "'=job of bob" }), rows)

	bob := call[apiv1.Application](r, t, http.MethodGet, "applications/"+bobs, "")
	assert.Positive(t, bob.Waited.Bobbin)
	assert.Positive(t, bob.Waited.Unwatched)
	assert.NotContains(t, r.request(t, http.MethodGet, "/metrics", ""), "bobbin_lease_wait_seconds_count 0")

	metrics, err := r.rm.Metrics(r.ctx)
	require.NoError(t, err)
	assert.Equal(t, metrics.Total.MemoryMB, r.status().YARN.Total.Mem)

	out, err := exec.CommandContext(r.ctx, binary, "savings", "--json", "--resource-manager", r.Hadoop.WebURL()).Output()
	require.NoError(t, err)
	var estimate savings.Estimate
	require.NoError(t, json.Unmarshal(out, &estimate))
	assert.Equal(t, 3, estimate.Applications)
	assert.Positive(t, estimate.Held.MBSeconds)

	page := browser.Open(t, r.Dashboard())
	page.Click(`nav [href="#/applications"]`)
	page.Click(`[data-application="` + bobs + `"] a`)
	page.WaitText("#verdict", "It has waited for Bobbin")
	page.Screenshots("real-application")
	page.Click(`nav [href="#/usage"]`)
	page.WaitText("#usage", "No scheduler was watching")
	page.Screenshots("real-usage")
}

// smoke returns the findings of the smoke test, each with its level.
func (r *rig) smoke(flags ...string) (findings []string) {
	out, _ := exec.CommandContext(r.ctx, binary, append([]string{"doctor", "--json", "--smoke", "--config", r.ConfigFile}, flags...)...).Output()
	var report doctor.Report
	require.NoError(r.t, json.Unmarshal(out, &report))
	for _, f := range report.Findings {
		if f.Check == "smoke" {
			findings = append(findings, fmt.Sprint(f.Level, " ", f.Message))
		}
	}
	r.t.Log(strings.Join(findings, "\n"))
	return findings
}

func (r *rig) passesTheSmokeTest() {
	assert.Regexp(r.t, `^ok scheduler took .*\nok submission .*\nok demand .*\nok allocation .* a new lease .*\nok start .*\nok release .* has the lease back$`, strings.Join(r.smoke(), "\n"))
	r.awaitOverheadOnly(1)
}

func TestSmokeTestNamesTheStepThatFails(t *testing.T) {
	long(t)
	r := newRig(t, localcluster.Options{Agents: []localmesos.Agent{agentA}}).up(0)
	last := func(findings []string) string { return findings[len(findings)-1] }
	assert.Regexp(t, `^fault the step "submission" .*nowhere`, last(r.smoke("--queue", "nowhere")))
	assert.Regexp(t, `^fault the step "allocation" .*waits as no-node: needs`, last(r.smoke("--timeout", "10s")))
	r.await("its application to be killed", func(t *assert.CollectT) { assert.Empty(t, list[apiv1.Application](r, t, "applications?state=active")) })
	r.Scheduler.Stop(patience)
	assert.Regexp(t, `^fault the step "scheduler"`, last(r.smoke()))
}
