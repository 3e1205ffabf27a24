package conf

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bobbin-project/bobbin/internal/core/placement"
)

func (c *Config) readProfiles(v value) {
	for _, entry := range v.named() {
		p := Profile{Executor: DefaultExecutor, MaxPerHost: 1}
		written := p.keys(c).read(entry)
		p.Elastic = p.Elastic || p.CPU == 0 && p.Mem == 0
		if p.RevocableCPUs && c.OnKubernetes() {
			written["revocable"].fault("has no meaning on Kubernetes: give the profile an executor whose podTemplate has a low priorityClassName")
		} else if p.RevocableCPUs && p.Label == "" {
			written["revocable"].warn("is set with no label, so an ApplicationMaster may run there and be revoked with its whole job: add a line such as `label: revocable`")
		}
		if fixed := fixedPorts(c.Executors[p.Executor].NodeManager.Ports); p.MaxPerHost > 1 && len(fixed) > 0 {
			written["maxPerHost"].warn("is %d, but the fixed port of %s allows one such node a host: set that port to 0", p.MaxPerHost, fixed[0])
		}
		c.Profiles[entry.name] = p
	}
}

func (p *Profile) keys(c *Config) section {
	return section{
		"cpu":        to(&p.CPU, vcores).required("2"),
		"mem":        to(&p.Mem, megabytes(0)).required("2048"),
		"gpus":       to(&p.GPUs, whole("a count of GPUs", 0, maxAmount)),
		"elastic":    to(&p.Elastic, boolean),
		"label":      to(&p.Label, label),
		"executor":   to(&p.Executor, nameIn("executor", c.Executors)),
		"priority":   to(&p.Priority, priority),
		"maxPerHost": to(&p.MaxPerHost, whole("a count of nodes", 1, maxInstances)),
		"revocable": {field: revocable{p.RevocableCPUs, p.RevocableMem}, reader: func(v value) {
			mode, _ := parser[revocable](revocableMode).read(v)
			p.RevocableCPUs, p.RevocableMem = mode.cpus, mode.mem
		}},
		others: ignored("a profile has no such key, and Myriad skipped those too"),
	}
}

type revocable struct{ cpus, mem bool }

// MarshalYAML is the reverse of revocableMode.
func (r revocable) MarshalYAML() (any, error) {
	if r.cpus && !r.mem {
		return "cpus", nil
	}
	return r.cpus, nil
}

func revocableMode(text string) (revocable, error) {
	if strings.EqualFold(text, "cpus") || strings.EqualFold(text, "cpu") {
		return revocable{cpus: true}, nil
	}
	if on, err := boolean(text); err == nil {
		return revocable{on, on}, nil
	}
	return revocable{}, errors.New("is not a mode: write true, false, or cpus to keep the memory firm")
}

// No cluster is this large; a slip of the finger must not fill the store.
const maxInstances = 100_000

var nodes = whole("a count of nodes", 0, maxInstances)

func (c *Config) readInstances(v value) {
	entries, _ := v.entries()
	profiles := slices.Sorted(maps.Keys(c.Profiles))
	total := 0
	for _, entry := range entries {
		if v.file.swamped() {
			return
		}
		if len(profiles) > 0 && !slices.Contains(profiles, entry.name) {
			v.line = entry.line
			v.fault("names profile %q, which does not exist%s", entry.name, suggest(entry.name, profiles))
		}
		if !entry.blank() {
			c.NMInstances[entry.name], _ = nodes.read(entry)
			total += c.NMInstances[entry.name]
		}
	}
	if total > maxInstances {
		v.fault("adds up to %d nodes: write at most %d in all", total, maxInstances)
	}
}

func (c *Config) readAutoscale(v value) {
	if v.blank() {
		return
	}
	a := Autoscale{Max: maxInstances, IdleTimeout: 5 * time.Minute}
	written := a.keys(c).read(v)
	if a.Min > a.Max {
		written["min"].fault("is %d, which is more than max: write at most %d, or raise max", a.Min, a.Max)
	}
	c.Autoscale = a
}

func (a *Autoscale) keys(c *Config) section {
	return section{
		"profile":     to(&a.Profile, nameIn("profile", c.Profiles)).required("zero"),
		"min":         to(&a.Min, nodes),
		"max":         to(&a.Max, nodes).required("10"),
		"idleTimeout": to(&a.IdleTimeout, positiveDuration),
		"constraints": constraints(&a.Constraints),
	}
}

func constraints(field *[]string) key {
	return key{field: field, reader: func(v value) {
		if n := len(v.items()); n > placement.MaxConstraints {
			v.fault("has %d entries, over the limit of %d: join those of one attribute in one regex", n, placement.MaxConstraints)
			return
		}
		each(field, readConstraint).reader(v)
	}}
}

func readConstraint(v value) string {
	text, ok := parser[string](oneLine).read(v)
	if _, err := placement.ParseConstraint(text); ok && err != nil {
		v.fault("cannot be used: %v", err)
	}
	return text
}
