package nmexecutor

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos"
)

// This file is the only one of the executor that knows which cluster managers there are.

// InstallFlag is the flag of `bobbin executor` that asks for Install.
const InstallFlag = kubernetes.InstallFlag

// Run is the whole life of an executor that the cluster has started. It makes
// the process a subreaper, so the process must start no other children. When ctx
// ends, Run stops the node or service and returns. In a pod it first lets a node
// drain, for as long as the pod's grace period allows.
func Run(ctx context.Context, log logrus.FieldLogger) error {
	host, err := openHost(ctx, log)
	if err != nil {
		return err
	}
	if kubernetes.InPod() {
		ctx = context.WithoutCancel(ctx)
	}
	return run(ctx, host, log)
}

// CheckHandover finds out whether this binary could take over from the executor whose handover
// it reads. That executor starts it with CheckFlag before an upgrade. It changes nothing.
func CheckHandover(ctx context.Context, in io.Reader, out io.Writer, log logrus.FieldLogger) error {
	host, err := openHost(ctx, log)
	if err != nil {
		return err
	}
	return rehearse(ctx, host, in, out, log)
}

// Install copies this program into a folder, as "bobbin", and makes the sandbox beside it. That is how
// a pod's init container brings it into the site's Hadoop image.
func Install(dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return errors.Join(copyFile(self, filepath.Join(dir, "bobbin"), 0o755), os.MkdirAll(filepath.Join(dir, kubernetes.SandboxName), 0o755))
}

func openHost(ctx context.Context, log logrus.FieldLogger) (cluster.Host, error) {
	if kubernetes.InPod() {
		return kubernetes.NewHost(ctx.Done(), log)
	}
	return mesos.NewHost(log)
}
