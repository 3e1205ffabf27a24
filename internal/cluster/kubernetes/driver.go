package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/platform/sleep"
)

const (
	driverRecord = "driver"
	// signInterval is how often the driver shows that it lives. Another takes it for dead after silentLooks.
	signInterval = 2 * time.Second
	silentLooks  = 10
	lookInterval = signInterval / 4
)

// driver is the record by which a scheduler says that it drives the pods of its name. A store has
// one writer, but nothing else keeps two schedulers with two stores from fighting over the same pods.
type driver struct {
	records cluster.Records
	id      string
	store   string // It is the serial of this scheduler's.
	silent  string // It is the version of another's record that was last found silent.
}

type rival struct{ id string }

func (r rival) Error() string {
	return fmt.Sprintf("a scheduler with another store is driving %s: stop it, or give this one another frameworkName or namespace", r.id)
}

func isRival(err error) bool { return errors.As(err, new(rival)) }

func (d *driver) get(ctx context.Context) (r cluster.Record, foreign bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if r, err = d.records.Get(ctx, driverRecord); errors.Is(err, fs.ErrNotExist) {
		return cluster.Record{Name: driverRecord}, false, nil
	}
	store, _, _ := strings.Cut(string(r.Data), "\n")
	return r, err == nil && store != d.store, err
}

// check returns the record once it is this scheduler's to write.
func (d *driver) check(ctx context.Context) (cluster.Record, error) {
	first, foreign, err := d.get(ctx)
	for looks := 0; foreign && first.Version != d.silent && looks < silentLooks; looks++ {
		sleep.For(ctx, lookInterval)
		switch now, foreign, err := d.get(ctx); {
		case !foreign:
			return now, err
		case now.Version != first.Version:
			return now, rival{d.id}
		}
	}
	d.silent = first.Version
	return first, err
}

func (d *driver) sign(ctx context.Context) error {
	r, err := d.check(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	r.Data = fmt.Append(nil, d.store, "\n", time.Now().UnixNano())
	_, err = d.records.Put(ctx, r)
	return err
}

// keep signs until ctx ends or a rival shows. It also finds an API server that hangs, which no watch would.
func (d *driver) keep(ctx context.Context) error {
	for signed := time.Now(); sleep.For(ctx, signInterval); {
		switch err := d.sign(ctx); {
		case err == nil:
			signed = time.Now()
		case isRival(err), time.Since(signed) > 2*callTimeout:
			return err
		}
	}
	return context.Cause(ctx)
}
