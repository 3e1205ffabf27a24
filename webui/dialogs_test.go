//go:build e2e

package webui_test

import (
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/test/kit/browser"
)

// confirm checks that the open dialog shows a preview, has changed nothing yet, and then sends one request.
func confirm(t *testing.T, s *server, page *browser.Page, preview, request string) {
	t.Helper()
	page.WaitText("#preview[aria-busy=false]", preview)
	assert.Empty(t, s.takeChanges())
	page.Click("#confirm")
	page.WaitGone("dialog[open]")
	assert.Equal(t, []string{request}, s.takeChanges())
}

func TestFlexing(t *testing.T) {
	s, page := open(t, busyCluster(), "nodes")
	page.Tolerate(`/flex: .* 400`)

	page.Click("#flex")
	page.Choose("dialog [name=profile]", "zero")
	page.Fill("[name=count]", "101")
	page.WaitText("#preview", "That is too many: add at most 100.")
	page.Press(kb.Enter)
	page.Fill("[name=count]", "1.5")
	page.WaitText("#preview", "write a whole number from")
	page.WaitFor("#confirm[aria-disabled=true]")
	page.Fill("[name=count]", "3")
	page.Click("summary")
	page.Fill("[name=constraints]", "rack LIKE a|b")
	page.Fill("[name=hosts]", "a, b")
	page.WaitText("#confirm[aria-disabled=false]", "Add 3 nodes")
	page.Screenshots("dialog-flex")
	confirm(t, s, page, "room now on agent-0009.example", `POST /profiles/zero/flex {"by":3,"constraints":["rack LIKE a|b"],"preferredHosts":["a","b"]}`)
	page.WaitText("#notice", "Adding 3 nodes.")

	page.Click(`nav [href="#/profiles"]`)
	page.Click("[data-profile=small] button")
	page.Click("[name=mode][value=set]")
	page.Fill("[name=count]", "0")
	page.WaitText("#confirm[aria-disabled=false]", "Remove 2 nodes")
	page.Screenshots("dialog-remove")
	confirm(t, s, page, "An ApplicationMaster runs", `PUT /profiles/small/count {"count":0}`)

	page.Click(`nav [href="#/services"]`)
	page.Click("[data-service=jobhistory] button")
	page.Click("[name=mode][value=remove]")
	confirm(t, s, page, "Drains 1", `POST /services/jobhistory/flex {"by":-1}`)
}

func TestEveryOtherChangeIsPreviewedAndConfirmed(t *testing.T) {
	c := busyCluster()
	s, page := open(t, c, "nodes")

	page.Click("[data-drain]")
	page.Click("[name=replace]")
	page.WaitFor("#confirm[aria-disabled=false]")
	page.Screenshots("dialog-drain")
	confirm(t, s, page, "11 GB in use, 1 ApplicationMaster", "POST /nodes/"+c.Nodes[0].ID+`/drain {"replace":true}`)

	page.Click("#cordon")
	page.Fill("[name=host]", "agent-0003.example.org") // longer than the name that Mesos has
	page.WaitText("#preview[aria-busy=false]", "agent-0003.example.org has 1 node")
	page.Fill("[name=host]", "agent-0003")
	confirm(t, s, page, "agent-0003 has 1 node", "PUT /cordons/agent-0003")
	page.WaitText("#notice", "Cordoned agent-0003. No machine is known as agent-0003.")

	page.Click("#restart")
	page.Choose("[name=executor]", "hadoop-3.5")
	page.Fill("[name=batch]", "2")
	page.WaitFor("#confirm[aria-disabled=false]")
	page.Screenshots("dialog-restart")
	s.with(func() { s.Status.Rollout = &apiv1.Rollout{State: "running", Total: 1} })
	confirm(t, s, page, "Replaces 1 node", `POST /rollout {"executor":"hadoop-3.5","batch":2}`)
	page.Click("#rollout button")
	confirm(t, s, page, "No more nodes", "DELETE /rollout")
	page.WaitGone("#rollout")

	page.Click(`nav [href="#/"]`)
	page.Click("#pause")
	confirm(t, s, page, "Keeps running: 7 nodes", "PUT /pause")
	page.Click("#resume")
	confirm(t, s, page, "1 pending node", "DELETE /pause")
	page.WaitGone("#paused")
	page.Click("#cordons button")
	confirm(t, s, page, "again", "DELETE /cordons/agent-0004")

	page.Click(`nav [href="#/config"]`)
	page.Click("#reload")
	confirm(t, s, page, "reads its file again", "POST /reload")
	page.WaitText("#notice", "Reloaded, with 1 warning.")

	page.Tolerate(`net::ERR_(EMPTY_RESPONSE|CONNECTION_RESET)`)
	s.with(func() { s.down = true })
	page.Click("#reload")
	page.Click("#confirm")
	page.WaitText("dialog[open] [role=alert]", "may or may not have been made")
}

func TestTheKeyboardIsEnough(t *testing.T) {
	c := busyCluster()
	s, page := open(t, c, "")
	tabTo := func(selector string) {
		t.Helper()
		page.WaitFor(selector)
		for presses := 0; page.Count(selector+":focus-visible") == 0; presses++ {
			if presses == 30 {
				t.Fatalf("Tab does not reach %s", selector)
			}
			page.Press(kb.Tab)
		}
	}

	page.Until(`document.querySelector('[name=span]')?.value === '15'`)
	page.Press(kb.Tab + kb.Enter)
	page.WaitFor("main:focus")
	tabTo("[name=unit]")
	page.Press(kb.ArrowRight)
	page.WaitText("#now-fixed", "6 vcores")
	tabTo("[role=slider]")
	page.WaitFor(`[role=slider][aria-valuetext*="fixed 6"]`)
	page.Press(kb.Home + kb.PageUp)
	page.WaitFor(`[role=slider][aria-valuetext*="fixed 4"]`)
	readout := page.Text(".readout")
	page.Press(kb.ArrowRight)
	assert.NotEqual(t, readout, page.Text(".readout"))
	page.Screenshots("keyboard")

	tabTo(`#states a[href$="running"]`)
	page.Press(kb.Enter)
	page.WaitText("#range", "of 7")
	tabTo("[data-drain]")
	page.Press(kb.Enter)
	page.WaitFor("[name=replace]:focus")
	page.Press(kb.Escape)
	page.WaitFor("[data-drain]:focus")
	assert.Empty(t, s.takeChanges())

	page.Press(kb.Enter)
	tabTo("[name=force]")
	page.Press(" ")
	page.WaitText("#confirm[aria-disabled=false]", "Stop now")
	tabTo("#confirm")
	page.Press(kb.Enter)
	page.WaitFor("[data-drain]:focus")
	assert.Equal(t, []string{"POST /nodes/" + c.Nodes[0].ID + `/drain {"force":true}`}, s.takeChanges())
}
