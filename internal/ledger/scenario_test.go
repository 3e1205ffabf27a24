package ledger

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/test/kit/scenario"
)

// script plays Mesos, the NM and the RM for a scenario:
//
//	node 0/0 [memoryonly]       start a node of that size; the RM's minimum is 1/1024
//	up                          register it, and print nothing
//	grant L 1/1024 [linger=2s] [held], permit 1m, letgo L, revoke L, abort a, drain 1m, close
//	enroll [containers]         the NM asks to register
//	nm [containers] [held=1]    a heartbeat; a container is name:1/1024[:waiting or :exit status],
//	                            and is opportunistic if its name begins with opp
//	rm [allocated=1/1024] [finished=app] [lag]   the RM answers each call, until there is none
//	rm size=1/1024              and names that size in its first answer to a heartbeat
//	rm decommissioning allocated=1/1024 [shows=0/0]   and keeps the node at that size, or has yet to
//	rm finished=app logs=upload | logs=3h   the NM has yet to upload its logs, or keeps them that long
//	override 1/1024             the RM resizes the node by itself
//	rm down | rm resync | rm starting | rm blind   the last has no REST API
//	postpone                    answer the NM's registration without the RM
//	wait 5s
type script struct {
	*Ledger
	now    time.Time
	rmSize resource.Amount // in the RM's scheduler
	queued resource.Amount // the last that it has accepted
	out    []string
}

func TestScenarios(t *testing.T) {
	scenario.Run(t, func() scenario.Machine {
		s := &script{now: scenario.Start}
		return func(t *testing.T, commands []scenario.Command) []string {
			s.out = nil
			for _, c := range commands {
				s.run(t, c)
				for _, release := range s.Released() {
					s.printf("release %s %s", release.Lease, cmp.Or(describe(release.Containers), "unused"))
				}
			}
			if s.Drained(s.now) {
				s.printf("drained")
			}
			return s.out
		}
	})
}

func (s *script) printf(format string, args ...any) {
	s.out = append(s.out, strings.TrimSpace(fmt.Sprintf(format, args...)))
}

func (s *script) run(t *testing.T, c scenario.Command) {
	switch c.Verb {
	case "node":
		s.Ledger = New(s.now, c.Amount(c.Words[0]), resource.Of(1, 1024))
		if slices.Contains(c.Words, "memoryonly") {
			s.IgnoreVCores()
		}
	case "up":
		s.Enroll(s.now, nil, false)
		s.serve(t, c)
		s.out = nil
	case "grant":
		s.Grant(s.now, c.Words[0], c.Amount(c.Words[1]), task.LeaseData{
			IdleTimeout: 5 * time.Second, Linger: c.Duration(cmp.Or(c.Value("linger"), "0")), MaxAge: time.Minute,
			Held: slices.Contains(c.Words, "held"),
		})
	case "permit":
		length, _ := time.ParseDuration(c.Words[0])
		s.Permit(s.now, length)
	case "letgo":
		s.LetGo(s.now, c.Words[0])
	case "revoke":
		s.Revoke(s.now, c.Words[0])
	case "drain":
		s.Drain(s.now, c.Duration(c.Words[0]))
	case "abort":
		s.Abort(s.now, c.Words[0])
	case "close":
		s.Close(s.now)
	case "wait":
		s.now = s.now.Add(c.Duration(c.Words[0]))
	case "enroll":
		s.Enroll(s.now, containersOf(c), len(c.Words) > 0)
	case "override":
		s.rmSize, s.queued = c.Amount(c.Words[0]), c.Amount(c.Words[0])
	case "postpone":
		s.printf("nm: limit %s", scenario.Short(s.Postpone()))
	case "nm":
		s.Observe(s.now, containersOf(c), c.Int(cmp.Or(c.Value("held"), "0")))
		reply := s.Reply()
		if reply.Changed {
			s.printf("nm: limit %s", scenario.Short(reply.Limit))
		}
		if len(reply.Stop) > 0 {
			s.printf("nm: stop %s", strings.Join(reply.Stop, " "))
		}
		for _, retype := range reply.Retypes {
			s.printf("nm: retype %+v", retype)
		}
		if backlog := s.Backlog().String(); backlog != "" {
			s.printf("%s", backlog)
		}
	case "rm":
		s.serve(t, c)
	default:
		t.Fatalf("unknown command %q", c.Verb)
	}
}

// measure answers a Measure, and reports whether the ledger now waits for a size that does not show.
func (s *script) measure(c scenario.Command) (waits bool) {
	allocated, lags := c.Amount(cmp.Or(c.Value("allocated"), "0/0")), slices.Contains(c.Words, "lag")
	if slices.Contains(c.Words, "decommissioning") {
		size := allocated
		if s.queued == nudged(allocated) {
			size = s.queued
		}
		s.Decommissioning(s.now, c.Amount(cmp.Or(c.Value("shows"), scenario.Short(size))), allocated)
		return c.Value("shows") != ""
	}
	if !lags {
		s.rmSize = s.queued
	}
	s.Measured(s.now, s.rmSize, allocated)
	return lags && !s.rm.beatNext
}

func (s *script) serve(t *testing.T, c scenario.Command) {
	is := func(word string) bool { return slices.Contains(c.Words, word) }
	size := c.Value("size")
	for step, ok := s.Next(s.now); ok; step, ok = s.Next(s.now) {
		if len(s.out) > 50 {
			t.Fatalf("the ledger's calls do not end: %q", s.out)
		}
		text := spell(step)
		if is("down") || step.Call == Resize && (is("starting") || is("resync")) || step.Call == Measure && (is("blind") || is("resync")) {
			s.printf("rm: %s fails", text)
			s.Failed(s.now)
			return
		}
		s.printf("rm: %s", text)

		switch step.Call {
		case Register:
			s.rmSize, s.queued = step.Size, step.Size
			s.printf("nm: limit %s", scenario.Short(s.Registered()))
		case Resize:
			if step.Size != s.queued {
				s.rmSize, s.queued = s.queued, step.Size
			}
			s.Resized(s.now)
		case Measure:
			if waits := s.measure(c); waits {
				return
			}
		case Probe:
			s.Answered(Answer{Resync: true})
		case Beat:
			answer := Answer{Resync: is("resync"), Interval: time.Second}
			if size != "" {
				answer.Size, size = new(c.Amount(size)), ""
			}
			s.Answered(answer)
			s.finish(c)
		}
	}
}

func (s *script) finish(c scenario.Command) {
	switch app, logs := c.Value("finished"), c.Value("logs"); logs {
	case "":
		s.Forget(app)
	case "upload":
		s.AwaitUpload(s.now, app)
	default:
		s.ServeLogs(app, s.now.Add(c.Duration(logs)))
	}
}

func spell(step Step) string {
	text := map[Call]string{
		Register: "register " + scenario.Short(step.Size) + " " + describe(step.Containers),
		Probe:    "probe",
		Resize:   "resize " + scenario.Short(step.Size),
		Measure:  "measure",
		Beat:     "beat " + describe(step.Containers),
	}[step.Call]
	if text = strings.TrimSpace(text); step.Hidden {
		text += " (unhealthy)"
	}
	if step.Bare {
		text += " (bare)"
	}
	if step.Timeout > 0 {
		text += fmt.Sprint(" with a timeout of ", step.Timeout.Hours()/24, " days")
	}
	if step.Pause > leastLag {
		text += fmt.Sprint(" after ", step.Pause)
	}
	return text
}

func containersOf(c scenario.Command) (containers []Container) {
	for _, word := range c.Words {
		parts := append(strings.Split(word, ":"), "")
		if len(parts) < 3 {
			continue
		}
		container := Container{ID: parts[0], App: "app", Size: c.Amount(parts[1]), Waiting: parts[2] == "waiting", Opportunistic: strings.HasPrefix(word, "opp")}
		if parts[2] != "" && !container.Waiting {
			container.Complete, container.ExitStatus = true, int32(c.Int(parts[2]))
		}
		containers = append(containers, container)
	}
	return containers
}

func describe(containers []Container) string {
	var words []string
	for _, c := range containers {
		if c.Complete {
			c.ID += fmt.Sprintf("=%d", c.ExitStatus)
		}
		words = append(words, c.ID)
	}
	return strings.Join(words, " ")
}
