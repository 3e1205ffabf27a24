//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/test/kit/browser"
)

func TestDashboardFlexesUpWatchesAJobAndDrains(t *testing.T) {
	r := newRig(t, localcluster.Options{Agents: []localmesos.Agent{agentA, agentB}}).up(0)
	page := browser.Open(t, r.Dashboard())
	page.Patience = patience
	page.WaitText("#waits", "Nothing is waiting")
	page.Screenshots("real-empty")

	wait := r.submit(localhadoop.WordCount{Maps: 8, Reducers: 1})
	page.WaitFor("#waits [data-reason=no-node]")
	assert.Contains(t, r.bobbin(t, "why"), "no-node")
	page.Click("#flex")
	page.Choose("dialog [name=profile]", "zero")
	page.Fill("dialog [name=count]", "2")
	page.WaitText("#confirm", "Add 2 nodes")
	page.Click("#confirm")

	r.await("the first maps to end", func(t *assert.CollectT) { assert.GreaterOrEqual(t, len(r.ends(t)), 2) })
	page.Screenshots("real-overview")
	page.Click(`nav [href="#/nodes"]`)
	page.Until("document.querySelectorAll('[data-node][data-state=running]').length === 2")
	page.WaitFor("[data-lease]")
	page.Screenshots("real-nodes")
	page.Click("[data-node]:has([data-lease]) a[href^='#/nodes/']")
	page.WaitText("main", "container_")
	page.WaitText("pre", "INFO")
	page.Screenshots("real-node")
	assert.Contains(t, r.bobbin(t, "leases"), "lease.")
	assert.Contains(t, r.bobbin(t, "nodes", agentA.Hostname)+r.bobbin(t, "nodes", agentB.Hostname), "_01_000001")

	page.Click(`nav [href="#/nodes"]`)
	page.WaitFor("[data-node]")
	wait()
	page.WaitGone("[data-lease]")
	page.Click("[data-drain]")
	page.WaitText("dialog", "Drains 1 node")
	page.Click("#confirm")
	page.Until("document.querySelectorAll('[data-node]').length === 1")
	r.awaitOverheadOnly(1)

	page.Click(`nav [href="#/events"]`)
	page.WaitText("#events", "removing nm.zero.")
	page.Screenshots("real-events")
	page.Click(`nav [href="#/config"]`)
	page.WaitText("main", map[bool]string{false: r.Master, true: "scheduler.kubeconfig"}[r.OnKubernetes()])
	page.Screenshots("real-config")
}
