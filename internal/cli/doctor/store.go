package doctor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sirupsen/logrus"
	"golang.org/x/sys/unix"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/platform/outage"
	"github.com/bobbin-project/bobbin/scheduler"
)

// store is what the scheduler's store holds.
type store struct {
	frameworkID string
	locked      bool // A scheduler has the local store open, so it cannot be read.
}

// askStore exports the store, which takes it from nobody.
func askStore(ctx context.Context, config *conf.Config) (store, error) {
	if place := config.Store(); place.Scheme == "file" {
		if err := writable(filepath.Join(place.Path, "state.db")); err != nil {
			return store{}, err
		}
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	log := logrus.New()
	log.SetOutput(io.Discard)
	log.AddHook(impatience(giveUp))

	if err := scheduler.ProbeState(ctx, config, log); err != nil {
		return store{}, err
	}
	var backup bytes.Buffer
	switch err := scheduler.ExportState(ctx, config, log, &backup); {
	case err == nil:
	case errors.Is(err, scheduler.ErrStoreEmpty):
		return store{}, nil
	case errors.Is(err, scheduler.ErrStoreInUse):
		return store{locked: true}, nil
	default:
		return store{}, err
	}
	var state struct{ FrameworkID string }
	err := json.Unmarshal(backup.Bytes(), &state)
	return store{frameworkID: state.FrameworkID}, err
}

// impatience ends the wait for a store that is away, with the cause that the store logs.
type impatience context.CancelCauseFunc

func (impatience) Levels() []logrus.Level { return []logrus.Level{logrus.WarnLevel} }

func (giveUp impatience) Fire(entry *logrus.Entry) error {
	if cause := outage.Cause(entry); cause != nil {
		giveUp(cause)
	}
	return nil
}

// writable tells whether this user could write the file at path, or make it and its folders.
func writable(path string) error {
	for {
		_, err := os.Stat(path)
		if errors.Is(err, fs.ErrNotExist) && path != filepath.Dir(path) {
			path = filepath.Dir(path)
			continue
		}
		if err != nil {
			return err
		}
		if err := unix.Access(path, unix.W_OK); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	}
}

func (s *survey) checkStore(v *verdict) {
	s.checkZKPassword(v)
	place, state := s.config.Store(), s.store.value
	usable := "can be read"
	if place.Scheme == "file" || place.Scheme == "hdfs" {
		usable = "can be written"
	}
	switch {
	case s.store.err != nil && place.Scheme == "file":
		v.fault("%s cannot be used: %v", place, s.store.err).fix("give the scheduler's user the folder %s, or point stateStore elsewhere", place.Path)
	case s.store.err != nil:
		v.fault("%s cannot be used: %v", place, s.store.err).fix("see that it runs and lets this user in, or point stateStore elsewhere")
	case state.locked:
		v.pass("%s is in use by a scheduler", place)
	case state.frameworkID != "":
		v.pass("%s %s, and holds %s %s", place, usable, s.per("the framework", "the state of"), state.frameworkID)
	default:
		v.pass("%s %s, and is ready for a first start", place, usable)
	}
}
