//go:build e2e

package helm_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localkubernetes"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
)

// All tests share one cluster, and each has a namespace of its own.
var (
	kubernetes *localkubernetes.Cluster
	binDir     string
)

func TestMain(m *testing.M) {
	if err := withCluster(m); err != nil {
		log.Fatal(err)
	}
}

func withCluster(m *testing.M) error {
	dir, err := os.MkdirTemp("", "bobbin-helm-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if binDir, err = localkubernetes.Install(context.Background(), logrus.StandardLogger()); err != nil {
		return err
	}
	// These tests are about what the chart installs, so a scheduler's pod runs no scheduler.
	kubernetes, err = localkubernetes.Start(context.Background(), localkubernetes.Options{
		Agents: []localmesos.Agent{{Hostname: "127.0.0.2", Resources: "cpus:64;mem:65536"}}, WorkDir: dir, Binary: "/bin/false",
	})
	if err != nil {
		return err
	}
	defer kubernetes.Close()
	m.Run()
	return nil
}

// try runs helm or kubectl as the cluster's administrator. Its error has the standard error.
func try(t *testing.T, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), filepath.Join(binDir, program), args...)
	var stderr strings.Builder
	cmd.Env, cmd.Stderr = append(os.Environ(), "KUBECONFIG="+kubernetes.Kubeconfig, "KUBECACHEDIR="+t.TempDir()), &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%w: %s%s", err, output, &stderr)
	}
	return string(output), err
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := try(t, program, args...)
	require.NoError(t, err, args)
	return output
}

func apply(t *testing.T, format string, args ...any) {
	t.Helper()
	require.NoError(t, kubernetes.Client.Apply(t.Context(), fmt.Appendf(nil, format, args...)))
}

func newNamespace(t *testing.T, name, podSecurity string) {
	apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: %s}}}", name, podSecurity)
}

func await(t *testing.T, what string, check func(t *assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, time.Minute, 50*time.Millisecond, "waiting for "+what)
}
