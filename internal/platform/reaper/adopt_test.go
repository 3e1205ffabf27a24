package reaper

import (
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAdoptedChildIsSignalledAndItsEndSeen(t *testing.T) {
	child := exec.Command("sleep", "3600")
	require.NoError(t, child.Start())
	tree, err := Adopt(child.Process.Pid, nil)
	require.NoError(t, err)

	tree.Signal(syscall.SIGTERM)
	awaitDone(t, tree)
	require.Equal(t, syscall.SIGTERM, tree.Status().Signal())
}

func TestAdoptingAChildThatWasReapedKillsWhatItHasLeft(t *testing.T) {
	child, left := exec.Command("true"), exec.Command("sleep", "3600")
	require.NoError(t, child.Run())
	require.NoError(t, left.Start())
	tree, err := Adopt(child.ProcessState.Pid(), nil)
	require.NoError(t, err)

	awaitDone(t, tree)
	require.ErrorIs(t, syscall.Kill(left.Process.Pid, 0), syscall.ESRCH)
}
