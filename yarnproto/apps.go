package yarnproto

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An App is an application that has not ended.
type App struct {
	ID          string
	Queue       string
	Name, User  string
	Started     time.Time
	Type        string // An example is MAPREDUCE.
	State       string // It is ACCEPTED or RUNNING.
	Diagnostics string // It says why an ACCEPTED application waits.

	// The fields below are zero, without an error, if the client's user may not view the application.
	Requests   []Request
	Containers int      // So many are allocated and not ended, its master included.
	Allocated  Resource // Those containers have so much.
	ReservedMB int64    // Nodes are reserved for further containers of so much memory.
	MasterNode string   // It is the address of the node that holds its current master, if it has one.
	// MBSeconds and VCoreSeconds are what its containers have been allocated so far. Those that still run are counted anew every 3 s.
	MBSeconds, VCoreSeconds int64
}

// Apps returns the applications that are ACCEPTED or RUNNING. Each call makes the
// ResourceManager scan all its applications; [Client.Metrics] is cheap.
//
// An application's requests come in the order in which they are served, and those that
// differ only in their ID are added up. Of more than 20,000 the first are returned, and
// fewer of the longest lists if all applications together have more than 200,000.
func (c *Client) Apps(ctx context.Context) ([]App, error) {
	found, err := c.listApps(ctx, nil, 0)
	if err != nil {
		return nil, err
	}
	return found.export(), nil
}

// listApps returns what it has read even with an error. The parameters go over its own.
// Unless stopAt is 0, it breaks off in an application with that many requests.
func (c *Client) listApps(ctx context.Context, parameters url.Values, stopAt int) (appList, error) {
	query := url.Values{"states": {"ACCEPTED,RUNNING"}, "deSelects": {"timeouts,resourceInfo"}}
	maps.Copy(query, parameters)
	var found struct{ App appList }
	err := c.ask(ctx, clusterPath+"apps", query, asJSON, func(a answer) error {
		found.App = appList{stopAt: stopAt}
		err := a.decode("apps", &found)
		found.App.stopped = errors.Is(err, errLarge)
		return err
	})
	return found.App, err
}

// An appList keeps at most maxAllRequests as it grows.
type appList struct {
	apps []appJSON
	// kept is the number of all their requests. The share of each halves whenever that is too high.
	kept, halvings int

	stopAt  int
	stopped bool // The reading stopped within the last of apps.
}

func (l *appList) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	return forEach(decoder, func() error {
		app := appJSON{ResourceRequests: requestList{stopAt: l.stopAt}}
		err := json.UnmarshalDecode(decoder, &app)
		l.add(app)
		return err
	})
}

func (l *appList) add(app appJSON) {
	l.apps = append(l.apps, app)
	l.trim(l.apps[len(l.apps)-1:])
	for l.kept > maxAllRequests && l.share() > leastShare {
		l.kept, l.halvings = 0, l.halvings+1
		l.trim(l.apps)
	}
}

func (l *appList) share() int { return max(maxRequests>>l.halvings, leastShare) }

// trim cuts the requests of those applications down to the share, and counts the rest as kept.
func (l *appList) trim(apps []appJSON) {
	for i := range apps {
		requests := &apps[i].ResourceRequests
		requests.kept = firstOf(requests.kept, l.share())
		l.kept += len(requests.kept)
	}
}

func (l *appList) export() []App { return convert(l.apps, appJSON.export) }

type appJSON struct {
	ID, Queue, State, Diagnostics, MasterNodeID string
	Name, User, ApplicationType, FinalStatus    string
	FinishedTime, MemorySeconds, VcoreSeconds   int64
	RunningContainers                           int
	AllocatedMB, ReservedMB, StartedTime        int64
	AllocatedVCores                             int32
	ResourceRequests                            requestList
}

// timeOf reads a time of the RM's, which is 0 if it has none.
func timeOf(millis int64) time.Time {
	if millis <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis)
}

func (a appJSON) export() App {
	return App{
		ID:          a.ID,
		Queue:       a.Queue,
		Name:        a.Name,
		User:        a.User,
		Started:     timeOf(a.StartedTime),
		Type:        a.ApplicationType,
		State:       a.State,
		Diagnostics: a.Diagnostics,
		Requests:    a.ResourceRequests.kept,
		// Each is -1 while the scheduler does not know the attempt.
		Containers:   max(a.RunningContainers, 0),
		Allocated:    Resource{max(a.AllocatedMB, 0), max(a.AllocatedVCores, 0)},
		ReservedMB:   max(a.ReservedMB, 0),
		MasterNode:   a.MasterNodeID,
		MBSeconds:    max(a.MemorySeconds, 0),
		VCoreSeconds: max(a.VcoreSeconds, 0),
	}
}
