package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/bobbin-project/bobbin/internal/cli"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

func TestRolloutUpgradesAServiceInPlaceIfOnlyTheBinaryIsNew(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run("scale talker 1 --wait")
	before := decode[[]apiv1.Service](r, "services")[1].Instances[0].ID
	assert.Equal(t, "Nothing to upgrade in place.\n", r.run("rollout start --in-place --dry-run"))
	assert.Contains(t, r.refusal("rollout start --in-place --all"), "restarts nothing")

	program, err := os.ReadFile("/proc/self/exe")
	require.NoError(t, err)
	r.write("next", string(program)+"next")
	r.editConfig("anchor: off", "anchor: off\nexecutor: {binary: "+r.path("next")+"}")
	r.run("reload")
	dry := decode[apiv1.Change](r, "rollout start --dry-run")
	assert.Empty(t, dry.Removed)
	assert.Contains(t, r.refusal("rollout start --all --plan "+dry.Plan), "the plan no longer holds")
	assert.Contains(t, r.run("rollout start --wait --plan "+dry.Plan), "Upgrading 1 instance in place, 1 at a time, which stops nothing")

	after := decode[[]apiv1.Service](r, "services")[1].Instances[0]
	assert.Equal(t, before, after.ID)
	assert.Empty(t, after.Outdated)
}

// terminalWith returns a terminal at which the user has typed a line.
func terminalWith(t *testing.T, line string) *os.File {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	t.Cleanup(func() { keyboard.Close() })
	require.NoError(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(keyboard.Fd()), unix.TIOCGPTN)
	require.NoError(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	t.Cleanup(func() { terminal.Close() })
	_, err = keyboard.WriteString(line + "\n")
	require.NoError(t, err)
	return terminal
}

func TestRolloutNamesTheApplicationsFirstAndAsksOnlyAtATerminal(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		typed, flag string
		begun       []string // These are the plans of the requests that were not dry.
	}{
		"a script":     {flag: "--all", begun: []string{"none"}},
		"told to go":   {typed: "no", flag: "--yes", begun: []string{"none"}},
		"a user's yes": {typed: "yes", flag: "--all", begun: []string{"shown"}},
		"a user's no":  {typed: "no", flag: "--all"},
	} {
		var begun []string
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var request apiv1.Restart
			change := apiv1.Change{Removed: []apiv1.Node{{ID: "nm.zero.1"}}}
			switch {
			case json.NewDecoder(r.Body).Decode(&request) != nil:
				_ = json.NewEncoder(w).Encode(apiv1.Role{Role: "leader"})
				return
			case request.DryRun:
				change.Plan, change.Hit = "shown", []apiv1.Hit{{Application: "application_1_0002", User: "ada", Containers: 3, Master: true, Nodes: 1}}
			case request.Plan != nil:
				begun = append(begun, *request.Plan)
			default:
				begun = append(begun, "none")
			}
			_ = json.NewEncoder(w).Encode(change)
		}))
		var out, aside strings.Builder
		cmd := cli.New(&out, &aside)
		cmd.SetArgs([]string{"rollout", "start", c.flag, "--server", server.URL})
		if cmd.SetIn(strings.NewReader("")); c.typed != "" {
			cmd.SetIn(terminalWith(t, c.typed))
		}
		err := cmd.ExecuteContext(t.Context())
		server.Close()

		assert.Contains(t, aside.String(), "application_1_0002 of ada: 3 containers on 1 node, with its ApplicationMaster", name)
		assert.Equal(t, c.begun, begun, name)
		assert.Equal(t, c.begun == nil, err != nil, "%s: %v", name, err)
	}
}
