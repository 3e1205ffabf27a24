//go:build e2e

package e2e

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
)

// demo runs `bobbin demo` in an empty folder, with Ctrl-C at the first line that has
// interruptAt. It checks that nothing is left behind.
func demo(t *testing.T, binary, interruptAt string, args ...string) (output string, err error) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	defer cancel()
	tmp := t.TempDir()
	cmd := exec.CommandContext(ctx, binary, append([]string{"demo"}, args...)...)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "TMPDIR="+tmp)
	pipe, err := cmd.StdoutPipe()
	require.NoError(t, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(t, cmd.Start())

	for lines := bufio.NewScanner(pipe); lines.Scan(); {
		output += lines.Text() + "\n"
		if strings.Contains(lines.Text(), interruptAt) {
			require.NoError(t, cmd.Process.Signal(os.Interrupt))
		}
	}
	err = cmd.Wait()

	assert.Empty(t, localcluster.ProcessesIn(tmp))
	left, _ := os.ReadDir(tmp)
	assert.Empty(t, left)
	return output, err
}

func TestDemoGoesFromNoCapacityToNone(t *testing.T) {
	output, err := demo(t, binary, "The cluster stays up", "--keep", fmt.Sprint("--kubernetes=", *onKubernetes))

	require.NoError(t, err, output)
	assert.Regexp(t, `(?s)no capacity.*\+ 1 cpu 2048 MB.*map 100%.*output is right.*back to no capacity.*Dashboard +http://127\.0\.0\.1:\d+/#token=\w{32}\n`, output)
	assert.Equal(t, *onKubernetes, strings.Contains(output, "KUBECONFIG="))
	assert.Equal(t, strings.Count(output, "] + "), strings.Count(output, "] - "))
}

func TestDemoCleansUpAfterCtrlC(t *testing.T) {
	long(t)
	output, err := demo(t, binary, "Job: map 0%")

	require.Error(t, err)
	assert.Contains(t, output, "interrupted")
}
