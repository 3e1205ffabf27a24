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
	"github.com/bobbin-project/bobbin/internal/mesos/masterpb"
	"github.com/bobbin-project/bobbin/internal/mesossite"
	"github.com/bobbin-project/bobbin/scheduler/internal/store"
)

// Teardown drains and removes a framework whose store is lost. It leaves the config's store alone.
//
// It runs a scheduler on a store that has only the ID, to which each task is a stray.
func Teardown(ctx context.Context, config *conf.Config, frameworkID string, log logrus.FieldLogger) error {
	dir, err := os.MkdirTemp("", "bobbin-teardown-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	bare := *config
	bare.StateStore, bare.HAEnabled, bare.RestAPIHost, bare.RestAPIPort = "file://"+dir, false, "127.0.0.1", 0
	bare.RestAPIAnonymous, bare.RestAPITokenFile, bare.RestAPITLS = "none", "", conf.APITLS{} // nobody is to call it
	bare.Executors, bare.Services, bare.Estimators, bare.Autoscale = nil, nil, nil, conf.Autoscale{}

	p := &process{config: &bare, log: log}
	if p.mesos, err = mesossite.Open(config); err != nil {
		return err
	}
	defer p.mesos.Close()
	namesakes, err := p.checkOrphan(ctx, frameworkID)
	if err != nil {
		return err
	}
	bare.Anchor = bare.Anchor && len(namesakes) == 0 // it goes with the name, and so is theirs
	if err := p.seed(ctx, store.Change{FrameworkID: &frameworkID, Settings: &core.Settings{Teardown: time.Now()}}); err != nil {
		return err
	}
	return cmp.Or(Run(ctx, &bare, Options{Log: log}), ctx.Err())
}

// checkOrphan refuses what a slip of the hand could name: to subscribe with an ID takes
// that framework over, whosever it is. It returns the other frameworks of the same name.
func (p *process) checkOrphan(ctx context.Context, id string) (namesakes []string, err error) {
	response, err := p.operate(ctx, masterpb.Call_GET_FRAMEWORKS)
	if err != nil {
		return nil, fmt.Errorf("ask Mesos for its frameworks: %w", err)
	}
	found := false
	for _, f := range response.GetGetFrameworks().GetFrameworks() {
		switch info := f.GetFrameworkInfo(); {
		case info.GetName() != p.config.FrameworkName:
		case info.GetId().GetValue() != id:
			namesakes = append(namesakes, info.GetId().GetValue())
		case f.GetConnected():
			return nil, fmt.Errorf("a scheduler is driving framework %s: tear it down through that scheduler's API, or stop the scheduler first", id)
		default:
			found = true
		}
	}
	if !found {
		return nil, fmt.Errorf("the master has no framework named %q with the ID %q: those of that name are %q", p.config.FrameworkName, id, namesakes)
	}
	return namesakes, nil
}

func (p *process) seed(ctx context.Context, change store.Change) error {
	s, err := newStore(p.config, "", p.log)
	if err != nil {
		return err
	}
	defer s.Close()
	if _, err := s.Acquire(ctx); err != nil {
		return err
	}
	return s.Apply(ctx, change)
}
