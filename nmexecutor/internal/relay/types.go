package relay

import (
	"slices"

	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/yarnproto"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

// types translates between Hadoop's amounts and the ledger's. The ledger counts only what the
// cluster grants. Any other resource type is the NM's own, and passes by the ledger untouched.
type types struct {
	granted []string
	// own has those types as the NM has registered them, with their units and tags. The NM takes
	// each limit for its whole size, and registers again with that, so each limit has them too.
	own *yarnpb.ResourceProto
}

// learn takes the size with which the NM asks to register.
func (t *types) learn(size *yarnpb.ResourceProto) {
	t.own = &yarnpb.ResourceProto{}
	for _, entry := range size.GetResourceValueMap() {
		if name := entry.GetKey(); name != "memory-mb" && name != "vcores" && !slices.Contains(t.granted, name) {
			t.own.ResourceValueMap = append(t.own.ResourceValueMap, entry)
		}
	}
}

// with returns one of the ledger's amounts with the NM's own types.
func (t *types) with(size resource.Amount) *yarnpb.ResourceProto {
	whole := toProto(size)
	whole.ResourceValueMap = append(whole.ResourceValueMap, t.own.GetResourceValueMap()...)
	return whole
}

// atRM returns the size of a Register or a Resize.
func (t *types) atRM(step ledger.Step) *yarnpb.ResourceProto {
	if step.Bare {
		return toProto(step.Size)
	}
	return t.with(step.Size)
}

// answered returns the ledger's part of the size in the RM's answer to a heartbeat.
func (t *types) answered(size *yarnpb.ResourceProto, l *ledger.Ledger) resource.Amount {
	return t.shown(fromProto(size, t.granted), l, func(name string) bool {
		return slices.ContainsFunc(size.GetResourceValueMap(), func(entry *yarnpb.ResourceInformationProto) bool { return entry.GetKey() == name })
	})
}

// measured returns the ledger's part of the node's size at the RM, and of what is allocated there.
func (t *types) measured(node yarnproto.Node, l *ledger.Ledger) (size, allocated resource.Amount) {
	size = resource.FromYARN(node.Size()).With(node.OtherSize().Only(t.granted))
	return t.shown(size, l, node.Knows), resource.FromYARN(node.Used).With(node.OtherUsed.Only(t.granted))
}

// shown fills in the types that the RM does not know as they were sent. It drops those
// from a resize, and the ledger would wait for them for ever.
func (t *types) shown(size resource.Amount, l *ledger.Ledger, knows func(string) bool) resource.Amount {
	unknown := slices.DeleteFunc(slices.Clone(t.granted), knows)
	return size.With(size.Other.Add(l.SizeAtRM().Other.Only(unknown)))
}

func toProto(size resource.Amount) *yarnpb.ResourceProto {
	return yarnproto.NewSize(size.YARN(), size.Other)
}

// fromProto keeps only the types that are named.
func fromProto(size *yarnpb.ResourceProto, names []string) resource.Amount {
	amount := resource.Of(float64(size.GetVirtualCores()), size.GetMemory())
	for _, entry := range size.GetResourceValueMap() {
		if slices.Contains(names, entry.GetKey()) {
			amount.Other = amount.Other.Add(resource.Count(entry.GetKey(), entry.GetValue()))
		}
	}
	return amount
}
