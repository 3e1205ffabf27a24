package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// A workload is what one node or service needs of an agent.
type workload struct {
	name           string
	key            string        // This key of the configuration sets its size.
	profile        *conf.Profile // It is nil for a service.
	executor       string
	size, overhead resource.Amount
	ports          map[string]int
	constraints    []string
	starts         bool // It starts without being asked for.
	instances      int  // The first start launches so many of a profile.
}

func (s *survey) workloads() (all []workload) {
	c := s.config
	for _, name := range slices.Sorted(maps.Keys(c.Profiles)) {
		w := s.node(name)
		if c.Autoscale.Profile == name {
			scaled := w
			scaled.name, scaled.starts, scaled.instances = "autoscale's "+w.name, true, c.Autoscale.Min
			scaled.constraints = slices.Concat(w.constraints, c.Autoscale.Constraints)
			if all = append(all, scaled); !w.starts {
				continue
			}
		}
		all = append(all, w)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Services)) {
		service := c.Services[name]
		executor := c.Executors[service.Executor]
		all = append(all, workload{
			name: "service " + name, key: "services." + name, executor: service.Executor,
			size:        resource.Of(service.CPUs, service.JVMMaxMemoryMB),
			overhead:    resource.Of(executor.CPUs, executor.JVMMaxMemoryMB),
			ports:       service.Ports,
			constraints: slices.Concat(executor.Constraints, service.Constraints),
			starts:      service.MaxInstances == nil || *service.MaxInstances > 0,
		})
	}
	return all
}

func (s *survey) node(name string) workload {
	profile := s.config.Profiles[name]
	executor := s.config.Executors[profile.Executor]
	return workload{
		name: "profile " + name, key: "profiles." + name, profile: &profile, executor: profile.Executor,
		size:        resource.Of(float64(profile.CPU)*s.config.CPUsPerVCore, profile.Mem),
		overhead:    resource.Of(executor.CPUs+executor.NodeManager.CPUs, executor.JVMMaxMemoryMB+executor.NodeManager.JVMMaxMemoryMB),
		ports:       executor.NodeManager.Ports,
		constraints: executor.Constraints,
		starts:      s.config.NMInstances[name] > 0,
		instances:   s.config.NMInstances[name],
	}
}

func (w workload) revocable() bool { return w.profile != nil && w.profile.RevocableCPUs }

// of returns the agent's cpus and memory, of the kinds that w takes.
func (w workload) of(a agent) resource.Amount {
	amount := a.firm.Basic()
	if w.revocable() {
		amount.MilliCPU = a.revocable.MilliCPU
		if w.profile.RevocableMem {
			amount.MemMB = a.revocable.MemMB
		}
	}
	return amount
}

// A need is one thing that a workload asks of an agent.
type need struct {
	metBy func(agent) bool
	// unmet explains why none of the agents that have come this far meets it.
	unmet func([]agent) (cause, fix string)
	// passing is set if an agent may meet it later with no change.
	passing bool
}

func because(cause, fix string) func([]agent) (string, string) {
	return func([]agent) (string, string) { return cause, fix }
}

func (s *survey) needs(w workload) (needs []need) {
	if s.config.OnKubernetes() {
		needs = s.podNeeds(w)
	}
	for _, text := range w.constraints {
		constraint, err := placement.ParseConstraint(text)
		needs = append(needs, need{
			metBy: func(a agent) bool { return err == nil && constraint.Allows(a.Host) },
			unmet: because(fmt.Sprintf("none meets the constraint %q", text), "change the constraint, or "+s.per("the agents' --attributes", "the machines' labels")),
		})
	}
	needs = append(needs, need{
		metBy: func(a agent) bool {
			return !a.gpus || s.config.HasGPUs() || s.master.flags["filter_gpu_resources"] == "false"
		},
		unmet: because("each has GPUs, and the master offers Bobbin nothing of such an agent", "give a profile a line such as `gpus: 1`, or run the masters with --filter_gpu_resources=false"),
	})
	if w.profile != nil {
		static := s.staticHosts()
		needs = append(needs, need{
			metBy: func(a agent) bool { return a.firm.Other.Get(resource.GPU) >= int64(w.profile.GPUs) },
			unmet: because("none has "+count(w.profile.GPUs, "GPU")+s.per(" for the role", ""), "lower "+w.key+".gpus, or add "+s.per("an agent", "a machine")+" with so many"),
		}, need{
			metBy: func(a agent) bool { return !slices.ContainsFunc(static, a.Is) },
			unmet: because("each has a NodeManager already, and Bobbin starts none beside it", "stop the NodeManagers on the hosts that Bobbin is to use"),
		})
	}
	needs = append(needs, need{
		metBy:   func(a agent) bool { return w.of(a).Covers(w.size.Add(w.overhead)) },
		unmet:   func(agents []agent) (string, string) { return s.shortage(w, agents) },
		passing: w.revocable(),
	})
	for _, property := range slices.Sorted(maps.Keys(w.ports)) {
		if port := w.ports[property]; port != 0 {
			needs = append(needs, need{
				metBy: func(a agent) bool { return a.hasPort(port) },
				unmet: because(fmt.Sprintf("none offers port %d, for %s", port, property),
					s.per(fmt.Sprintf("add it to the agents' --resources, as in ports:[%d-%[1]d,31000-32000]", port), "give the machines an annotation bobbin/ports whose range has it")+
						"; or, if its clients need no fixed port, set "+property+" to 0 under ports"),
			})
		}
	}
	return append(needs, need{
		metBy: func(a agent) bool { return a.portCount() >= len(w.ports) },
		unmet: because("none offers "+count(len(w.ports), "port"), s.per("add some to the agents' --resources, such as ports:[31000-32000]", "widen the machines' annotation bobbin/ports")),
	})
}

func (s *survey) shortage(w workload, agents []agent) (cause, fix string) {
	largest := slices.MaxFunc(agents, func(a, b agent) int {
		return cmp.Or(cmp.Compare(w.of(a).MemMB, w.of(b).MemMB), cmp.Compare(w.of(a).MilliCPU, w.of(b).MilliCPU))
	})
	has := w.of(largest)
	cause = fmt.Sprintf("it needs %v with its overhead, and the largest, %s, has %v%s", w.size.Add(w.overhead), largest.Name, has, s.per(" for the role", ""))
	switch {
	case w.revocable():
		return cause + ", counting what is revocable just now", "give the agents a --resource_estimator, or remove " + w.key + ".revocable"
	case has.Covers(w.overhead):
		return cause, fmt.Sprintf("lower %s to at most %v, or add a larger %s", w.key, has.Sub(w.overhead), s.machine())
	}
	return cause, "lower cpus and jvmMaxMemoryMB under nodemanager and executor, or " + s.per("set frameworkRole to a role for which the agents have more", "add a larger machine")
}

// sift returns the agents that w fits or, if there are none, the need that the last of
// them did not meet.
func (s *survey) sift(w workload) (agents []agent, unmet *need) {
	agents = s.master.agents.value
	for _, n := range s.needs(w) {
		left := only(agents, n.metBy)
		if len(left) == 0 {
			return agents, &n
		}
		agents = left
	}
	return agents, nil
}

func (s *survey) checkFit(v *verdict, w workload) {
	all := len(s.master.agents.value)
	agents, unmet := s.sift(w)
	if unmet != nil {
		level := Warning
		if w.starts && !unmet.passing {
			level = Fault
		}
		cause, fix := unmet.unmet(agents)
		if len(agents) < all {
			cause = fmt.Sprintf("of the %d that would do otherwise, %s", len(agents), cause)
		}
		v.add(level, "%s fits no %s: %s", w.name, s.machine(), cause).fix("%s", fix)
		return
	}
	if w.profile != nil {
		if places := len(hostsOf(agents)) * w.profile.MaxPerHost; w.instances > places {
			v.warn("%s is to start with %d nodes, and the hosts that it fits take %d", w.name, w.instances, places).
				fix("lower nmInstances or autoscale.min to %d, or raise %s.maxPerHost", places, w.key)
		}
	}
	v.pass("%s (%v with its overhead) fits %d of %s", w.name, w.size.Add(w.overhead), len(agents), count(all, s.machine()))
}
