package yarnproto

import (
	"context"
	"net"

	"github.com/bobbin-project/bobbin/internal/hadoop/ipc"
	"github.com/bobbin-project/bobbin/internal/security/kerberos"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// A Tunnel adds Kerberos to the connections of another client of Hadoop IPC, such as
// one for HDFS. That client must be set up for simple authentication, as [Tunnel.User].
type Tunnel struct{ credentials ipc.Credentials }

// NewTunnel returns a tunnel to the daemons whose principal is in the property key, or
// nil for a site without Kerberos. It logs in as [NewClient] does.
func NewTunnel(conf *site.Config, key string) (*Tunnel, error) {
	login, err := kerberos.FromSite(conf)
	if login == nil {
		return nil, err
	}
	return &Tunnel{ipc.Credentials{Login: login, ServerKey: key}}, nil
}

// User returns the principal as which the tunnel logs in.
func (t *Tunnel) User() string { return t.credentials.Principal.String() }

// Open authenticates on a new connection to address, and returns the one that the
// client must use in its place. It closes conn on failure.
func (t *Tunnel) Open(ctx context.Context, conn net.Conn, address string) (net.Conn, error) {
	conn, err := t.credentials.Authenticate(ctx, conn, address)
	if err != nil {
		return nil, err
	}
	return &tunnelConn{conn, ipc.PreambleSize}, nil
}

// A tunnelConn drops the client's preamble, since the server has had ours.
type tunnelConn struct {
	net.Conn
	toDrop int
}

func (c *tunnelConn) Write(p []byte) (int, error) {
	dropped := min(c.toDrop, len(p))
	c.toDrop -= dropped
	n, err := c.Conn.Write(p[dropped:])
	return dropped + n, err
}
