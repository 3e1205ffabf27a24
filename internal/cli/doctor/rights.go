package doctor

import (
	"maps"
	"slices"
	"strings"
)

const adminACL = "yarn.admin.acl"

// withUsers returns an ACL, which is "users groups", with more users.
func withUsers(acl string, more []string) string {
	users, groups, _ := strings.Cut(acl, " ")
	all := append(only(strings.Split(users, ","), func(u string) bool { return u != "" && !slices.Contains(more, u) }), more...)
	return strings.TrimSpace(strings.Join(all, ",") + " " + groups)
}

// refused returns the users who may not resize nodes.
func (rm *resourceManager) refused() []string {
	return only(slices.Sorted(maps.Keys(rm.admins)), func(u string) bool { return !rm.admins[u].value })
}

func (s *survey) checkAdmin(v *verdict) {
	users := slices.Sorted(maps.Keys(s.rm.admins))
	if len(users) == 0 || slices.ContainsFunc(users, func(u string) bool { return s.rm.admins[u].err != nil }) {
		v.note("not checked without the admin port: %s must have the scheduler's user and the nodes'", adminACL)
		return
	}
	if refused := s.rm.refused(); len(refused) > 0 && s.rm.kerberos {
		s.faultPrincipal(v, "the scheduler and the nodes cannot resize nodes")
	} else if len(refused) > 0 {
		finding := v.fault("the scheduler and the nodes must resize nodes, and these users of theirs are no administrators of YARN: %s", some(refused))
		if s.rm.settings.err != nil {
			finding.fix("add %s to its %s, and run `yarn rmadmin -refreshAdminAcls`", some(refused), adminACL)
			return
		}
		finding.fix("%s", atRM).set(adminACL, withUsers(s.rm.settings.value[adminACL].Value, refused))
	}
	if acl := strings.TrimSpace(s.rm.settings.value[adminACL].Value); s.config.OnKubernetes() && !s.rm.kerberos && acl != "" && acl != "*" {
		v.note("nodes resize themselves as the user of their pods, who is not known here: see that %s has that user", adminACL)
	}
	v.pass("%s may resize nodes", some(users))
}

func (s *survey) checkVisibility(v *verdict) {
	const filters = "hadoop.http.filter.initializers"
	rm := &s.rm
	switch {
	case rm.viewsAll.err != nil:
		v.note("not checked without the web port: the scheduler's user must be allowed to view all applications")
	case rm.viewsAll.value:
		v.pass("%s sees the requests of all users", rm.user)
	case rm.admins[rm.user].value && !strings.Contains(rm.settings.value[filters].Value, "AuthenticationFilterInitializer"):
		v.fault("the web port takes %s for an anonymous user, so the requests of jobs are silently absent and get no capacity", rm.user).
			fix("in the ResourceManager's core-site.xml set this, and restart it").
			set(filters, strings.TrimSuffix("org.apache.hadoop.security.AuthenticationFilterInitializer,"+rm.settings.value[filters].Value, ","))
	case rm.kerberos:
		s.faultPrincipal(v, "the requests of other users' jobs are silently absent and get no capacity")
	default:
		v.fault("%s may not view other users' applications, so their requests are silently absent and get no capacity", rm.user).
			fix("%s", atRM).set(adminACL, withUsers(rm.settings.value[adminACL].Value, rm.refused()))
	}
}

// faultPrincipal cannot name the user for the ACL, since only the RM's rules do.
func (s *survey) faultPrincipal(v *verdict, consequence string) {
	v.fault("%s is no administrator of YARN, so %s", s.rm.user, consequence).
		fix("add the user that the ResourceManager's hadoop.security.auth_to_local makes of it (see `hadoop kerbname %s`) to its %s, and run `yarn rmadmin -refreshAdminAcls`", s.rm.user, adminACL)
}
