package anchor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bobbin-project/bobbin/internal/hadoop/anchorsite"
	"github.com/bobbin-project/bobbin/internal/hadoop/distro"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/platform/sleep"
	"github.com/bobbin-project/bobbin/yarnproto"
	"github.com/bobbin-project/bobbin/yarnproto/site"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

const (
	// patience is how long the RM gets to answer a call, and again to apply it.
	patience = 10 * time.Second
	// firstLook is about when the RM has applied a resize.
	firstLook = 10 * time.Millisecond
	// silenceMargin covers a scheduling pass that began just before a node fell silent.
	silenceMargin = 500 * time.Millisecond
	// version passes any yarn.resourcemanager.nodemanager.minimum.version.
	version = "999-bobbin-anchor"
)

// A node is one of the anchor's. It gets no container because the RM's
// scheduler never hears from it: the synchronous one allocates only on a node's
// heartbeat, and the asynchronous one skips a node that has been silent for a while.
//
// But a node that has just entered the scheduler counts as heard, and none may
// register at size zero. So it takes these steps:
//
//	gone       register as unhealthy, which keeps it out of the scheduler
//	UNHEALTHY  resize to zero, then report as healthy
//	RUNNING    stay at zero until the silence is long enough
//	standing   take any size
//
// Every step starts from what the RM shows, so a new scheduler goes on wherever
// its predecessor stopped.
type node struct {
	rm    *yarnproto.Client
	id    *yarnpb.NodeIdProto
	opts  Options
	label string // It is empty but for the node of a partition.

	lookedAt   time.Time
	seen       yarnproto.Node // It is from the last look, and is zero if the RM did not know the node.
	standing   bool
	lastBeat   time.Time
	intervalMs int64 // The RM would have this time between heartbeats.
}

func newNode(rm *yarnproto.Client, opts Options, port int32) *node {
	opts.Site = cmp.Or(opts.Site, site.New(nil))
	return &node{rm: rm, id: &yarnpb.NodeIdProto{Host: new(anchorsite.Host(opts.Name)), Port: &port}, opts: opts}
}

// look asks over REST, which only the RM's request log notes. A duplicate
// heartbeat would leave a line among those that matter.
func (n *node) look(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	seen, err := n.rm.Node(ctx, n.id.Address())
	if err != nil && !errors.Is(err, yarnproto.ErrUnknownNode) {
		return err
	}
	n.seen, n.lookedAt = seen, time.Now()
	n.standing = n.standing && running(seen)
	return nil
}

func running(seen yarnproto.Node) bool {
	return seen.State == "RUNNING" && seen.InScheduler
}

func present(seen yarnproto.Node) bool {
	switch seen.State {
	case "NEW", "UNHEALTHY", "RUNNING", "DECOMMISSIONING":
		return true
	}
	return false
}

// stand takes the steps that are left, or keeps a standing node from expiring.
func (n *node) stand(ctx context.Context) error {
	if n.standing {
		if time.Since(n.lastBeat) < n.keepAlive() {
			return nil
		}
		return n.beat(ctx)
	}

	if n.seen.State == "DECOMMISSIONING" {
		return fmt.Errorf("the anchor is being decommissioned: take %s out of the ResourceManager's exclude file", n.id.GetHost())
	}
	if !present(n.seen) {
		if err := n.register(ctx); err != nil {
			return err
		}
	}
	registered := func(seen yarnproto.Node) bool { return seen.State == "UNHEALTHY" || seen.State == "RUNNING" }
	if err := n.await(ctx, "registered", registered); err != nil {
		return err
	}
	if n.seen.State == "UNHEALTHY" {
		if err := n.resize(ctx, resource.Amount{}); err != nil {
			return err
		}
	}
	if err := n.beat(ctx); err != nil {
		return err
	}
	// The silence counts from here, not from the heartbeat: a busy scheduler takes the node in late.
	if err := n.await(ctx, "in the scheduler", running); err != nil {
		return err
	}
	if n.seen.Size() == (yarnproto.Resource{}) { // Any other size was given after the silence.
		sleep.For(ctx, n.silence())
	}
	n.standing = ctx.Err() == nil
	return ctx.Err()
}

func (n *node) register(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	// An older RM would take the node for healthy, and put containers on it at once.
	release, err := n.rm.Version(ctx)
	if err := cmp.Or(err, distro.CheckRelease(release), anchorsite.Check(n.opts.Site, release)); err != nil {
		return err
	}
	size := yarnpb.NewResource(n.opts.Largest.MemoryMB, n.opts.Largest.VCores) // Any size from the minimum up will do.
	request := &yarnpb.RegisterNodeManagerRequestProto{NodeId: n.id, Resource: size, NmVersion: new(version), NodeStatus: n.status(false)}
	if err := n.rm.LabelRegistration(ctx, n.opts.Site, request, n.label); err != nil {
		return err
	}
	response, err := n.rm.RegisterNodeManager(ctx, request)
	if err != nil {
		return err
	}
	return n.refusal(response.GetNodeAction(), response.GetDiagnosticsMessage())
}

// leave returns once the RM's scheduler has let go of the node and its containers.
func (n *node) leave(ctx context.Context) error {
	if !present(n.seen) {
		return nil
	}
	call, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := n.rm.UnregisterNodeManager(call, n.id); err != nil {
		return err
	}
	if err := n.rm.ForgetLabel(call, n.opts.Site, n.id, n.label); err != nil {
		return err
	}
	return n.await(ctx, "gone", func(seen yarnproto.Node) bool { return !present(seen) && !seen.InScheduler })
}

// beat always sends the same heartbeat. The RM acts on the first. It takes the
// others for duplicates, which keep the node alive but never reach its scheduler.
func (n *node) beat(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	response, err := n.rm.NodeHeartbeat(ctx, &yarnpb.NodeHeartbeatRequestProto{
		NodeStatus: n.status(true),
		// The RM reads both without looking whether they are there.
		LastKnownContainerTokenMasterKey: &yarnpb.MasterKeyProto{},
		LastKnownNmTokenMasterKey:        &yarnpb.MasterKeyProto{},
	})
	if err != nil {
		return err
	}
	if err := n.refusal(response.GetNodeAction(), response.GetDiagnosticsMessage()); err != nil {
		return err
	}
	n.lastBeat, n.intervalMs = time.Now(), response.GetNextHeartBeatInterval()
	return nil
}

func (n *node) status(healthy bool) *yarnpb.NodeStatusProto {
	return &yarnpb.NodeStatusProto{
		NodeId:     n.id,
		ResponseId: new(int32(0)),
		// Should a heartbeat without these reach its scheduler, the RM could list no node any more.
		NodeUtilization:       &yarnpb.ResourceUtilizationProto{},
		ContainersUtilization: &yarnpb.ResourceUtilizationProto{},
		NodeHealthStatus: &yarnpb.NodeHealthStatusProto{
			IsNodeHealthy:        &healthy,
			HealthReport:         new("Anchor of " + n.opts.Name + ": stands for what the cluster could grant, and runs no containers"),
			LastHealthReportTime: new(time.Now().UnixMilli()),
		},
	}
}

func (n *node) refusal(action yarnpb.NodeActionProto, why string) error {
	switch action {
	case yarnpb.NodeActionProto_NORMAL:
		return nil
	case yarnpb.NodeActionProto_SHUTDOWN:
		return fmt.Errorf("the anchor was refused (if the ResourceManager has an include file, add %s to it): %s", n.id.GetHost(), why)
	default:
		return fmt.Errorf("the anchor was forgotten: %s", why)
	}
}

// resize returns once the RM shows the size. It accepts a negative one only
// because it does not check the sign, which a later version may.
func (n *node) resize(ctx context.Context, size resource.Amount) error {
	size = n.known(size)
	applied := func(seen yarnproto.Node) bool { return sizeOf(seen) == size }
	if applied(n.seen) {
		return nil
	}
	call, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := n.rm.UpdateNodeResource(call, n.id, yarnproto.NewSize(size.YARN(), size.Other)); err != nil {
		return err
	}
	return n.await(ctx, "resized to "+size.String(), applied)
}

// await looks until the RM has applied what it has already answered.
func (n *node) await(ctx context.Context, goal string, reached func(yarnproto.Node) bool) error {
	deadline := time.Now().Add(patience)
	for wait := firstLook; !reached(n.seen); wait = min(2*wait, pace) {
		if time.Now().After(deadline) {
			return fmt.Errorf("the anchor's node %s is not %s after %s, but %s with %s", n.id.Address(), goal, patience, n.seen.State, n.size())
		}
		sleep.For(ctx, wait)
		if err := n.look(ctx); err != nil {
			return err
		}
		if n.seen.State == "" && !reached(n.seen) {
			return n.refusal(yarnpb.NodeActionProto_RESYNC, "the ResourceManager has restarted")
		}
	}
	return nil
}

// silence is how long the asynchronous scheduler goes on using a node that it has heard from.
func (n *node) silence() time.Duration {
	// The RM may scale the interval that it tells a node, but counts in the configured one.
	interval := max(n.intervalMs, n.setting("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", 1000))
	beats := max(2, n.setting("yarn.scheduler.skip.node.multiplier", 2)) // Hadoop 3.3 always counts two.
	return time.Duration(beats*interval)*time.Millisecond + silenceMargin
}

// keepAlive is the time between heartbeats. It leaves most of the RM's expiry
// interval for a scheduler that is down.
func (n *node) keepAlive() time.Duration {
	return time.Duration(n.setting("yarn.nm.liveness-monitor.expiry-interval-ms", 600_000)) * time.Millisecond / 10
}

// setting reads a number that the RM has read too, and would not have started with if it were bad.
func (n *node) setting(key string, fallback int64) int64 {
	value, err := n.opts.Site.Int(key, fallback)
	if err != nil {
		return fallback
	}
	return value
}
