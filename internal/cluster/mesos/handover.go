package mesos

import (
	"encoding/json"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin-project/bobbin/internal/cluster/mesos/executorpb"
)

// handover is what a Host leaves to that of another release. Every later release must read its JSON.
type handover struct {
	Subscribe []byte        `json:"subscribe,omitempty"` // It is in Mesos's own encoding.
	Grace     time.Duration `json:"graceNanos"`
}

// Handover has what the agent has not acknowledged, which includes every live lease.
func (h *Host) Handover(tasks []string) (json.RawMessage, error) {
	subscribe, err := proto.Marshal(h.agent.Handover(tasks))
	if err != nil {
		return nil, err
	}
	return json.Marshal(handover{subscribe, *h.grace})
}

// Resume makes that part of the first subscription.
func (h *Host) Resume(encoded json.RawMessage) error {
	var handed handover
	if err := json.Unmarshal(encoded, &handed); err != nil {
		return err
	}
	subscribe := new(executorpb.Call_Subscribe)
	if err := proto.Unmarshal(handed.Subscribe, subscribe); err != nil {
		return err
	}
	h.grace = &handed.Grace
	h.agent.Resume(subscribe)
	return nil
}
