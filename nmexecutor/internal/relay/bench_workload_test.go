package relay

import (
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/core/turnover"
	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/test/kit/measure"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

// workload has the master ask for containers at a steady rate, and stands in for the scheduler.
type workload struct {
	*fleet
	random *rand.Rand

	askedAt []time.Time         // of each container that is pending, oldest first
	endsAt  map[int64]time.Time // of each that is allocated, until the master hears of its end
	granted int
	seconds int
	ended   int
	trace
}

// trace is what a stretch of a workload has seen.
type trace struct {
	queued      measure.Sample // events at the RM, each second
	wait, delay measure.Sample // ms from a request to its container, and from an end to the master's news of it
}

func (f *fleet) newWorkload() *workload {
	f.tally.mu.Lock()
	defer f.tally.mu.Unlock()
	f.tally.turnover = turnover.Meter{}
	return &workload{
		fleet:  f,
		random: rand.New(rand.NewPCG(1, 1)),
		endsAt: map[int64]time.Time{},
	}
}

// run asks for rate containers a second, until it is over.
func (w *workload) run(rate float64, over func(elapsed time.Duration) bool) trace {
	w.trace = trace{}
	round, second := time.NewTicker(100*time.Millisecond), time.NewTicker(time.Second)
	defer round.Stop()
	defer second.Stop()
	for begin, asked := time.Now(), 0; !over(time.Since(begin)); {
		select {
		case <-round.C:
			w.lease()
			due := int(rate * time.Since(begin).Seconds())
			w.ask(min(due-asked, backlog-len(w.askedAt)))
			asked = due
		case news := <-w.master.news:
			w.hear(news)
		case <-second.C:
			w.queued.Add(w.rm.queued())
			w.renewPermits()
		case <-w.master.Done():
			w.b.Fatal("the master has ended: ", w.master.LogTail())
		}
	}
	return w.trace
}

// finish returns once every container and every lease has ended.
func (w *workload) finish() {
	w.run(0, func(elapsed time.Duration) bool {
		require.Less(w.b, elapsed, time.Minute, "%d containers are pending, and %d have not ended", len(w.askedAt), len(w.endsAt))
		return len(w.askedAt) == 0 && len(w.endsAt) == 0 && w.tally.leases.Load() == 0
	})
}

func (w *workload) ask(containers int) {
	require.NoError(w.b, w.master.ask(containers))
	for range containers {
		w.askedAt = append(w.askedAt, time.Now())
	}
}

// lease grants what the pending containers lack. It takes the nodes in turn, which
// leaves a relay the least to coalesce. The scheduler would fill one node after another.
func (w *workload) lease() {
	free := w.tally.leases.Load() - w.tally.containers.Load()
	for range int64(len(w.askedAt)) - free {
		w.granted++
		w.nodes[w.granted%nodes].grant(strconv.Itoa(w.granted))
	}
}

// renewPermits goes through the nodes once in each Renewal.
func (w *workload) renewPermits() {
	w.seconds++
	for turns, i := int(turnover.Renewal.Seconds()), 0; i < nodes; i++ {
		if i%turns == w.seconds%turns {
			w.nodes[i].turn(func(now time.Time, l *ledger.Ledger) { l.Permit(now, turnover.Permit) })
		}
	}
}

func (w *workload) hear(news containerNews) {
	if news.event == "ended" {
		w.delay.Add(millisecondsSince(w.endsAt[news.id]))
		delete(w.endsAt, news.id)
		w.ended++
		return
	}
	w.wait.Add(millisecondsSince(w.askedAt[0]))
	w.askedAt = w.askedAt[1:]
	life := time.Second + time.Duration(w.random.Int64N(int64(2*time.Second)))
	w.endsAt[news.id] = time.Now().Add(life)
	w.byHost[news.host].nm.start(&yarnpb.ContainerIdProto{AppAttemptId: w.master.attempt, Id: &news.id}, life)
}

func millisecondsSince(t time.Time) float64 { return time.Since(t).Seconds() * 1000 }
