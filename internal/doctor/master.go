package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"net/http"
	"os/user"
	"slices"
	"strings"
	"sync"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/mesos"
	"github.com/bobbin-project/bobbin/internal/mesos/masterpb"
	"github.com/bobbin-project/bobbin/internal/zookeeper"
)

// master is what Mesos says.
type master struct {
	err    error  // if there is no leader to ask
	leader string // host:port
	locked bool   // it wants credentials of a framework

	version    string            // empty if it does not say
	flags      map[string]string // nil if it does not say
	agents     answer[[]agent]
	frameworks answer[[]*masterpb.Response_GetFrameworks_Framework]
}

// direct takes no proxy from the environment, since the scheduler takes none.
var direct = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

func askMaster(ctx context.Context, config *conf.Config) master {
	m := findLeader(ctx, config)
	if m.err != nil {
		return m
	}
	var all sync.WaitGroup
	all.Go(func() { m.version = pageOf(ctx, m.leader, "/version").Version })
	all.Go(func() { m.flags = pageOf(ctx, m.leader, "/master/flags").Flags })
	all.Go(func() {
		response, err := mesos.Operate(ctx, m.leader, &masterpb.Call{Type: masterpb.Call_GET_AGENTS.Enum()})
		m.agents = ask(agentsOf(response.GetGetAgents(), config.FrameworkRole), err)
		askAgents(ctx, m.agents.value)
	})
	all.Go(func() {
		response, err := mesos.Operate(ctx, m.leader, &masterpb.Call{Type: masterpb.Call_GET_FRAMEWORKS.Enum()})
		m.frameworks = ask(response.GetGetFrameworks().GetFrameworks(), err)
	})
	all.Wait()
	return m
}

// findLeader asks all masters at once, lest one that hangs use up the time.
func findLeader(ctx context.Context, config *conf.Config) (m master) {
	masters := config.MesosMaster
	if place := config.MasterRegistry(); place.Scheme == "zk" {
		registry := zookeeper.NewRegistry(place.Servers, place.Path)
		defer registry.Close()
		if masters, m.err = registry.Masters(ctx); m.err != nil {
			return m
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answers := make(chan master, len(masters))
	for _, address := range masters {
		go func() { answers <- knock(ctx, address) }()
	}
	for range masters {
		answer := <-answers
		if answer.err == nil {
			return answer
		}
		m.err = errors.Join(m.err, answer.err)
	}
	return m
}

// knock sends a GET to the schedulers' API. A master checks credentials first, then
// redirects to the leader, and only that one objects to the method.
func knock(ctx context.Context, address string) master {
	response, err := get(ctx, address, "/api/v1/scheduler")
	if err != nil {
		return master{err: fmt.Errorf("no answer from %s: %w", address, cmp.Or(errors.Unwrap(err), err))}
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusMethodNotAllowed, http.StatusUnauthorized:
		return master{leader: response.Request.URL.Host, locked: response.StatusCode == http.StatusUnauthorized}
	case http.StatusServiceUnavailable:
		return master{err: fmt.Errorf("%s knows of no leader that is ready", address)}
	}
	return master{err: fmt.Errorf("%s answers %s, as no Mesos master would", address, response.Status)}
}

type page struct {
	Version string
	Flags   map[string]string
}

// pageOf returns nothing of a page that the master keeps to itself.
func pageOf(ctx context.Context, address, path string) (p page) {
	if response, err := get(ctx, address, path); err == nil {
		defer response.Body.Close()
		_ = json.NewDecoder(response.Body).Decode(&p)
	}
	return p
}

func get(ctx context.Context, address, path string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+path, nil)
	if err != nil {
		return nil, err
	}
	return direct.Do(request)
}

// before compares releases such as 1.9.0 by their first two numbers.
func before(release, other string) bool {
	release, _, _ = strings.Cut(release, "-")
	return version.IsValid("go"+release) && version.Compare(version.Lang("go"+release), "go"+other) < 0
}

const oldestMesos = "1.9"

func (s *survey) checkMaster(v *verdict) {
	m := s.master
	if m.err != nil {
		v.fault("no master leads, so the role and the agents are not checked: %v", m.err).
			fix("start Mesos, or set mesosMaster to the masters' host:port or to the URL of their --zk flag")
		return
	}
	if m.locked {
		v.fault("the master at %s wants credentials of a framework, and Bobbin cannot give any", m.leader).
			fix("run the masters with --authenticate_http_frameworks=false")
	}
	if before(m.version, oldestMesos) {
		v.fault("the master at %s runs Mesos %s", m.leader, m.version).fix("upgrade to %s or later", oldestMesos)
	}
	v.pass("%s leads at %s, and wants no credentials", strings.TrimSpace("Mesos "+m.version), m.leader)
}

func (s *survey) checkRole(v *verdict) {
	flags, role := s.master.flags, s.config.FrameworkRole
	if flags == nil {
		v.note("the master does not show its flags, so it is not checked whether it allows the role %s", role)
		return
	}
	if roles := flags["roles"]; roles != "" && role != "*" && !slices.Contains(strings.Split(roles, ","), role) {
		v.fault("the master allows only the roles %s, and frameworkRole is %s", roles, role).
			fix("set frameworkRole to one of those, or run the masters with --roles=%s,%s", roles, role)
	}
	if flags["root_submissions"] == "false" && frameworkUser(s.config) == "root" {
		v.fault("the master allows no framework that runs as root").fix("set frameworkUser to the NodeManagers' user, such as yarn")
	}
	if acls := flags["acls"]; strings.Contains(acls, "register_frameworks") || strings.Contains(acls, "run_tasks") || strings.Contains(acls, "permissive: false") {
		v.note("the master's --acls are not checked: they must let a framework with no principal register in the role %s, and run tasks as %s", role, some(nodeUsers(s.config)))
		return
	}
	v.pass("the master allows the role %s", role)
}

func frameworkUser(config *conf.Config) string {
	if me, err := user.Current(); err == nil && config.FrameworkUser == "" {
		return me.Username
	}
	return config.FrameworkUser
}

// nodeUsers returns those as whom nodes run.
func nodeUsers(config *conf.Config) (users []string) {
	for _, profile := range config.Profiles {
		users = append(users, cmp.Or(config.Executors[profile.Executor].User, frameworkUser(config)))
	}
	slices.Sort(users)
	return slices.Compact(users)
}

func (s *survey) namesakes() []*masterpb.Response_GetFrameworks_Framework {
	return slices.DeleteFunc(slices.Clone(s.master.frameworks.value), func(f *masterpb.Response_GetFrameworks_Framework) bool {
		return f.GetFrameworkInfo().GetName() != s.config.FrameworkName
	})
}

func (s *survey) checkFramework(v *verdict) {
	if err := s.master.frameworks.err; err != nil {
		v.note("the master does not list its frameworks, so it is not checked whether frameworkName is taken: %v", err)
		return
	}
	name := s.config.FrameworkName
	for _, f := range s.namesakes() {
		id, stored := f.GetFrameworkInfo().GetId().GetValue(), s.store.value
		if id == stored.frameworkID || stored.locked && f.GetConnected() {
			continue
		}
		var finding *Finding
		switch {
		case s.store.err != nil:
			finding = v.warn("a framework is already named %s (%s), and the store does not say whether it is this one", name, id)
		case f.GetConnected():
			finding = v.fault("another framework that is named %s runs (%s), and two Bobbins of one name would share an anchor", name, id)
		default:
			finding = v.warn("an earlier framework that is named %s (%s) has no scheduler, and its tasks keep their resources", name, id)
		}
		finding.fix("point stateStore at its store, choose another frameworkName, or end it and all its tasks: curl -d frameworkId=%s http://%s/master/teardown", id, s.master.leader)
	}
	v.pass("no other framework is named %s", name)
}
