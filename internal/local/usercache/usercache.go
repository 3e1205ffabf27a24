// Package usercache keeps what the demo and the tests fetch or build once.
package usercache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/internal/platform/sleep"
)

// Dir returns the folder of that name in the user's cache. If it is missing or empty, fill makes
// its content under another name, so that the folder is never seen in part. Runs that want the
// same folder take turns.
func Dir(ctx context.Context, log logrus.FieldLogger, name string, fill func(dir string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no place to keep %s: %w", name, err)
	}
	dir := filepath.Join(cache, "bobbin", name)
	if filled(dir) {
		return dir, nil
	}
	turn, err := lock(ctx, log, dir+".lock")
	if err != nil {
		return "", err
	}
	defer turn.Close()
	if filled(dir) {
		return dir, nil
	}
	partial := dir + ".partial"
	if err := errors.Join(os.RemoveAll(dir), os.RemoveAll(partial), os.Mkdir(partial, 0o755)); err != nil {
		return "", err
	}
	if err := fill(partial); err != nil {
		return "", err
	}
	return dir, os.Rename(partial, dir)
}

func filled(dir string) bool {
	files, _ := os.ReadDir(dir)
	return len(files) > 0
}

// lock locks path until the file is closed or this process ends.
func lock(ctx context.Context, log logrus.FieldLogger, path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	f, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	for first := true; ; first = false {
		err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return f, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			f.Close()
			return nil, fmt.Errorf("locking %s: %w", path, err)
		}
		if first {
			log.Info("Waiting for another run of Bobbin, which is fetching the same")
		}
		if !sleep.For(ctx, 100*time.Millisecond) {
			f.Close()
			return nil, context.Cause(ctx)
		}
	}
}
