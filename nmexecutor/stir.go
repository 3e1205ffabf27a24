package nmexecutor

import (
	"context"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
	"golang.org/x/time/rate"
)

// A container's start or end takes a few stirs. An NM that logs without pause gets stirsPerSecond.
const (
	stirsPerSecond = 20
	stirBurst      = 40
)

// followWrites calls stir after each write to an open file or pipe, until ctx ends. Several writes may count as one.
func followWrites(ctx context.Context, written *os.File, stir func()) error {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return err
	}
	events := os.NewFile(uintptr(fd), "inotify")
	defer events.Close()
	defer context.AfterFunc(ctx, func() { events.Close() })()
	if _, err := unix.InotifyAddWatch(fd, fmt.Sprint("/proc/self/fd/", written.Fd()), unix.IN_MODIFY); err != nil {
		return err
	}
	pace, ignored := rate.NewLimiter(stirsPerSecond, stirBurst), make([]byte, 1024)
	for pace.Wait(ctx) == nil {
		if _, err := events.Read(ignored); err != nil && ctx.Err() == nil {
			return err
		}
		stir()
	}
	return nil
}
