package doctor

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos"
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

// frameworkUser is empty if it cannot be told.
func frameworkUser(config *conf.Config) string {
	user, _ := mesos.User(config)
	return user
}

// nodeUsers returns those as whom nodes run. On Kubernetes only their images know.
func nodeUsers(config *conf.Config) (users []string) {
	if config.OnKubernetes() {
		return nil
	}
	for _, profile := range config.Profiles {
		users = append(users, cmp.Or(config.Executors[profile.Executor].User, frameworkUser(config)))
	}
	slices.Sort(users)
	return slices.Compact(users)
}

func (s *survey) namesakes() []mesos.Framework {
	return only(s.master.frameworks.value, func(f mesos.Framework) bool { return f.Name == s.config.FrameworkName })
}

func (s *survey) checkFramework(v *verdict) {
	if err := s.master.frameworks.err; err != nil {
		v.note("the master does not list its frameworks, so it is not checked whether frameworkName is taken: %v", err)
		return
	}
	name, own := s.config.FrameworkName, s.store.value.frameworkID
	for _, f := range s.namesakes() {
		if s.store.value.locked && f.Connected { // The store cannot be read, since its scheduler runs.
			own = f.ID
		}
	}
	claim, err := mesos.ClaimAmong(s.master.frameworks.value, s.config, own, "")
	conflict, refused := errors.AsType[*mesos.Conflict](err)
	switch unread := s.store.err != nil || s.store.value.locked && own == ""; {
	case unread && len(s.namesakes()) > 0:
		v.warn("a framework is already named %s (%s), and the store does not say whether it is this one", name, s.namesakes()[0].ID).
			fix("run doctor again once the store can be read")
	case refused && (!conflict.Driven || claim.ID == ""): // A scheduler may well drive the store's own framework.
		v.fault("%s", conflict.Cause).fix("%s", conflict.Fix)
	case claim.Adopted:
		v.warn("the framework %s was run from this store and is no longer in it, so the scheduler will adopt it", claim.ID).
			fix("import a backup first if you have one, since a node that the store does not know gets no leases")
	default:
		s.checkTwins(v, own)
	}
	v.pass("no other framework is named %s", name)
}

// checkTwins finds the namesakes of a framework that exists, which do not keep its scheduler from starting.
func (s *survey) checkTwins(v *verdict, own string) {
	for _, f := range s.namesakes() {
		switch id, name := f.ID, s.config.FrameworkName; {
		case id == own:
		case f.Connected:
			v.fault("another framework that is named %s runs (%s), and two Bobbins of one name share an anchor", name, id).
				fix("choose another frameworkName, or end it and all its tasks with `bobbin teardown --server ITS_URL`")
		default:
			v.warn("an earlier framework that is named %s (%s) has no scheduler, and its tasks keep their resources", name, id).
				fix("end it and all its tasks with `bobbin teardown --config %s --framework-id %s`", s.config.File, id)
		}
	}
}
