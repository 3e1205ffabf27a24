package gate

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// greet answers whoever a gate for that process lets in.
func greet(t *testing.T, l net.Listener, pid int, find finder) *test.Hook {
	log, logged := test.NewNullLogger()
	g := Only(pid, l, log).(*gate)
	if find != nil {
		g.find = find
	}
	var serving sync.WaitGroup
	t.Cleanup(func() {
		l.Close()
		serving.Wait()
	})
	serving.Go(func() {
		for conn, err := g.Accept(); err == nil; conn, err = g.Accept() {
			fmt.Fprintln(conn, "keys")
			conn.Close()
		}
	})
	return logged
}

func listen(t *testing.T) net.Listener {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	return l
}

func TestAProcessGetsInAndItsChildDoesNot(t *testing.T) {
	// Without IPv6 in the kernel there are no mapped sockets either.
	hosts := []string{"127.0.0.1"}
	if _, err := os.Stat("/proc/net/tcp6"); err == nil {
		hosts = append(hosts, "::ffff:127.0.0.1")
	}
	for name, find := range map[string]finder{"as chosen": nil, "tables": searchTables} {
		for _, host := range hosts {
			t.Run(name+" "+host, func(t *testing.T) {
				const script = `call() { read -r -t 20 answer <$1; echo "$2 got [$answer]"; }
					(call $1 child); call $1 parent; (call $1 child)`
				l := listen(t)
				cmd := exec.Command("bash", "-c", script, "bash", fmt.Sprintf("/dev/tcp/%s/%d", host, l.Addr().(*net.TCPAddr).Port))
				out, err := cmd.StdoutPipe()
				require.NoError(t, err)
				require.NoError(t, cmd.Start())
				greet(t, l, cmd.Process.Pid, find)

				said, err := io.ReadAll(out)
				require.NoError(t, err)
				require.NoError(t, cmd.Wait())
				assert.Equal(t, "child got []\nparent got [keys]\nchild got []\n", string(said))
			})
		}
	}
}

func TestManyRefusalsMakeOneLine(t *testing.T) {
	l := listen(t)
	logged := greet(t, l, os.Getppid(), nil)
	for range 200 {
		conn, err := net.Dial("tcp", l.Addr().String())
		require.NoError(t, err)
		said, _ := io.ReadAll(conn)
		conn.Close()
		require.Empty(t, said)
	}
	require.Len(t, logged.AllEntries(), 1)
	assert.Contains(t, logged.LastEntry().Message, "refused a connection from 127.0.0.1:")
}

func BenchmarkFinders(b *testing.B) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(b, err)
	defer l.Close()
	for name, find := range map[string]finder{"kernel": askKernel, "tables": searchTables} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := find(l.Addr().(*net.TCPAddr), &net.TCPAddr{IP: net.IPv4zero})
				require.NoError(b, err)
			}
		})
	}
}
