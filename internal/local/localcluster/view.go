package localcluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/bobbin-project/bobbin/internal/cluster/mesos/masterpb"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/local/localmesos/resources"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// Task is a task as the master has it.
type Task struct {
	ID, Agent string
	Node      string // It is the ID of the node that it is or is a lease on, if either.
	Lease     bool
	Size      resource.Amount
	// Ended means that its resources are free, whether or not the scheduler knows.
	Ended bool
	// Pending means that a kubelet has yet to grant the lease.
	Pending bool
	// Address is the name of a node at the RM, once it has one, and Message is that of the last status.
	Address, Message string

	// Proto is set on Mesos, and Pod on Kubernetes.
	Proto *mesospb.Task
	Pod   string
}

// Status returns the last status that the master has seen, or nil.
func (t Task) Status() *mesospb.TaskStatus {
	if statuses := t.Proto.GetStatuses(); len(statuses) > 0 {
		return statuses[len(statuses)-1]
	}
	return nil
}

// Tasks returns all tasks that the master remembers. A failover loses the completed ones.
// On Kubernetes they are Bobbin's alone.
func (c *Cluster) Tasks(ctx context.Context) ([]Task, error) {
	if c.OnKubernetes() {
		if c.pods == nil {
			return nil, errors.New("there is no Kubernetes yet")
		}
		return c.pods.list()
	}
	response, err := operate(ctx, c.Master, masterpb.Call_GET_TASKS)
	var tasks []Task
	all := response.GetGetTasks()
	for _, p := range slices.Concat(all.GetCompletedTasks(), all.GetUnreachableTasks(), all.GetTasks()) {
		if c.loan.foreign[p.GetFrameworkId().GetValue()] {
			continue
		}
		t := Task{ID: p.GetTaskId().GetValue(), Agent: p.GetAgentId().GetValue(), Size: AmountOf(p.GetResources()), Ended: p.GetState().Terminal(), Proto: p}
		if lease, ok := task.ParseLease(t.ID); ok {
			t.Node, t.Lease = lease.Node, true
		} else if task.IsNode(t.ID) {
			t.Node = t.ID
		}
		for _, status := range p.GetStatuses() {
			t.Message = status.GetMessage()
			for _, label := range status.GetLabels().GetLabels() {
				if label.GetKey() == task.AddressLabel {
					t.Address = label.GetValue()
				}
			}
		}
		tasks = append(tasks, t)
	}
	return tasks, err
}

// Agent is an agent as the master has it.
type Agent struct {
	ID, Host                  string
	Total, Allocated, Offered resource.Amount // The total leaves out what is revocable.
}

// Agents returns them all.
func (c *Cluster) Agents(ctx context.Context) (agents []Agent, err error) {
	if c.OnKubernetes() {
		return c.machines(ctx)
	}
	response, err := operate(ctx, c.Master, masterpb.Call_GET_AGENTS)
	for _, p := range response.GetGetAgents().GetAgents() {
		host := p.GetAgentInfo().GetHostname()
		surplus := AmountOf(c.loan.surplus[host].List(resources.Legacy, ""))
		firm := slices.DeleteFunc(p.GetTotalResources(), func(r *mesospb.Resource) bool { return r.Revocable != nil })
		agents = append(agents, Agent{
			p.GetAgentInfo().GetId().GetValue(), host,
			AmountOf(firm).Sub(surplus), AmountOf(p.GetAllocatedResources()).Sub(surplus), AmountOf(p.GetOfferedResources()),
		})
	}
	return agents, err
}

// AmountOf sums the cpus and memory among resources.
func AmountOf(resources []*mesospb.Resource) resource.Amount {
	sums := map[string]float64{}
	for _, r := range resources {
		sums[r.GetName()] += r.GetScalar().GetValue()
	}
	return resource.Of(sums["cpus"], int64(sums["mem"]))
}

// State is the answer of /api/state.
type State struct{ PendingTasks, StagingTasks, ActiveTasks, KillableTasks []string }

// State asks the scheduler for its nodes.
func (c *Cluster) State(ctx context.Context) (state State, err error) {
	body, err := c.get(ctx, "/api/state")
	if err == nil {
		err = json.Unmarshal(body, &state)
	}
	return state, err
}

func (c *Cluster) get(ctx context.Context, path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.API+path, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answers %s: %s", path, response.Status, body)
	}
	return body, err
}
