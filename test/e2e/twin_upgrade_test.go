//go:build e2e

package e2e

import (
	"fmt"
	"syscall"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/platform/freeport"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

// Containers that never end outlive an upgrade. On a static cluster that is the restart of an
// NM with recovery on.
var _ = addTwins(twin{
	name: "upgrade", machines: 1, room: upgradeRoom, placed: onTheSameHosts,
	run: func(s *side) string {
		upgrade := func() { s.upgradeTo("next") }
		if !s.leased {
			upgrade = s.recoveringNM()
			upgrade()
		}
		app := s.app(testhadoop.AppOptions{}, testhadoop.Request{Count: 3, MemoryMB: 1024})
		s.awaitScripts(app, 3)
		upgrade()
		require.NoError(s.t, app.Ask(s.ctx, testhadoop.Request{Count: 1, MemoryMB: 1024}))
		_, err := app.End(s.ctx, s.awaitScripts(app, 4)...)
		require.NoError(s.t, err)
		if s.leased {
			s.awaitOverheadOnly(1)
		}
		return s.exits(app, 4)
	},
})

var upgradeRoom = resource.Of(4, 4096)

// awaitScripts waits until so many containers have started, and each has a process or has
// ended. An NM recovers only one that has got so far.
func (s *side) awaitScripts(app *testhadoop.App, count int) []testhadoop.AppContainer {
	containers := s.started(app, count)
	s.await("the containers' processes", func(t *assert.CollectT) {
		for _, c := range app.Containers() {
			assert.True(t, c.Ended || len(s.processes(containerScript+c.ID)) > 0, c.ID)
		}
	})
	return containers
}

// containerScript comes before the ID on the command line of an App's container.
const containerScript = "echo running "

// recoveringNM returns a function that stops the static NM, and starts one that has recovery
// on, with the same address and folders each time.
func (s *side) recoveringNM() (restart func()) {
	port, err := freeport.Reserve(1)
	require.NoError(s.t, err)
	s.t.Cleanup(port.Release)
	s.t.Cleanup(func() { s.signal(containerScript, syscall.SIGKILL) }) // Such an NM leaves its containers behind.
	return func() {
		s.nms[0].Stop(patience)
		s.nms[0], err = testhadoop.StartNM(s.ctx, s.Hadoop, s.hosts[0], int(upgradeRoom.MemMB), int(upgradeRoom.CPUs()),
			"yarn.nodemanager.recovery.enabled=true", "yarn.nodemanager.recovery.supervised=true", "yarn.nodemanager.recovery.dir="+s.Path("nm-state"),
			"yarn.nodemanager.local-dirs="+s.Path("nm-local"), "yarn.nodemanager.log-dirs="+s.Path("nm-logs"),
			fmt.Sprintf("yarn.nodemanager.address=%s:%d", s.hosts[0], port.First))
		require.NoError(s.t, err)
	}
}
