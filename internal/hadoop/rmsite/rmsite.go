// Package rmsite reads from a site's files how its ResourceManager schedules, where the
// ResourceManager itself does not say.
package rmsite

import (
	"strings"

	"github.com/bobbin-project/bobbin/yarnproto/site"
)

const capacity = "yarn.scheduler.capacity."

// SchedulerClass is the property that chooses the RM's scheduler.
const SchedulerClass = "yarn.resourcemanager.scheduler.class"

// Capacity reports whether the RM has the Capacity scheduler, which is the default.
func Capacity(hadoop *site.Config) bool {
	class := hadoop.Get(SchedulerClass)
	return class == "" || strings.HasSuffix(class, "CapacityScheduler")
}

// Fair reports whether the RM has the Fair scheduler.
func Fair(hadoop *site.Config) bool {
	return strings.HasSuffix(hadoop.Get(SchedulerClass), "FairScheduler")
}

// MemoryOnly reports whether the RM fills a node by its memory alone, whatever its vcores. The
// Capacity scheduler does by default, and the Fair scheduler never does. A site that has no
// capacity-scheduler.xml here is taken to count vcores, which takes more cpus and never too few.
func MemoryOnly(hadoop *site.Config) (bool, error) {
	if !Capacity(hadoop) {
		return strings.HasSuffix(hadoop.Get(SchedulerClass), "FifoScheduler"), nil
	}
	hadoop, err := hadoop.WithFile("capacity-scheduler.xml")
	if err != nil {
		return false, err
	}
	calculator := hadoop.Get(capacity + "resource-calculator")
	return strings.HasSuffix(calculator, "DefaultResourceCalculator") || calculator == "" && hadoop.Get(capacity+"root.queues") != "", nil
}

// Opportunistic reports whether the RM grants opportunistic containers.
func Opportunistic(hadoop *site.Config) bool {
	return hadoop.Bool("yarn.resourcemanager.opportunistic-container-allocation.enabled", false) ||
		hadoop.Bool("yarn.nodemanager.distributed-scheduling.enabled", false)
}
