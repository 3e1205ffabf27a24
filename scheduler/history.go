package scheduler

import (
	"context"
	"sync"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/platform/outage"
	"github.com/bobbin-project/bobbin/internal/platform/sleep"
	"github.com/bobbin-project/bobbin/scheduler/internal/api"
	"github.com/bobbin-project/bobbin/scheduler/internal/estimator"
	"github.com/bobbin-project/bobbin/scheduler/internal/history"
)

const (
	// endsTimeout is for the RM's list of ended applications, of which the first reading may have thousands.
	endsTimeout = 30 * time.Second
	// lastSavePatience is how long the end of a term waits for a disk.
	lastSavePatience = 2 * time.Second
)

// keepHistory records until ctx ends.
func (s *scheduler) keepHistory(ctx context.Context) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := s.recorder.Load(); err != nil {
			s.log.Warnf("the history begins anew, since %s cannot be read: %v", s.config.HistoryPath(), err)
		}
		var reading sync.WaitGroup
		defer reading.Wait()
		reading.Go(func() { s.readEnds(ctx) })
		for disk, last := outage.New(s.log, "the history's file"), false; !last; {
			last = !sleep.For(ctx, history.Interval)
			disk.Report(s.recorder.Save(time.Now(), s.journal.All(), last))
		}
	}()
	<-ctx.Done()
	select {
	case <-done:
	case <-time.After(lastSavePatience):
	}
}

// readEnds gives the recorder the RM's last word on each application. The estimator reports an RM that is away.
func (s *scheduler) readEnds(ctx context.Context) {
	for sleep.For(ctx, history.Interval/2) {
		now := time.Now()
		since, wanted := s.recorder.EndsWanted(now)
		if !wanted {
			continue
		}
		call, cancel := context.WithTimeout(ctx, endsTimeout)
		apps, err := s.rm.EndedApps(call, since)
		if cancel(); err != nil {
			continue
		}
		ends := make([]history.End, len(apps))
		for i, app := range apps {
			listed := core.App{ID: app.ID, Queue: app.Queue, About: estimator.About(app.App), Containers: app.Containers, Allocated: resource.FromYARN(app.Allocated)}
			ends[i] = history.End{App: listed, At: app.Ended, Final: app.Final}
		}
		s.recorder.End(now, ends)
	}
}

// tendHistory prunes the file and, while another scheduler leads, copies that one's. It returns when ctx ends.
func (p *process) tendHistory(ctx context.Context, front *api.Front) {
	follower, away := history.Follower{File: p.history}, outage.New(p.log, "the leader's history")
	for pruneAt := time.Now().Add(time.Minute); sleep.For(ctx, history.Interval/2); {
		if now := time.Now(); now.After(pruneAt) {
			pruneAt, _ = now.Add(history.PruneInterval), p.history.Prune(now) // The file's Fault has the error.
		}
		if leader := p.role().Leader; leader == "" {
			follower = history.Follower{File: p.history}
		} else {
			away.Report(follower.CatchUp(ctx, leader, front.HistoryOf(leader)))
		}
	}
}
