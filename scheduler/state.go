package scheduler

import (
	"context"
	"fmt"
	"io"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/platform/zookeeper"
	"github.com/bobbin-project/bobbin/scheduler/internal/store"
)

// The errors of ExportState that wrap one of these are no fault of the store's.
var (
	ErrStoreEmpty = store.ErrEmpty
	ErrStoreInUse = store.ErrInUse
)

// ExportState writes what the config's store holds as JSON, without secrets. A scheduler
// may be running on any store but a local one.
func ExportState(ctx context.Context, config *conf.Config, log logrus.FieldLogger, w io.Writer) error {
	s, err := newStore(config, "", log)
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Export(ctx, w)
}

// ImportState fills the config's store with what ExportState wrote, from a store of any
// kind. It refuses one that is in use or not empty. The secrets come from config.
func ImportState(ctx context.Context, config *conf.Config, log logrus.FieldLogger, r io.Reader) error {
	if err := zookeeper.MakePassword(config, log); err != nil {
		return err
	}
	s, err := newStore(config, "", log)
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Import(ctx, r)
}

// ProbeState returns why this user could not keep the config's store in HDFS, or nil.
// It changes nothing, and passes a store of any other kind.
func ProbeState(ctx context.Context, config *conf.Config, log logrus.FieldLogger) error {
	s, err := newStore(config, "", log)
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Probe(ctx)
}

func newStore(config *conf.Config, election string, log logrus.FieldLogger) (_ *store.Store, err error) {
	place := config.Store()
	var ensemble zookeeper.Ensemble
	var records cluster.Records
	var where string
	switch place.Scheme {
	case "zk":
		ensemble, err = zookeeper.ForStore(config)
		place.Credentials = ensemble.Credentials
	case "kubernetes":
		records, err = storeRecords(config)
		where = fmt.Sprintf("%s (the ConfigMaps %s/%s-store-*)", place, config.Kubernetes.Namespace, config.FrameworkName)
	}
	if err != nil {
		return nil, err
	}
	hide, restore := secretsOfLaunches(config)
	return store.New(store.Options{
		Place: place, CredentialsFile: ensemble.File, HadoopConfDir: config.HadoopConfDir, Election: election, Log: log,
		Records: records, Where: where,
		OnExport: hide, OnImport: restore,
	})
}
