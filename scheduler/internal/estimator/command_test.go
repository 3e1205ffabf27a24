package estimator

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/core"
)

const (
	line     = `'{"capacity": [{"containers": 2, "cpu": 1, "mem": 1024}]}'`
	eventual = 30 * time.Second
	poll     = 10 * time.Millisecond
	// family has a child that ignores SIGTERM, and writes the ID of its group.
	family = `trap '' TERM; sleep 100 & echo $$ >new; mv new group; `
)

func shell(script string) []string { return []string{"sh", "-c", script} }

func TestACommandRunsInItsFolderAndItsLinesAreEstimates(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "forecast"), []byte("#!/bin/sh\necho "+line+"\ncat \"$1\"\n"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "next week"), []byte(`{"capacity": [], "ttl": "48h"}`+"\r\n"), 0o644))

	var got []core.Estimate
	err := command{args: []string{"./forecast", "next week"}, dir: dir, ttl: time.Hour}.Run(t.Context(), func(e core.Estimate) { got = append(got, e) })

	assert.ErrorContains(t, err, "it ended (exit status 0): it must keep running")
	require.Len(t, got, 2)
	assert.Equal(t, holding(2), got[0].Holds)
	assert.WithinDuration(t, time.Now().Add(time.Hour), got[0].Expires, eventual)
	assert.Empty(t, got[1].Holds)
	assert.WithinDuration(t, time.Now().Add(48*time.Hour), got[1].Expires, eventual)
}

func TestACommandsFailureSaysWhy(t *testing.T) {
	for _, test := range []struct {
		args    []string
		state   state
		message string
	}{
		{[]string{"./absent"}, failed, "it did not start"},
		{shell(`seq 100000 >&2; echo no database >&2; exit 3`), failed, `(?s)exit status 3.*stderr ends with: .*100000\nno database$`},
		{shell(`echo why >&2; echo hello; sleep 100`), rubbish, `it printed "hello": invalid character.*stderr ends with: why$`},
		{shell(`yes ''`), rubbish, "the line is empty"},
		{shell(`echo null`), rubbish, "capacity is missing"},
		{shell(`echo '{"capacity": [], "tll": "1h"}'`), rubbish, `unknown field "tll"`},
		{shell(`printf '{"%060000d": 1}\n' 0`), rubbish, `unknown field "000`},
		{shell(`echo '{"capacity": []} }'`), rubbish, "goes on after the estimate"},
		{shell(`cat /dev/zero`), rubbish, "a line of 64 KiB or more"},
	} {
		err := command{args: test.args, dir: t.TempDir(), ttl: time.Hour}.Run(t.Context(), func(core.Estimate) { t.Error("pushed") })
		assert.Equal(t, test.state, stateOf(err), err)
		assert.Regexp(t, test.message, err.Error())
		assert.Less(t, len(err.Error()), 2*maxTail)
	}
}

func TestCommandsThatHangOrFloodAreShownWithTheirStderr(t *testing.T) {
	s := runSet(t)
	s.Configure(map[string]conf.Estimator{
		"hung":     {Command: shell(`echo oh >&2; sleep 100`), Timeout: 500 * time.Millisecond},
		"flooding": {Command: shell(`echo oh >&2; yes ` + line), Timeout: time.Hour},
		"ok":       {Command: shell(`echo ` + line + `; yes >&2`), Timeout: time.Hour},
	}, t.TempDir())
	assert.EventuallyWithT(t, func(t *assert.CollectT) {
		for _, item := range s.List() {
			assert.Equal(t, item.Source, item.State)
			assert.Equal(t, item.State != "ok", strings.HasSuffix(item.Message, "its stderr ends with: oh"), item.Message)
		}
	}, eventual, poll)
}

func TestACommandsGroupEndsWithIt(t *testing.T) {
	for name, test := range map[string]struct {
		script string
		end    func(*runningSet)
	}{
		"the term ends":   {"wait", func(s *runningSet) { s.stop() }},
		"it is removed":   {"wait", func(s *runningSet) { s.Configure(nil, "") }},
		"it exits":        {"exit", func(*runningSet) {}},
		"it prints trash": {"echo trash; wait", func(*runningSet) {}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			s := runSet(t)
			s.Configure(map[string]conf.Estimator{"family": {Command: shell(family + test.script), Timeout: time.Hour}}, dir)
			group := awaitFamily(t, dir)
			test.end(s)
			awaitEnd(t, group)
		})
	}
}

func TestACommandsGroupEndsWithAKilledScheduler(t *testing.T) {
	const variable = "ESTIMATOR_TEST_DIR"
	if dir := os.Getenv(variable); dir != "" {
		t.Fatal(command{args: shell(family + "wait"), dir: dir}.Run(context.Background(), nil))
	}
	dir := t.TempDir()
	scheduler := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	scheduler.Env = append(os.Environ(), variable+"="+dir)
	require.NoError(t, scheduler.Start())
	group := awaitFamily(t, dir)
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.ElementsMatch(t, []string{"(sh)", "(sleep)", "(sh)"}, groupOf(group), "the program, its child and the keeper")
	}, eventual, poll)

	require.NoError(t, scheduler.Process.Kill())
	assert.Error(t, scheduler.Wait())
	awaitEnd(t, group)
}

func awaitFamily(t *testing.T, dir string) (group string) {
	require.Eventually(t, func() bool {
		text, _ := os.ReadFile(filepath.Join(dir, "group"))
		group = strings.TrimSpace(string(text))
		return group != ""
	}, eventual, poll)
	return group
}

func awaitEnd(t *testing.T, group string) {
	assert.EventuallyWithT(t, func(t *assert.CollectT) { assert.Empty(t, groupOf(group)) }, eventual, poll)
}

// groupOf names the processes of a group that are alive.
func groupOf(group string) (members []string) {
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		stat, _ := os.ReadFile(path)
		var pid, name, state, parent, pgid string
		if _, err := fmt.Sscan(string(stat), &pid, &name, &state, &parent, &pgid); err == nil && pgid == group && state != "Z" {
			members = append(members, name)
		}
	}
	return members
}
