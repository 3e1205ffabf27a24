//go:build e2e

package webui_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/test/kit/browser"
)

const patience, poll = time.Minute, 20 * time.Millisecond

func TestWithoutTheRMItsFiguresAreUnknown(t *testing.T) {
	c := busyCluster()
	c.Status.Health[1].OK, c.Status.Health[1].Message = false, "rm.example:8088 refuses connections"
	c.Status.Unknown, c.Status.YARN, c.Status.Used, c.Status.Demand, c.Waits, c.Apps[0].Waits = true, nil, apiv1.Size{}, apiv1.Size{}, nil, nil
	for i := range c.Nodes {
		c.Nodes[i].Used = apiv1.Size{}
	}
	for i := len(c.History) - 60; i < len(c.History); i++ {
		c.History[i].Unknown, c.History[i].Used, c.History[i].Demand = true, apiv1.Size{}, apiv1.Size{}
	}
	_, page := open(t, c, "")
	page.WaitText("#down-resourcemanager", "The ResourceManager is down")
	page.WaitText("#waits", "What waits is unknown")
	page.WaitFor(".unwatched.stretch")
	assert.Equal(t, []string{"unknown", "unknown"}, []string{page.Text("#now-used"), page.Text("#now-demand")})
	assert.Contains(t, page.Text("#yarn"), "Unknown")
	page.Screenshots("no-rm-overview")
	for route, text := range map[string]string{"nodes": "unknown", "applications": "last seen running", "applications/" + app: "Its nodes are unknown"} {
		visit(t, page, route, text)
		assert.Equal(t, 1, page.Count("#down-resourcemanager"), route)
	}
}

func TestYARNsTotalIsDividedUp(t *testing.T) {
	_, page := open(t, busyCluster(), "")
	for id, text := range map[string]string{"total": "192 GB", "nodes": "64 GB", "static": "32 GB", "anchor": "96 GB", "used": "70 GB"} {
		page.WaitText("#yarn-"+id, text)
	}
	page.WaitText("#yarn-anchor", "what the cluster could still grant")
}

func TestWhatIsAmissIsNotGreen(t *testing.T) {
	c := busyCluster()
	c.Nodes[1].Wait = &apiv1.Wait{Kind: "node", Reason: "unhealthy", Stuck: true, Message: "the ResourceManager lists it as unhealthy (1/1 local-dirs are bad)"}
	c.Estimates[0].State, c.Estimates[0].Message = "unmet", "there is no room yet for 2 containers"
	_, page := open(t, c, "nodes")
	row := fmt.Sprintf("[data-node=%q]", c.Nodes[1].ID)
	page.WaitText(row+" .bad", "unhealthy")
	assert.Zero(t, page.Count(row+" .good"))
	visit(t, page, "estimates", "There is no room yet")
	assert.Zero(t, page.Count("#estimates .good"))
	visit(t, page, "events?level=error", "has failed")
}

func TestALogIsWholeWrapsAndOutlivesItsNode(t *testing.T) {
	c := busyCluster()
	c.Logs["stdout"] = "the first line\n" + strings.Repeat(c.Logs["stdout"], 10)
	short := c.Nodes[0].ID[:len("nm.small.01234567")]
	s, page := open(t, c, "nodes/"+short)
	page.WaitText("#about", c.Nodes[0].ID)
	page.WaitText("pre", "000059")
	assert.NotContains(t, page.Text("pre"), "the first line")
	page.Click("#earlier")
	page.WaitText("pre", "the first line")
	page.Use(browser.Phone)
	assert.Zero(t, browser.Eval[int](page, "document.querySelector('pre').scrollWidth - document.querySelector('pre').clientWidth"))
	page.Use(browser.Light)

	page.Tolerate(`nodes/nm.small[^/]*(/containers[^:]*)?: .* 404`)
	s.with(func() {
		s.Ended, s.Nodes = s.Nodes[:1], s.Nodes[1:]
		s.Ended[0].State, s.Ended[0].Ended = "ended", time.Now()
	})
	page.Reload()
	page.WaitText("#gone", "This node has ended")
	page.WaitText("pre", "000059")
	page.Screenshots("ended-node")
}

func TestPreviewsLeaveNobodyOut(t *testing.T) {
	s, page := open(t, busyCluster(), "nodes")
	page.Click("#cordon")
	page.Fill("[name=host]", "agent-0002")
	page.WaitText("#preview[aria-busy=false]", "jobhistory")
	page.Click("#close")

	s.with(func() { s.evicted = s.Nodes[1:2] })
	page.Click("#flex")
	page.WaitText("#preview[aria-busy=false]", "Drains 1 node of lower priority")
	page.WaitText("#preview", "agent-0002")

	page.Tolerate(`/flex: .* 400`)
	page.Click("summary")
	page.Fill("[name=hosts]", "a/b")
	page.WaitText("#preview", "referred hosts")
	assert.NotContains(t, page.Text("#preview"), "preferredHosts")
}
