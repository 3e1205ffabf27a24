package core

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/core/turnover"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

var oneContainer = resource.Of(1, 1024)

// largeCluster has more nodes than a scenario could name. The RM has allocated as much on each.
type largeCluster struct {
	*Core
	now    time.Time
	hosts  []placement.Host
	offers int
	used   resource.Amount
}

func newLargeCluster(hosts int) *largeCluster {
	l, ids := &largeCluster{now: time.Unix(100, 0)}, 0
	var nodes []Node
	for i := range hosts {
		host := placement.Host{Name: fmt.Sprint("h", i)}
		launch := &Launch{Agent: host.Name, Host: host, Elastic: true, MilliCPUPerVCore: 1000}
		l.hosts, nodes = append(l.hosts, host), append(nodes, Node{ID: task.NodeID("zero", host.Name), Serial: int64(i), State: Running, Launch: launch, Address: host.Name + ":1"})
	}
	l.Core = New(Config{
		MaxLeased: unlimited, MaxLeasedPerNode: unlimited, SmallestContainer: oneContainer, LargestContainer: resource.Of(8, 8192),
		Lease: task.LeaseData{IdleTimeout: 5 * time.Second, MaxAge: time.Hour},
		NewID: func() string { ids++; return fmt.Sprintf("%08x", ids) },
	}, nodes, Settings{})
	l.Handle(l.now.Add(-settleTime), Connected{})
	for _, n := range nodes {
		l.Handle(l.now, Status{ID: n.ID, State: TaskRunning})
	}
	return l
}

// offer has each agent offer room for 16 containers.
func (l *largeCluster) offer() {
	for _, host := range l.hosts {
		l.offers++
		l.Handle(l.now, Offer{ID: strconv.Itoa(l.offers), Agent: host.Name, Host: host, Pool: resource.Pool{{Amount: oneContainer.Times(16)}}})
	}
}

// plan lets that time pass, and plans for applications with those requests.
func (l *largeCluster) plan(after time.Duration, requests ...Request) Plan {
	l.now = l.now.Add(after)
	estimate := Estimate{Source: "yarn", Taken: l.now, Expires: l.now.Add(time.Hour)}
	for _, host := range l.hosts {
		estimate.Nodes = append(estimate.Nodes, Usage{Address: host.Name + ":1", Used: l.used})
	}
	for i, request := range requests {
		estimate.Apps = append(estimate.Apps, App{ID: strconv.Itoa(i), Containers: 1000, Requests: []Request{request}})
	}
	l.Estimate(estimate)
	return l.Plan(l.now)
}

func containers(count int) Request { return Request{Size: oneContainer, Count: count} }

func leasesOf(plan Plan) (leases []Task) {
	for _, accept := range plan.Accepts {
		leases = append(leases, accept.Tasks...)
	}
	return leases
}

func TestALargeClusterKeepsATenthOfItsOffersForAMoment(t *testing.T) {
	l := newLargeCluster(stockNodes)
	l.offer()
	assert.Len(t, l.plan(0).Declines, stockNodes, "with no demand")

	l.offer()
	first := l.plan(0, containers(1))
	assert.Len(t, first.Declines, stockNodes-1-stockNodes/stockShare)

	next := l.plan(100*time.Millisecond, containers(2))
	assert.Len(t, leasesOf(next), 1)
	assert.False(t, next.Revive)
	assert.Empty(t, next.Declines)
	assert.Len(t, l.plan(offerWait).Declines, stockNodes/stockShare-1)

	small := newLargeCluster(stockNodes - 1)
	small.offer()
	assert.Len(t, small.plan(0, containers(1)).Declines, stockNodes-2)
}

func TestOnlyLikeContainersShareTheirReason(t *testing.T) {
	l := newLargeCluster(manyWorkers)
	labelled, strict := containers(1), containers(1)
	labelled.Label, strict.Strict, strict.Hosts = "gpu", true, map[string]int{"elsewhere": 1}
	l.plan(0, containers(1), labelled, strict, containers(1))

	reasons := map[string]reason.Reason{}
	for app, delay := range l.Delays() {
		reasons[app] = delay.Reason
	}
	assert.Equal(t, reason.ClusterFull, reasons["0"])
	assert.Equal(t, reason.ClusterFull, reasons["3"])
	assert.Equal(t, reason.NoNode, reasons["1"])
	assert.Equal(t, reason.NoNode, reasons["2"])
}

func TestLeasesLingerWhileTheyTurnOverFastAndRoomIsToSpare(t *testing.T) {
	l := newLargeCluster(20)
	wave := func() task.LeaseData {
		l.offer()
		leases := leasesOf(l.plan(0, containers(300)))
		require.NotEmpty(t, leases)
		for _, lease := range leases {
			l.Handle(l.now, Status{ID: lease.ID, State: TaskEnded, Used: true})
		}
		return *leases[0].Data.Lease
	}
	assert.Zero(t, wave().Linger)
	assert.Positive(t, wave().Linger)

	l.plan(0, containers(300))
	l.plan(starveTime, containers(300))
	assert.Zero(t, wave().Linger, "once the cluster has kept containers waiting")
}

func TestPermitsAreRenewedUntilALeaseIsOldOrItsRoomIsWanted(t *testing.T) {
	permitted := func() *largeCluster {
		l := newLargeCluster(1)
		for range 100 {
			l.demand.turnover.Ended(l.now, time.Second)
		}
		l.offer()
		require.Equal(t, turnover.Permit, leasesOf(l.plan(0, containers(1)))[0].Data.Lease.MaxAge)
		l.used = oneContainer
		return l
	}
	l, renewed := permitted(), time.Duration(0)
	assert.Empty(t, l.plan(turnover.Renewal/2).Messages)
	l.now = l.now.Add(-turnover.Renewal / 2)
	for plan := l.plan(turnover.Renewal); len(plan.Messages) > 0; plan = l.plan(turnover.Renewal) {
		require.Equal(t, task.Message{Permit: turnover.Permit}, plan.Messages[0].Message)
		renewed += turnover.Renewal
	}
	assert.Equal(t, l.config.Lease.MaxAge, renewed+turnover.Permit)

	l = permitted()
	l.plan(0, containers(100))
	assert.Empty(t, l.plan(turnover.Renewal, containers(100)).Messages, "while the cluster keeps containers waiting")
}
