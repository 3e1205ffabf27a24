package scheduler

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/core/autoscale"
	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/scheduler/internal/store"
)

// translate puts a config into the core's terms, and publishes the files that it names.
func (p *process) translate(config *conf.Config) (core.Config, error) {
	var errs []error
	constraints := func(texts []string) placement.Constraints {
		cs, err := placement.ParseConstraints(texts)
		errs = append(errs, err)
		return cs
	}
	auto := config.Autoscale
	c := core.Config{
		Profiles: map[string]core.Profile{}, Services: map[string]core.Service{}, Executors: map[string]core.Executor{},
		Autoscale:          autoscale.Config{Profile: auto.Profile, Min: auto.Min, Max: auto.Max, IdleTimeout: auto.IdleTimeout, Constraints: constraints(auto.Constraints)},
		MilliCPUPerVCore:   resource.Of(config.CPUsPerVCore, 0).MilliCPU,
		MaxLeased:          limit(config.Elastic.Max),
		MaxLeasedPerNode:   limit(config.Elastic.MaxPerNode),
		MemoryOnly:         p.memoryOnly,
		SmallestContainer:  resource.FromYARN(p.smallest),
		LargestContainer:   resource.FromYARN(p.largest),
		Leasable:           slices.Compact(slices.Sorted(slices.Values(config.LeasedTypes))),
		NodeManagerTypes:   p.nodeManagerTypes.Without(config.GrantedTypes()),
		Lease:              task.LeaseData{IdleTimeout: config.Elastic.IdleTimeout, Linger: config.Elastic.Linger, MaxAge: config.Elastic.MaxLeaseAge},
		DrainTimeout:       config.DrainTimeout,
		UnreachableTimeout: config.UnreachableTimeout,
		NewID:              uuid.NewString,
	}
	for name, profile := range config.Profiles {
		c.Profiles[name] = core.Profile{
			Size:    resource.Of(float64(profile.CPU), profile.Mem).With(resource.Count(resource.GPU, int64(profile.GPUs))),
			Elastic: profile.Elastic, Label: profile.Label,
			Grade:    resource.Grade{RevocableCPUs: profile.RevocableCPUs, RevocableMem: profile.RevocableMem},
			Executor: profile.Executor, Priority: profile.Priority, MaxPerHost: profile.MaxPerHost,
		}
	}
	for name, s := range config.Services {
		service := core.Service{
			Size:     resource.Of(s.CPUs, s.JVMMaxMemoryMB),
			Data:     task.ServiceData{Command: s.Command, Ports: s.Ports, MemoryMB: s.JVMMaxMemoryMB, JVMOptions: s.JVMOpts, Health: task.HealthCheck(s.HealthCheck)},
			Executor: s.Executor, Priority: s.Priority, Constraints: constraints(s.Constraints), Initial: 1,
		}
		if s.MaxInstances != nil {
			service.Initial, service.Max = *s.MaxInstances, *s.MaxInstances
		}
		c.Services[name] = service
	}
	for name, e := range config.Executors {
		nm := e.NodeManager
		executor := core.Executor{
			Own: resource.Of(e.CPUs, e.JVMMaxMemoryMB), NodeManager: resource.Of(nm.CPUs, nm.JVMMaxMemoryMB), Constraints: constraints(e.Constraints),
			Data: task.NodeData{Ports: nm.Ports, MemoryMB: nm.JVMMaxMemoryMB, JVMOptions: nm.JVMOpts, Env: e.YarnEnvironment, Granted: config.GrantedTypes()},
		}
		executor.Data.MemoryOnly = p.memoryOnly && e.Binary == "" // Another binary may be of a release that counts vcores.
		if err := p.publish(config, &e); err != nil {
			errs = append(errs, fmt.Errorf("executor %s: %w", name, err))
		}
		served := from(p.endpoint.url, e)
		if executor.BinarySHA256 = p.artifacts.SHA256(e.Binary); executor.BinarySHA256 != "" {
			executor.BinaryURL = served.Binary
		}
		// The digest is read first. If a file is edited between the two, the next reload then sees a change.
		executor.Binary, e.Binary = e.Binary+config.Kubernetes.BobbinImage, ""
		content, errContent := p.cluster.Template("", e)
		template, err := p.cluster.Template(config.FrameworkName, served)
		if err = cmp.Or(err, errContent); err != nil {
			errs = append(errs, fmt.Errorf("executor %s: %w", name, err))
		}
		executor.Template, executor.Digest = template, fmt.Sprintf("%x", sha256.Sum256(content))
		c.Executors[name] = executor
	}
	return c, errors.Join(errs...)
}

// limit reads 0 as more than any cluster has.
func limit(size conf.Size) resource.Amount {
	return resource.Of(float64(cmp.Or(size.CPU, math.MaxInt32)), cmp.Or(size.Mem, math.MaxInt64))
}

// newCore returns a core with what was stored or, at the first start, with nmInstances.
func newCore(config *loaded, state store.State) (*core.Core, error) {
	c := core.New(config.core, state.Nodes, state.Settings)
	if !state.Fresh {
		return c, nil
	}

	// Those with GPUs and the largest go first, so that small nodes do not take the only hosts that they fit.
	for _, name := range slices.SortedFunc(maps.Keys(config.NMInstances), func(a, b string) int {
		return cmp.Or(cmp.Compare(config.Profiles[b].GPUs, config.Profiles[a].GPUs), cmp.Compare(config.Profiles[b].Mem, config.Profiles[a].Mem), cmp.Compare(a, b))
	}) {
		if _, err := c.Flex(time.Now(), core.Flex{Profile: name, By: config.NMInstances[name]}); err != nil {
			return nil, err
		}
	}
	return c, nil
}
