package testhadoop

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
)

// AppOptions are the choices that an App leaves open. All may be empty.
type AppOptions struct {
	Name, Queue, User string
	// Heartbeat is the longest time between two calls to the ResourceManager, 100 ms by default. Each order makes one at once.
	Heartbeat time.Duration
}

// App is an application that a test steers. Its ApplicationMaster is unmanaged, so it
// takes no container itself, and it lives until Finish or Kill, with or without containers.
type App struct {
	ID string

	*Masters
	dir  string
	asks int
}

// Request asks for containers of one size. Each gets a request ID of its own, unless the
// request has tags or a constraint.
type Request struct {
	Count, MemoryMB int
	// VCores is 1 if it is not set.
	VCores int
	// Other has the amounts of further resource types, by name.
	Other    map[string]int64
	Priority int
	Label    string
	// Life is how long each container runs. With 0 it runs until End.
	Life time.Duration
	// Script is a line of shell that each container runs in place of that. It is for a node on another machine, which End cannot reach.
	Script string

	// Hosts are where the containers would like to be, and with Strict where they must be.
	Hosts  []string
	Strict bool
	// OwnHosts has each container prefer a host of its own, on which no node runs.
	OwnHosts bool

	Opportunistic bool
	Tags          []string
	// Constraint is written as for DistributedShell, such as "NOTIN,NODE,zk".
	Constraint string
}

// AppContainer is a container that an App has handed to a NodeManager.
type AppContainer struct {
	ID string
	// Node is the NodeManager's host:port.
	Node string
	// Ask says which of the App's requests it is for. The first is 0.
	Ask      int
	MemoryMB int
	// Ended is true once the ResourceManager has told the App the ExitStatus.
	Ended      bool
	ExitStatus int
}

// Host returns the host of the container's node.
func (c AppContainer) Host() string {
	host, _, _ := strings.Cut(c.Node, ":")
	return host
}

// StartApp is Masters.Submit, in a process that has no other application. The caller must Kill it in the end.
func StartApp(ctx context.Context, c *localhadoop.Cluster, options AppOptions) (*App, error) {
	masters, err := StartMasters(c)
	if err != nil {
		return nil, err
	}
	app, err := masters.Submit(ctx, options)
	if err != nil {
		masters.Kill()
	}
	return app, err
}

// Submit returns once the application runs, with no containers yet.
func (m *Masters) Submit(ctx context.Context, options AppOptions) (*App, error) {
	dir, err := os.MkdirTemp(m.dir, "app-")
	if err != nil {
		return nil, err
	}
	a := &App{Masters: m, dir: dir}
	if err := a.order(ctx, "registered", "do=submit", "name="+cmp.Or(options.Name, "scripted"), "queue="+cmp.Or(options.Queue, "default"), "user="+options.User,
		fmt.Sprint("heartbeat=", cmp.Or(options.Heartbeat.Milliseconds(), 100))); err != nil {
		return nil, err
	}
	a.ID = a.events("registered")[0][0]
	return a, nil
}

// Ask returns once the ResourceManager has the request. A container that is lost later
// is not asked for again.
func (a *App) Ask(ctx context.Context, r Request) error {
	// A container leaves a log, and runs until a file has its name or the folder is gone.
	work := fmt.Sprintf("while [ -d %[1]s ] && [ ! -e %[1]s/$CONTAINER_ID ]; do sleep 0.2; done", a.dir)
	if r.Life > 0 {
		work = fmt.Sprint("sleep ", r.Life.Seconds())
	}
	var other []string
	for name, amount := range r.Other {
		other = append(other, fmt.Sprint(name, ":", amount))
	}
	a.asks++
	return a.order(ctx, "done", "do=ask", fmt.Sprint("serial=", a.asks-1), "command=echo running $CONTAINER_ID ><LOG_DIR>/stdout; "+cmp.Or(r.Script, work),
		fmt.Sprint("count=", r.Count), fmt.Sprint("mb=", r.MemoryMB), fmt.Sprint("vcores=", cmp.Or(r.VCores, 1)), "other="+strings.Join(other, ","),
		fmt.Sprint("priority=", r.Priority), "label="+r.Label, fmt.Sprint("opportunistic=", r.Opportunistic),
		"hosts="+strings.Join(r.Hosts, ","), fmt.Sprint("strict=", r.Strict), fmt.Sprint("ownHosts=", r.OwnHosts),
		"tags="+strings.Join(r.Tags, ","), "constraint="+r.Constraint)
}

// AskedAt returns when the last request left for the ResourceManager.
func (a *App) AskedAt() time.Time {
	done := a.events("done")
	millis, _ := strconv.ParseInt(done[len(done)-1][0], 10, 64)
	return time.UnixMilli(millis)
}

// Blacklist returns once the ResourceManager knows that the application wants no container on those hosts.
func (a *App) Blacklist(ctx context.Context, hosts ...string) error {
	return a.order(ctx, "done", "do=blacklist", "hosts="+strings.Join(hosts, ","))
}

// Resize returns once the ResourceManager has granted a container of one vcore its new size.
func (a *App) Resize(ctx context.Context, c AppContainer, memoryMB int) error {
	return a.order(ctx, "resized", "do=resize", "container="+c.ID, fmt.Sprint("mb=", memoryMB), "vcores=1")
}

// order sends the fields, and waits for one more event of that kind.
func (a *App) order(ctx context.Context, kind string, fields ...string) error {
	before := len(a.events(kind))
	if _, err := fmt.Fprintln(a.orders, strings.Join(append(fields, "events="+filepath.Join(a.dir, "events")), "\t")); err != nil {
		return err
	}
	return a.awaitEvents(ctx, kind, before+1)
}

// Containers returns all that have started so far, in that order.
func (a *App) Containers() []AppContainer {
	statuses := map[string]int{}
	for _, event := range a.events("ended") {
		statuses[event[0]], _ = strconv.Atoi(event[1])
	}
	var containers []AppContainer
	for _, event := range a.events("started") {
		status, ended := statuses[event[0]]
		ask, _ := strconv.Atoi(event[2])
		memoryMB, _ := strconv.Atoi(event[3])
		containers = append(containers, AppContainer{event[0], event[1], ask, memoryMB, ended, status})
	}
	return containers
}

// AwaitStarted returns Containers once there are that many, ended ones included.
func (a *App) AwaitStarted(ctx context.Context, count int) ([]AppContainer, error) {
	err := a.awaitEvents(ctx, "started", count)
	return a.Containers(), err
}

// End lets the containers exit with 0, and returns the exit statuses that the
// ResourceManager reports. One that was stopped before has another status.
func (a *App) End(ctx context.Context, containers ...AppContainer) ([]int, error) {
	for _, c := range containers {
		if err := os.WriteFile(filepath.Join(a.dir, c.ID), nil, 0o644); err != nil {
			return nil, err
		}
	}
	return a.AwaitEnded(ctx, containers...)
}

// AwaitEnded returns the containers' exit statuses once all have ended.
func (a *App) AwaitEnded(ctx context.Context, containers ...AppContainer) (statuses []int, err error) {
	err = a.process.Await(ctx, "containers to end", func() error {
		statuses = nil
		all := a.Containers()
		for _, c := range containers {
			i := slices.IndexFunc(all, func(other AppContainer) bool { return other.ID == c.ID && other.Ended })
			if i < 0 {
				return fmt.Errorf("%s has not ended", c.ID)
			}
			statuses = append(statuses, all[i].ExitStatus)
		}
		return nil
	})
	return statuses, err
}

// Finish ends the application as a success. YARN stops the containers that still run.
func (a *App) Finish(ctx context.Context) error { return a.order(ctx, "finished", "do=finish") }

func (a *App) awaitEvents(ctx context.Context, kind string, count int) error {
	return a.process.Await(ctx, fmt.Sprintf("the application to report %q %d times", kind, count), func() error {
		if seen := len(a.events(kind)); seen < count {
			return fmt.Errorf("%d times", seen)
		}
		return nil
	})
}

// events returns the other words of each whole line that the master has begun with kind.
func (a *App) events(kind string) (events [][]string) {
	text, _ := os.ReadFile(filepath.Join(a.dir, "events")) // The master may not have made it yet.
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); strings.HasSuffix(line, "\n") && len(words) > 0 && words[0] == kind {
			events = append(events, words[1:])
		}
	}
	return events
}
