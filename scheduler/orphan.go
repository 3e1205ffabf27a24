package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/platform/zookeeper"
	"github.com/bobbin-project/bobbin/scheduler/internal/store"
)

// Teardown drains and removes a framework whose store is lost. It leaves the config's store alone.
//
// It runs a scheduler on a store that has only the ID, which adopts each task and drains it.
func Teardown(ctx context.Context, config *conf.Config, frameworkID string, log logrus.FieldLogger) error {
	dir, err := os.MkdirTemp("", "bobbin-teardown-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	bare := *config
	bare.StateStore, bare.HAEnabled, bare.RestAPIHost, bare.RestAPIPort = "file://"+dir, false, "127.0.0.1", 0
	bare.RestAPIAnonymous, bare.RestAPITokenFile, bare.RestAPITLS = "none", "", conf.APITLS{} // Nobody is to call it.
	bare.HistoryFile = ""
	bare.Executors, bare.Services, bare.Estimators, bare.Autoscale = nil, nil, nil, conf.Autoscale{}

	if err := fitToOrphan(ctx, &bare, frameworkID, log); err != nil {
		return err
	}
	if err := seed(ctx, &bare, log, store.Change{FrameworkID: &frameworkID, Settings: &core.Settings{Teardown: time.Now()}}); err != nil {
		return err
	}
	return cmp.Or(Run(ctx, &bare, Options{Log: log}), ctx.Err())
}

// AdoptFramework puts a framework whose store is lost into the config's store, which must
// have none. The next scheduler on that store takes it over, and leaves its nodes running.
func AdoptFramework(ctx context.Context, config *conf.Config, frameworkID string, log logrus.FieldLogger) error {
	if err := fitToOrphan(ctx, new(*config), frameworkID, log); err != nil {
		return err
	}
	return seed(ctx, config, log, store.Change{FrameworkID: &frameworkID})
}

// seed makes the first change to the config's store.
func seed(ctx context.Context, config *conf.Config, log logrus.FieldLogger, change store.Change) error {
	if err := zookeeper.MakePassword(config, log); err != nil {
		return err
	}
	s, err := newStore(config, "", log)
	if err != nil {
		return err
	}
	defer s.Close()
	state, err := s.Acquire(ctx)
	if err != nil {
		return err
	}
	if state.FrameworkID != "" {
		return fmt.Errorf("%s holds the framework %s already: point stateStore at a new place", config.Store(), state.FrameworkID)
	}
	return s.Apply(ctx, change)
}
