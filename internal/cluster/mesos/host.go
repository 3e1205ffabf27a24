package mesos

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/executorpb"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesosapi"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// Host is a cluster.Host, whose comments describe its methods. It is the agent that has
// started this process as an executor.
type Host struct {
	agent *mesosapi.Executor
	log   logrus.FieldLogger

	// Once Run has begun, only its goroutine sets these two.
	subscribed *executorpb.Event_Subscribed
	// grace is for a KILL that names no grace period. It is that of the executor's first task,
	// because an agent that drains kills a node and its leases in any order.
	grace *time.Duration
}

var _ cluster.Host = (*Host)(nil)

// NewHost reads the MESOS_* variables that an agent sets.
func NewHost(log logrus.FieldLogger) (*Host, error) {
	agent, err := mesosapi.NewExecutor(os.Getenv, log)
	return &Host{agent: agent, log: log}, err
}

// Sandbox is the one that the agent has made.
func (*Host) Sandbox() string { return os.Getenv("MESOS_SANDBOX") }

// Flush waits for the agent's acknowledgements.
func (h *Host) Flush(ctx context.Context) error { return h.agent.Flush(ctx) }

// Report sends a status update.
func (h *Host) Report(s cluster.Status) { h.agent.Update(taskStatus(s)) }

// Release sends the lease's terminal status.
func (h *Host) Release(r ledger.Release) { h.agent.Update(leaseEnd(r)) }

// SetIdle does nothing, since Mesos never asks before it ends a task.
func (*Host) SetIdle(bool) {}

// Run subscribes to the agent, and again each time that it restarts.
func (h *Host) Run(ctx context.Context, deliver func(cluster.Order)) error {
	return h.agent.Run(ctx, func(event *executorpb.Event) {
		if order := h.orderOf(event); order != nil {
			deliver(order)
		}
	})
}

func (h *Host) orderOf(event *executorpb.Event) cluster.Order {
	switch event.GetType() {
	case executorpb.Event_SUBSCRIBED:
		h.subscribed = event.GetSubscribed()
	case executorpb.Event_LAUNCH:
		return h.launchOf(event.GetLaunch().GetTask())
	case executorpb.Event_KILL:
		kill := event.GetKill()
		return cluster.Kill{ID: kill.GetTaskId().GetValue(), Grace: *cmp.Or(graceOf(kill.GetKillPolicy()), h.grace, new(time.Duration))}
	case executorpb.Event_MESSAGE:
		message, err := task.DecodeMessage(event.GetMessage().GetData())
		if err == nil {
			return cluster.Message{Message: message}
		}
		h.log.Warnf("ignoring a message that is not from a Bobbin scheduler: %v", err)
	case executorpb.Event_SHUTDOWN:
		return cluster.Shutdown{Cause: errors.New("the Mesos agent has shut the executor down")}
	}
	return nil
}

func (h *Host) launchOf(info *mesospb.TaskInfo) cluster.Launch {
	launch := cluster.Launch{ID: info.GetTaskId().GetValue(), Hostname: h.subscribed.GetAgentInfo().GetHostname()}
	launch.Data, launch.Err = task.DecodeData(info.GetData())
	if h.grace == nil {
		launch.Err = cmp.Or(launch.Err, checkUser(h.subscribed, os.Geteuid()))
		if hasCgroupsV2() {
			launch.NoCgroups = errChildCgroups
		}
		h.grace = cmp.Or(graceOf(info.GetKillPolicy()), new(task.StopGrace))
	}
	return launch
}

// graceOf returns nil for a policy that has no grace period.
func graceOf(policy *mesospb.KillPolicy) *time.Duration {
	if period := policy.GetGracePeriod(); period != nil {
		return new(time.Duration(period.GetNanoseconds()))
	}
	return nil
}
