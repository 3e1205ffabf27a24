//go:build e2e

package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/yarnproto"
)

// checker watches the first promise from outside: every 100 ms it reads the cluster, the
// NMs and the cluster again. What runs on a node must fit the tasks of either read.
type checker struct {
	cluster *localcluster.Cluster
	rm      *yarnproto.Client
	nms     *http.Client
	scheme  string            // of their pages
	web     map[string]string // each NM's REST address by node ID, kept for when the RM is down
	cancel  func()
	running sync.WaitGroup
	metered atomic.Bool
	// memoryOnly is for the default calculator, under which a container's one vcore means nothing.
	memoryOnly atomic.Bool

	mu         sync.Mutex
	violations []string
	now        map[string]string // node by container, for those that ran at the last look
	ran        map[string]bool
	peakLeases int
	lastLook   time.Time
	use        use
}

// use is memory-seconds, in MB·s, on nodes of the profiles zero and fast, which have no size. A container counts
// as used from when its NM first has it until it is done. The RM counts it from its
// allocation, which the AM hears of only at its next heartbeat.
type use struct{ leased, used, allocated float64 }

func (u use) String() string {
	return fmt.Sprintf("leased %.0f GB·s, used %.0f GB·s: %.3f, and %.3f of what the RM allocated", u.leased/1024, u.used/1024, u.leased/u.used, u.leased/u.allocated)
}

func startChecker(cluster *localcluster.Cluster, rm *yarnproto.Client) *checker {
	ctx, cancel := context.WithCancel(context.Background())
	c := &checker{cluster: cluster, rm: rm, web: map[string]string{}, cancel: cancel, ran: map[string]bool{}}
	c.nms, c.scheme = rm.NodeManagerClient()
	c.running.Go(func() {
		for tick := time.Tick(poll); ctx.Err() == nil; <-tick {
			c.check(ctx)
		}
	})
	return c
}

// stop returns the violations that no test has claimed.
func (c *checker) stop() []string {
	c.cancel()
	c.running.Wait()
	return c.claim()
}

func (c *checker) claim() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	violations := c.violations
	c.violations = nil
	return violations
}

// containers returns the containers that ran at the last look, with their nodes, and
// how many have ever been seen to run.
func (c *checker) containers() (now map[string]string, ever int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.now), len(c.ran)
}

func (c *checker) check(ctx context.Context) {
	before, errBefore := c.cluster.Tasks(ctx)
	onNode := map[string][]nmContainer{}
	for _, t := range before {
		if t.ID == t.Node { // ended nodes too: their NMs must be gone
			onNode[t.ID] = c.readNM(ctx, t)
		}
	}
	after, errAfter := c.cluster.Tasks(ctx)
	if errBefore != nil || errAfter != nil {
		return
	}

	var atRM []yarnproto.Node
	if c.metered.Load() {
		atRM, _ = c.rm.Nodes(ctx) // none while it starts
	}

	held, counted := map[string]resource.Amount{}, map[string]bool{}
	for _, t := range slices.Concat(before, after) {
		if !t.Ended && !t.Pending && !counted[t.ID] {
			held[t.Node], counted[t.ID] = held[t.Node].Add(t.Size), true
		}
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.meter(after, onNode, atRM)
	c.now = map[string]string{}
	overhead := nmOverhead
	if c.cluster.OnKubernetes() { // A pod has its executor's share too.
		overhead = nodeOverhead
	}
	for node, containers := range onNode {
		var used resource.Amount
		for _, container := range containers {
			// KILLING is also the state of one that is taken out of the NM's queue.
			if container.State == "RUNNING" || container.State == "KILLING" && c.ran[container.ID] {
				used = used.Add(resource.Of(container.VCores, container.MemoryMB))
				c.now[container.ID], c.ran[container.ID] = node, true
			}
		}
		if c.memoryOnly.Load() {
			used.MilliCPU = 0
		}
		if backing := held[node].Beyond(overhead); !backing.Covers(used) {
			c.violations = append(c.violations, fmt.Sprintf("%s: %s runs %v on %v: %v", time.Now().Format(time.StampMilli), node, used, backing, containers))
		}
	}
}

func (c *checker) meter(tasks []localcluster.Task, onNode map[string][]nmContainer, atRM []yarnproto.Node) {
	seconds := time.Since(cmp.Or(c.lastLook, time.Now())).Seconds()
	c.lastLook = time.Now()
	if !c.metered.Load() {
		seconds = 0
	}
	leases := 0
	for _, t := range tasks {
		if isLiveLease(t) {
			leases++
			c.use.leased += float64(t.Size.MemMB) * seconds
		}
		if i := slices.IndexFunc(atRM, func(n yarnproto.Node) bool { return n.Address == t.Address }); i >= 0 {
			c.use.allocated += float64(atRM[i].Used.MemoryMB) * seconds
		}
	}
	c.peakLeases = max(c.peakLeases, leases)
	for node, containers := range onNode {
		for _, container := range containers {
			if container.State != "DONE" && (strings.HasPrefix(node, "nm.zero.") || strings.HasPrefix(node, "nm.fast.")) {
				c.use.used += float64(container.MemoryMB) * seconds
			}
		}
	}
}

func (c *checker) mostLeases() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.peakLeases
}

type nmContainer struct {
	ID       string  `json:"id"`
	State    string  `json:"state"`
	MemoryMB int64   `json:"totalMemoryNeededMB"`
	VCores   float64 `json:"totalVCoresNeeded"`
}

// readNM returns nothing for an NM that is not up.
func (c *checker) readNM(ctx context.Context, node localcluster.Task) []nmContainer {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if c.web[node.ID] == "" {
		address := node.Address
		if address == "" {
			return nil
		}
		atRM, _ := c.rm.Node(ctx, address)
		c.web[node.ID] = atRM.HTTPAddress
	}
	if c.web[node.ID] == "" {
		return nil
	}
	for other, web := range c.web {
		if node.Ended && other != node.ID && web == c.web[node.ID] {
			return nil // a new node has its port
		}
	}

	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, c.scheme+"://"+c.web[node.ID]+"/ws/v1/node/containers", nil)
	request.Header.Set("Accept", "application/json")
	response, err := c.nms.Do(request)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	var body struct {
		Containers struct{ Container json.RawMessage }
	}
	_ = json.NewDecoder(response.Body).Decode(&body) // with no container, the shape varies

	var containers []nmContainer
	if json.Unmarshal(body.Containers.Container, &containers) == nil {
		return containers
	}
	var only nmContainer // some versions leave the brackets off a list of one
	if json.Unmarshal(body.Containers.Container, &only) == nil {
		return []nmContainer{only}
	}
	return nil
}
