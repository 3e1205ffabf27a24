package doctor

import (
	"cmp"
	"os/user"
	"slices"
	"strings"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/mesos/masterpb"
)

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
		v.note("the master's --acls are not checked: they must let %s register in the role %s, and run tasks as %s", s.principal(), role, some(nodeUsers(s.config)))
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
	return only(s.master.frameworks.value, func(f *masterpb.Response_GetFrameworks_Framework) bool {
		return f.GetFrameworkInfo().GetName() == s.config.FrameworkName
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
		how := "--config " + s.config.File + " --framework-id " + id
		if f.GetConnected() {
			how = "--server ITS_URL"
		}
		finding.fix("point stateStore at its store, choose another frameworkName, or end it and all its tasks with `bobbin teardown %s`", how)
	}
	v.pass("no other framework is named %s", name)
}
