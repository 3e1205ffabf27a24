package kubelet

import (
	"errors"

	"k8s.io/apimachinery/pkg/types"
)

const (
	evicted   = "Evicted"
	oomKilled = "OOMKilled"
)

var (
	errOOM        = errors.New(oomKilled)
	errNotRunning = errors.New("the pod does not run")
)

// SetSilent parts the kubelet from the API server, or joins them again. Containers run on.
func (k *Kubelet) SetSilent(silent bool) {
	if k.silent.Store(silent); silent {
		k.locked(func() { k.hangUp() })
	}
}

// OOMKill kills the pod's running containers, as the kernel would.
func (k *Kubelet) OOMKill(uid types.UID) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	err := errNotRunning
	if p := k.pods[uid]; p != nil {
		for _, c := range p.containers {
			if c.status.State.Running != nil {
				c.kill(errOOM)
				err = nil
			}
		}
	}
	return err
}

// Evict ends the pod as if the machine were short of memory.
func (k *Kubelet) Evict(uid types.UID) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	p := k.pods[uid]
	if p == nil || p.ended {
		return errNotRunning
	}
	p.fail(evicted, "The node was low on resource: memory.")
	p.stop(0)
	return nil
}
