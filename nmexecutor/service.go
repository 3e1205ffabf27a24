package nmexecutor

import (
	"context"
	"fmt"
	"sync"
	"syscall"

	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/nmexecutor/internal/overlay"
)

// service is the loop around a service's process.
type service struct {
	assignment
	process *process
	health  *health
	killing bool // The host has been told that the service stops.
	// handovers has the requests of atRest, which watch carries out between two orders.
	handovers chan func()
}

// run returns once all the service's processes are gone. The error is nil if it was
// asked to stop.
func (s *service) run(ctx context.Context, data *task.ServiceData) (err error) {
	if s.inherited != nil {
		err = s.takeOver(data)
	} else {
		err = s.begin(ctx, data)
	}
	if err != nil {
		return err
	}

	err = s.watch(ctx)

	var stopping sync.WaitGroup
	defer stopping.Wait()
	stopping.Go(func() { s.process.stop(true) })
	for {
		select {
		case order := <-s.orders:
			s.handle(order)
		case <-s.process.Done():
			return err
		}
	}
}

// begin starts the service's process.
func (s *service) begin(ctx context.Context, data *task.ServiceData) error {
	site, err := overlay.PrepareService(s.options(data))
	if err != nil {
		return err
	}
	for _, warning := range site.Warnings {
		s.log.Warn(warning)
	}
	if s.health, err = newHealth(data.Health, site, s.Hostname, s.secrets); err != nil {
		return err
	}
	if s.process, err = s.startGroup(site.Shell(context.WithoutCancel(ctx), lastToLeave, data.Command)); err != nil {
		return fmt.Errorf("start the service: %w", err)
	}
	s.log.Infof("started %s: %s", s.ID, s.secrets.Hide(data.Command))
	return nil
}

// takeOver takes the place of begin after an upgrade.
func (s *service) takeOver(data *task.ServiceData) (err error) {
	if s.process, err = s.adopt(s.inherited.Child, nil); err != nil {
		return err
	}
	if err := s.reopen(data); err != nil {
		s.process.stop(true)
		return err
	}
	s.binary = s.inherited.Binary
	s.log.Infof("took over %s", s.ID)
	return nil
}

// reopen is the part of a takeover that touches nothing, so that another process can rehearse it.
func (s *service) reopen(data *task.ServiceData) (err error) {
	s.health, err = newHealth(data.Health, overlay.ReopenService(s.options(data), s.inherited.Site), s.Hostname, s.secrets)
	return err
}

func (s *service) options(data *task.ServiceData) overlay.Options {
	return overlay.Options{
		Sandbox:    s.host.Sandbox(),
		Host:       s.Hostname,
		Ports:      data.Ports,
		MemoryMB:   data.MemoryMB,
		JVMOptions: data.JVMOptions,
		Env:        data.Env,
	}
}

// atRest waits for the end of a probe, which nobody would end after an exec.
func (s *service) atRest(ctx context.Context, f func(handover) error) error {
	s.health.probing.Lock()
	defer s.health.probing.Unlock()
	result := make(chan error)
	hand := func() {
		h, err := s.describe(s.process, s.health.site.Handover(), nil)
		if err == nil {
			err = f(h)
		}
		result <- err
	}
	select {
	case s.handovers <- hand:
		return <-result
	case <-ctx.Done():
		return fmt.Errorf("the service cannot be handed over: %w", ctx.Err())
	}
}

// watch handles the host's orders until it is time to stop. No probe and no upgrade outlasts it.
func (s *service) watch(ctx context.Context) error {
	var probing sync.WaitGroup
	defer probing.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	healthy, verdict := make(chan struct{}), make(chan error, 1)
	probing.Go(func() { verdict <- s.health.watch(ctx, healthy) })
	s.handovers = make(chan func())
	announce := func() {
		s.host.Report(cluster.Status{ID: s.ID, State: cluster.Running, Message: "healthy", Address: s.health.address, Upgradable: true, Binary: s.binary})
	}

	for passed := healthy; !s.killing; {
		select {
		case order := <-s.orders:
			switch message, _ := order.(cluster.Message); {
			case message.Upgrade == nil || passed != nil:
				s.handle(order)
			case message.Upgrade.Mark == s.binary:
				announce()
			default:
				s.upgrade(ctx, *message.Upgrade, s.atRest)
			}
		case hand := <-s.handovers:
			hand()
		case failure := <-s.upgrading:
			s.upgrading = nil
			s.host.Report(failure)
		case <-passed:
			passed = nil
			announce()
			s.log.Info("the service is healthy")
		case <-s.process.Done():
			return s.process.failure("the service " + s.process.end())
		case err := <-verdict:
			if ctx.Err() == nil {
				return s.process.failure(err.Error())
			}
			s.log.Infof("stopping: %v", context.Cause(ctx))
			return nil
		}
	}
	return nil
}

func (s *service) handle(order cluster.Order) {
	if launch, ok := order.(cluster.Launch); ok {
		s.host.Report(cluster.Status{ID: launch.ID, State: cluster.Failed, Message: "this executor runs " + s.ID + ", and takes no other task"})
	}
	kill, _ := order.(cluster.Kill)
	if kill.ID != s.ID {
		return
	}
	if !s.killing {
		s.killing = true
		s.host.Report(cluster.Status{ID: s.ID, State: cluster.Stopping, Message: "stopping"})
		s.log.Info("stopping: the task was killed")
	}
	if kill.Grace <= 0 {
		s.process.Signal(syscall.SIGKILL)
	}
}
