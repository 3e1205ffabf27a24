package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

// FrameworkID is empty until the cluster has given one.
func (s *scheduler) FrameworkID() string { return *s.frameworkID.Load() }

// Estimators describes YARN's and those of the config.
func (s *scheduler) Estimators() []apiv1.Estimate { return s.estimators.List() }

// Manager is the name of the cluster's manager, in lower case.
func (s *scheduler) Manager() string {
	name, _ := s.cluster.Describe()
	return strings.ToLower(name)
}

// Object is what the cluster's manager calls the thing that runs the node, if it has a name of its own.
func (s *scheduler) Object(node string) string { return s.cluster.Object(node) }

// Health leaves out an anchor that is off.
func (s *scheduler) Health() []apiv1.Health {
	_, pages := s.cluster.Describe()
	all := []apiv1.Health{
		health(s.Manager(), pages, s.disconnected()),
		health("resourcemanager", s.rm.WebURL(), s.yarn.Away()),
		health("store", "", s.store.Away()),
	}
	if s.anchor != nil {
		all = append(all, health("anchor", "", s.anchor.Ready()))
	}
	return append(all, health("history", "", s.history.Fault()))
}

// Ready returns why the scheduler cannot serve jobs, or nil.
func (s *scheduler) Ready() error {
	if err := cmp.Or(context.Cause(s.working), s.store.Away(), s.disconnected()); err != nil {
		return err
	}
	if s.storedID.Load() != s.frameworkID.Load() {
		return errors.New("the store has yet to take the framework's ID")
	}
	if s.anchor != nil {
		return s.anchor.Ready()
	}
	return nil
}

func (s *scheduler) disconnected() error {
	if s.connected.Load() {
		return nil
	}
	name, _ := s.cluster.Describe()
	return fmt.Errorf("not connected to %s", name)
}

func health(name, url string, err error) apiv1.Health {
	if err != nil {
		return apiv1.Health{Name: name, Message: err.Error(), URL: url}
	}
	return apiv1.Health{Name: name, OK: true, URL: url}
}

// ReadSandbox reads a file of a node that is launched, without the config's secrets.
func (s *scheduler) ReadSandbox(ctx context.Context, n core.Node, file string, offset int64, length int) (data []byte, size int64, err error) {
	data, err = s.secrets().Read(offset, length, func(offset int64, length int) (data []byte, err error) {
		data, size, err = s.cluster.ReadLog(ctx, n, file, offset, length)
		return data, err
	})
	return data, size, err
}
