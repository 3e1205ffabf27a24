package doctor

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/hadoop/rmsite"
)

const (
	calculator     = capacity + "resource-calculator"
	localityDelay  = capacity + "node-locality-delay"
	appsCache      = "yarn.apps.cache.enable"
	loadComparator = "yarn.resourcemanager.nm-container-queuing.load-comparator"
	opportunistic  = "yarn.resourcemanager.opportunistic-container-allocation.enabled"
	dynamic        = "yarn.resource.dynamic."
)

var quietRequests = regexp.MustCompile(`(?mi)^\s*log4j\.logger\.http\.requests(\.resourcemanager)?\s*=\s*(WARN|ERROR|FATAL|OFF)`)

func (s *survey) checkScheduling(v *verdict, hadoop settings) {
	if hadoop.capacity() {
		s.checkCapacityScheduler(v, hadoop)
	}
	s.checkLocality(v, hadoop)
	if hadoop.Bool(appsCache, false) {
		v.warn("%s is true, so Bobbin sees demand up to 30 s late", appsCache).fix(atRM).set(appsCache, "false")
	}
	if rmsite.Opportunistic(hadoop.Config) && hadoop.Get(loadComparator) == "QUEUE_LENGTH_THEN_RESOURCES" && s.hasElastic() {
		v.warn("%s sends an opportunistic container only to a node that is large enough already, so none gets a lease", loadComparator).
			fix(atRM).set(loadComparator, "QUEUE_LENGTH")
	}
	s.checkDynamicResources(v, hadoop)

	if !hadoop.Bool(recovery, false) && !hadoop.waitsForEver() {
		v.note("jobs end when the ResourceManager restarts").fix("in its yarn-site.xml set this and a yarn.resourcemanager.store.class, and restart it").set(recovery, "true")
	}
	if log4j, err := s.files.value.Read("log4j.properties"); err == nil && !quietRequests.MatchString(log4j) {
		v.note("the ResourceManager may log each of Bobbin's several REST calls a second").
			fix("in its log4j.properties set this").set("log4j.logger.http.requests", "WARN")
	}
	v.pass("no setting of YARN's scheduler harms an elastic cluster")
}

func (s *survey) checkCapacityScheduler(v *verdict, hadoop settings) {
	for _, name := range []string{minMemory, minVCores} {
		if hadoop.number(name, 1) == 0 {
			v.fault("%s is 0, with which the Capacity scheduler does not start; Bobbin's nodes reach zero without it", name).
				fix("remove it from yarn-site.xml")
		}
	}
	if hadoop.Get(calculator) == "" && !hadoop.hasQueues() {
		v.note("%s has no capacity-scheduler.xml, and the ResourceManager does not show that file, so Bobbin takes a whole vcore for each container even if %s ignores vcores", s.files.value.Dir, calculator).
			fix("copy the ResourceManager's there")
	}
}

// checkLocality compares how long YARN may pass a lease over, in the hope of a better
// host, with how long Bobbin lets one stand unused.
func (s *survey) checkLocality(v *verdict, hadoop settings) {
	const (
		beat          = 10 * time.Millisecond // A node whose lease is passed over has about one heartbeat in this time.
		fairThreshold = "yarn.scheduler.fair.locality.threshold."
	)
	nodes := float64(len(hostsOf(s.master.agents.value)))
	allowed := float64(s.config.Elastic.IdleTimeout/2/beat - 1)
	var missed float64
	mend := map[string]string{}
	switch {
	case !s.hasElastic():
	case hadoop.fair():
		missed = nodes * (max(hadoop.number(fairThreshold+"node", 0), 0) + max(hadoop.number(fairThreshold+"rack", 0), 0))
		mend[fairThreshold+"node"], mend[fairThreshold+"rack"] = "-1", "-1"
	case hadoop.capacity() && !hadoop.Bool(capacity+"schedule-asynchronously.enable", s.rm.version != "" && !before(s.rm.version, "3.5")):
		missed = min(nodes, hadoop.number(localityDelay, 40))
		mend[localityDelay] = strconv.Itoa(int(max(allowed, 0)))
	}
	if missed > max(allowed, 0) {
		delay := time.Duration(missed) * beat
		v.warn("YARN may pass a lease over for %v in the hope of a better host, and Bobbin gives up on it after half of elastic.idleTimeout", delay).
			fix("raise elastic.idleTimeout to %v, or set this at the ResourceManager", (2*delay).Truncate(time.Second)+time.Second).Set = mend
	}
}

func (s *survey) checkDynamicResources(v *verdict, hadoop settings) {
	var ours, others []string
	for _, node := range hadoop.List(dynamic + "nodes") {
		if host, _, _ := strings.Cut(node, ":"); s.isAgent(host) {
			ours = append(ours, node)
		} else {
			others = append(others, node)
		}
	}
	if len(ours) > 0 {
		v.warn("dynamic-resources.xml sizes nodes on %s's %ss, where Bobbin alone must set the size: %s", s.manager(), s.machine(), some(ours)).
			fix("in the ResourceManager's dynamic-resources.xml set this, and run `yarn rmadmin -refreshNodesResources`").
			set(dynamic+"nodes", strings.Join(others, ","))
	}
}

func (s *survey) hasElastic() bool {
	return len(s.labelsOf(func(p conf.Profile) bool { return p.Elastic })) > 0
}
