//go:build e2e

package e2e

import (
	"context"
	"sync"

	"github.com/google/uuid"
	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/localcluster"
	"github.com/bobbin-project/bobbin/internal/mesos"
	"github.com/bobbin-project/bobbin/internal/mesos/masterpb"
	"github.com/bobbin-project/bobbin/internal/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/mesos/schedulerpb"
	"github.com/bobbin-project/bobbin/internal/resource"
)

// rival is another framework, whose tasks sleep on unreserved resources.
type rival struct {
	rig    *rig
	master *mesos.Scheduler
	stop   func()

	mu sync.Mutex
	id *mesospb.FrameworkID
}

// startRival asks wish how much of each offer to take; nothing declines it.
func (r *rig) startRival(wish func(host string, offered resource.Amount) resource.Amount) *rival {
	quiet, _ := test.NewNullLogger()
	v := &rival{rig: r, master: mesos.NewScheduler([]string{r.Master}, &mesospb.FrameworkInfo{User: new(""), Name: new("rival"), Role: new("rival")}, quiet)}
	ctx, cancel := context.WithCancel(r.ctx)
	var running sync.WaitGroup
	running.Go(func() {
		_ = v.master.Run(ctx, func(event *schedulerpb.Event) {
			if subscribed := event.GetSubscribed(); subscribed != nil {
				v.mu.Lock()
				v.id = subscribed.GetFrameworkId()
				v.mu.Unlock()
			}
			for _, offer := range event.GetOffers().GetOffers() {
				_ = v.master.Call(ctx, accept(offer, wish(offer.GetHostname(), localcluster.AmountOf(offer.GetResources()))))
			}
			if status := event.GetUpdate().GetStatus(); len(status.GetUuid()) > 0 {
				_ = v.master.Call(ctx, &schedulerpb.Call{Type: schedulerpb.Call_ACKNOWLEDGE.Enum(), Acknowledge: &schedulerpb.Call_Acknowledge{
					AgentId: status.GetAgentId(), TaskId: status.GetTaskId(), Uuid: status.GetUuid(),
				}})
			}
		}, func() {})
	})
	v.stop = func() { cancel(); running.Wait() }
	r.t.Cleanup(v.stop)
	return v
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

func accept(offer *mesospb.Offer, size resource.Amount) *schedulerpb.Call {
	scalar := func(name string, value float64) *mesospb.Resource {
		return &mesospb.Resource{Name: &name, Type: mesospb.Value_SCALAR.Enum(), Scalar: &mesospb.Value_Scalar{Value: &value}}
	}
	body := &schedulerpb.Call_Accept{OfferIds: []*mesospb.OfferID{offer.GetId()}, Filters: &mesospb.Filters{RefuseSeconds: new(60.0)}}
	if !size.IsZero() {
		body.Operations = []*mesospb.Offer_Operation{{Type: mesospb.Offer_Operation_LAUNCH.Enum(), Launch: &mesospb.Offer_Operation_Launch{
			TaskInfos: []*mesospb.TaskInfo{{
				Name: new("sleep"), TaskId: &mesospb.TaskID{Value: new("rival." + uuid.NewString())}, AgentId: offer.GetAgentId(),
				Resources: []*mesospb.Resource{scalar("cpus", size.CPUs()), scalar("mem", float64(size.MemMB))},
				Command:   &mesospb.CommandInfo{Value: new("exec sleep 900")},
			}},
		}}}
	}
	return &schedulerpb.Call{Type: schedulerpb.Call_ACCEPT.Enum(), Accept: body}
}

// awaitHolding waits until the rival's running tasks cover that much.
func (v *rival) awaitHolding(want resource.Amount) {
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

// leave tears the rival down, which frees all that it has.
func (v *rival) leave() {
	v.mu.Lock()
	id := v.id
	v.mu.Unlock()
	_, err := mesos.Operate(v.rig.ctx, v.rig.Master, &masterpb.Call{Type: masterpb.Call_TEARDOWN.Enum(), Teardown: &masterpb.Call_Teardown{FrameworkId: id}})
	require.NoError(v.rig.t, err)
	v.stop()
}
