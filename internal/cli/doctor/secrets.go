package doctor

import (
	"errors"
	"io/fs"
	"net/netip"
	"os"
	"os/user"
	"slices"

	"github.com/bobbin-project/bobbin/internal/hadoop/lce"
)

// checkZKPassword looks at the file in which the scheduler would make one.
func (s *survey) checkZKPassword(v *verdict) {
	path := s.config.OwnZKAuthFile()
	if _, err := os.Stat(path); path == "" || !errors.Is(err, fs.ErrNotExist) {
		return
	}
	if err := writable(path); err != nil {
		v.fault("the scheduler could not make a password for ZooKeeper: %v", err).fix("set zkAuthFile to a file with user:password in it")
	} else if s.config.ElectsInZooKeeper() {
		v.warn("this scheduler would make a password for ZooKeeper of its own, and of several only the first to lead is let in").
			fix("copy the leader's %s here, or give all schedulers the same zkAuthFile", path)
	}
}

// checkJobsHere looks for jobs that could read the scheduler's files, and so its tokens. An
// agent on loopback is part of a trial on one machine, and does not count.
func (s *survey) checkJobsHere(v *verdict) {
	here := only(s.master.agents.value, func(a agent) bool {
		at, err := netip.ParseAddrPort(a.endpoint)
		return !a.remote && (err != nil || !at.Addr().IsLoopback())
	})
	if files := s.files.value; len(here) == 0 || files == nil || lce.Used(files.Config) {
		return
	}
	me, err := user.Current()
	users := nodeUsers(s.config)
	if i := slices.IndexFunc(users, func(name string) bool { return name == "root" || err == nil && name == me.Username }); i >= 0 {
		v.warn("jobs on this machine would run as %s, who can read the scheduler's tokens and its store", users[i]).
			fix("set frameworkUser to a user who is neither root nor the scheduler's")
	}
}
