//go:build guest

package guest_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/test/kit/guest"
	"github.com/bobbin-project/bobbin/test/kit/program"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

// packageRelease has the last release build its own packages, with a version below any other.
func packageRelease(ctx context.Context, dist string) error {
	source, err := os.MkdirTemp("", "bobbin-release-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(source)
	if err := program.ReleaseSource(ctx, source); err != nil {
		return err
	}
	if out, err := exec.CommandContext(ctx, "env", "VERSION=0.0.0-0", filepath.Join(source, "scripts/package"), dist).CombinedOutput(); err != nil {
		return fmt.Errorf("package the release: %w\n%s", err, out)
	}
	return nil
}

// The guest is the scheduler's machine. Mesos, its agent and the RM are outside.
func TestDebIsInstalledUpgradedAndRemovedUnderSystemd(t *testing.T) {
	needsGuest(t)
	leaveCluster()
	dir := keptOnFailure(t)
	site, err := localcluster.New(localcluster.Options{
		Binary: unpackDeb(t, dir), Dir: dir, Home: hadoop, Hadoop: localhadoop.Options{Host: guest.Outside},
		Agents: []localmesos.Agent{{Hostname: "127.0.0.2", Resources: "cpus:4;mem:4096"}},
	})
	require.NoError(t, err)
	defer site.Close()
	require.NoError(t, site.StartManager(t.Context()))
	require.NoError(t, site.StartRM(t.Context()))

	g, err := guest.Boot(t.Context(), image, *cgroups, filepath.Join(dir, "console.log"))
	require.NoError(t, err)
	defer g.Close()
	defer func() {
		if t.Failed() {
			t.Log(g.Run("journalctl -u bobbin -n 40"))
		}
	}()
	require.NoError(t, g.Lend(site.Master))
	require.NoError(t, g.Copy("/tmp/old.deb", packaged(t, releaseDist, "bobbin_*_amd64.deb")))
	require.NoError(t, g.Copy("/tmp/new.deb", packaged(t, *dist, "bobbin_*_amd64.deb")))
	copyConf(t, g, site.Hadoop)
	const pid, config = "systemctl show --value -p MainPID bobbin", "/etc/bobbin/bobbin.yml"
	awaitAnswer := func(command, want string) {
		await(t, command+" to say "+want, func(t *assert.CollectT) { assert.Contains(t, inGuest(t, g, command), want) })
	}

	// A package starts nothing by itself.
	inGuest(t, g, "dpkg -i /tmp/old.deb")
	assert.Equal(t, "inactive\ndisabled", inGuest(t, g, "systemctl is-active bobbin || systemctl is-enabled bobbin || true"))
	require.NoError(t, g.Write(config, fmt.Sprintf(`mesosMaster: %s
frameworkUser: root
restApiHost: %s
hadoopConfDir: /etc/hadoop/conf
stateStore: file:///var/lib/bobbin
yarnEnvironment: %s
nodemanager: {cpus: 0.2, jvmMaxMemoryMB: 512}
nmInstances: {zero: 1}
profiles:
  zero: {cpu: 0, mem: 0}
`, site.Master, guest.Address, encode(t, site.Hadoop.Env()))))
	inGuest(t, g, "systemctl enable --now bobbin")
	awaitAnswer("journalctl -u bobbin", "is running at")
	app, err := testhadoop.StartApp(t.Context(), site.Hadoop, testhadoop.AppOptions{})
	require.NoError(t, err)
	defer app.Kill()
	startContainer := func() {
		count := len(app.Containers()) + 1
		require.NoError(t, app.Ask(t.Context(), testhadoop.Request{Count: 1, MemoryMB: 1024}))
		await(t, "a container", func(t *assert.CollectT) { assert.Len(t, app.Containers(), count) })
	}
	startContainer()

	// The upgrade keeps the config, and restarts the scheduler under that container.
	old := inGuest(t, g, pid)
	assert.NotContains(t, inGuest(t, g, "dpkg -i --force-confold /tmp/new.deb"), "The old scheduler runs on")
	upgraded := inGuest(t, g, pid)
	require.NotEqual(t, old, upgraded)
	assert.Equal(t, "/usr/bin/bobbin\nbobbin", inGuest(t, g, fmt.Sprintf("readlink /proc/%s/exe; ps -o user= -p %[1]s", upgraded)))
	awaitAnswer("bobbin nodes", "running")
	startContainer()

	// A reload takes a good file and refuses a bad one, in the same process.
	inGuest(t, g, "echo '  added: {cpu: 1, mem: 1024}' >>"+config+"; systemctl reload bobbin")
	awaitAnswer("bobbin profiles", "added")
	_, err = g.Run("echo 'nmInstanses: {}' >>" + config + "; systemctl reload bobbin")
	assert.Error(t, err)
	awaitAnswer("journalctl -u bobbin", `did you mean "nmInstances"`)
	assert.Equal(t, upgraded, inGuest(t, g, pid))

	// systemd brings back a scheduler that has crashed.
	inGuest(t, g, "sed -i /nmInstanses/d "+config+"; kill -KILL "+upgraded)
	awaitAnswer("bobbin nodes", "running")

	inGuest(t, g, "dpkg --remove bobbin")
	assert.Empty(t, inGuest(t, g, "pgrep -u bobbin || true"))
	assert.Contains(t, inGuest(t, g, "dpkg --purge bobbin"), "state stays in /var/lib/bobbin")
	assert.Empty(t, inGuest(t, g, "find /etc /usr /lib/ -iname '*bobbin*'"))

	statuses, err := app.End(t.Context(), app.Containers()...)
	require.NoError(t, err)
	assert.Equal(t, []int{0, 0}, statuses)
}
