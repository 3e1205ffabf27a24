package relay

import (
	"context"
	"errors"
	"time"

	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/platform/sleep"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

const (
	callTimeout = 10 * time.Second
	// unregisterTimeout is short because the node's leases wait for it.
	unregisterTimeout = 2 * time.Second
)

// upstream makes the calls that the ledger asks for, one at a time.
func (r *Relay) upstream(ctx context.Context) error {
	tick := time.NewTicker(nmInterval)
	defer tick.Stop()

	for ctx.Err() == nil {
		var step ledger.Step
		var call call
		r.turn(func(now time.Time, l *ledger.Ledger) {
			if next, ok := l.Next(now); ok {
				step, call = next, r.prepare(next)
			}
		})
		if call == nil {
			select {
			case <-r.forRM:
			case <-tick.C:
			case <-ctx.Done():
			}
			continue
		}

		callCtx, cancel := context.WithTimeout(ctx, callTimeout)
		err := call(callCtx)
		cancel()
		if err != nil {
			r.turn(func(now time.Time, l *ledger.Ledger) {
				l.Failed(now)
				if step.Call == ledger.Register && r.consent != nil {
					r.admit(r.lastConsent(), l.Postpone())
				}
			})
		}
		if errors.Is(err, errSentAway) || errors.Is(err, ErrExcluded) {
			return err
		}
		r.forNM.Ring()
		r.outages[step.Call].Report(err)
	}
	return nil
}

// call makes a request outside any turn. If it succeeds, it tells the ledger.
type call func(context.Context) error

// prepare runs in the turn that gave the step, so that both see the same containers.
func (r *Relay) prepare(step ledger.Step) call {
	node := r.node
	switch step.Call {
	case ledger.Register:
		request, size := r.registration.request, r.types.atRM(step)
		return func(ctx context.Context) error { return r.register(ctx, request, size, step) }
	case ledger.Resize:
		size := r.types.atRM(step)
		return func(ctx context.Context) error { return r.resize(ctx, node, size, step) }
	case ledger.Measure:
		return func(ctx context.Context) error { return r.measure(ctx, node, step.Pause) }
	case ledger.Probe:
		return func(ctx context.Context) error { return r.probe(ctx, node) }
	default:
		request := r.toRM.next(step, r.toNM.standing.TokenSequenceNo)
		if r.label != "" { // An NM with a label provider would replace the profile's label.
			request.NodeLabels = nil
		}
		return func(ctx context.Context) error { return r.beat(ctx, request) }
	}
}

func (r *Relay) register(ctx context.Context, original *yarnpb.RegisterNodeManagerRequestProto, size *yarnpb.ResourceProto, step ledger.Step) error {
	request := registrationFor(step, size, original)
	if err := r.rm.LabelRegistration(ctx, r.site, request, r.label); err != nil {
		return err
	}
	response, err := r.rm.RegisterNodeManager(ctx, request)
	if err != nil {
		return err
	}
	if response.GetNodeAction() == yarnpb.NodeActionProto_SHUTDOWN {
		return r.refusal(ctx, request.GetNodeId(), response.GetDiagnosticsMessage())
	}
	r.turn(func(_ time.Time, l *ledger.Ledger) {
		r.consent = response
		r.toRM.restart(original, response)
		r.admit(response, l.Registered())
	})
	return nil
}

// probe has the NM register again if the RM is back. It sends no heartbeat of the node's
// own: the RM may have taken the registration that failed, and would drop the node's
// containers at a heartbeat that is out of sequence.
func (r *Relay) probe(ctx context.Context, node *yarnpb.NodeIdProto) error {
	if _, err := r.rm.RefusesHost(ctx, node.GetHost()); err != nil {
		return err
	}
	r.turn(func(_ time.Time, l *ledger.Ledger) {
		l.Answered(ledger.Answer{Resync: true})
		r.toNM.resync = true
	})
	return nil
}

func (r *Relay) resize(ctx context.Context, node *yarnpb.NodeIdProto, size *yarnpb.ResourceProto, step ledger.Step) (err error) {
	if step.Timeout > 0 {
		err = r.rm.UpdateNodeResourceWithTimeout(ctx, node, size, step.Timeout)
	} else {
		err = r.rm.UpdateNodeResource(ctx, node, size)
	}
	if err != nil {
		return err
	}
	r.turn(func(now time.Time, l *ledger.Ledger) { l.Resized(now) })
	return nil
}

func (r *Relay) measure(ctx context.Context, id *yarnpb.NodeIdProto, pause time.Duration) error {
	if !sleep.For(ctx, pause) {
		return ctx.Err()
	}
	node, err := r.rm.Node(ctx, id.Address())
	if err != nil {
		return err
	}
	r.turn(func(now time.Time, l *ledger.Ledger) {
		if size, allocated := r.types.measured(node, l); node.State == "DECOMMISSIONING" {
			l.Decommissioning(now, size, allocated)
		} else {
			l.Measured(now, size, allocated)
		}
	})
	return nil
}

func (r *Relay) beat(ctx context.Context, request *yarnpb.NodeHeartbeatRequestProto) error {
	response, err := r.rm.NodeHeartbeat(ctx, request)
	if err != nil {
		return err
	}
	if response.GetNodeAction() == yarnpb.NodeActionProto_SHUTDOWN { // Only the lists of hosts end a node that has registered.
		return excluded(request.GetNodeStatus().GetNodeId())
	}
	answer := ledger.Answer{
		Resync:   response.GetNodeAction() == yarnpb.NodeActionProto_RESYNC,
		Interval: time.Duration(response.GetNextHeartBeatInterval()) * time.Millisecond,
	}
	r.turn(func(now time.Time, l *ledger.Ledger) {
		if response.Resource != nil {
			answer.Size = new(r.types.answered(response.Resource, l))
		}
		l.Answered(answer)
		r.endApps(now, l, request, response)
		r.toRM.answered(response)
		r.toNM.absorb(request, response)
	})
	return nil
}

// endApps tells the ledger what an exchange shows of applications that are over, and of their logs.
func (r *Relay) endApps(now time.Time, l *ledger.Ledger, request *yarnpb.NodeHeartbeatRequestProto, response *yarnpb.NodeHeartbeatResponseProto) {
	for _, app := range response.GetApplicationsToCleanup() {
		if r.uploadsLogs {
			l.AwaitUpload(now, app.Name())
		} else {
			l.ServeLogs(app.Name(), now.Add(r.keepsLogs))
		}
	}
	for _, report := range request.GetLogAggregationReportsForApps() {
		if status := report.GetLogAggregationStatus(); status == yarnpb.LogAggregationStatusProto_LOG_SUCCEEDED || status == yarnpb.LogAggregationStatusProto_LOG_FAILED {
			l.Forget(report.GetApplicationId().Name())
		}
	}
}

// unregister spares the RM the ten minutes that it would take to miss the node.
func (r *Relay) unregister(ctx context.Context) {
	var node *yarnpb.NodeIdProto
	r.turn(func(time.Time, *ledger.Ledger) { node = r.node })
	if node == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, unregisterTimeout)
	defer cancel()
	err := r.rm.UnregisterNodeManager(ctx, node)
	if err == nil {
		err = r.rm.ForgetLabel(ctx, r.site, node, r.label)
	}
	r.outages[ledger.Register].Report(err)
}
