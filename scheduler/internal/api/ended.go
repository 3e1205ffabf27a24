package api

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/mux"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/scheduler/internal/history"
)

// endedState is that of a node of which only the history knows.
const endedState = "ended"

// Record takes what a plan has for the record.
func (a *API) Record(now time.Time, plan core.Plan) {
	a.timings.observe(plan)
	a.recorder.Bury(each(plan.Ended, func(record core.Node) apiv1.Node {
		n := a.nodeOf(core.NodeView{Node: record, ExecutorName: record.Launch.ExecutorName, Priority: record.Launch.Priority})
		n.State, n.Ended, n.URL, n.Deadline = endedState, now, "", time.Time{}
		n.Constraints, n.PreferredHosts = []string{}, nil // Those two may be long.
		return n
	})...)
}

func (a *API) endedNodes(r *http.Request) ([]apiv1.Node, error) {
	return recall(r, a, (*history.View).EndedNodes)
}

// shortestID is as much as the dashboard and the command line show of the UUID in an ID.
const shortestID = len(".01234567")

// isMeant reports whether what a user has written is a node's ID, or that without the end of its UUID.
func isMeant(written, id string) bool {
	return written == id || len(written)-strings.LastIndex(written, ".") >= shortestID && strings.HasPrefix(id, written)
}

// meant returns the node that a request names. It is for those that change nothing, since a short ID may come to mean another.
func meant(c *core.Core, r *http.Request) (core.Node, error) {
	written := mux.Vars(r)["id"]
	n, err := c.Node(written)
	if err == nil {
		return n, nil
	}
	switch like := slices.DeleteFunc(c.Nodes(), func(n core.Node) bool { return !isMeant(written, n.ID) }); len(like) {
	case 0:
		return n, err
	case 1:
		return like[0], nil
	default:
		return n, refuse(http.StatusConflict, "id", fmt.Sprintf("%d IDs begin with %.80q", len(like), written), "write more of it")
	}
}

// logged returns the node whose log a request names, as far as the cluster needs it to find that.
func (a *API) logged(r *http.Request) (n core.Node, ended bool, err error) {
	n, err = ask(r.Context(), a.scheduler.Read, func(c *core.Core) (core.Node, error) { return meant(c, r) })
	if err == nil || failureOf(err).status != http.StatusNotFound {
		return n, false, err
	}
	gone, _ := a.endedNodes(r) // Without them, the node is just not known.
	for _, n := range gone {
		if isMeant(mux.Vars(r)["id"], n.ID) {
			return core.Node{ID: n.ID, Launch: &core.Launch{Agent: n.Agent}}, true, nil
		}
	}
	return n, false, err
}
