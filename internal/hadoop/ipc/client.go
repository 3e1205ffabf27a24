package ipc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"

	"github.com/bobbin-project/bobbin/internal/hadoop/ipc/ipcpb"
)

const (
	dialTimeout = 5 * time.Second
	// pingInterval is Hadoop's default for ipc.ping.interval.
	pingInterval = time.Minute
	// maxIdle bounds the connections that a burst of calls leaves open.
	maxIdle = 4
	// All of YARN's protocols are at this version.
	protocolVersion = 1
)

// errHungUp marks a connection that ended before the first byte of an answer.
var errHungUp = errors.New("the connection closed without an answer")

// A Client calls one protocol at one address. It is safe for concurrent use:
// each call has a connection to itself, so a slow one holds up no other.
type Client struct {
	address, protocol, user string
	credentials             *Credentials

	id           uuid.UUID
	calls        atomic.Int32
	pingInterval time.Duration

	mu     sync.Mutex
	idle   []*clientConn
	closed bool
}

type clientConn struct {
	net.Conn
	in *bufio.Reader
}

// NewClient returns a client that connects at its first call. With credentials, user
// must be their principal; nil means simple authentication.
func NewClient(address, protocol, user string, credentials *Credentials) *Client {
	return &Client{address: address, protocol: protocol, user: user, credentials: credentials, id: uuid.New(), pingInterval: pingInterval}
}

// Call calls a method and decodes its answer into response. If the server threw,
// the error is an [*Exception].
//
// The method must be idempotent. Servers close idle connections without notice,
// so a call that gets no answer on an old connection is repeated on a new one.
func (c *Client) Call(ctx context.Context, method string, request, response proto.Message) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	id := c.calls.Add(1) & math.MaxInt32
	call, err := encodeFrame(c.header(id), &ipcpb.RequestHeaderProto{
		MethodName:                 &method,
		DeclaringClassProtocolName: &c.protocol,
		ClientProtocolVersion:      new(uint64(protocolVersion)),
	}, request)
	if err != nil {
		return err
	}

	if conn := c.takeIdle(); conn != nil {
		if err := c.exchange(ctx, conn, call, id, response); !errors.Is(err, errHungUp) {
			return err
		}
	}
	greeting, err := c.greeting()
	if err != nil {
		return err
	}
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", c.address)
	if err != nil {
		return err
	}
	if c.credentials == nil {
		greeting = append(preamble(authNone), greeting...)
	} else if conn, err = c.credentials.Authenticate(ctx, conn, c.address); err != nil {
		return err
	}
	return c.exchange(ctx, &clientConn{conn, bufio.NewReader(conn)}, append(greeting, call...), id, response)
}

// Close closes the idle connections, and each of the others when its call ends.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.idle {
		conn.Close()
	}
	c.idle, c.closed = nil, true
}

func (c *Client) greeting() ([]byte, error) {
	return encodeFrame(c.header(contextCallID), &ipcpb.IpcConnectionContextProto{
		UserInfo: &ipcpb.UserInformationProto{EffectiveUser: &c.user},
		Protocol: &c.protocol,
	})
}

func (c *Client) header(callID int32) *ipcpb.RpcRequestHeaderProto {
	return requestHeader(callID, c.id[:])
}

func requestHeader(callID int32, client []byte) *ipcpb.RpcRequestHeaderProto {
	// Java refuses a header without a kind or an operation, optional though they are.
	return &ipcpb.RpcRequestHeaderProto{
		RpcKind:  ipcpb.RpcKindProto_RPC_PROTOCOL_BUFFER.Enum(),
		RpcOp:    ipcpb.RpcRequestHeaderProto_RPC_FINAL_PACKET.Enum(),
		CallId:   &callID,
		ClientId: client,
	}
}

// exchange makes one call on conn, which it then keeps for the next or closes.
func (c *Client) exchange(ctx context.Context, conn *clientConn, call []byte, id int32, response proto.Message) error {
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	reusable, err := false, c.send(conn, call)
	if err != nil {
		err = hungUp(err)
	} else {
		reusable, err = receive(conn.in, id, response)
	}
	if stop() && reusable {
		c.putIdle(conn)
		return err
	}
	conn.Close()
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// send writes a call, and pings until its answer begins.
func (c *Client) send(conn *clientConn, call []byte) error {
	_, err := conn.Write(call)
	for err == nil {
		if err = conn.SetReadDeadline(time.Now().Add(c.pingInterval)); err != nil {
			break
		}
		switch _, err = conn.in.Peek(1); {
		case err == nil:
			return conn.SetReadDeadline(time.Time{})
		case errors.Is(err, os.ErrDeadlineExceeded):
			err = writeFrame(conn, c.header(pingCallID))
		}
	}
	return err
}

func hungUp(cause error) error {
	if errors.Is(cause, io.EOF) {
		return errHungUp
	}
	return fmt.Errorf("%w: %w", errHungUp, cause)
}

// receive reads the answer to a call, and tells whether the connection can carry another.
func receive(in io.Reader, id int32, response proto.Message) (reusable bool, err error) {
	answer, err := readFrame(in, maxFrame)
	if err != nil {
		return false, err
	}
	var header ipcpb.RpcResponseHeaderProto
	if err := answer.next(&header); err != nil {
		return false, err
	}
	thrown := thrownIn(&header)
	switch {
	case header.GetStatus() == ipcpb.RpcResponseHeaderProto_FATAL: // It is about the connection, whatever its call ID.
		return false, thrown
	case int32(header.GetCallId()) != id:
		return false, fmt.Errorf("call %d got the answer to call %d", id, int32(header.GetCallId()))
	case header.GetStatus() != ipcpb.RpcResponseHeaderProto_SUCCESS:
		return true, thrown
	}
	return true, answer.next(response)
}

func (c *Client) takeIdle() *clientConn {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.idle) == 0 {
		return nil
	}
	conn := c.idle[len(c.idle)-1]
	c.idle = c.idle[:len(c.idle)-1]
	return conn
}

func (c *Client) putIdle(conn *clientConn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed || len(c.idle) == maxIdle {
		conn.Close()
		return
	}
	c.idle = append(c.idle, conn)
}
