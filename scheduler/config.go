package scheduler

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/google/uuid"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/resource"
	"github.com/bobbin-project/bobbin/scheduler/internal/framework"
	"github.com/bobbin-project/bobbin/scheduler/internal/store"
	"github.com/bobbin-project/bobbin/yarnproto"
)

// newCore returns a core with the stored nodes or, at the first start, with nmInstances.
func newCore(config *conf.Config, binaryURL string, largest yarnproto.Resource, state store.State) (*core.Core, error) {
	profiles := map[string]core.Profile{}
	for name, p := range config.Profiles {
		profiles[name] = core.Profile{Size: resource.Of(float64(p.CPU), p.Mem), Elastic: p.Elastic, Label: p.Label}
	}
	executor := config.Executors[conf.DefaultExecutor]
	c := core.New(core.Config{
		Profiles:           profiles,
		NodeManager:        resource.Of(executor.NodeManager.CPUs, executor.NodeManager.JVMMaxMemoryMB),
		Executor:           resource.Of(executor.CPUs, executor.JVMMaxMemoryMB),
		Ports:              executor.NodeManager.Ports,
		Template:           framework.Template(config, binaryURL),
		MilliCPUPerVCore:   resource.Of(config.CPUsPerVCore, 0).MilliCPU,
		MaxLeased:          limit(config.Elastic.Max),
		MaxLeasedPerNode:   limit(config.Elastic.MaxPerNode),
		LargestContainer:   resource.FromYARN(largest),
		IdleTimeout:        config.Elastic.IdleTimeout,
		DrainTimeout:       config.DrainTimeout,
		UnreachableTimeout: config.UnreachableTimeout,
		NewID:              uuid.NewString,
	}, state.Nodes)

	// The largest go first, lest small nodes take the only hosts that they fit.
	for _, name := range slices.SortedFunc(maps.Keys(config.NMInstances), func(a, b string) int {
		return cmp.Or(cmp.Compare(config.Profiles[b].Mem, config.Profiles[a].Mem), cmp.Compare(a, b))
	}) {
		if count := config.NMInstances[name]; state.Fresh && count > 0 {
			if err := c.FlexUp(core.Flex{Profile: name, Count: count}); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

// limit reads 0 as more than any cluster has.
func limit(size conf.Size) resource.Amount {
	return resource.Of(float64(cmp.Or(size.CPU, math.MaxInt32)), cmp.Or(size.Mem, math.MaxInt64))
}
