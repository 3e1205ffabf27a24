package relay

import (
	"slices"

	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/yarnproto"
	"github.com/bobbin-project/bobbin/yarnproto/site"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

// types translates between Hadoop's amounts and the ledger's. The ledger counts only what the
// cluster grants. Any other resource type is the NM's own, and passes by the ledger untouched.
type types struct {
	granted []string
	// vcoresPerGB is 0 unless the RM ignores vcores. Then the ledger counts none, and each size that
	// goes out has so many that neither the NM's guard nor an RM that counts them after all runs short.
	vcoresPerGB int64
	// own has those types as the NM has registered them, with their units and tags. The NM takes
	// each limit for its whole size, and registers again with that, so each limit has them too.
	own *yarnpb.ResourceProto
}

func newTypes(conf *site.Config, node *task.NodeData) types {
	t := types{granted: node.Granted}
	if node.MemoryOnly {
		// The executor has read the first already, and the scheduler the second.
		least, _ := yarnproto.MinimumNode(conf)
		most, _ := yarnproto.MaximumContainer(conf)
		t.vcoresPerGB = (1024*int64(max(most.VCores, 1))-1)/max(least.MemoryMB, 1) + 1
	}
	return t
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
	whole := t.toProto(size)
	whole.ResourceValueMap = append(whole.ResourceValueMap, t.own.GetResourceValueMap()...)
	return whole
}

// atRM returns the size of a Register or a Resize.
func (t *types) atRM(step ledger.Step) *yarnpb.ResourceProto {
	if step.Bare {
		return t.toProto(step.Size)
	}
	return t.with(step.Size)
}

// answered returns the ledger's part of the size in the RM's answer to a heartbeat.
func (t *types) answered(size *yarnpb.ResourceProto, l *ledger.Ledger) resource.Amount {
	return t.shown(t.fromProto(size), l, func(name string) bool {
		return slices.ContainsFunc(size.GetResourceValueMap(), func(entry *yarnpb.ResourceInformationProto) bool { return entry.GetKey() == name })
	})
}

// measured returns the ledger's part of the node's size at the RM, and of what is allocated there.
func (t *types) measured(node yarnproto.Node, l *ledger.Ledger) (size, allocated resource.Amount) {
	size = t.counted(node.Size(), node.OtherSize())
	return t.shown(size, l, node.Knows), t.counted(node.Used, node.OtherUsed)
}

// shown fills in the types that the RM does not know as they were sent. It drops those
// from a resize, and the ledger would wait for them for ever.
func (t *types) shown(size resource.Amount, l *ledger.Ledger, knows func(string) bool) resource.Amount {
	unknown := slices.DeleteFunc(slices.Clone(t.granted), knows)
	return size.With(size.Other.Add(l.SizeAtRM().Other.Only(unknown)))
}

func (t *types) toProto(size resource.Amount) *yarnpb.ResourceProto {
	whole := size.YARN()
	if t.vcoresPerGB > 0 {
		whole.VCores = int32((size.MemMB*t.vcoresPerGB + 1023) / 1024)
	}
	return yarnproto.NewSize(whole, size.Other)
}

func (t *types) fromProto(size *yarnpb.ResourceProto) resource.Amount {
	var other resource.Counts
	for _, entry := range size.GetResourceValueMap() {
		if slices.Contains(t.granted, entry.GetKey()) {
			other = other.Add(resource.Count(entry.GetKey(), entry.GetValue()))
		}
	}
	return t.counted(yarnproto.Resource{MemoryMB: size.GetMemory(), VCores: size.GetVirtualCores()}, other)
}

// counted returns the ledger's part of an amount.
func (t *types) counted(size yarnproto.Resource, other resource.Counts) resource.Amount {
	if t.vcoresPerGB > 0 {
		size.VCores = 0
	}
	return resource.FromYARN(size).With(other.Only(t.granted))
}
