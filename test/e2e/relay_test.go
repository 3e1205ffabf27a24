//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/yarnproto"
	"github.com/bobbin-project/bobbin/yarnproto/site"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

// init lets the test binary be a container's command.
func init() {
	if len(os.Args) == 2 && os.Args[1] == "pose-as-nodemanager" {
		if err := poseAsNodeManager(); err != nil {
			fmt.Println(err)
		}
		os.Exit(0)
	}
}

// poseAsNodeManager uses what YARN gives each container: its NM's name and configuration.
func poseAsNodeManager() error {
	conf, err := site.Load(os.Getenv("HADOOP_CONF_DIR"))
	if err != nil {
		return err
	}
	relay, err := yarnproto.NewClient(conf)
	if err != nil {
		return err
	}
	defer relay.Close()
	port, err := strconv.Atoi(os.Getenv("NM_PORT"))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()

	node := &yarnpb.NodeIdProto{Host: new(os.Getenv("NM_HOST")), Port: new(int32(port))}
	_, err = relay.NodeHeartbeat(ctx, &yarnpb.NodeHeartbeatRequestProto{NodeStatus: &yarnpb.NodeStatusProto{NodeId: node}})
	fmt.Println("heartbeat:", err)
	_, err = relay.RegisterNodeManager(ctx, &yarnpb.RegisterNodeManagerRequestProto{NodeId: node})
	fmt.Println("register:", err)
	fmt.Println("unregister:", relay.UnregisterNodeManager(ctx, node))
	return nil
}

// runAsContainer returns what a command prints as the AM of a new application.
func (r *rig) runAsContainer(command string) string {
	apps := r.Hadoop.WebURL() + "/ws/v1/cluster/apps"
	id := ask[map[string]any](r, r.t, http.MethodPost, apps+"/new-application?user.name=ada", "")["application-id"]
	out := r.Path(fmt.Sprint(id))
	ask[any](r, r.t, http.MethodPost, apps+"?user.name=ada", fmt.Sprintf(`{
		"application-id": %q, "max-app-attempts": 1, "resource": {"memory": 1024, "vCores": 1},
		"am-container-spec": {"commands": {"command": "%s >%[3]s.part 2>&1; mv %[3]s.part %[3]s"}}
	}`, id, command, out))
	r.await("the container's output", func(t *assert.CollectT) { assert.FileExists(t, out) })
	return r.read(out)
}

// stranger is a user for the nodes who is not the scheduler's. Only root can switch to one.
func stranger(t *testing.T) string {
	me, err := user.Current()
	require.NoError(t, err)
	if me.Uid != "0" {
		return me.Username
	}
	return "nobody"
}

// share copies a file or folder to where other users can read it, and returns the copy.
func (r *rig) share(path string) string {
	copied := r.Path("shared-" + filepath.Base(path))
	out, err := exec.Command("sh", "-c", `cp -RL "$1" "$2" && chmod -R a+rX "$2"`, "sh", path, copied).CombinedOutput()
	require.NoError(r.t, err, "%s", out)
	return copied
}

// admitStrangers lets a node run as another user than the test's.
func (r *rig) admitStrangers() {
	r.rewrite(r.ConfigFile, hadoop.Dir, r.share(hadoop.Dir))
	for _, dir := range []string{"", "hadoop", "hadoop/tmp", "hadoop/logs"} {
		require.NoError(r.t, os.Chmod(r.Path(dir), 0o777|os.ModeSticky))
	}
}

func TestANodeRunsAsFrameworkUserAndItsContainersCannotSpeakThroughTheRelay(t *testing.T) {
	needsMesos(t)
	const password = "hunter2#"
	worker := stranger(t)
	r := newRig(t, localcluster.Options{
		Agents: fourGB, Config: "nmInstances: {zero: 1}\nframeworkUser: " + worker + "\n",
		Hadoop: localhadoop.Options{Properties: map[string]string{"yarn.nodemanager.admin-env": "TOLD=${a.password}"}},
	})
	r.admitStrangers()
	r.rewrite(r.ConfigFile, "jvmMaxMemoryMB: 512", "jvmMaxMemoryMB: 512, jvmOpts: '-Da.password="+password+"'")
	nodes := r.up(1).nodes()
	self, err := os.Executable()
	require.NoError(t, err)

	const hungUp = `: .*(closed without an answer|connection reset|broken pipe).*\n`
	require.Regexp(t, "^heartbeat"+hungUp+"register"+hungUp+"unregister"+hungUp+"$", r.runAsContainer(r.share(self)+" pose-as-nodemanager"))
	assert.Equal(t, 1, strings.Count(r.read(r.SandboxFiles("stderr")[0]), "not from the NodeManager's own process"))

	// The node goes on. Its containers have the NM's user, and the NM has got its secret.
	assert.Equal(t, worker+" "+password+"\n", r.runAsContainer("echo $(id -un) $(printenv TOLD)"))
	r.awaitOverheadOnly(1)
	assert.Equal(t, nodes, r.nodes())
	commandLines := fmt.Sprint(r.Processes())
	assert.Contains(t, commandLines, nmProcess)
	assert.NotContains(t, commandLines, "hunter2")
	assert.Contains(t, r.read(r.SandboxFiles("stdout")[0]), "Registered with ResourceManager")
}
