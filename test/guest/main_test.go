//go:build guest

// Package guest_test runs what needs a kernel of its own: a kubelet with containerd, an agent of Apache Mesos, Docker,
// LinuxContainerExecutor, cgroups and systemd. Those are in a virtual machine. All masters and the clients are outside.
package guest_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localkubernetes"
	"github.com/bobbin-project/bobbin/internal/local/usercache"
	"github.com/bobbin-project/bobbin/test/kit/guest"
	"github.com/bobbin-project/bobbin/test/kit/program"
)

const (
	// patience only bounds a step that has gone wrong. An emulated JVM takes a minute to start.
	patience = 10 * time.Minute
	poll     = time.Second
)

var (
	dist    = flag.String("dist", "../../dist", "the folder that scripts/package has filled")
	cgroups = flag.Int("cgroups", 2, "the version of the guest's cgroups")

	// With these, the tests of Kubernetes run on a cluster of the user's, and no guest is started.
	address     = flag.String("address", "", "use the cluster that $KUBECONFIG names, whose pods reach this machine at this address")
	hadoopImage = flag.String("hadoop-image", "apache/hadoop:3.4.1", "with -address: an image with Hadoop in /opt/hadoop")
	bobbinImage = flag.String("bobbin-image", "", "with -address: the repository to which the image of -dist was pushed")

	hadoop *localhadoop.Home
	image  guest.Image
	// tools has kubectl and helm, and nodePrograms the kubelet and its kin.
	tools, nodePrograms string
	// releaseDist has the packages of the last release.
	releaseDist string
)

func TestMain(m *testing.M) {
	flag.Parse()
	if err := prepare(context.Background(), logrus.StandardLogger()); err != nil {
		log.Fatal(err)
	}
	m.Run()
	leaveCluster()
}

// prepare fetches all that the tests need, since their own network leads nowhere else.
func prepare(ctx context.Context, log logrus.FieldLogger) (err error) {
	if hadoop, err = localhadoop.Install(ctx, log); err != nil {
		return err
	}
	if tools, err = localkubernetes.Install(ctx, log); err != nil {
		return err
	}
	if *address != "" {
		if *bobbinImage == "" || os.Getenv("KUBECONFIG") == "" {
			return errors.New("-address needs -bobbin-image and the variable KUBECONFIG")
		}
		return nil
	}
	if nodePrograms, err = localkubernetes.InstallNode(ctx, log); err != nil {
		return err
	}
	if image, err = guest.BuildImage(ctx, log); err != nil {
		return err
	}
	if releaseDist, err = usercache.Dir(ctx, log, "packages-"+program.Release, func(dir string) error { return packageRelease(ctx, dir) }); err != nil {
		return err
	}
	return guest.Isolate()
}

func needsGuest(t *testing.T) {
	if *address != "" {
		t.Skip("it needs to be root on the machine")
	}
}

// packaged returns the one file of scripts/package that matches.
func packaged(t *testing.T, dir, pattern string) string {
	t.Helper()
	found, err := filepath.Glob(filepath.Join(dir, pattern))
	require.NoError(t, err)
	require.Len(t, found, 1, "%s must have one %s: have scripts/package fill an empty folder, and name it", dir, pattern)
	return found[0]
}

// await waits until none of the assertions in check fails.
func await(t *testing.T, what string, check func(t *assert.CollectT)) {
	t.Helper()
	t.Log(time.Now().Format(time.TimeOnly), " waiting for ", what)
	require.EventuallyWithT(t, check, patience, poll, "waiting for %s", what)
}

// output runs a command that must succeed, and returns its stdout.
func output(t require.TestingT, cmd *exec.Cmd) string {
	out, err := cmd.Output()
	if failure := new(exec.ExitError); errors.As(err, &failure) {
		err = fmt.Errorf("%v: %w\n%s%s", cmd.Args, err, out, failure.Stderr)
	}
	require.NoError(t, err)
	return string(out)
}

// keptOnFailure returns a folder that stays if the test fails.
func keptOnFailure(t *testing.T) string {
	dir, err := os.MkdirTemp("", "bobbin-guest-") //nolint:usetesting // t.TempDir would go on failure too
	require.NoError(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("the test's files are in", dir)
		} else {
			assert.NoError(t, os.RemoveAll(dir))
		}
	})
	return dir
}

// unpackDeb unpacks the package for this machine into dir, and returns the path of its program.
func unpackDeb(t *testing.T, dir string) string {
	output(t, exec.CommandContext(t.Context(), "dpkg-deb", "--extract", packaged(t, *dist, "bobbin_*_amd64.deb"), dir))
	return filepath.Join(dir, "usr/bin/bobbin")
}
