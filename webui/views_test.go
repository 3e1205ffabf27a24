//go:build e2e

package webui_test

import (
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/test/kit/browser"
)

func open(t *testing.T, c cluster, route string) (*server, *browser.Page) {
	t.Parallel()
	s := newServer(t, c)
	return s, browser.Open(t, s.url+"#/"+route)
}

// visit goes to a view, waits for its texts, and checks that it fits a phone.
func visit(t *testing.T, page *browser.Page, route string, texts ...string) {
	t.Helper()
	page.Run(fmt.Sprintf("location.hash = %q", "#/"+route))
	for _, text := range texts {
		page.WaitText("main", text)
	}
	page.WaitGone(".loading")
	assert.NotRegexp(t, `undefined|NaN|\[object`, page.Text("body"), route)
	page.Use(browser.Phone)
	assert.Zero(t, browser.Eval[int](page, "document.documentElement.scrollWidth - document.documentElement.clientWidth"), "%q is wider than a phone", route)
	page.Use(browser.Light)
}

// refresh spares the test the wait for the next poll.
func refresh(page *browser.Page) { page.Run("document.dispatchEvent(new Event('visibilitychange'))") }

func TestEveryViewOfAnEmptyCluster(t *testing.T) {
	_, page := open(t, emptyCluster(), "")
	page.Tolerate(`/(nm.gone|application_1_1): .* 404`)
	for _, view := range []struct{ name, route, text string }{
		{"overview", "", "Nothing is waiting"},
		{"applications", "applications", "No applications yet"},
		{"application", "applications/application_1_1", "There is no such application"},
		{"usage", "usage", "Nothing is known of this period"},
		{"nodes", "nodes", "No nodes yet"},
		{"node", "nodes/nm.gone", "There is no such node"},
		{"profiles", "profiles", "No profiles"},
		{"services", "services", "No services"},
		{"estimates", "estimates", "No estimates"},
		{"events", "events", "No events yet"},
		{"config", "config", "frameworkRole: yarn"},
		{"unknown", "%zz/?%", "no such page"},
	} {
		visit(t, page, view.route, view.text)
		page.Screenshots("empty-" + view.name)
	}
}

func TestEveryViewOfABusyCluster(t *testing.T) {
	c := busyCluster()
	s, page := open(t, c, "")
	for _, view := range []struct {
		name, route string
		texts       []string
	}{
		{"overview", "", []string{"12 containers", "mesos-full", "is 1.5 GB and 3 vcores, on agent-0007", "needs attention", "agent-0004"}},
		{"applications", "applications", []string{"1–6 of 6", "Nightly ETL", "root.adhoc", "mesos-full", "killed"}},
		{"application", "applications/" + app, []string{"12 containers wait (mesos-full): each " + full, "24 × 1 vcore", "5 containers, 4 leases", "old.example"}},
		{"ended-application", "applications/" + c.Apps[4].ID, []string{"failed", "It has waited for Bobbin during 1% of its 10 min"}},
		{"usage", "usage", []string{"root.batch", "(overhead of nodes)", "No scheduler was watching for", "75% less than a static cluster"}},
		{"nodes", "nodes", []string{"1–9 of 9", "outdated", "stuck: too-large", "cordoned", "min left"}},
		{"node", "nodes/" + c.Nodes[0].ID, []string{"4 GB fixed + 9 GB leased", c.Containers[4].ID, "000059 transitioned"}},
		{"pending", "nodes/" + c.Nodes[8].ID, []string{"It waits (too-large)"}},
		{"profiles", "profiles", []string{"16 vcores · 64 GB", "2 autoscaled", "hadoop-3.5"}},
		{"services", "services", []string{"1 instance of at most 1", "mapreduce.jobhistory.address", "Not running"}},
		{"instance", "services/" + c.Services[0].Instances[0].ID, []string{"Services / jobhistory", "Web pages"}},
		{"estimates", "estimates", []string{"20 containers of 2 vcores · 4 GB", "hung", "3 restarts"}},
		{"events", "events", []string{"exited with 137"}},
		{"config", "config", []string{"bobbin.yml:9: nativeLibrary has no effect", "idleTimeout: 5s"}},
	} {
		visit(t, page, view.route, view.texts...)
		page.Screenshots("busy-" + view.name)
	}

	s.with(func() {
		s.Status.Paused, s.Status.Teardown = true, time.Now().Add(5*time.Hour)
		s.Status.Rollout = &apiv1.Rollout{State: "running", Total: 8, Replaced: 3}
		s.Status.Health[1].OK, s.Status.Health[1].Message = false, "rm.example:8088 refuses connections"
	})
	visit(t, page, "?unit=cpu&span=60", "refuses connections", "6 vcores")
	page.WaitText("#paused", "No new leases")
	page.WaitText("#teardown", "in 5 h")
	page.WaitText("#rollout", "3 of 8 replaced")
	page.WaitFor(`[data-health=resourcemanager][data-ok=false] a[href="http://rm.example:8088"]`)
	page.WaitFor(`#waits li.stuck:first-child + li a[href="#/applications/` + app + `"]`)
	page.Hover(".plot")
	page.WaitText(".readout", "vcores")
	page.Screenshots("troubled-overview")
}

func TestSizesAreDrawnToScale(t *testing.T) {
	c := busyCluster()
	_, page := open(t, c, "nodes")
	width := func(selector string) float64 {
		page.WaitFor(selector)
		return browser.Eval[float64](page, fmt.Sprintf("document.querySelector(%q).getBoundingClientRect().width", selector))
	}
	first, other := fmt.Sprintf("[data-node=%q] ", c.Nodes[0].ID), fmt.Sprintf("[data-node=%q] ", c.Nodes[2].ID)

	gb := width(first+".fixed") / 4
	assert.Greater(t, gb, 10.0)
	assert.InDelta(t, 11*gb, width(first+".used"), 1)
	assert.InDelta(t, 3*gb, width(other+"[data-lease]:nth-child(3)"), 1)

	page.Click(first + "a")
	assert.InDelta(t, width("#size .fixed"), width("#size .container"), 1)
	assert.InDelta(t, width("#size .track")*3/13, width("#size .container:nth-child(4)"), 1)
	page.Click("[name=unit][value=cpu]")
	assert.InDelta(t, width("#size .track")/7, width("#size .container:nth-child(4)"), 1)
}

func TestFiveThousandNodes(t *testing.T) {
	c := busyCluster()
	c.Nodes, c.Waits = nil, nil
	for i := range 5000 {
		c.Nodes = append(c.Nodes, runningNode(i))
		c.Waits = append(c.Waits, apiv1.Wait{Kind: "node", Subject: taskID("nm.zero", i), Count: 1, Reason: "no-offer", Message: "no offer yet"})
	}
	s, page := open(t, c, "nodes")

	page.WaitText("#range", "1–50 of 5,000")
	assert.Less(t, page.Count("*"), 2500)
	page.Click("#next")
	page.WaitText("#range", "51–100 of 5,000")
	page.WaitText("[data-node]", "agent-0051")
	page.Screenshots("large-nodes")
	page.Choose("[name=profile]", "small")
	page.WaitText("#range", "1–50 of 1,667")
	page.Fill("[name=q]", "agent-4999")
	page.WaitText("#range", "1–1 of 1")

	page.Reload()
	page.WaitText("[data-node]", "agent-4999")
	page.Choose("[name=state]", "pending")
	page.Click("#nodes .empty a")
	page.Click("#next")
	page.WaitText("#range", "51–100 of 5,000")
	s.with(func() { s.Nodes = s.Nodes[:20] })
	refresh(page)
	page.WaitText("#range", "1–20 of 20")

	visit(t, page, "", "1,000 nodes", "4,000 more are not shown")
	assert.Equal(t, 1, page.Count("#waits li"))
}

func TestHostileTextStaysText(t *testing.T) {
	const script = "javascript:alert(1)"
	const text = `<img src=x onerror=alert(1)>"'/../?#%&constructor_and_a_word_that_is_much_too_long_for_any_phone_to_show_on_one_line`
	wait := apiv1.Wait{Kind: text, Subject: text, Reason: text, Message: text}
	node := apiv1.Node{
		ID: text, Profile: text, State: "running", Host: text, Agent: text, Address: text, URL: script, Label: text, Executor: text,
		Constraints: []string{text}, Outdated: []string{text}, Ports: map[string]int{text: 1}, Wait: &wait,
	}
	c := emptyCluster()
	c.Status.Version, c.Status.Framework, c.Status.Cordoned = text, apiv1.Framework{Name: text, ID: text, Role: text}, []string{text}
	c.Status.Health = []apiv1.Health{{Name: "mesos", URL: script, Message: text}, {Name: "resourcemanager", URL: "data:text/html,x"}, {Name: "constructor", URL: " " + script}}
	c.Status.Rollout = &apiv1.Rollout{State: "failed", Message: text}
	c.Waits, c.Nodes = []apiv1.Wait{wait, {Kind: "containers", Subject: text, Message: "x"}}, []apiv1.Node{node}
	c.Containers = []apiv1.Container{{ID: text, Application: text, User: text, State: text, Logs: script}}
	c.Logs = map[string]string{"stdout": text}
	c.Profiles = []apiv1.Profile{{Name: text, Label: text, Executor: text}}
	c.Services = []apiv1.Service{{Name: text, Instances: c.Nodes, Addresses: map[string]string{text: text}}}
	c.Estimates = []apiv1.Estimate{{Source: text, Kind: text, State: text, Message: text}}
	c.Apps = []apiv1.Application{{
		ID: text, Name: text, User: text, Queue: text, Type: text, State: text, URL: script, Diagnostics: text, Started: time.Now(), Waits: c.Waits,
		Asked: []apiv1.Capacity{{Label: text}}, Nodes: []apiv1.Placement{{Address: text, Node: text}}, Reasons: map[string]float64{text: 1},
	}}
	c.Report, c.Savings = report(time.Now())
	c.Report.Items[0].Name, c.Savings.Assumptions = text, []string{text}
	c.Events = []apiv1.Event{{ID: 1, Level: text, Message: text}}
	c.Config = apiv1.Config{File: text, YAML: text, Warnings: []string{text}}
	s, page := open(t, c, "")
	s.with(func() { s.tokens[""] = apiv1.Caller{Name: text, Role: "operator"} })
	refresh(page)
	page.WaitText("#caller", text)

	for _, route := range []string{"", "profiles", "services", "estimates", "events", "config", "usage", "applications", "applications/" + url.PathEscape(text), "nodes", "nodes/" + url.PathEscape(text)} {
		visit(t, page, route, text)
		assert.Zero(t, page.Count(`img, a:not([href^="#/"])`), route)
	}
	page.Click("[data-drain]")
	page.WaitText("#preview", text)
	assert.Zero(t, page.Count("img"))
	page.Click("#confirm")
	page.WaitText("#notice", text)
	assert.Equal(t, []string{"POST /nodes/" + text + "/drain {}"}, s.takeChanges())
}

func TestOtherResourceTypesAreShownWithEachSize(t *testing.T) {
	c, licences := busyCluster(), resource.Count("licence", 2)
	c.Waits[0].Other, c.Profiles[2].Other = licences, resource.Count(resource.GPU, 1)
	c.Nodes[0].Elastic, c.Nodes[0].Leases = true, []apiv1.Lease{{ID: "lease.1.0x0+licence=2." + c.Nodes[0].ID, Size: apiv1.Size{Other: licences}, Since: time.Now()}}
	_, page := open(t, c, "")
	visit(t, page, "", "licence")
	visit(t, page, "profiles", "yarn.io/gpu")
	visit(t, page, "nodes/"+c.Nodes[0].ID, "licence")
	assert.NotContains(t, page.Text("#leases"), "vcore")
}
