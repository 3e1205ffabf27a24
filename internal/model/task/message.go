package task

import (
	"encoding/json"
	"time"
)

// Message is what the scheduler tells a running executor. The cluster may drop it, and an
// executor ignores what it does not know.
type Message struct {
	// Abort is the ID of a container that is to stop, in a way that YARN counts as no failure.
	Abort string `json:"abort,omitempty"`
	// Announce asks a running node to repeat its TASK_RUNNING, whose labels reconciliation does not return.
	Announce bool `json:"announce,omitempty"`
	// Hasten asks for a burst of heartbeats to the RM, which runs down YARN's locality delay.
	Hasten bool `json:"hasten,omitempty"`
	// Permit lets the leases that may linger now do so for that much longer, whatever their MaxAge.
	Permit time.Duration `json:"permitNanos,omitempty"`
	// Upgrade is for an executor that has sent the UpgradableLabel.
	Upgrade *Upgrade `json:"upgrade,omitempty"`
}

// Upgrade asks an executor to replace its own binary, and to keep its NM or its service running.
// It answers with a BinaryLabel or a FailedUpgradeLabel, and the order is repeated until then.
type Upgrade struct {
	URL    string `json:"url"`
	SHA256 string `json:"sha256"` // It is that of the file, in hex.
	// Mark is what the scheduler calls the binary, and Attempt what it calls this order and its
	// repeats. The executor only gives them back.
	Mark    string `json:"mark"`
	Attempt string `json:"attempt"`
}

// Encode returns the message as it travels.
func (m Message) Encode() []byte {
	encoded, _ := json.Marshal(m) // Strings always encode.
	return encoded
}

// DecodeMessage is the reverse of Message.Encode.
func DecodeMessage(encoded []byte) (m Message, err error) {
	err = json.Unmarshal(encoded, &m)
	return m, err
}
