package core

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/core/autoscale"
	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/test/kit/scenario"
)

func number(c scenario.Command, key string) int { return c.Int(cmp.Or(c.Value(key), "0")) }

// configure plays an edit of the config, and its reload.
func (s *script) configure(t *testing.T, c scenario.Command) {
	switch c.Verb {
	case "config":
		s.configureKeys(c)
	case "profile":
		size := c.Amount(c.Words[1])
		s.config.Profiles[c.Words[0]] = Profile{
			Size: size, Elastic: size.IsZero() || slices.Contains(c.Words, "elastic"), Label: c.Value("label"),
			Executor: cmp.Or(c.Value("executor"), "default"), Priority: number(c, "priority"), MaxPerHost: number(c, "perhost"),
			Grade: resource.Grade{RevocableCPUs: slices.Contains(c.Words, "revocable") || c.Value("revocable") != "", RevocableMem: slices.Contains(c.Words, "revocable")},
		}
	case "service":
		s.config.Services[c.Words[0]] = Service{
			Size: c.Amount(c.Words[1]), Executor: "default", Priority: number(c, "priority"), Initial: 1, Max: number(c, "max"),
			Data: task.ServiceData{Ports: map[string]int{"myriad." + c.Words[0] + ".address": 0}},
		}
	case "unconfigure":
		delete(s.config.Profiles, c.Words[0])
		delete(s.config.Services, c.Words[0])
	case "autoscale":
		s.config.Autoscale = autoscale.Config{Profile: c.Words[0], Min: number(c, "min"), Max: number(c, "max"), IdleTimeout: c.Duration("1m")}
		s.config.Autoscale.Constraints = constraintsOf(t, c)
	}
	revive := s.Core.out.offersMayHelp
	s.Reconfigure(s.config)
	s.Core.out.offersMayHelp = revive // which would only clutter the output
}

func (s *script) configureKeys(c scenario.Command) {
	executor := s.config.Executors["default"]
	if v := c.Value("max"); v != "" {
		s.config.MaxLeased = c.Amount(v)
	}
	if v := c.Value("nodemax"); v != "" {
		s.config.MaxLeasedPerNode = c.Amount(v)
	}
	if v := c.Value("leasable"); v != "" {
		s.config.Leasable = strings.Split(v, ",")
	}
	if v := c.Value("own"); v != "" {
		s.config.NodeManagerTypes = c.Amount(v).Other
	}
	if v := c.Value("ratio"); v != "" {
		s.config.MilliCPUPerVCore = int64(c.Int(v))
	}
	if v := c.Value("executor"); v != "" {
		executor.Own = c.Amount(v)
	}
	if v := c.Value("port"); v != "" {
		executor.Data.Ports = maps.Clone(executor.Data.Ports)
		executor.Data.Ports["shuffle"] = c.Int(v)
	}
	if v := c.Value("binary"); v != "" {
		executor.Binary, executor.BinaryURL, executor.BinarySHA256 = v, "", ""
	}
	if slices.Contains(c.Words, "served") {
		executor.BinaryURL, executor.BinarySHA256 = "url-of-"+executor.Binary, "sum-of-"+executor.Binary
	}
	if slices.Contains(c.Words, "memoryonly") {
		s.config.MemoryOnly, executor.Data.MemoryOnly = true, true
	}
	s.config.Executors["default"] = executor
}

// request plays the API.
func (s *script) request(t *testing.T, c scenario.Command) {
	is := func(word string) bool { return slices.Contains(c.Words, word) }
	var change Change
	var err error
	switch {
	case c.Verb == "flexup", c.Verb == "flexdown", c.Verb == "scale":
		if change, err = s.Flex(s.now, flexOf(t, c)); c.Verb != "flexup" {
			s.printf("removed %d", len(change.Removed))
		}
	case c.Verb == "drain":
		change, err = s.Drain(s.now, Drain{ID: c.Words[0], Force: is("force"), Replace: is("replace"), DryRun: is("dry")})
	case c.Verb == "cordon":
		_, err = s.Cordon(c.Words[0])
	case c.Verb == "uncordon":
		s.Uncordon(c.Words[0])
	case c.Verb == "pause", c.Verb == "resume":
		s.Pause(c.Verb == "pause")
	case c.Verb == "teardown" && is("cancel"):
		err = s.CancelTeardown(s.now)
	case c.Verb == "teardown":
		change = s.Teardown(s.now, is("dry"))
	case c.Verb == "rollout" && is("cancel"):
		s.CancelRollout()
	case c.Verb == "rollout":
		change, err = s.Restart(s.now, Restart{Profile: c.Value("profile"), Executor: c.Value("executor"), All: is("all"), InPlace: is("inplace"), Batch: number(c, "batch"), DryRun: is("dry")})
	case c.Verb == "estimate":
		want := wantOf(c, c.Words[1])
		posted := Posted{c.Words[0], s.now, s.now.Add(c.Duration(cmp.Or(c.Value("for"), "1h"))), []Hold{{want.Size, want.Count, c.Value("label")}}}
		if is("posted") {
			err = s.Post(posted)
		} else {
			s.Estimate(posted.estimate())
		}
	default:
		t.Fatalf("unknown command %q", c.Verb)
	}
	if err != nil {
		s.printf("refused: %v", err)
	}
	if is("dry") {
		s.printf("would add %d on %v and remove %d %s", len(change.Added), change.Hosts, len(change.Removed), fmt.Sprintf("%q", change.Warnings))
		for _, n := range change.Evicted {
			s.printf("would evict %s", n.ID)
		}
		for _, n := range change.Upgraded {
			s.printf("would upgrade %s in place", n.ID)
		}
	}
}

func list(c scenario.Command, key string) []string {
	return strings.FieldsFunc(c.Value(key), func(r rune) bool { return r == ',' })
}

func flexOf(t *testing.T, c scenario.Command) Flex {
	flex := Flex{
		Profile: c.Words[0], Service: slices.Contains(c.Words, "service"), Executor: c.Value("executor"), Prefer: list(c, "prefer"),
		Constraints: constraintsOf(t, c), Force: slices.Contains(c.Words, "force"), DryRun: slices.Contains(c.Words, "dry"),
	}
	switch count := c.Int(c.Words[1]); c.Verb {
	case "flexup":
		flex.By = count
	case "flexdown":
		flex.By = -count
	default:
		flex.To = &count
	}
	return flex
}

func constraintsOf(t *testing.T, c scenario.Command) (constraints placement.Constraints) {
	texts := list(c, "where")
	if rack := c.Value("rack"); rack != "" {
		texts = append(texts, "rack LIKE "+rack)
	}
	for _, text := range texts {
		constraint, err := placement.ParseConstraint(strings.ReplaceAll(text, ":", " "))
		require.NoError(t, err)
		constraints = append(constraints, constraint)
	}
	return constraints
}
