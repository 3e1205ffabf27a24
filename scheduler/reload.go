package scheduler

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/core"
)

// loaded is a config that is in force. It never changes.
type loaded struct {
	*conf.Config
	core     core.Config
	at       time.Time
	warnings []conf.Fault
}

func (p *process) adopt(config *conf.Config, warnings []conf.Fault) error {
	translated, err := p.translate(config)
	if err != nil {
		return err
	}
	p.current.Store(&loaded{config, translated, time.Now(), warnings})
	for _, warning := range warnings {
		p.log.Warn(warning)
	}
	return nil
}

// reload reads the config's file again. A bad one changes nothing.
func (p *process) reload() error {
	p.reloading.Lock()
	defer p.reloading.Unlock()
	config, warnings, err := p.config.Reload()
	if err == nil {
		err = p.adopt(config, warnings)
	}
	if err != nil {
		p.log.Errorf("the config stays as it was: %v", err)
		return err
	}
	p.log.Infof("reloaded %s", config.File)
	if s := p.leading.Load(); s != nil {
		s.events.put(s.reconfigure)
	}
	return nil
}

func (p *process) reloadOn(ctx context.Context, signals <-chan os.Signal) {
	for {
		select {
		case <-signals:
			_ = p.reload() // which has logged it
		case <-ctx.Done():
			return
		}
	}
}

func (s *scheduler) reconfigure(r *round) {
	config := s.current.Load()
	r.core.Reconfigure(config.core)
	s.estimators.Configure(config.Estimators, filepath.Dir(config.File))
}
