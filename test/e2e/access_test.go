//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/platform/zookeeper"
)

func TestContainerOnTheSchedulersHostIsRefused(t *testing.T) {
	needsMesos(t)
	worker := stranger(t)
	r := newRig(t, localcluster.Options{Agents: fourGB, Config: "nmInstances: {zero: 1}\nframeworkUser: " + worker + "\n"})
	r.admitStrangers()
	r.rewrite(r.ConfigFile, "restApiTokenFile: "+r.TokenFile()+"\n", "")
	r.startManager()
	require.NoError(t, r.StartRM(r.ctx))
	require.NoError(t, r.StartScheduler(r.ctx))
	r.Token = strings.TrimSpace(r.read(r.Path("state", "api-token")))
	require.NoError(t, r.AwaitNodes(r.ctx, 1))
	nodes := r.nodes()

	script := fmt.Sprintf(`call() { curl -s --noproxy '*' -o /dev/null -w '%%{http_code} ' -H 'Content-Type: application/json' "$@"; }
call %[1]s/api/state
call -X PUT %[1]s/api/cluster/flexup -d '{"profile": "zero", "instances": 1}'
call -X POST %[1]s/api/framework/shutdown/framework
call -X POST %[1]s/api/framework/shutdown/framework -H 'Authorization: Bearer Operators'
%[2]s status --server %[1]s
`, r.API, r.share(binary))
	require.NoError(t, os.WriteFile(r.Path("job.sh"), []byte(script), 0o644))
	output := r.runAsContainer("sh " + r.Path("job.sh"))

	assert.Regexp(t, "^401 401 401 401 ", output)
	if os.Geteuid() == 0 { // else the job has the scheduler's user, and with it the token's file
		assert.Regexp(t, "wants a token.*permission denied", output)
	}
	assert.Contains(t, r.read(r.Path("scheduler.log")), "refused a wrong token from 127.0.0.1")
	assert.Equal(t, nodes, r.nodes())
	assert.Contains(t, outputOf(t, "", binary, "nodes", "--server", r.API), agentA.Hostname, "the scheduler's user needs no setting")
}

// znodesAreClosed gives each scheduler a folder of its own, as on two machines, and no credentials.
func (r *storeRig) znodesAreClosed(server, root string) {
	t := r.t
	machine := func() (c *contender, passwordFile string) {
		c, dir := r.contender("haEnabled: true"), t.TempDir()
		c.env = []string{"STATE_DIRECTORY=" + dir}
		return c, filepath.Join(dir, "zk-auth")
	}
	as := func(credentials string, calls func(*zk.Conn) error) error {
		client := zookeeper.New(zookeeper.Ensemble{Servers: []string{server}, Credentials: credentials}, patience)
		defer client.Close()
		return client.Do(t.Context(), calls)
	}
	// znodes returns those of the store, and the election's.
	znodes := func(leader *contender, passwordFile string) (all []string, credentials string) {
		text, err := os.ReadFile(passwordFile)
		require.NoError(t, err)
		credentials = strings.TrimSpace(string(text))
		assert.NotContains(t, leader.logged(), credentials)
		require.NoError(t, as(credentials, func(conn *zk.Conn) error {
			all = append(treeOf(t, conn, root), electionOf(t, conn, leader))
			return nil
		}))
		return all, credentials
	}
	assertClosed := func(leader *contender, passwordFile string) {
		all, _ := znodes(leader, passwordFile)
		require.Greater(t, len(all), 5)
		for _, znode := range all {
			assert.ErrorIs(t, as("", func(conn *zk.Conn) error { _, _, err := conn.Get(znode); return err }), zk.ErrNoAuth, znode)
			assert.ErrorIs(t, as("", func(conn *zk.Conn) error { _, err := conn.Set(znode, nil, -1); return err }), zk.ErrNoAuth, znode)
		}
	}

	first, firstFile := machine()
	first.start().leads().add("a")
	r.awaitSleeper()
	assertClosed(first, firstFile)

	second, secondFile := machine()
	second.start()
	require.Eventually(t, func() bool { return second.Err() != nil }, patience, poll, "one that could never take over does not pass for a standby")
	assert.Contains(t, second.logged(), "a password that is not in "+secondFile+": copy the file")
	outputOf(t, "", "cp", firstFile, secondFile)
	second.start().follows(first)
	first.Stop(patience)
	assert.Equal(t, 1, second.leads().count("a"))

	// The last release left all open, and no password.
	all, credentials := znodes(second, secondFile)
	second.Stop(patience)
	require.NoError(t, as(credentials, func(conn *zk.Conn) error {
		for _, znode := range append(treeOf(t, conn, root), all[len(all)-1]) {
			_, err := conn.SetACL(znode, zk.WorldACL(zk.PermAll), -1)
			require.NoError(t, err)
		}
		return nil
	}))
	third, thirdFile := machine()
	export := exec.CommandContext(t.Context(), binary, "state", "export", "--config", third.config)
	export.Env = append(os.Environ(), third.env...)
	require.NoError(t, export.Run())
	assert.NoFileExists(t, thirdFile, "to read makes no password")
	assert.Equal(t, 1, third.start().leads().count("a"))
	assertClosed(third, thirdFile)
	r.requireOneStartEach()
}

func treeOf(t *testing.T, conn *zk.Conn, root string) []string {
	names, _, err := conn.Children(root)
	require.NoError(t, err)
	all := []string{root}
	for _, name := range names {
		all = append(all, treeOf(t, conn, path.Join(root, name))...)
	}
	return all
}

// electionOf returns the znode that names the leader. Those of other tests are closed to conn.
func electionOf(t *testing.T, conn *zk.Conn, leader *contender) string {
	const root = "/bobbin-elections"
	names, _, err := conn.Children(root)
	require.NoError(t, err)
	for _, name := range names {
		var seat struct{ URL string }
		if data, _, _ := conn.Get(path.Join(root, name)); json.Unmarshal(data, &seat) == nil && seat.URL == leader.api {
			return path.Join(root, name)
		}
	}
	require.FailNow(t, "no election names the leader")
	return ""
}
