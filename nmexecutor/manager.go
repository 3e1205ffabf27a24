package nmexecutor

import (
	"context"
	"io"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/internal/cluster/mesos"
)

// This file is the only one of the executor that knows which cluster managers there are.

// Run is the whole life of an executor that the cluster has started. It makes
// the process a subreaper, so the process must start no other children. When ctx
// ends, Run stops the node or service and returns.
func Run(ctx context.Context, log logrus.FieldLogger) error {
	host, err := mesos.NewHost(log)
	if err != nil {
		return err
	}
	return run(ctx, host, log)
}

// CheckHandover finds out whether this binary could take over from the executor whose handover
// it reads. That executor starts it with CheckFlag before an upgrade. It changes nothing.
func CheckHandover(ctx context.Context, in io.Reader, out io.Writer, log logrus.FieldLogger) error {
	host, err := mesos.NewHost(log)
	if err != nil {
		return err
	}
	return rehearse(ctx, host, in, out, log)
}
