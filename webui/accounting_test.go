//go:build e2e

package webui_test

import (
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/bobbin-project/bobbin/test/kit/browser"
)

func TestAThousandApplicationsOnAThousandNodes(t *testing.T) {
	c := busyCluster()
	for i := len(c.Apps); i < 1000; i++ {
		c.Apps = append(c.Apps, application(i))
	}
	for i := len(c.Nodes); i < 1000; i++ {
		c.Nodes = append(c.Nodes, runningNode(i))
	}
	_, page := open(t, c, "")
	for route, text := range map[string]string{"": "998", "nodes": "1–50 of 1,000", "applications": "1–50 of 1,000"} {
		visit(t, page, route, text)
		assert.Less(t, page.Count("*"), 2500)
		page.Screenshots("thousand-" + route)
	}

	visit(t, page, "applications", "1–50 of 1,000")
	page.Click(`[data-application] a[href$="user=ada"]`)
	page.WaitText("#range", "1–50 of 500")
	page.Choose("[name=state]", "failed")
	page.WaitText("#range", "1–50 of 166")
	page.Choose("[name=state]", "")
	page.Fill("[name=q]", "_0042")
	page.WaitText("#range", "1–1 of 1")
	page.Click("[data-application] a")
	page.WaitFor(`#about a[href="http://rm.example:8088/cluster/app/` + app + `"]`)
	assert.Equal(t, []string{"6", "1", "12"}, []string{page.Text("#waited-bobbin")[:1], page.Text("#waited-cluster")[:1], page.Text("#waited-yarn")[:2]})
	assert.Equal(t, 5, page.Count("#waited .part.cluster"))
	page.Click("#placements a")
	page.WaitText("#size", "4 GB fixed")
}

func TestPagingByKeyboardKeepsTheFocus(t *testing.T) {
	c := busyCluster()
	for i := len(c.Apps); i < 120; i++ {
		c.Apps, c.Nodes = append(c.Apps, application(i)), append(c.Nodes, runningNode(10+i))
	}
	_, page := open(t, c, "")
	for _, route := range []string{"applications", "nodes"} {
		visit(t, page, route, "1–50 of")
		page.Run("document.querySelector('#next').focus()")
		for _, first := range []string{"51–", "101–"} {
			page.Press(kb.Enter)
			page.WaitText("#range", first)
			assert.Equal(t, "next", browser.Eval[string](page, "document.activeElement.id"), route)
		}
	}
}

func TestUsageIsAskedForAsChosenAndDownloaded(t *testing.T) {
	s, page := open(t, busyCluster(), "usage")
	asked := func(part string) {
		t.Helper()
		assert.EventuallyWithT(t, func(t *assert.CollectT) { s.with(func() { assert.Contains(t, s.asked, part) }) }, patience, poll)
	}
	page.WaitText("[data-kind=overhead]", "120")
	page.Choose("[name=period]", "30d")
	page.Click("[name=by][value=user]")
	asked("by=user&since=30d")
	page.Click("#csv")
	assert.EventuallyWithT(t, func(t *assert.CollectT) { assert.Equal(t, []string{"/usage.csv?by=user&since=30d"}, s.takeChanges()) }, patience, poll)

	visit(t, page, "usage?period=days&from=2026-01-01&to=2026-01-31", "root.batch")
	asked("since=2026-01-01T00%3A00%3A00.000Z&until=2026-02-01T00%3A00%3A00.000Z")
	page.Screenshots("usage-days")
}
