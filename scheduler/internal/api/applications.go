package api

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/gorilla/mux"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/scheduler/internal/history"
)

var (
	applicationStates = []string{history.Active, "accepted", "running", "succeeded", "failed", "killed", "ended"}
	applicationCursor = regexp.MustCompile(`^([abc][0-9a-f]{16}(\..*)?)?$`)
)

func (a *API) applications(r *http.Request) (none apiv1.Page[apiv1.Application], err error) {
	query := r.URL.Query()
	filter := history.Filter{User: query.Get("user"), Queue: query.Get("queue"), State: strings.ToLower(query.Get("state")), Text: strings.TrimSpace(query.Get("q"))}
	limit, err := numberIn(r, "limit", usualPage, longestPage)
	switch {
	case err != nil:
		return none, err
	case filter.State != "" && !slices.Contains(applicationStates, filter.State):
		return none, invalid("state", fmt.Sprintf("state is %.80q", filter.State), "write one of "+strings.Join(applicationStates, ", "))
	case !applicationCursor.MatchString(query.Get("after")):
		return none, noCursor(query.Get("after"))
	}
	page, err := recall(r, a, func(v *history.View) (apiv1.Page[apiv1.Application], error) {
		return v.Applications(filter, query.Get("after"), limit)
	})
	if err != nil {
		return none, err
	}
	return page, a.addPresent(r.Context(), page.Items)
}

func (a *API) application(r *http.Request) (none apiv1.Application, err error) {
	id := mux.Vars(r)["id"]
	found, err := recall(r, a, func(v *history.View) ([]apiv1.Application, error) {
		app, ok, err := v.Application(id)
		if !ok {
			return nil, err
		}
		return []apiv1.Application{app}, err
	})
	if err != nil {
		return none, err
	}
	if len(found) == 0 {
		return none, refuse(http.StatusNotFound, "id", fmt.Sprintf("no application with the ID %.80q is known", id), "take one from the list of applications")
	}
	if err = a.addPresent(r.Context(), found); err == nil && found[0].Containers > 0 {
		err = a.locate(r.Context(), &found[0])
	}
	return found[0], err
}

// addPresent adds what the history does not know: where the RM is, and what the applications wait for now.
func (a *API) addPresent(ctx context.Context, apps []apiv1.Application) error {
	waits, err := read(ctx, a, (*core.Core).Waits)
	bySubject := map[string][]core.Wait{}
	for _, w := range waits {
		if w.Kind == core.ForContainers {
			bySubject[w.Subject] = append(bySubject[w.Subject], w)
		}
	}
	for i := range apps {
		apps[i].URL, apps[i].Waits = a.ResourceManager.WebURL()+"/cluster/app/"+apps[i].ID, each(bySubject[apps[i].ID], a.waitOf)
	}
	return err
}

// locate asks the RM where an application's containers are.
func (a *API) locate(ctx context.Context, app *apiv1.Application) error {
	nodes, err := read(ctx, a, (*core.Core).Nodes)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, agentPatience)
	defer cancel()
	containers, err := a.ResourceManager.Containers(ctx, app.ID)
	if err != nil {
		app.NodesUnknown = "the ResourceManager does not list its containers: " + err.Error()
	}
	placements := map[string]apiv1.Placement{}
	for _, c := range containers {
		p := placements[c.Node]
		placements[c.Node] = apiv1.Placement{Address: c.Node, Containers: p.Containers + 1, Size: apiv1.Size{CPU: p.CPU + c.VCores, Mem: p.Mem + c.MemoryMB}}
	}
	for _, n := range nodes {
		if p, there := placements[n.Address]; there {
			p.Node = n.ID
			placements[n.Address] = p
		}
	}
	app.Nodes = slices.SortedFunc(maps.Values(placements), func(a, b apiv1.Placement) int {
		return cmp.Or(cmp.Compare(b.Mem, a.Mem), cmp.Compare(a.Address, b.Address))
	})
	return nil
}
