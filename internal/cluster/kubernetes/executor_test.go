//go:build e2e

package kubernetes_test

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes"
	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// execute is `bobbin executor` with no NM. It prints what it is given. Each lease runs an imagined
// container until the scheduler lets it go, and a drain waits for those.
func execute(args []string) error {
	if len(args) == 2 && args[0] == "--"+kubernetes.InstallFlag {
		self, err := os.Executable()
		if err != nil {
			return err
		}
		return os.Symlink(self, filepath.Join(args[1], "bobbin"))
	}
	terminated, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	host, err := kubernetes.NewHost(terminated.Done(), logrus.StandardLogger())
	if err != nil {
		return err
	}
	ctx, end := context.WithCancel(context.Background())
	defer end()
	e := &executor{Host: host, leases: map[string]bool{}, end: end}
	return host.Run(ctx, e.obey)
}

type executor struct {
	cluster.Host
	id       string
	leases   map[string]bool
	draining bool
	end      func()
}

func (e *executor) obey(order cluster.Order) {
	switch o := order.(type) {
	case cluster.Launch:
		e.launch(o)
	case cluster.Kill:
		if o.ID == e.id {
			e.draining = true
			e.Report(cluster.Status{ID: e.id, State: cluster.Stopping})
			time.AfterFunc(o.Grace, e.stop)
		} else if e.leases[o.ID] {
			delete(e.leases, o.ID)
			e.Release(ledger.Release{Lease: o.ID, Containers: []ledger.Container{{ID: "container_1", Complete: true}}})
		}
	case cluster.Message:
		fmt.Printf("message %s\n", o.Encode())
	case cluster.Shutdown:
		fmt.Println("shutdown:", o.Cause)
		e.end()
	}
	if e.SetIdle(len(e.leases) == 0); e.draining && len(e.leases) == 0 {
		go e.stop()
	}
}

func (e *executor) launch(l cluster.Launch) {
	if l.Data.Lease != nil {
		e.leases[l.ID] = true
		fmt.Println("lease", l.ID)
		return
	}
	e.id = l.ID
	fmt.Printf("launch %s on %s with %s\n", l.ID, l.Hostname, l.Data.Encode())
	port := 0
	if task.IsNode(l.ID) {
		port = l.Data.Node.Ports[nodePort]
	} else {
		port = l.Data.Service.Ports[servicePort]
	}
	e.Report(cluster.Status{ID: l.ID, State: cluster.Running, Address: fmt.Sprint(l.Hostname, ":", port)})
}

func (e *executor) stop() {
	e.Report(cluster.Status{ID: e.id, State: cluster.Stopped, Message: "it has drained"})
	_ = e.Flush(context.Background()) // It fails only when its context ends.
	e.end()
}
