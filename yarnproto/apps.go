package yarnproto

import (
	"context"
	"net/url"
)

// An App is an application that has not ended.
type App struct {
	ID          string
	State       string // ACCEPTED or RUNNING
	Diagnostics string // why an ACCEPTED application waits
	// Requests is empty, without an error, if the client's user may not view the application.
	Requests []Request
}

// A Request asks for containers of one shape.
type Request struct {
	Priority int // the lowest is served first
	// ResourceName is "*" for the request itself. A request for a host or a rack
	// only says where some of the same containers should go.
	ResourceName  string
	Capability    Resource // of each container
	Containers    int      // still wanted
	RelaxLocality bool
	Label         string // the node label expression
	Opportunistic bool
}

// Apps returns the applications that are ACCEPTED or RUNNING. Each call makes the
// ResourceManager scan all its applications; [Client.Metrics] is cheap.
func (c *Client) Apps(ctx context.Context) ([]App, error) {
	query := url.Values{"states": {"ACCEPTED,RUNNING"}, "deSelects": {"timeouts,resourceInfo"}}
	apps, err := get[struct{ App list[appJSON] }](ctx, c, "apps", query, "apps")
	return convert(apps.App, appJSON.export), err
}

type appJSON struct {
	ID, State, Diagnostics string
	ResourceRequests       list[requestJSON]
}

func (a appJSON) export() App {
	return App{ID: a.ID, State: a.State, Diagnostics: a.Diagnostics, Requests: convert(a.ResourceRequests, requestJSON.export)}
}

type requestJSON struct {
	Priority, NumContainers           int
	ResourceName, NodeLabelExpression string
	Capability                        resourceJSON
	RelaxLocality                     bool
	ExecutionTypeRequest              struct{ ExecutionType string }
}

func (r requestJSON) export() Request {
	return Request{
		Priority:      r.Priority,
		ResourceName:  r.ResourceName,
		Capability:    Resource(r.Capability),
		Containers:    r.NumContainers,
		RelaxLocality: r.RelaxLocality,
		Label:         r.NodeLabelExpression,
		Opportunistic: r.ExecutionTypeRequest.ExecutionType == "OPPORTUNISTIC",
	}
}
