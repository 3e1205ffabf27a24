// Package anchorsite says what the anchor needs of a site's settings. The scheduler and doctor
// share it, and it calls no server.
package anchorsite

import (
	"errors"
	"fmt"

	"github.com/bobbin-project/bobbin/internal/hadoop/distro"
	"github.com/bobbin-project/bobbin/internal/hadoop/rmsite"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// Fallback is how else to keep YARN from refusing a request that no node could hold yet.
const Fallback = "set `anchor: off`, and keep a static or fixed node as large as the largest container " +
	"or, where yarn.resourcemanager.recovery.enabled is false, make yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms huge"

const (
	placementHandler = "yarn.resourcemanager.placement-constraints.handler"
	continuous       = "yarn.scheduler.fair.continuous-scheduling-enabled"
	multiNode        = "yarn.scheduler.capacity.multi-node-placement-enabled"
	queuePriority    = "yarn.scheduler.capacity.ordering-policy.priority-utilization.underutilized-preemption."
	moveReservation  = queuePriority + "allow-move-reservation"
)

// A Hazard is a setting under which the RM uses nodes that it has not heard from, so
// that the anchor would get containers.
type Hazard struct {
	Property string
	Cause    string // It has the setting's value, and what comes of it.
	Safe     string // It is a value that would do.
}

// Check refuses a site that has a hazard. The error has a line for each. The release is
// that of the RM, or empty while it is not known.
func Check(hadoop *site.Config, release string) error {
	var faults []error
	hazards, err := Hazards(hadoop, release)
	for _, h := range hazards {
		faults = append(faults, fmt.Errorf("%s: set it to %s; or %s", h.Cause, h.Safe, Fallback))
	}
	return errors.Join(append(faults, err)...)
}

// Hazards returns a site's hazards. With an error, it returns those found before it.
func Hazards(hadoop *site.Config, release string) (hazards []Hazard, err error) {
	refuse := func(key, effect, safe string) {
		hazards = append(hazards, Hazard{key, fmt.Sprintf("%s is %s, so %s, where nothing can run", key, hadoop.Get(key), effect), safe})
	}

	if hadoop.Get(placementHandler) == "placement-processor" {
		refuse(placementHandler, "YARN would place containers on the anchor", "scheduler")
	}
	switch {
	case rmsite.Fair(hadoop):
		if hadoop.Bool(continuous, false) {
			refuse(continuous, "the Fair scheduler would put containers on the anchor", "false")
		}
	case rmsite.Capacity(hadoop):
		if hadoop, err = hadoop.WithFile("capacity-scheduler.xml"); err != nil {
			return hazards, err
		}
		if hadoop.Bool(multiNode, false) && distro.Before(release, "3.4.0") { // Later ones skip silent nodes.
			refuse(multiNode, "Hadoop 3.3 would put containers on the anchor", "false")
		}
		if hadoop.Bool("yarn.resourcemanager.scheduler.monitor.enable", false) && hadoop.Bool(queuePriority+"enabled", false) && hadoop.Bool(moveReservation, false) {
			refuse(moveReservation, "preemption would move reserved containers to the anchor", "false")
		}
	}
	return hazards, nil
}
