// Package zookeeper makes calls to ZooKeeper that end with their context. Nothing in
// Bobbin depends on a session, so a connection that fails is simply replaced.
package zookeeper

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-zookeeper/zk"
)

const sessionTimeout = 10 * time.Second

// Anyone is the ACL of Bobbin's znodes.
var Anyone = zk.WorldACL(zk.PermAll)

// Client is safe for concurrent use.
type Client struct {
	servers []string
	timeout time.Duration
	turn    atomic.Uint32 // counts the attempts to connect

	mu   sync.Mutex
	conn *zk.Conn // nil until needed
}

// New returns a client that gives each Do the timeout. It connects when first used.
func New(servers []string, timeout time.Duration) *Client {
	return &Client{servers: servers, timeout: timeout}
}

// Do runs calls on a connection, which it closes under them if they take too long.
func (c *Client) Do(ctx context.Context, calls func(*zk.Conn) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	conn, err := c.connect()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("no answer in %v", c.timeout))
	defer cancel()
	defer context.AfterFunc(ctx, func() { c.drop(conn) })()

	if err = calls(conn); err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if errors.Is(err, zk.ErrNoServer) {
		c.drop(conn) // a server that has lost its data would refuse this one for ever
	}
	return fmt.Errorf("ZooKeeper at %s: %w", strings.Join(c.servers, ","), err)
}

func (c *Client) connect() (_ *zk.Conn, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conn == nil {
		c.conn, _, err = zk.Connect(c.servers, sessionTimeout, zk.WithHostProvider(&rota{client: c}), zk.WithLogger(log.New(io.Discard, "", 0)))
	}
	return c.conn, err
}

func (c *Client) drop(conn *zk.Conn) {
	c.mu.Lock()
	if c.conn == conn {
		c.conn = nil
	}
	c.mu.Unlock()
	conn.Close()
}

// Close ends the connection. No Do may be under way.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conn != nil {
		c.conn.Close()
	}
}

// rota hands out the servers in turn, by name. The library's own resolves the names
// once, and gives up on all if one has no address.
type rota struct {
	client *Client
	tries  int // since the last success or pause
}

func (r *rota) Init([]string) error { return nil }
func (r *rota) Len() int            { return len(r.client.servers) }
func (r *rota) Connected()          { r.tries = 0 }

func (r *rota) Next() (server string, pause bool) {
	if r.tries++; r.tries > r.Len() {
		r.tries, pause = 1, true
	}
	return r.client.servers[r.client.turn.Add(1)%uint32(r.Len())], pause
}

// MakePath creates a znode and those above it, as far as they are missing.
func MakePath(conn *zk.Conn, znode string) error {
	if exists, _, err := conn.Exists(znode); exists || err != nil {
		return err
	}
	if err := MakePath(conn, path.Dir(znode)); err != nil {
		return err
	}
	if _, err := conn.Create(znode, nil, zk.FlagPersistent, Anyone); !errors.Is(err, zk.ErrNodeExists) {
		return err
	}
	return nil
}
