// Package doctor checks a site before the first launch, and changes nothing there but in a Smoke test.
//
// A survey first asks the cluster, the RM and the store, all at once. The checks then judge
// what it learned, and ask nobody.
package doctor

import (
	"context"
	"errors"
	"net"
	"sync"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cli/doctor/hadoopconf"
)

// Examine checks the site of the configuration file at path. What has not answered
// when ctx ends counts as away.
func Examine(ctx context.Context, path string, set ...string) *Report {
	report := &Report{}
	config := load(report.on("config"), path, set)
	if config == nil {
		return report
	}
	s := &survey{config: config, addresses: addresses{resolve: net.DefaultResolver.LookupNetIP}}
	report.survey = s
	s.take(ctx)
	s.judge(report)
	return report
}

func load(v *verdict, path string, set []string) *conf.Config {
	config, warnings, err := conf.LoadWith(path, set)
	for _, warning := range warnings {
		v.warn("%v", warning)
	}
	var faults interface{ Unwrap() []error }
	switch {
	case errors.As(err, &faults):
		for _, fault := range faults.Unwrap() {
			v.fault("%v", fault)
		}
	case err != nil:
		v.fault("%v", err)
	}
	v.pass("%s is valid", path)
	return config
}

// A survey is all that is known of a site.
type survey struct {
	config    *conf.Config
	files     answer[*hadoopconf.Folder]
	master    master
	rm        resourceManager
	store     answer[store]
	api       api
	addresses addresses
}

// An answer is a value, or why there is none.
type answer[T any] struct {
	value T
	err   error
}

func ask[T any](value T, err error) answer[T] { return answer[T]{value, err} }

func (s *survey) take(ctx context.Context) {
	s.files = ask(hadoopconf.Load(s.config.HadoopConfDir))
	var all sync.WaitGroup
	all.Go(func() {
		if s.config.OnKubernetes() {
			s.master = askKubernetes(ctx, s.config)
		} else {
			s.master = askMaster(ctx, s.config)
		}
		s.api = tryAPI(ctx, s.config, s.master.leader)
		s.addresses.look(ctx, s.nodeHosts())
	})
	all.Go(func() {
		if s.files.err == nil {
			s.rm = askRM(ctx, s.files.value.Config, s.config)
			s.addresses.look(ctx, s.rm.hosts())
		}
	})
	all.Go(func() { s.store = ask(askStore(ctx, s.config)) })
	all.Wait()
}

func (s *survey) judgeMesos(r *Report) {
	s.checkMaster(r.on("mesos"))
	if s.master.err == nil {
		s.checkRole(r.on("role"))
		s.checkFramework(r.on("framework"))
		s.checkAgents(r.on("agents"))
	}
}

func (s *survey) judge(r *Report) {
	if s.config.OnKubernetes() {
		s.judgeKubernetes(r)
	} else {
		s.judgeMesos(r)
	}
	if len(s.master.agents.value) > 0 {
		for _, w := range s.workloads() {
			s.checkFit(r.on("fit"), w)
		}
		s.checkHosts(r.on("hosts"))
		s.checkAgentFlags(r.on("agents"))
	}
	s.checkAPI(r.on("api"))
	s.checkStore(r.on("store"))

	if s.files.err != nil {
		r.on("files").fault("%v", s.files.err).fix("mend that, or point hadoopConfDir at a copy of the ResourceManager's configuration")
		return
	}
	if !s.checkKerberos(r.on("kerberos")) {
		s.checkRM(r.on("yarn"))
	}
	s.checkAdmin(r.on("admin"))
	s.checkVisibility(r.on("visibility"))

	hadoop := s.settings()
	s.checkFiles(r.on("files"))
	s.checkSpelling(r.on("files"))
	s.checkVariables(r.on("files"))
	s.checkMyriad(r.on("myriad"))
	s.checkScheduling(r.on("settings"), hadoop)
	s.checkNodeManagers(r.on("nodemanager"))
	s.checkConfinement(r.on("confinement"))
	s.checkAdmission(r.on("admission"), hadoop)
	s.checkAnchor(r.on("anchor"), hadoop)
	s.checkLimits(r.on("queues"), hadoop)
	s.checkLabels(r.on("labels"), hadoop)
	s.checkDefaultLabels(r.on("labels"), hadoop)
	s.checkResourceTypes(r.on("resources"))
	s.checkLargest(r.on("containers"), hadoop)
}
