package localcluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/cluster/mesos/masterpb"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesosapi"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/schedulerpb"
	"github.com/bobbin-project/bobbin/internal/local/localmesos/resources"
	"github.com/bobbin-project/bobbin/internal/platform/sleep"
)

// ErrTooSmall means that a borrowed Mesos lacks what Options.Agents describe.
var ErrTooSmall = errors.New("the borrowed Mesos is too small")

// loan is a Mesos that runs on this machine already. A neighbour holds what its agents have
// beyond those of the options, and the cluster's views leave that out, and all that came before.
type loan struct {
	surplus  map[string]resources.Set // Its keys are hosts.
	ballast  *Neighbour
	workDirs []string
	foreign  map[string]bool // Its keys are the IDs of frameworks.
}

func (c *Cluster) borrow(ctx context.Context) error {
	if c.options.Weight != 0 {
		return errors.New("a borrowed Mesos has its own weights, so this needs local-mesos")
	}
	response, err := operate(ctx, c.Master, masterpb.Call_GET_STATE)
	if err != nil {
		return fmt.Errorf("the borrowed Mesos does not answer: %w", err)
	}
	state := response.GetGetState()
	for _, f := range state.GetGetFrameworks().GetFrameworks() {
		info := f.GetFrameworkInfo()
		return fmt.Errorf("the borrowed Mesos must have no framework, but has %q: if that is left from a test, post frameworkId=%s to http://%s/teardown", info.GetName(), info.GetId().GetValue(), c.Master)
	}
	l := loan{surplus: map[string]resources.Set{}, foreign: map[string]bool{}}
	for _, agent := range state.GetGetAgents().GetAgents() {
		if err := l.survey(ctx, agent); err != nil {
			return err
		}
	}
	for _, agent := range c.options.Agents {
		want, err := resources.Parse(agent.Resources, false)
		if err != nil {
			return err
		}
		if l.surplus[agent.Hostname], err = trim(l.surplus[agent.Hostname], want); err != nil {
			return fmt.Errorf("%w: it needs an agent on %s with %s", err, agent.Hostname, agent.Resources)
		}
	}
	c.loan = l
	return c.holdSurplus(ctx, state.GetGetFrameworks().GetCompletedFrameworks())
}

// survey takes all of an agent's cpus and memory for surplus.
func (l *loan) survey(ctx context.Context, agent *masterpb.Response_GetAgents_Agent) error {
	var page struct{ Flags map[string]string }
	text, err := mesosapi.Access{}.Page(ctx, mesosapi.Access{}.AgentAddress(agent), "/flags")
	if err == nil {
		err = json.Unmarshal(text, &page)
	}
	if err != nil {
		return fmt.Errorf("find the sandboxes of %s: %w", agent.GetAgentInfo().GetHostname(), err)
	}
	l.workDirs = append(l.workDirs, filepath.Join(page.Flags["work_dir"], "slaves", agent.GetAgentInfo().GetId().GetValue()))
	all, err := resources.Sum(slices.DeleteFunc(agent.GetTotalResources(), func(r *mesospb.Resource) bool {
		return r.GetName() != "cpus" && r.GetName() != "mem"
	}), "")
	l.surplus[agent.GetAgentInfo().GetHostname()] = all.For(role, false)
	return err
}

// trim returns what an agent has beyond want. What is reserved for YARN may stand in for the unreserved.
func trim(has, want resources.Set) (resources.Set, error) {
	lacks := want.Minus(has).List(resources.Legacy, "")
	for _, r := range lacks {
		if r.GetRole() == role {
			return nil, ErrTooSmall
		}
		r.Role = new(role)
	}
	resources.Upgrade(lacks, role)
	standIn, err := resources.Sum(lacks, role)
	if left := has.Minus(want); err == nil && left.Contains(standIn) {
		return left.Minus(standIn), nil
	}
	return nil, ErrTooSmall
}

func (c *Cluster) holdSurplus(ctx context.Context, past []*masterpb.Response_GetFrameworks_Framework) error {
	l, unheld := &c.loan, maps.Clone(c.loan.surplus)
	maps.DeleteFunc(unheld, func(_ string, set resources.Set) bool { return len(set) == 0 })
	count := len(unheld)
	l.ballast = c.StartNeighbour(context.WithoutCancel(ctx), role, "exec sleep 3600", func(offer *mesospb.Offer) (tasks []resources.Set) {
		if set, ok := unheld[offer.GetHostname()]; ok {
			delete(unheld, offer.GetHostname())
			return []resources.Set{set}
		}
		return nil
	})
	for {
		tasks, err := c.Tasks(ctx)
		if err != nil {
			return err
		}
		id := l.ballast.id.Load()
		if id != nil && count == len(slices.DeleteFunc(tasks, func(t Task) bool { return t.Proto.GetState() != mesospb.TaskState_TASK_RUNNING })) {
			break
		}
		if !sleep.For(ctx, pollInterval) {
			return fmt.Errorf("waiting for the tasks that hold the borrowed agents' surplus: %w", context.Cause(ctx))
		}
	}
	for _, f := range past {
		l.foreign[f.GetFrameworkInfo().GetId().GetValue()] = true
	}
	for _, dir := range c.FrameworkDirs() {
		l.foreign[filepath.Base(dir)] = true
	}
	return l.ballast.scheduler.Call(ctx, &schedulerpb.Call{Type: schedulerpb.Call_SUPPRESS.Enum()})
}

// giveBack removes every framework, all of which came after borrow, and waits for their executors' ends.
func (c *Cluster) giveBack() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	dirs := c.FrameworkDirs()
	err := c.loan.ballast.Leave(ctx)
	response, listErr := operate(ctx, c.Master, masterpb.Call_GET_FRAMEWORKS)
	for _, f := range response.GetGetFrameworks().GetFrameworks() {
		err = errors.Join(err, tearDown(ctx, c.Master, f.GetFrameworkInfo().GetId()))
	}
	for len(ProcessesIn(dirs...)) > 0 && ctx.Err() == nil {
		sleep.For(ctx, pollInterval)
	}
	return errors.Join(err, listErr, context.Cause(ctx))
}

func operate(ctx context.Context, master string, call masterpb.Call_Type) (*masterpb.Response, error) {
	return mesosapi.Operate(ctx, master, &masterpb.Call{Type: &call})
}

func tearDown(ctx context.Context, master string, id *mesospb.FrameworkID) error {
	_, err := mesosapi.Operate(ctx, master, &masterpb.Call{Type: masterpb.Call_TEARDOWN.Enum(), Teardown: &masterpb.Call_Teardown{FrameworkId: id}})
	return err
}
