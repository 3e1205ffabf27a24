package scheduler

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/placement"
	"github.com/bobbin-project/bobbin/internal/resource"
	"github.com/bobbin-project/bobbin/internal/task"
	"github.com/bobbin-project/bobbin/scheduler/internal/artifact"
	"github.com/bobbin-project/bobbin/scheduler/internal/framework"
	"github.com/bobbin-project/bobbin/scheduler/internal/store"
)

// translate puts a config into the core's terms, and the files that it names on the shelf.
func (p *process) translate(config *conf.Config) (core.Config, error) {
	var errs []error
	constraints := func(texts []string) placement.Constraints {
		cs, err := placement.ParseConstraints(texts)
		errs = append(errs, err)
		return cs
	}
	auto := config.Autoscale
	c := core.Config{
		Profiles: map[string]core.Profile{}, Services: map[string]core.Service{}, Executors: map[string]core.Executor{},
		Autoscale:          core.Autoscale{Profile: auto.Profile, Min: auto.Min, Max: auto.Max, IdleTimeout: auto.IdleTimeout, Constraints: constraints(auto.Constraints)},
		MilliCPUPerVCore:   resource.Of(config.CPUsPerVCore, 0).MilliCPU,
		MaxLeased:          limit(config.Elastic.Max),
		MaxLeasedPerNode:   limit(config.Elastic.MaxPerNode),
		LargestContainer:   resource.FromYARN(p.largest),
		Lease:              task.LeaseData{IdleTimeout: config.Elastic.IdleTimeout, Linger: config.Elastic.Linger, MaxAge: config.Elastic.MaxLeaseAge},
		DrainTimeout:       config.DrainTimeout,
		UnreachableTimeout: config.UnreachableTimeout,
		NewID:              uuid.NewString,
	}
	for name, profile := range config.Profiles {
		c.Profiles[name] = core.Profile{
			Size: resource.Of(float64(profile.CPU), profile.Mem), Elastic: profile.Elastic, Label: profile.Label,
			Grade:    resource.Grade{RevocableCPUs: profile.RevocableCPUs, RevocableMem: profile.RevocableMem},
			Executor: profile.Executor, Priority: profile.Priority, MaxPerHost: profile.MaxPerHost,
		}
	}
	for name, s := range config.Services {
		service := core.Service{
			Size:     resource.Of(s.CPUs, s.JVMMaxMemoryMB),
			Data:     task.ServiceData{Command: s.Command, Ports: s.Ports, MemoryMB: s.JVMMaxMemoryMB, JVMOptions: s.JVMOpts, Health: task.HealthCheck(s.HealthCheck)},
			Executor: s.Executor, Priority: s.Priority, Constraints: constraints(s.Constraints), Initial: 1,
		}
		if s.MaxInstances != nil {
			service.Initial, service.Max = *s.MaxInstances, *s.MaxInstances
		}
		c.Services[name] = service
	}
	for name, e := range config.Executors {
		nm := e.NodeManager
		executor := core.Executor{
			Own: resource.Of(e.CPUs, e.JVMMaxMemoryMB), NodeManager: resource.Of(nm.CPUs, nm.JVMMaxMemoryMB), Constraints: constraints(e.Constraints),
			Data: task.NodeData{Ports: nm.Ports, MemoryMB: nm.JVMMaxMemoryMB, JVMOptions: nm.JVMOpts, Env: e.YarnEnvironment},
		}
		if err := p.shelve(config, &e); err != nil {
			errs = append(errs, fmt.Errorf("executor %s: %w", name, err))
		}
		executor.Template = framework.Template(config.FrameworkName, from(p.endpoint.url, e))
		executor.Binary, e.Binary = e.Binary, ""
		executor.Digest = fmt.Sprintf("%x", sha256.Sum256(framework.Template("", e)))
		c.Executors[name] = executor
	}
	return c, errors.Join(errs...)
}

// sources returns the places in e that name something to fetch.
func sources(e *conf.Executor) []*string {
	e.Archives = slices.Clone(e.Archives)
	all := []*string{&e.Binary, &e.NodeManagerURI, &e.ConfigURI, &e.JVMURI}
	for i := range e.Archives {
		all = append(all, &e.Archives[i])
	}
	return all
}

// shelve puts their routes in place of the executor's files.
func (p *process) shelve(config *conf.Config, e *conf.Executor) (err error) {
	for _, source := range sources(e) {
		file, name := localFile(config, *source)
		if file == "" {
			continue
		}
		var check artifact.Check
		if source == &e.ConfigURI || file == config.ServedConfigPath {
			check = artifact.CheckConfig
		}
		if *source, err = p.shelf.Add(file, name, check); err != nil {
			if _, unread := errors.AsType[*fs.PathError](err); unread {
				return fmt.Errorf("%w: name a file that the scheduler can read, or a URL", err)
			}
			return fmt.Errorf("%s is not served, since %w", file, err)
		}
	}
	e.Binary = cmp.Or(e.Binary, p.binary)
	return nil
}

// localFile returns the file of this machine that a source stands for, if any, and its name for the fetcher.
// Myriad's routes need a token, which a fetcher cannot send, so their files go on the shelf too.
func localFile(config *conf.Config, source string) (file, name string) {
	if filepath.IsAbs(source) {
		return source, filepath.Base(source)
	}
	if u, err := url.Parse(source); err == nil && strings.HasPrefix(u.Scheme, "http") {
		served := map[string]string{"/api/artifacts/config.tgz": config.ServedConfigPath, "/api/artifacts/binary.tgz": config.ServedBinaryPath}
		return served[u.Path], path.Base(u.Path)
	}
	return "", ""
}

// from returns the executor with its routes made into URLs of that server.
func from(server string, e conf.Executor) conf.Executor {
	for _, source := range sources(&e) {
		if filepath.IsAbs(*source) {
			*source = server + (&url.URL{Path: *source}).EscapedPath()
		}
	}
	return e
}

// limit reads 0 as more than any cluster has.
func limit(size conf.Size) resource.Amount {
	return resource.Of(float64(cmp.Or(size.CPU, math.MaxInt32)), cmp.Or(size.Mem, math.MaxInt64))
}

// newCore returns a core with what was stored or, at the first start, with nmInstances.
func newCore(config *loaded, state store.State) (*core.Core, error) {
	c := core.New(config.core, state.Nodes, state.Settings)

	// The largest go first, lest small nodes take the only hosts that they fit.
	for _, name := range slices.SortedFunc(maps.Keys(config.NMInstances), func(a, b string) int {
		return cmp.Or(cmp.Compare(config.Profiles[b].Mem, config.Profiles[a].Mem), cmp.Compare(a, b))
	}) {
		if state.Fresh {
			if _, err := c.Flex(time.Now(), core.Flex{Profile: name, By: config.NMInstances[name]}); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}
