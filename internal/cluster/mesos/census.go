package mesos

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/masterpb"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesosapi"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/platform/sleep"
)

const (
	censusInterval = 2 * time.Second
	// censusPerAgent stretches the interval, because the master's one thread builds the answer.
	censusPerAgent = 10 * time.Millisecond
	// subscribedPoll is how soon after a subscription the first census comes.
	subscribedPoll = 200 * time.Millisecond
)

// countAgents tells the core what the agents have, until ctx ends. The core can do without,
// so a master that refuses gets one line in the log.
func (c *Cluster) countAgents(ctx context.Context, deliver func(cluster.Event)) {
	warned := false
	for pause := subscribedPoll; sleep.For(ctx, pause); {
		if c.reach.Load() == nil {
			continue
		}
		asked := time.Now()
		agents, err := c.listAgents(ctx)
		pause = censusInterval + time.Duration(len(agents))*censusPerAgent
		switch reach := c.reach.Load(); {
		case reach == nil:
		case err == nil:
			deliver(cluster.Event{Event: core.Census{Asked: asked, Agents: reach.census(agents)}})
		case !warned && ctx.Err() == nil:
			warned = true
			c.log.Infof("the master does not list its agents, so only offers tell what they have: %v", err)
		}
	}
}

// listAgents keeps their addresses for agentAddress.
func (c *Cluster) listAgents(ctx context.Context) ([]*masterpb.Response_GetAgents_Agent, error) {
	response, err := c.operate(ctx, masterpb.Call_GET_AGENTS)
	if err != nil {
		return nil, err
	}
	agents, addresses := response.GetGetAgents().GetAgents(), map[string]string{}
	for _, agent := range agents {
		addresses[agent.GetAgentInfo().GetId().GetValue()] = c.site.AgentAddress(agent)
	}
	c.agents.Store(&addresses)
	return agents, nil
}

func (c *Cluster) agentAddress(ctx context.Context, id string) (string, error) {
	if known := c.agents.Load(); known == nil || (*known)[id] == "" {
		if _, err := c.listAgents(ctx); err != nil {
			return "", fmt.Errorf("the master does not list its agents: %w", err)
		}
	}
	if address := (*c.agents.Load())[id]; address != "" {
		return address, nil
	}
	return "", fmt.Errorf("the master does not list the agent %s", id)
}

// reach is what decides which agents and resources the master offers to the framework.
type reach struct {
	role string
	// region is the master's. An agent in another is only for frameworks that ask for such.
	region string
	// gpus is true if the framework asks for GPUs, or once an offer has had any. Unless the master
	// runs with --no-filter_gpu_resources, it offers others nothing of an agent that has GPUs.
	gpus bool
}

// regionOf returns "" for a master or an agent that has none.
func regionOf(domain *mesospb.DomainInfo) string {
	return domain.GetFaultDomain().GetRegion().GetName()
}

// hasGPUs reports whether any of the resources is a GPU.
func hasGPUs(resources []*mesospb.Resource) bool {
	return slices.ContainsFunc(resources, func(r *mesospb.Resource) bool { return r.GetName() == gpus && amountOf(r) > 0 })
}

// census translates the master's list of agents, counting only what may be offered.
func (r reach) census(agents []*masterpb.Response_GetAgents_Agent) (census []core.AgentRoom) {
	for _, agent := range agents {
		info := agent.GetAgentInfo()
		region := regionOf(info.GetDomain())
		if region != "" && region != r.region || hasGPUs(agent.GetTotalResources()) && !r.gpus {
			continue
		}
		total := r.usable(agent.GetTotalResources())
		entry := core.AgentRoom{ID: info.GetId().GetValue(), Host: mesosapi.Host(info.GetHostname(), info.GetAttributes()), Total: total.Stock(), Away: !agent.GetActive()}
		if agent.GetActive() && !agent.GetDeactivated() {
			entry.Free = total.Beyond(r.usable(agent.GetAllocatedResources()))
		}
		census = append(census, entry)
	}
	return census
}

// usable leaves out what is reserved for other roles. The master itself leaves out what
// is reserved for a role that it hides from the caller.
func (r reach) usable(resources []*mesospb.Resource) resource.Pool {
	return poolOf(slices.DeleteFunc(slices.Clone(resources), func(one *mesospb.Resource) bool {
		reservations := one.GetReservations() // The last is the narrowest, and a role inherits those of its ancestors.
		return len(reservations) > 0 && !strings.HasPrefix(r.role+"/", reservations[len(reservations)-1].GetRole()+"/")
	}))
}
