package scheduler

import (
	"context"
	"io"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/scheduler/internal/store"
)

// The errors of ExportState that wrap one of these are no fault of the store's.
var (
	ErrStoreEmpty = store.ErrEmpty
	ErrStoreInUse = store.ErrInUse
)

// ExportState writes what the config's store holds as JSON. A scheduler may be running
// on a store in HDFS or ZooKeeper, but not on a local one.
func ExportState(ctx context.Context, config *conf.Config, log logrus.FieldLogger, w io.Writer) error {
	s, err := newStore(config, "", log)
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Export(ctx, w)
}

// ImportState fills the config's store with what ExportState wrote, from a store of any
// kind. It refuses one that is in use or not empty.
func ImportState(ctx context.Context, config *conf.Config, log logrus.FieldLogger, r io.Reader) error {
	s, err := newStore(config, "", log)
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Import(ctx, r)
}

func newStore(config *conf.Config, election string, log logrus.FieldLogger) (*store.Store, error) {
	return store.New(store.Options{Place: config.Store(), HadoopConfDir: config.HadoopConfDir, Election: election, Log: log})
}
