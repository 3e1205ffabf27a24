//go:build e2e

package webui_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/test/kit/browser"
)

func TestRefreshingDisturbsNothing(t *testing.T) {
	c := busyCluster()
	s, page := open(t, c, "nodes")

	page.Fill("[name=q]", "agnt")
	page.Press(kb.ArrowLeft + kb.ArrowLeft + "e")
	page.WaitText("#range", "of 8")
	s.with(func() { s.Nodes, s.Status.Paused = s.Nodes[1:], true })
	page.WaitText("#range", "of 7") // by the page's own clock
	page.Press("X")
	assert.Equal(t, "ageXnt", browser.Eval[string](page, "document.activeElement.value"))

	visit(t, page, "nodes/"+c.Nodes[1].ID, "000059")
	const log = "document.querySelector('pre')"
	write := func(line string) {
		s.with(func() { s.Logs["stdout"] += line + "\n" })
		refresh(page)
		page.WaitText("pre", line)
	}
	write("the log follows its end")
	assert.InDelta(t, 0, browser.Eval[float64](page, fmt.Sprintf("%s.scrollHeight - %[1]s.scrollTop - %[1]s.clientHeight", log)), 1)

	page.Run(log + ".scrollTop = 100; scrollTo(0, 200); const text = " + log + ".firstChild.firstChild; getSelection().setBaseAndExtent(text, 0, text, 10)")
	write("unless the user reads further up")
	assert.Equal(t, "100 200 2026-01-01", browser.Eval[string](page, "["+log+".scrollTop, scrollY, getSelection()].join(' ')"))
	assert.Equal(t, 1, strings.Count(page.Text("pre"), "000059"))

	page.Click("[name=file][value=stderr]")
	page.WaitText("pre", "the executor has subscribed")
	assert.NotContains(t, page.Text("pre"), "000059")

	page.Tolerate(`nodes/nm.zero[^/]*: .* 404`)
	s.with(func() { s.Nodes = nil })
	refresh(page)
	page.WaitText("#gone", "This node has ended")
	page.WaitText("pre", "the executor has subscribed")
}

func TestALostSchedulerIsNamedAndFoundAgain(t *testing.T) {
	s, page := open(t, busyCluster(), "events")
	page.Tolerate(`net::ERR_(EMPTY_RESPONSE|CONNECTION_RESET)`)

	page.WaitText("#events li", "Draining")
	s.with(func() {
		s.Events = append(s.Events, apiv1.Event{ID: 5, Time: time.Now(), Level: "info", Message: "news"})
	})
	page.WaitText("#events li", "news")
	assert.Equal(t, 5, page.Count("#events li"))
	page.Click("[name=level][value=warning]")
	assert.Equal(t, 2, page.Count("#events li"))

	s.with(func() { s.down = true })
	page.Until(`/Lost the scheduler.*These figures are \d+\ss old/.test(document.querySelector('#lost')?.innerText)`)
	page.WaitText("#liveness", "Offline")
	page.WaitText("#events", "exited with 137")
	page.Screenshots("lost")

	// A new scheduler counts its events from 1.
	s.with(func() {
		s.down, s.Events = false, []apiv1.Event{{ID: 1, Time: time.Now(), Level: "error", Message: "restarted"}}
	})
	page.WaitGone("#lost")
	page.WaitText("#events li", "restarted")
	s.with(func() {
		s.Events = append(s.Events, apiv1.Event{ID: 2, Time: time.Now(), Level: "error", Message: "more"})
	})
	page.WaitText("#events li", "more")
}

func TestAHiddenTabAsksForNothing(t *testing.T) {
	s, page := open(t, busyCluster(), "nodes")
	hide := func(hidden bool) {
		page.Run(fmt.Sprintf("Object.defineProperty(document, 'hidden', {value: %t, configurable: true})", hidden))
		refresh(page)
	}

	page.WaitText("#range", "of 9")
	hide(true)
	page.Run("const real = fetch; window.asked = false; fetch = (...args) => (asked = true, real(...args))")
	s.with(func() { s.Nodes = nil })
	page.Run("setTimeout(() => window.due = true, 2500)") // after any poll that the page had planned
	page.Until("window.due")
	assert.False(t, browser.Eval[bool](page, "asked"))
	hide(false)
	page.WaitText("#nodes", "No nodes yet")
	assert.True(t, browser.Eval[bool](page, "asked"))
}

func TestTheTokenIsAskedForAndKept(t *testing.T) {
	t.Parallel()
	s := newServer(t, busyCluster())
	s.with(func() { s.tokens = map[string]apiv1.Caller{"s3cret": {Name: "Otto", Role: "operator", Proof: "token"}} })
	page := browser.Open(t, s.url+"#/events")
	page.Tolerate(`status of 401`)

	page.Fill("[name=token]", "wrong"+kb.Enter)
	page.WaitText("#sign-in", "refused that token")
	page.WaitFor("[name=token]:focus")
	page.Screenshots("token")
	page.Fill("[name=token]", " s3cret "+kb.Enter)
	page.WaitText("#events li", "Draining")
	s.with(func() {
		s.Events = append(s.Events, apiv1.Event{ID: 5, Time: time.Now(), Level: "info", Message: "streamed"})
	})
	page.WaitText("#events li", "streamed")

	page.Reload()
	page.WaitText("#events li", "streamed")
	assert.Empty(t, browser.Eval[string](page, "document.cookie + Object.values(localStorage)"))
	page.Click("footer button")
	page.WaitFor("#sign-in")
	assert.Empty(t, browser.Eval[string](page, "Object.values(sessionStorage).join('')"))
	assert.NotContains(t, page.Text("body"), "streamed")
}

func TestAViewerSeesNoControlsUntilAnOperatorSignsIn(t *testing.T) {
	t.Parallel()
	c := busyCluster()
	c.Status.Paused, c.Status.Rollout = true, &apiv1.Rollout{State: "running", Total: 8}
	s := newServer(t, c)
	s.with(func() {
		s.tokens = map[string]apiv1.Caller{"": {Name: "anonymous", Role: "viewer", Proof: "none"}, "acts": {Name: "Otto", Role: "operator", Proof: "token"}}
	})
	page := browser.Open(t, s.url)
	const controls = "#banners button, main button:not(#previous, #next, #csv), [data-title=Actions]"

	page.WaitText("#caller", "anonymous (viewer)")
	for route, text := range map[string]string{
		"": "agent-0004", "nodes": "of 9", "nodes/" + c.Nodes[0].ID: "Logs", "nodes/" + c.Nodes[3].ID: "cordoned", "profiles": "hadoop-3.5",
		"applications": "word count", "usage": "root.batch", "services": "jobhistory", "estimates": "nightly", "events": "Draining", "config": "idleTimeout",
	} {
		visit(t, page, route, text)
		assert.Zero(t, page.Count(controls), route)
	}
	visit(t, page, "profiles", "hadoop-3.5") // off the page of a node that is about to go
	s.with(func() { s.Status.Paused, s.Nodes = false, nil })
	refresh(page)
	page.WaitGone("#paused")
	for route, text := range map[string]string{"": "agent-0004", "nodes": "No nodes yet"} {
		visit(t, page, route, text)
		assert.Zero(t, page.Count(controls), route)
	}
	page.Screenshots("viewer")

	page.Click("footer button")
	page.Fill("[name=token]", "acts"+kb.Enter)
	page.WaitText("#caller", "Otto (operator)")
	page.WaitFor("#flex")

	page.Click("footer button")
	page.Click("#no-token")
	page.WaitText("#caller", "anonymous (viewer)")
	assert.Zero(t, page.Count(controls))
}
