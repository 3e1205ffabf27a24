package estimator

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/core/affinity"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/scheduler/internal/anchor"
	"github.com/bobbin-project/bobbin/yarnproto"
)

const (
	// decommissioning is the state of a node that the RM drains.
	decommissioning = "DECOMMISSIONING"
	unhealthy       = "UNHEALTHY"
)

// estimateOf sorts the RM's nodes into those that can have containers, the unhealthy ones and the anchor.
func estimateOf(nodes []yarnproto.Node, labels map[string]yarnproto.Label) core.Estimate {
	e := core.Estimate{Source: YARNSource, Nodes: usageOf(nodes, labels), Unhealthy: map[string]string{}}
	for _, node := range nodes {
		if anchor.Is(node.Address) && node.InScheduler {
			e.Anchor = e.Anchor.Add(resource.FromYARN(node.Size()))
		} else if node.State == unhealthy {
			e.Unhealthy[node.Address] = fmt.Sprintf("%.300s", strings.TrimSpace(node.HealthReport))
		}
	}
	return e
}

func usageOf(nodes []yarnproto.Node, labels map[string]yarnproto.Label) (usage []core.Usage) {
	usage = slices.Grow(usage, len(nodes))
	for _, node := range nodes {
		if node.InScheduler && (node.State == "RUNNING" || node.State == decommissioning) && !anchor.Is(node.Address) {
			marks := cmp.Or(node.Marks, &yarnproto.Marks{})
			usage = append(usage, core.Usage{
				Tags: marks.Tags, Attributes: marks.Attributes, Backlog: task.ParseBacklog(node.HealthReport),
				Address: node.Address, Rack: node.Rack, Label: node.Label, Shared: labels[node.Label].Shared, Web: node.HTTPAddress,
				Decommissioning: node.State == decommissioning, Heartbeat: node.LastHealthUpdate,
				Used: resource.FromYARN(node.Used).With(node.OtherUsed),
				Free: resource.FromYARN(node.Available).With(node.OtherAvailable).Max(resource.Amount{}),
			})
		}
	}
	return usage
}

// appsOf sorts by ID, whose last number outgrows its padding.
func appsOf(listed []yarnproto.App, queues []yarnproto.Queue) (apps []core.App) {
	slices.SortFunc(listed, func(a, b yarnproto.App) int {
		startA, serialA, _ := strings.Cut(strings.TrimPrefix(a.ID, "application_"), "_")
		startB, serialB, _ := strings.Cut(strings.TrimPrefix(b.ID, "application_"), "_")
		return cmp.Or(strings.Compare(startA, startB), len(serialA)-len(serialB), strings.Compare(serialA, serialB))
	})
	apps = slices.Grow(apps, len(listed))
	for _, app := range listed {
		starting := app.State == "ACCEPTED"
		apps = append(apps, core.App{
			ID:         app.ID,
			Queue:      app.Queue,
			About:      About(app),
			Containers: app.Containers,
			Allocated:  resource.FromYARN(app.Allocated),
			ReservedMB: app.ReservedMB,
			AMNode:     app.MasterNode,
			Inactive:   inactive(app),
			WantsMaps:  app.Type == "MAPREDUCE" && !starting && slices.ContainsFunc(app.Requests, isMap),
			Requests:   requestsOf(app.Requests, starting, defaultLabel(queues, app.Queue)),
		})
	}
	return apps
}

// inactive goes by the Capacity scheduler's words. The Fair scheduler's would stay there after the cause has gone.
func inactive(app yarnproto.App) bool {
	return app.State == "ACCEPTED" && strings.Contains(app.Diagnostics, "AM resource limit exceeded")
}

// About puts what the RM says of an application into the core's terms.
func About(app yarnproto.App) core.About {
	return core.About{
		Name: app.Name, User: app.User, Type: app.Type, Diagnostics: app.Diagnostics, State: strings.ToLower(app.State),
		Started: app.Started, MBSeconds: app.MBSeconds, VCoreSeconds: app.VCoreSeconds,
	}
}

// reducerPriority is that of MapReduce's reducers. Its other tasks are maps.
const reducerPriority = 10

func isMap(row yarnproto.Request) bool {
	return row.ResourceName == "*" && row.Priority != reducerPriority
}

// defaultLabel returns that of a queue, which Hadoop 3.3 names by the last part of its path.
func defaultLabel(queues []yarnproto.Queue, name string) string {
	for _, q := range queues {
		if q.DefaultLabel != "" && strings.HasSuffix("."+q.Path, "."+name) {
			return q.DefaultLabel
		}
	}
	return ""
}

// maxWants bounds what one application costs the core in each round. Its later requests
// come into view as YARN serves the first.
const maxWants = 100

// A level is what the rows of one request have in common.
type level struct {
	priority int
	size     yarnproto.Resource
}

// requestsOf counts each request once. Its "*" row has the number of containers. The rows
// for hosts and racks only say where some of those should go, and may be stale. Like
// requests that YARN serves one after the other become one request.
func requestsOf(rows []yarnproto.Request, am bool, queueLabel string) (requests []core.Request) {
	slices.SortStableFunc(rows, func(a, b yarnproto.Request) int { return cmp.Compare(a.Priority, b.Priority) })
	// hinted has the index of the one request that gets the hosts and racks of a level. A
	// strict one needs them most, since it can go nowhere else.
	hinted := map[level]int{}
	for _, row := range rows {
		if row.ResourceName != "*" || row.Containers <= 0 || row.Opportunistic || row.Capability == (yarnproto.Resource{}) {
			continue
		}
		request := core.Request{Size: resource.FromYARN(row.Capability).With(row.OtherCounts), AM: am, Label: row.Label, Strict: !row.RelaxLocality}
		if row.Scheduling {
			request.Rule, request.Tags = affinity.Parse(row.Constraint), strings.FieldsFunc(row.Tags, func(r rune) bool { return r == ',' })
			request.Label = *cmp.Or(request.Rule.Label, &queueLabel)
		}
		if len(requests) == 0 || !alike(requests[len(requests)-1], request) {
			if len(requests) == maxWants {
				break
			}
			request.Hosts, request.Racks = map[string]int{}, map[string]int{}
			requests = append(requests, request)
		}
		last, at := len(requests)-1, level{row.Priority, row.Capability}
		requests[last].Count += row.Containers
		if _, taken := hinted[at]; !taken && !row.Scheduling || request.Strict {
			hinted[at] = last
		}
	}
	for _, hint := range rows {
		switch i, wanted := hinted[level{hint.Priority, hint.Capability}]; {
		case !wanted || hint.ResourceName == "*":
		case !strings.HasPrefix(hint.ResourceName, "/"):
			host, _, err := net.SplitHostPort(hint.ResourceName) // A site may have its nodes named with their ports.
			if err != nil {
				host = hint.ResourceName
			}
			requests[i].Hosts[host] += hint.Containers
		case hint.RelaxLocality: // Otherwise the rack is named only because one of its hosts is.
			requests[i].Racks[hint.ResourceName] += hint.Containers
		}
	}
	return requests
}

func alike(a, b core.Request) bool {
	return a.Size == b.Size && a.Label == b.Label && a.Strict == b.Strict && a.Rule.Text == b.Rule.Text && slices.Equal(a.Tags, b.Tags)
}
