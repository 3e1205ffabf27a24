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
)

// newCore returns a core with the stored nodes or, at the first start, with nmInstances.
func newCore(config *conf.Config, binaryURL string, state store.State) (*core.Core, error) {
	profiles := map[string]core.Profile{}
	for name, p := range config.Profiles {
		profiles[name] = core.Profile{Size: resource.Of(float64(p.CPU), p.Mem), Elastic: p.Elastic}
	}
	limit := config.Elastic.Max
	c := core.New(core.Config{
		Profiles:     profiles,
		NodeManager:  resource.Of(config.NodeManager.CPUs, config.NodeManager.JVMMaxMemoryMB),
		Executor:     resource.Of(config.Executor.CPUs, config.Executor.JVMMaxMemoryMB),
		Ports:        config.NodeManager.Ports,
		Template:     framework.Template(config, binaryURL),
		MaxLeased:    resource.Of(float64(cmp.Or(limit.CPU, math.MaxInt32)), cmp.Or(limit.Mem, math.MaxInt64)),
		DrainTimeout: config.DrainTimeout,
		NewID:        uuid.NewString,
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
