package relay

import (
	"context"
	"errors"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

// Handover is what a relay leaves to that of another release, so that neither the NM nor the
// RM sees more than a dropped connection. It has the cluster's token keys in it.
//
// The messages are in Hadoop's own encoding. Every later release must read its JSON.
type Handover struct {
	Consent []byte `json:"consent"`
	Types   []byte `json:"types,omitempty"` // These are the NM's own resource types.
	// These are the fields of report.
	Latest     []byte   `json:"latest"`
	Containers [][]byte `json:"containers,omitempty"`
	ResponseID int32    `json:"responseID"`
	// These are the fields of orders.
	Pending  []byte `json:"pending,omitempty"`
	Standing []byte `json:"standing,omitempty"`
	Last     []byte `json:"last"`
}

// Unrest returns why the relay cannot be handed over though its ledger is at rest, or nil if
// it can. The caller must have the turn.
func (r *Relay) Unrest() error {
	if r.toNM.last == nil { // The answer to its registration may still be on the way.
		return errors.New("its NodeManager has sent no heartbeat since it registered")
	}
	return nil
}

// Handover describes a relay that is at rest, and changes nothing. The caller must have the turn.
func (r *Relay) Handover() (Handover, error) {
	var errs []error
	encode := func(message proto.Message) []byte {
		encoded, err := proto.MarshalOptions{AllowPartial: true}.Marshal(message)
		errs = append(errs, err)
		return encoded
	}
	h := Handover{
		Consent: encode(r.consent), Types: encode(r.types.own), Latest: encode(r.toRM.latest), ResponseID: r.toRM.responseID,
		Pending: encode(r.toNM.pending), Standing: encode(r.toNM.standing), Last: encode(r.toNM.last),
	}
	for _, name := range slices.Sorted(maps.Keys(r.toRM.containers)) {
		h.Containers = append(h.Containers, encode(r.toRM.containers[name]))
	}
	return h, errors.Join(errs...)
}

// Resume has a new relay go on from a handover. It must come before Run.
func (r *Relay) Resume(h Handover) error {
	var errs []error
	decode := func(encoded []byte, message proto.Message) {
		errs = append(errs, proto.UnmarshalOptions{AllowPartial: true}.Unmarshal(encoded, message))
	}
	r.consent, r.toRM.latest, r.toRM.responseID = new(yarnpb.RegisterNodeManagerResponseProto), new(yarnpb.NodeHeartbeatRequestProto), h.ResponseID
	r.toNM = orders{pending: new(yarnpb.NodeHeartbeatResponseProto), standing: new(yarnpb.NodeHeartbeatResponseProto), last: new(yarnpb.NodeHeartbeatResponseProto)}
	r.types.own = new(yarnpb.ResourceProto)
	decode(h.Consent, r.consent)
	decode(h.Types, r.types.own)
	decode(h.Latest, r.toRM.latest)
	decode(h.Pending, r.toNM.pending)
	decode(h.Standing, r.toNM.standing)
	decode(h.Last, r.toNM.last)
	statuses := make([]*yarnpb.ContainerStatusProto, len(h.Containers))
	for i, encoded := range h.Containers {
		statuses[i] = new(yarnpb.ContainerStatusProto)
		decode(encoded, statuses[i])
	}
	r.toRM.note(statuses, &r.types)
	if r.node, r.resumed = r.toRM.latest.GetNodeStatus().GetNodeId(), true; r.node == nil {
		errs = append(errs, errors.New("it names no node"))
	}
	return errors.Join(errs...)
}

// Reach proves that a resumed relay can call the RM. It changes nothing there.
func (r *Relay) Reach(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := r.rm.RefusesHost(ctx, r.node.GetHost())
	return err
}
