package mesos

import (
	"encoding/base64"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// gpus is Mesos's name for resource.GPU. Any other scalar has the same name in YARN.
const gpus = "gpus"

// poolOf returns the ports and the scalars among resources, but for disk. A fraction of a
// scalar other than cpus is of no use to YARN.
func poolOf(resources []*mesospb.Resource) (pool resource.Pool) {
	for _, r := range resources {
		share := resource.Share{Origin: originOf(r), Reserved: len(r.GetReservations()) > 0, Revocable: r.Revocable != nil}
		switch r.GetName() {
		case "cpus":
			share.Amount = resource.Of(amountOf(r), 0)
		case "mem":
			share.Amount = resource.Of(0, int64(amountOf(r)))
		case "ports":
			for _, ports := range r.GetRanges().GetRange() {
				if first, last := max(ports.GetBegin(), 1), min(ports.GetEnd(), math.MaxUint16); first <= last {
					share.Ports = append(share.Ports, resource.PortRange{First: int(first), Last: int(last)})
				}
			}
		case gpus:
			share.Amount.Other = resource.Count(resource.GPU, int64(amountOf(r)))
		case "disk", resource.GPU:
			continue
		default:
			if r.Scalar == nil {
				continue
			}
			share.Amount.Other = resource.Count(r.GetName(), int64(amountOf(r)))
		}
		pool = pool.With(share)
	}
	return pool
}

// amountOf keeps sums far from overflow, whatever an agent claims to have.
func amountOf(r *mesospb.Resource) float64 {
	if value := r.GetScalar().GetValue(); value > 0 {
		return min(value, math.MaxInt32)
	}
	return 0
}

// originOf encodes a resource without its name and amount. What is taken must be a copy
// of what was offered, down to a reservation's labels and to fields unknown here.
func originOf(r *mesospb.Resource) string {
	const lastOwn = 4 // The fields up to this one are the name, the type, the scalar and the ranges.
	var origin []byte
	for rest := encode(r); len(rest) > 0; {
		number, _, length := protowire.ConsumeField(rest)
		if number > lastOwn {
			origin = append(origin, rest[:length]...)
		}
		rest = rest[length:]
	}
	return base64.StdEncoding.EncodeToString(origin)
}

// resourcesOf is the reverse of poolOf.
func resourcesOf(pool resource.Pool) (resources []*mesospb.Resource, err error) {
	for _, share := range pool {
		encoded, err := base64.StdEncoding.DecodeString(share.Origin)
		origin := &mesospb.Resource{}
		if err == nil {
			err = decode(encoded, origin)
		}
		if err != nil {
			return nil, err
		}
		add := func(name string, kind mesospb.Value_Type) *mesospb.Resource {
			r := proto.CloneOf(origin)
			r.Name, r.Type = &name, &kind
			resources = append(resources, r)
			return r
		}

		if share.Amount.MilliCPU > 0 {
			add("cpus", mesospb.Value_SCALAR).Scalar = &mesospb.Value_Scalar{Value: new(share.Amount.CPUs())}
		}
		if share.Amount.MemMB > 0 {
			add("mem", mesospb.Value_SCALAR).Scalar = &mesospb.Value_Scalar{Value: new(float64(share.Amount.MemMB))}
		}
		for name, n := range share.Amount.Other.All() {
			if name == resource.GPU {
				name = gpus
			}
			add(name, mesospb.Value_SCALAR).Scalar = &mesospb.Value_Scalar{Value: new(float64(n))}
		}
		if len(share.Ports) > 0 {
			ranges := &mesospb.Value_Ranges{}
			for _, ports := range share.Ports {
				ranges.Range = append(ranges.Range, &mesospb.Value_Range{Begin: new(uint64(ports.First)), End: new(uint64(ports.Last))})
			}
			add("ports", mesospb.Value_RANGES).Ranges = ranges
		}
	}
	return resources, nil
}

// encode and decode carry a part of a message through the core, which knows no protobuf.
func encode(m proto.Message) []byte {
	encoded, err := proto.MarshalOptions{AllowPartial: true, Deterministic: true}.Marshal(m)
	if err != nil {
		panic(err) // Only a missing field could fail a proto2 message.
	}
	return encoded
}

func decode(encoded []byte, m proto.Message) error {
	return proto.UnmarshalOptions{AllowPartial: true}.Unmarshal(encoded, m)
}
