package yarnproto

import (
	"context"
	"net/url"
)

// An App is an application that has not ended.
type App struct {
	ID          string
	Queue       string
	State       string // ACCEPTED or RUNNING
	Diagnostics string // why an ACCEPTED application waits

	// The fields below are zero, without an error, if the client's user may not view the application.
	Requests   []Request
	Containers int      // allocated and not ended, with its master
	Allocated  Resource // to those containers
	MasterNode string   // the address of the node that holds its current master, if it has one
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
	Label         string // the partition that it asks for; empty for the default one
	Opportunistic bool
	Other         string // a resource besides memory and vcores that it needs, if there is one
}

// Apps returns the applications that are ACCEPTED or RUNNING. Each call makes the
// ResourceManager scan all its applications; [Client.Metrics] is cheap.
func (c *Client) Apps(ctx context.Context) ([]App, error) {
	query := url.Values{"states": {"ACCEPTED,RUNNING"}, "deSelects": {"timeouts,resourceInfo"}}
	apps, err := getList[appJSON](ctx, c, "apps", query, "apps", "app")
	return convert(apps, appJSON.export), err
}

type appJSON struct {
	ID, Queue, State, Diagnostics, MasterNodeID string
	RunningContainers                           int
	AllocatedMB                                 int64
	AllocatedVCores                             int32
	ResourceRequests                            list[requestJSON]
}

func (a appJSON) export() App {
	return App{
		ID:          a.ID,
		Queue:       a.Queue,
		State:       a.State,
		Diagnostics: a.Diagnostics,
		Requests:    convert(a.ResourceRequests, requestJSON.export),
		// Each is -1 while the scheduler does not know the attempt.
		Containers: max(a.RunningContainers, 0),
		Allocated:  Resource{max(a.AllocatedMB, 0), max(a.AllocatedVCores, 0)},
		MasterNode: a.MasterNodeID,
	}
}

type requestJSON struct {
	Priority, NumContainers           int
	ResourceName, NodeLabelExpression string
	Capability                        capabilityJSON
	RelaxLocality                     bool
	ExecutionTypeRequest              struct{ ExecutionType string }
}

func (r requestJSON) export() Request {
	if r.ResourceName == "" { // a SchedulingRequest, which has constraints in place of locality
		r.ResourceName, r.RelaxLocality = "*", true
	}
	return Request{
		Priority:      r.Priority,
		ResourceName:  r.ResourceName,
		Capability:    Resource(r.Capability.resourceJSON),
		Containers:    r.NumContainers,
		RelaxLocality: r.RelaxLocality,
		Label:         partition(r.NodeLabelExpression),
		Opportunistic: r.ExecutionTypeRequest.ExecutionType == "OPPORTUNISTIC",
		Other:         r.Capability.other(),
	}
}

type capabilityJSON struct {
	resourceJSON
	ResourceInformations struct{ ResourceInformation list[amountJSON] } // every type that the site has
}

type amountJSON struct {
	Name  string
	Value int64
}

func (c capabilityJSON) other() string {
	for _, amount := range c.ResourceInformations.ResourceInformation {
		if amount.Value > 0 && amount.Name != "memory-mb" && amount.Name != "vcores" {
			return amount.Name
		}
	}
	return ""
}
