package api

import (
	"strings"
	"sync"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

var (
	queueMemoryMetric  = metric("queue_memory_bytes", "Memory that a queue's applications use or are in demand of.", "queue", "kind")
	queueVCoresMetric  = metric("queue_vcores", "Vcores that a queue's applications use or are in demand of.", "queue", "kind")
	queueWaitingMetric = metric("queue_waiting_applications", "Applications of a queue that wait, by whose doing.", "queue", "party")
)

const (
	// A site may make a queue for each user. So only the first mostQueues that a leader sees have labels of their own.
	mostQueues  = 50
	otherQueues = "(others)"
)

// queueLabels are the queues that have been given labels.
type queueLabels struct {
	mu    sync.Mutex
	given map[string]bool
}

// sum adds the queues up by label. One that has had a label is there even if it has nothing now.
func (l *queueLabels) sum(queues []core.QueueTotals) map[string]core.QueueTotals {
	l.mu.Lock()
	defer l.mu.Unlock()
	sums := map[string]core.QueueTotals{}
	for label := range l.given {
		sums[label] = core.QueueTotals{}
	}
	for _, q := range queues {
		label := strings.ToValidUTF8(q.Name, "?")
		if !l.given[label] && len(l.given) >= mostQueues {
			label = otherQueues
		}
		sum := sums[label]
		sum.Used, sum.Demand = sum.Used.Add(q.Used), sum.Demand.Add(q.Demand)
		for party, count := range q.Waiting {
			sum.Waiting[party] += count
		}
		sums[label], l.given[label] = sum, true
	}
	return sums
}

func (s *scrape) addQueues(queues map[string]core.QueueTotals) {
	for label, q := range queues {
		for kind, amount := range map[string]resource.Amount{"used": q.Used, "demand": q.Demand} {
			s.gauge(queueMemoryMetric, amount.MemMB<<20, label, kind)
			s.gauge(queueVCoresMetric, amount.MilliCPU/1000, label, kind)
		}
		for party, count := range q.Waiting {
			s.gauge(queueWaitingMetric, int64(count), label, reason.Party(party).String())
		}
	}
}
