//go:build e2e

package e2e

import (
	"context"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localmesos/resources"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// rival is another framework, whose tasks sleep on unreserved resources.
type rival struct {
	*localcluster.Neighbour
	rig *rig
}

// startRival asks wish how much of each offer to take; nothing declines it.
func (r *rig) startRival(wish func(host string, offered resource.Amount) resource.Amount) rival {
	v := rival{r.StartNeighbour(r.ctx, "rival", "exec sleep 900", func(offer *mesospb.Offer) []resources.Set {
		if size := wish(offer.GetHostname(), localcluster.AmountOf(offer.GetResources())); !size.IsZero() {
			return []resources.Set{localcluster.Unreserved(size)}
		}
		return nil
	}), r}
	r.t.Cleanup(v.leave)
	return v
}

// occupy has another user of the cluster take that much of each host, and returns once it has.
func (r *rig) occupy(sizes map[string]resource.Amount) (leave func()) {
	r.t.Helper()
	if r.OnKubernetes() {
		return r.occupyWithPods(sizes)
	}
	var total resource.Amount
	for _, size := range sizes {
		total = total.Add(size)
	}
	v := r.startRival(once(sizes))
	v.awaitHolding(total)
	return v.leave
}

// once wishes for one task of the given size on each of the hosts.
func once(sizes map[string]resource.Amount) func(string, resource.Amount) resource.Amount {
	return func(host string, offered resource.Amount) (size resource.Amount) {
		if offered.Covers(sizes[host]) {
			size = sizes[host]
			delete(sizes, host)
		}
		return size
	}
}

// awaitHolding waits until the rival's running tasks cover that much.
func (v rival) awaitHolding(want resource.Amount) {
	v.rig.t.Helper()
	v.rig.await("the other framework's tasks", func(t *assert.CollectT) {
		var held resource.Amount
		for _, task := range v.rig.tasks(t, func(t localcluster.Task) bool {
			return t.Node == "" && t.Proto.GetState() == mesospb.TaskState_TASK_RUNNING
		}) {
			held = held.Add(task.Size)
		}
		assert.True(t, held.Covers(want), "it has %v of %v", held, want)
	})
}

func (v rival) leave() { require.NoError(v.rig.t, v.Leave(context.WithoutCancel(v.rig.ctx))) }
