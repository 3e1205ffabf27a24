package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/apiv1"
)

const (
	// agentPatience is for what an agent's machine must answer. The dashboard waits for 10 s.
	agentPatience     = 8 * time.Second
	maxContainersBody = 16 << 20
)

// NodeManagers is how to reach the web ports of the site's NodeManagers.
type NodeManagers struct {
	Client *http.Client
	Scheme string
}

// plainNodeManagers keeps no connection, since there are thousands, and uses no proxy.
var plainNodeManagers = NodeManagers{&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}, "http"}

// containerID holds the application's: the RM's start and a number, after an epoch if the RM has restarted.
var containerID = regexp.MustCompile(`^container_(?:e\d+_)?(\d+_\d+)_.*`)

func (a *API) containers(r *http.Request) (none apiv1.Page[apiv1.Container], err error) {
	n, err := a.node(r)
	if err != nil {
		return none, err
	}
	var all []nmContainer
	if n.Service == "" && n.URL != "" {
		if all, err = a.NodeManagers.ask(r.Context(), n.URL); err != nil {
			return none, refuse(http.StatusBadGateway, "", "the NodeManager does not list its containers: "+err.Error(), "see its log, and whether the scheduler can reach "+n.URL)
		}
	}
	// A NodeManager lists one that has ended for a while, when its lease is gone already.
	all = slices.DeleteFunc(all, func(c nmContainer) bool { return c.State == "DONE" })
	return paginate(r, longestPage, each(all, containerOf), func(c apiv1.Container) string { return c.ID })
}

type nmContainer struct {
	ID, User, State, ContainerLogsLink     string
	TotalVCoresNeeded, TotalMemoryNeededMB int64
}

func (n NodeManagers) ask(ctx context.Context, pages string) (containers []nmContainer, err error) {
	ctx, cancel := context.WithTimeout(ctx, agentPatience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, pages+"/ws/v1/node/containers", nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := n.Client.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // without the URL, which the fix has
	}
	defer response.Body.Close()
	var body struct{ Containers json.RawMessage }
	if response.StatusCode != http.StatusOK || json.NewDecoder(io.LimitReader(response.Body, maxContainersBody)).Decode(&body) != nil {
		return nil, fmt.Errorf("it answers %s, with no list", response.Status)
	}

	// Versions of Hadoop write none as null, "" or {}, and one with or without a list around it.
	var list struct{ Container json.RawMessage }
	switch {
	case json.Unmarshal(body.Containers, &list) != nil, list.Container == nil:
	case bytes.HasPrefix(list.Container, []byte("{")):
		containers = make([]nmContainer, 1)
		err = json.Unmarshal(list.Container, &containers[0])
	default:
		err = json.Unmarshal(list.Container, &containers)
	}
	return containers, err
}

func containerOf(c nmContainer) apiv1.Container {
	return apiv1.Container{
		ID: c.ID, Application: containerID.ReplaceAllString(c.ID, "application_$1"), User: c.User, State: c.State,
		Size: apiv1.Size{CPU: c.TotalVCoresNeeded, Mem: c.TotalMemoryNeededMB}, Logs: c.ContainerLogsLink,
	}
}
