package localmesos

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/test/kit/mesosfault"
)

const patience = 20 * time.Second

// optionsVariable makes the test binary a local-mesos that a test can kill.
const optionsVariable = "LOCAL_MESOS_OPTIONS"

func TestMain(m *testing.M) {
	InitIfAsked()
	if os.Getenv(executorVariable) != "" {
		fmt.Println(runExecutor())
		os.Exit(1)
	}
	if text := os.Getenv(optionsVariable); text != "" {
		var o Options
		if err := json.Unmarshal([]byte(text), &o); err != nil {
			panic(err)
		}
		fmt.Println(Run(context.Background(), o))
		os.Exit(1)
	}
	m.Run()
}

var oneAgent = Agent{Hostname: "127.0.0.2", Resources: "cpus:4;mem:4096;ports:[31000-31099]"}

type cluster struct {
	Options
	faults mesosfault.Faults
	t      *testing.T
	stop   func()
}

func newCluster(t *testing.T, agents ...Agent) *cluster {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	dir := t.TempDir()
	require.NoError(t, os.Chmod(filepath.Dir(dir), 0o755)) // for commands of another user
	return &cluster{t: t, faults: mesosfault.Faults{WorkDir: dir}, Options: Options{Listen: listener.Addr().String(), WorkDir: dir, Agents: agents}}
}

func start(t *testing.T, agents ...Agent) *cluster {
	t.Helper()
	return newCluster(t, agents...).run()
}

func (c *cluster) run() *cluster {
	t := c.t
	log := logrus.New()
	log.SetOutput(t.Output())
	c.Log = log
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		assert.NoError(t, Run(ctx, c.Options))
	}()
	c.stop = func() {
		cancel()
		<-done
	}
	t.Cleanup(c.stop)
	awaitHealth(t, c.Listen)
	return c
}

func awaitHealth(t *testing.T, address string) {
	t.Helper()
	require.Eventually(t, func() bool {
		response, err := http.Get("http://" + address + "/health")
		if err != nil {
			return false
		}
		defer response.Body.Close()
		return response.StatusCode == http.StatusOK
	}, patience, 5*time.Millisecond)
}
