//go:build e2e

// Package e2e runs the bobbin binary against real Hadoop and local-mesos.
package e2e

import (
	"context"
	"flag"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/internal/localcluster"
	"github.com/bobbin-project/bobbin/internal/localhadoop"
)

var (
	binary string
	hadoop *localhadoop.Home

	total use // of the metered tests

	all = flag.Bool("all", false, "run the long tests too")
)

// long keeps a test out of the default suite.
func long(t *testing.T) {
	if !*all {
		t.Skip("runs with scripts/test --all")
	}
}

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "bobbin-e2e-")
	if err != nil {
		log.Fatal(err)
	}
	binary = filepath.Join(dir, "bobbin")
	if err = localcluster.Build(context.Background(), binary); err == nil {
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
	if whole := *all && flag.Lookup("test.run").Value.String() == ""; whole && total.leased > 1.10*total.used {
		log.Print("FAIL: that is more than 1.10")
		status = 1
	}
	_ = os.RemoveAll(dir)
	os.Exit(status)
}
