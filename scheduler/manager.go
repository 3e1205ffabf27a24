package scheduler

import (
	"context"
	"fmt"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/kubeapi"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/records"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos"
	"github.com/bobbin-project/bobbin/internal/core"
)

// This file is the only one of the scheduler that knows which cluster managers there are.

func openCluster(config *conf.Config, log logrus.FieldLogger) (cluster.Cluster, error) {
	if config.OnKubernetes() {
		return kubernetes.New(config, log)
	}
	return mesos.New(config, log)
}

// secretsOfLaunches returns how a launch goes into a backup and comes out of it. A backup must
// hold no secret, and only the manager can find those in a launch's template.
func secretsOfLaunches(config *conf.Config) (hide, restore func(*core.Launch) error) {
	if config.OnKubernetes() {
		return kubernetes.HideSecrets, nil
	}
	return mesos.HideSecrets, func(launch *core.Launch) error { return mesos.RestoreSecrets(config, launch) }
}

// fitToOrphan checks that the ID is that of a framework with no scheduler, and changes the
// config so that a scheduler on it can take that framework over.
func fitToOrphan(ctx context.Context, config *conf.Config, id string, log logrus.FieldLogger) error {
	if own := kubernetes.ID(config); config.OnKubernetes() {
		if id != own {
			return fmt.Errorf("%q is not the ID of this config, which is its namespace and its frameworkName: write %s", id, own)
		}
		return nil // The scheduler refuses to start if another drives those pods.
	}
	c, err := mesos.New(config, log)
	if err != nil {
		return err
	}
	defer c.Close()
	orphan, namesakes, err := c.Orphan(ctx, id)
	config.FrameworkUser, config.Checkpoint = orphan.User, orphan.Checkpoint
	config.Anchor = config.Anchor && namesakes == 0 // The anchor goes with the name, so it would be theirs.
	return err
}

// storeRecords and electionRecords are for a config on Kubernetes. They ask nobody yet.
func storeRecords(config *conf.Config) (cluster.Records, error) {
	return openRecords(config, records.ConfigMaps)
}

func electionRecords(config *conf.Config) (cluster.Records, error) {
	return openRecords(config, records.Leases)
}

func openRecords(config *conf.Config, kind func(client *kubeapi.Client, namespace, instance string) cluster.Records) (cluster.Records, error) {
	client, err := kubeapi.Open(config.Kubernetes.Kubeconfig)
	if err != nil {
		return nil, err
	}
	return kind(client, config.Kubernetes.Namespace, config.FrameworkName), nil
}
