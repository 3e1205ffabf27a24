//go:build e2e

// Package e2e runs the bobbin binary against real Hadoop, on a local Mesos or Kubernetes.
package e2e

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/test/kit/program"
)

var (
	binary string
	hadoop *localhadoop.Home

	borrowedMesos = os.Getenv("BOBBIN_MESOS")

	total use // of the metered tests

	all          = flag.Bool("all", false, "run the long tests too")
	onKubernetes = flag.Bool("kubernetes", false, "run on a local Kubernetes in place of Mesos")
)

// long keeps a test out of the default suite.
func long(t *testing.T) {
	if !*all {
		t.Skip("runs with scripts/test --all")
	}
}

// longOnMesos is for a test that the default suite runs on Kubernetes, and has no time to run twice.
func longOnMesos(t *testing.T) {
	if !*onKubernetes {
		long(t)
	}
}

// needsMesos keeps a test off Kubernetes. Most tests run on either manager.
func needsMesos(t testing.TB) {
	if *onKubernetes {
		t.Skip("it is about what only Mesos has")
	}
}

// breaksMesos keeps a test off a Mesos that it does not run itself.
func breaksMesos(t *testing.T) {
	if needsMesos(t); borrowedMesos != "" {
		t.Skip("it cannot cause its faults at BOBBIN_MESOS")
	}
}

func startManager(t testing.TB, cluster *localcluster.Cluster) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	err := cluster.StartManager(ctx)
	if errors.Is(err, localcluster.ErrTooSmall) {
		t.Skip(err)
	}
	require.NoError(t, err)
}

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "bobbin-e2e-")
	if err != nil {
		log.Fatal(err)
	}
	binary = filepath.Join(dir, "bobbin")
	// The schedulers keep the secrets that they make there, and not in /var/lib/bobbin.
	if err = cmp.Or(os.Setenv("STATE_DIRECTORY", dir), program.Build(context.Background(), binary)); err == nil {
		hadoop, err = localhadoop.Install(context.Background(), logrus.StandardLogger())
	}
	status := 1
	if err != nil {
		log.Print(err)
	} else {
		status = m.Run()
	}
	if total.used > 0 {
		log.Print("all metered jobs: ", total)
	}
	limit := 1.10
	if *onKubernetes { // Leases linger there.
		limit = 1.25
	}
	if whole := *all && flag.Lookup("test.run").Value.String() == ""; whole && total.leased > limit*total.used {
		log.Printf("FAIL: that is more than %.2f", limit)
		status = 1
	}
	_ = os.RemoveAll(dir)
	os.Exit(status)
}
