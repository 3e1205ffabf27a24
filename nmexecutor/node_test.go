package nmexecutor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos"
	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

func TestLeaseThatComesWhileTheNodeManagerStopsIsReleased(t *testing.T) {
	const lease = "lease.a.1x1024." + nodeID
	n := &node{assignment: assignment{host: new(mesos.Host)}, ledger: ledger.New(time.Now(), resource.Amount{}, resource.Amount{})}
	orders := make(chan cluster.Order)
	n.orders = orders

	n.stop(func(bool) {
		select {
		case orders <- cluster.Launch{ID: lease, Data: task.Data{Lease: &task.LeaseData{IdleTimeout: time.Hour}}}:
		case <-time.After(patience):
			assert.Fail(t, "the host's order went unread")
		}
	})

	n.ledger.Close(time.Now())
	require.Equal(t, []ledger.Release{{Lease: lease}}, n.ledger.Released())
}

func TestOnlyAKillWithoutGraceStopsALeasesContainer(t *testing.T) {
	for name, c := range map[string]struct {
		held    bool
		graces  []time.Duration
		stopped []string
	}{
		"held":             {true, []time.Duration{time.Second}, nil},
		"held, repeated":   {true, []time.Duration{time.Second, time.Second}, nil},
		"held, forced":     {true, []time.Duration{time.Second, 0}, []string{"c"}},
		"ordinary":         {false, []time.Duration{time.Second}, nil},
		"ordinary, forced": {false, []time.Duration{0}, []string{"c"}},
	} {
		now, size := time.Now(), resource.Of(1, 1024)
		n := &node{assignment: assignment{host: new(mesos.Host)}, ledger: ledger.New(now, resource.Amount{}, resource.Amount{})}
		n.ledger.Grant(now, "lease", size, task.LeaseData{IdleTimeout: time.Hour, Held: c.held})
		n.ledger.Observe(now, []ledger.Container{{ID: "c", Size: size}}, 0)
		for _, grace := range c.graces {
			n.kill(now, cluster.Kill{ID: "lease", Grace: grace})
		}
		assert.Equal(t, c.stopped, n.ledger.Reply().Stop, name)

		n.ledger.Observe(now, nil, 0)
		n.ledger.Reply()
		n.ledger.Observe(now, nil, 0)
		assert.Len(t, n.ledger.Released(), 1, name)
	}
}
