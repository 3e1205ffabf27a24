package estimator

import (
	"fmt"
	"regexp"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// These bound what a slip in a script can cost: the core's time, and a hold that is forgotten.
const (
	maxEntries    = 100
	maxContainers = 10_000 // It limits all entries together.
	maxCPU        = 4096
	maxMem        = 16 << 20
	maxLifetime   = 7 * 24 * time.Hour
)

// labelName is Hadoop's rule for the name of a node label.
var labelName = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,254}$`)

// Parse checks an estimate from outside. Entries with no containers give no hold. The
// error is an *apiv1.Error.
func Parse(now time.Time, e apiv1.NewEstimate) (holds []core.Hold, expires time.Time, err error) {
	if holds, err = parseCapacity(e.Capacity); err != nil {
		return nil, time.Time{}, err
	}
	if expires, err = parseExpiry(now, e); err != nil {
		return nil, time.Time{}, err
	}
	return holds, expires, nil
}

// Capacity returns holds as the API shows them. It is never nil.
func Capacity(holds []core.Hold) []apiv1.Capacity {
	capacity := make([]apiv1.Capacity, len(holds))
	for i, hold := range holds {
		size := hold.Size.YARN()
		capacity[i] = apiv1.Capacity{Containers: hold.Count, Size: apiv1.Size{CPU: int64(size.VCores), Mem: size.MemoryMB}, Label: hold.Label}
	}
	return capacity
}

func parseCapacity(capacity []apiv1.Capacity) (holds []core.Hold, err error) {
	switch {
	case capacity == nil:
		return nil, invalid("capacity", "is missing", `write a list such as [{"containers": 4, "cpu": 1, "mem": 1024}], or [] for none`)
	case len(capacity) > maxEntries:
		return nil, invalid("capacity", fmt.Sprintf("has %d entries", len(capacity)), fmt.Sprintf("write at most %d", maxEntries))
	}
	total := 0
	for i, c := range capacity {
		at := fmt.Sprintf("capacity[%d].", i)
		switch {
		case c.Containers < 0 || c.Containers > maxContainers-total:
			return nil, invalid(at+"containers", fmt.Sprint("is ", c.Containers), fmt.Sprintf("write 0 or more, and at most %d in all entries together", maxContainers))
		case c.CPU < 1 || c.CPU > maxCPU:
			return nil, invalid(at+"cpu", fmt.Sprint("is ", c.CPU), fmt.Sprintf("write the vcores of one container, from 1 to %d", maxCPU))
		case c.Mem < 1 || c.Mem > maxMem:
			return nil, invalid(at+"mem", fmt.Sprint("is ", c.Mem), fmt.Sprintf("write the MB of one container, from 1 to %d", maxMem))
		case !c.Other.IsZero():
			return nil, invalid(at+"other", "is set, but an estimate holds only cpus and memory", "remove it")
		case c.Label != "" && !labelName.MatchString(c.Label):
			return nil, invalid(at+"label", fmt.Sprintf("is %.80q, which is not one node label", c.Label), `use up to 255 letters, digits, "-" and "_", and start with a letter or a digit`)
		case c.Containers > 0:
			total += c.Containers
			holds = append(holds, core.Hold{Size: resource.Of(float64(c.CPU), c.Mem), Count: c.Containers, Label: c.Label})
		}
	}
	return holds, nil
}

func parseExpiry(now time.Time, e apiv1.NewEstimate) (time.Time, error) {
	switch {
	case e.TTL == "" && e.Expires.IsZero():
		return time.Time{}, invalid("ttl", "is missing", `say how long the estimate lasts, such as "90s" or "2h", or give expires`)
	case e.TTL != "" && !e.Expires.IsZero():
		return time.Time{}, invalid("expires", "is given beside ttl", "leave one of them out")
	case e.TTL != "":
		ttl, err := time.ParseDuration(e.TTL)
		if err != nil || ttl <= 0 || ttl > maxLifetime {
			return time.Time{}, invalid("ttl", fmt.Sprintf("is %.80q", e.TTL), `write a number above 0 and a unit (s, m or h), such as "90s", and at most "168h"`)
		}
		return now.Add(ttl), nil
	case !e.Expires.After(now) || e.Expires.Sub(now) > maxLifetime:
		return time.Time{}, invalid("expires", "is "+e.Expires.Format(time.RFC3339), "write a time in the 7 days after "+now.Format(time.RFC3339)+", or give ttl")
	}
	return e.Expires, nil
}

func invalid(field, fault, fix string) error {
	return &apiv1.Error{Field: field, Message: field + " " + fault, Fix: fix}
}
