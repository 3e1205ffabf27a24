package doctor

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/bobbin-project/bobbin/internal/hadoop/rmsite"
	"github.com/bobbin-project/bobbin/yarnproto"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

const (
	schedulerClass = rmsite.SchedulerClass
	recovery       = "yarn.resourcemanager.recovery.enabled"
	capacity       = "yarn.scheduler.capacity."

	atRM = "in the ResourceManager's yarn-site.xml set this, and restart it"
)

// settings are those with which the RM runs or, as far as it does not show them, those
// of the files.
type settings struct {
	*site.Config
	all map[string]yarnproto.Setting
}

func (s *survey) settings() settings {
	all := map[string]yarnproto.Setting{}
	maps.Copy(all, s.rm.settings.value)
	_, showsQueues := all[capacity+"root.queues"]
	files := s.files.value
	for _, name := range files.Names() {
		hidden := strings.HasPrefix(name, capacity) && !showsQueues || strings.HasPrefix(name, dynamic)
		if hidden || s.rm.settings.err != nil {
			all[name] = yarnproto.Setting{Value: files.Get(name)}
		}
	}
	values := map[string]string{}
	for name, setting := range all {
		values[name] = setting.Value
	}
	return settings{site.New(values), all}
}

// chosen reports whether the site has set a property itself.
func (h settings) chosen(name string) bool {
	setting, ok := h.all[name]
	return ok && !setting.Default
}

func (h settings) fair() bool { return rmsite.Fair(h.Config) }

func (h settings) capacity() bool { return rmsite.Capacity(h.Config) }

// hasQueues reports whether the Capacity scheduler's settings are known.
func (h settings) hasQueues() bool { return h.capacity() && h.chosen(capacity+"root.queues") }

// atQueues says where the Capacity scheduler's settings go.
func (h settings) atQueues() string {
	if kind := h.Get("yarn.scheduler.configuration.store.class"); kind != "" && kind != "file" {
		return "set this with `yarn schedulerconf -global`"
	}
	return "in the ResourceManager's capacity-scheduler.xml set this"
}

func (h settings) number(name string, fallback float64) float64 {
	if n, err := strconv.ParseFloat(h.Get(name), 64); err == nil {
		return n
	}
	return fallback
}

// compared are the properties that Bobbin reads from its files, or that a check judges.
var compared = []string{
	maxMemory, maxVCores, typedMaxMemory, typedMaxVCores, minMemory, minVCores,
	"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", "yarn.scheduler.skip.node.multiplier",
	"yarn.resourcemanager.placement-constraints.handler", "yarn.scheduler.fair.continuous-scheduling-enabled",
	schedulerClass, recovery, schedulingWait, appsCache, loadComparator, opportunistic, calculator, localityDelay,
	includePath, excludePath, labelsEnabled, labelsSource,
}

func (s *survey) checkFiles(v *verdict) {
	files, live := s.files.value, s.rm.settings
	if live.err != nil {
		cause := "the ResourceManager is away"
		if s.rm.web == nil {
			cause = live.err.Error()
		}
		v.note("the checks below judge the files in %s, which may not be what the ResourceManager runs with: %s", files.Dir, cause)
		return
	}
	differ := map[string]string{}
	var cases []string
	compare := func(name, local, running string) {
		if !strings.EqualFold(local, running) && !strings.Contains(local, "${") {
			differ[name], cases = running, append(cases, name+" is "+strconv.Quote(local)+" in "+files.Origin(name))
		}
	}
	for _, name := range compared {
		local, isSet := files.Lookup(name)
		if running, shown := live.value[name]; shown && (isSet || !running.Default) {
			compare(name, local, strings.TrimSpace(running.Value))
		}
	}
	if s.rm.queues.err == nil {
		running := limitsOf(s.rm.queues.value)
		for name, local := range limitsOf(settings{Config: files.Config}.queuesBelow("root", nil)) {
			if _, shown := running[name]; shown {
				compare(name, local, running[name])
			}
		}
	}
	if len(differ) > 0 {
		slices.Sort(cases)
		v.warn("the files that Bobbin reads differ from the running ResourceManager: %s", strings.Join(cases, "; ")).
			fix("if the files are newer, restart the ResourceManager; else give them its values, which the checks below judge").Set = differ
	}
	v.pass("%s agrees with the running ResourceManager, as far as that shows its settings", files.Dir)
}
