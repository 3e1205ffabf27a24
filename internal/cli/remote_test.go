package cli_test

import (
	"encoding/json"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

func TestFlexingShowsInEveryView(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	assert.Equal(t, "[]\n", r.run("--json nodes"))
	assert.Equal(t, "Nothing is known to wait.\n", r.run("why"), "this rig has no ResourceManager")
	assert.Equal(t, "No leases.\n", r.run("leases"))

	assert.Equal(t, "Would add 2 nodes of small.\n", r.run("flexup small 2 --dry-run --wait"))
	assert.Contains(t, r.run("nodes"), "No nodes")
	assert.Regexp(t, `^Adding 2 nodes of small: nm.small.\w{8}, nm.small.\w{8}\n`, r.run("flexup small 2"))
	r.run("flexup zero 1", "--constraint", "rack LIKE a{1,2}", "--constraint", "hostname UNIQUE")

	r.await("why small", `^2 nodes of 2 vcores, 2 GB: nm.small.\w{8}, nm.small.\w{8}\n  too-large \(stuck\): .+\n$`)
	r.await("why zero", `^1 node: nm.zero.\w{8}\n  constraints \(stuck\): .+\n$`)
	assert.Len(t, decode[[]apiv1.Wait](r, "why nodes"), 3)
	assert.Contains(t, r.run("why nobody"), "Nothing is known to wait")
	assert.Regexp(t, `(?s)Mesos +ok.*ResourceManager +FAULT: .*Nodes +3 pending\n.*Waiting +2 nodes \(too-large\), 1 node \(constraints\)`, r.run("status"))
	assert.Regexp(t, `\nsmall +2 +2 vcores, 2 GB .* default`, r.run("profiles"))
	assert.Regexp(t, `\ndefault +3 +8.\d+ cpus`, r.run("executors"))
	assert.Regexp(t, `^NODE .*\nnm.zero.\w{8} +pending .* waits: constraints\n$`, r.run("nodes --profile zero"))
	assert.Equal(t, "No node matches.\n", r.run("nodes --state running"))
	assert.Regexp(t, `Constraints +rack LIKE a\{1,2\}; hostname UNIQUE\n`, r.run("nodes zero"))

	assert.Contains(t, r.run("flexdown small 1 --dry-run"), "Would drain 1 node:")
	assert.Contains(t, r.run("scale small 3"), "Adding 1 node")
	assert.Equal(t, "Nothing to change.\n", r.run("scale small 3"))
	tooMany := r.start("flexdown small 5 --wait")
	require.NoError(t, tooMany.result())
	assert.Contains(t, tooMany.aside.String(), "warning: asked to remove 5 of small, but found only 3")
	assert.Len(t, decode[[]apiv1.Node](r, "nodes"), 1)
}

func TestRefusedChangesNameTheFixAndChangeNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run("flexup small 2")
	for line, want := range map[string]string{
		"flexup smal 1":                    `"smal" does not exist.* small, zero.* broken, talker`,
		"flexup small 0":                   `"0" .* from 1 to 10000\nUsage: bobbin flexup NAME N`,
		"flexdown small two":               `"two" .* whole number`,
		"scale small":                      `Usage: bobbin scale NAME N`,
		"flexup small 1 --executor other":  `"other" does not exist.* default`,
		"flexup small 1 --constraint rack": `rack`,
		"flexup small 1 --timeout 5":       `such as 90s`,
		"drain small":                      `could mean nm.small.\w{8}, nm.small.\w{8}`,
		"drain worker7":                    "take one from `bobbin nodes`",
		"nodes --state asleep":             `pending`,
		"rollout begin":                    `see bobbin rollout --help`,
		"teardown cancle":                  `see bobbin teardown --help`,
	} {
		assert.Regexp(t, want, r.refusal(line), line)
	}
	assert.Contains(t, r.refusal("drain", ""), "an argument is empty")
	assert.Len(t, decode[[]apiv1.Node](r, "nodes --state pending"), 2)
}

func TestLongListsComeWholeAndAlikeWaitsTogether(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run("flexup zero 1001")
	assert.Len(t, decode[[]apiv1.Node](r, "nodes --profile zero"), 1001)
	r.await("why", `^1001 nodes: .* and 996 more\n.*\n$`)
}

func TestWaitShowsTheReasonAndLastsThroughARestart(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	assert.True(t, decode[apiv1.Status](r, "pause").Paused)
	assert.ErrorContains(t, r.start("scale talker 1 --timeout 200ms").result(), "not done within 200ms")

	waiting := r.start("scale talker 1 --wait")
	sees(t, &waiting.aside, "1 service instance: paused (stuck)")
	require.NoError(t, r.scheduler.interrupt())
	sees(t, &waiting.aside, "trying again")
	r.startScheduler()

	r.run("cordon 127.0.0.1")
	r.run("resume")
	sees(t, &waiting.aside, "cordoned (stuck)")
	assert.Regexp(t, `Cordoned +127.0.0.1\n`, r.run("status"))
	r.run("uncordon 127.0.0.1")
	require.NoError(t, waiting.result())
	assert.Regexp(t, `\ntalker.talker.\w{8} +running +127.0.0.1`, r.run("services"))
}

func TestWaitFailsWithTheCauseOfANodesEnd(t *testing.T) {
	t.Parallel()
	assert.Regexp(t, `(?s)did not come to run.*no such class`, newRig(t).start("flexup broken 1 --wait").result())
}

func TestDrainReplacesTheNodeOnAHost(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	old := decode[apiv1.Change](r, "flexup talker 1 --wait").Added[0]
	assert.Regexp(t, `^Would stop 1 instance:\n  talker.talker.\w{8} on 127.0.0.1\n$`, r.run("drain 127.0.0.1 --force --dry-run"))

	change := decode[apiv1.Change](r, "drain 127.0.0.1 --replace --wait")
	assert.Equal(t, old.ID, change.Removed[0].ID)
	now := decode[apiv1.Node](r, "nodes 127.0.0.1")
	assert.Equal(t, change.Added[0].ID, now.ID)
	assert.Equal(t, "running", now.State)
}

func TestLogsAreFollowedAndCannotCommandTheTerminal(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run("flexup talker 1 --wait")
	assert.Contains(t, r.run("logs talker"), `ready\u001b[2J`+"\n")
	assert.Contains(t, r.run("logs talker --executor"), "the service is healthy")

	following := r.start("logs talker --follow")
	sees(t, &following.out, "ready")
	long := strings.Repeat("a line of some length\n", 20_000)
	r.write("speech", "first\n"+long+"\u009b1mlast\r\n")
	sees(t, &following.out, `\u009b1mlast`+"\n")
	assert.Equal(t, r.run("logs talker --all"), following.out.String())
	assert.NotContains(t, r.run("logs talker"), "first")

	r.run("drain talker")
	require.NoError(t, following.result())
	assert.Contains(t, following.aside.String(), "is gone")
}

func TestEventsAreFollowedOnceEachThroughARestart(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run("cordon before")
	assert.Regexp(t, `(?m)^[\d: -]{19}  info +cordoned before$`, r.run("events"))

	following := r.start("events --follow --json")
	sees(t, &following.out, "cordoned before")
	r.run("cordon during")
	sees(t, &following.out, "cordoned during")
	require.NoError(t, r.scheduler.interrupt())
	r.startScheduler()
	r.run("cordon after")
	sees(t, &following.out, "cordoned after")
	require.NoError(t, following.interrupt())

	assert.Equal(t, 3, strings.Count(following.out.String(), "cordoned"))
	for line := range strings.Lines(following.out.String()) {
		assert.NoError(t, json.Unmarshal([]byte(line), new(apiv1.Event)))
	}
}

func TestEstimatesAreSetAndDeleted(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	assert.Contains(t, r.refusal("estimates set nightly --containers 4 --ttl soon"), "90s")
	assert.Contains(t, r.run("estimates set nightly --containers 4 --mem 1536 --ttl 2h"), "nightly asks for 4 containers of 1 vcore, 1.5 GB until")
	assert.Regexp(t, `\nnightly +api +ok +0 +4 containers`, r.run("estimates"))
	r.await("why nightly", `^4 estimated containers of 1 vcore, 1.5 GB: nightly\n  no-node`)
	r.run("estimates delete nightly")
	assert.NotContains(t, r.run("estimates list"), "nightly")
}

func TestReloadAndRolloutReplaceWhatHasChanged(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run("flexup talker 1 --wait")
	assert.Equal(t, "There has been no rollout.\n", r.run("rollout status"))
	assert.Contains(t, r.run("rollout start --dry-run"), "Nothing to replace")

	r.editConfig("anchor:", "anchr:")
	assert.Regexp(t, `bobbin.yml:7: .*did you mean "anchor"`, r.refusal("reload"))
	r.editConfig("anchr:", "anchor:")
	r.editConfig("ready", "steady")
	assert.Contains(t, r.run("reload"), "1 instance outdated")
	assert.Contains(t, r.run("config show"), "steady")

	assert.Contains(t, r.run("rollout start --wait"), "Replacing 1 instance, 1 at a time")
	assert.Contains(t, r.run("rollout status"), "done, with 1 of 1 replaced")
	assert.Contains(t, r.run("logs talker"), "steady")

	r.run("pause")
	r.run("rollout start --all")
	assert.Contains(t, r.run("rollout cancel"), "cancelled, with 0 of 1 replaced")
	r.run("resume")

	r.editConfig("touch said", "exit 1")
	r.run("reload")
	assert.ErrorContains(t, r.start("rollout start --wait").result(), "rollout failed")
	assert.Contains(t, r.refusal("rollout status --wait"), "rollout failed")
}

// The signal would reach the schedulers of parallel tests too.
func TestSchedulerReloadsOnSIGHUP(t *testing.T) {
	r := newRig(t)
	r.editConfig("small:", "petite:")
	require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGHUP))
	r.await("profiles", "petite")
}

func TestTeardownAsksFirst(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run("flexup talker 1 --wait")
	for _, answer := range []string{"", "\n", "no\n"} {
		assert.ErrorContains(t, start(t, answer, "teardown", "--server", r.server).result(), "nothing is torn down")
	}
	assert.Contains(t, r.run("teardown --dry-run"), "Would tear down the framework with its 1 instance")
	assert.Zero(t, decode[apiv1.Status](r, "status").Teardown)
	assert.Equal(t, "No teardown is under way now.\n", r.run("teardown cancel"))

	confirmed := start(t, "yes\n", "teardown", "--wait", "--server", r.server)
	require.NoError(t, confirmed.result())
	assert.Contains(t, confirmed.aside.String(), r.server+" with its 1 instance")
	assert.NoError(t, r.scheduler.result())
}

func TestTeardownByForceOrByIDRemovesTheFramework(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run("flexup talker 1 --wait")
	assert.Contains(t, r.run("teardown --force --yes"), "Tore down the framework with its 1 instance")
	require.NoError(t, r.scheduler.result())

	r.startScheduler()
	r.run("flexup talker 1 --wait")
	byID := []string{"teardown", "--config", r.path("bobbin.yml"), "--framework-id", decode[apiv1.Status](r, "status").Framework.ID}
	assert.ErrorContains(t, start(t, "yes\n", byID...).result(), "a scheduler is driving")
	require.NoError(t, r.scheduler.interrupt())
	require.NoError(t, os.RemoveAll(r.path("state")))

	assert.ErrorContains(t, start(t, "yes\n", byID[:3]...).result(), "go together")
	assert.ErrorContains(t, start(t, "yes\n", append(byID, "--dry-run")...).result(), "--dry-run needs a running scheduler")
	assert.ErrorContains(t, start(t, "no\n", byID...).result(), "nothing is torn down")
	require.EventuallyWithT(t, func(c *assert.CollectT) { // the master may not have missed the scheduler yet
		assert.NoError(c, start(t, "yes\n", byID...).result())
	}, patience, poll)
	assert.ErrorContains(t, start(t, "yes\n", byID...).result(), "the master has no framework")
}
