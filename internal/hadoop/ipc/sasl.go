package ipc

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin-project/bobbin/internal/hadoop/ipc/ipcpb"
	"github.com/bobbin-project/bobbin/internal/security/kerberos"
)

// With Kerberos, frames of SASL come between the preamble and the connection context:
//
//	client  NEGOTIATE
//	server  NEGOTIATE  its mechanisms, with its principal
//	client  INITIATE   the chosen one, and a token
//	server  CHALLENGE  a token \ as often as the
//	client  RESPONSE   a token / mechanism needs
//	server  SUCCESS
//
// At the levels integrity and privacy, all later bytes travel in WRAP frames.
const (
	saslMethod    = "KERBEROS"
	saslMechanism = "GSSAPI"

	// wrapSize leaves room below the 64 KiB that Java gives as its largest token.
	wrapSize = 60 << 10
)

// Credentials let a client call a daemon that demands Kerberos.
type Credentials struct {
	*kerberos.Login
	// ServerKey is the property that holds the daemon's principal.
	ServerKey string
}

// Authenticate sends the preamble on a new connection to address, and proves each side to
// the other. What it returns is ready for the connection context. It closes conn on failure.
func (c *Credentials) Authenticate(ctx context.Context, conn net.Conn, address string) (net.Conn, error) {
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	host, _, _ := net.SplitHostPort(address)
	peer := &saslConn{Conn: conn, isClient: true}
	err := c.authenticate(ctx, peer, host)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("authenticating as %s: %w", c.Principal, err)
	}
	return peer.protected(), nil
}

func (c *Credentials) authenticate(ctx context.Context, server *saslConn, host string) error {
	if _, err := server.Conn.Write(preamble(authSASL)); err != nil {
		return err
	}
	offers, err := server.exchange(saslMessage(ipcpb.RpcSaslProto_NEGOTIATE, nil), ipcpb.RpcSaslProto_NEGOTIATE, ipcpb.RpcSaslProto_SUCCESS)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(offers.GetAuths(), func(a *ipcpb.RpcSaslProto_SaslAuth) bool { return a.GetMethod() == saslMethod })
	if i < 0 {
		return &kerberos.Fault{Cause: "the server does not offer Kerberos, and Bobbin does not fall back", Fix: "give both the same hadoop.security.authentication"}
	}
	chosen := offers.GetAuths()[i : i+1]
	principal, err := c.Expect(ctx, c.ServerKey, host, kerberos.Principal{Service: chosen[0].GetProtocol(), Host: chosen[0].GetServerId()})
	if err != nil {
		return err
	}

	next := &ipcpb.RpcSaslProto{State: ipcpb.RpcSaslProto_INITIATE.Enum(), Auths: chosen}
	var last []byte
	server.session, last, err = c.Dial(ctx, principal, func(token []byte) ([]byte, error) {
		next.Token = token
		challenge, err := server.exchange(next, ipcpb.RpcSaslProto_CHALLENGE)
		next = saslMessage(ipcpb.RpcSaslProto_RESPONSE, nil)
		return challenge.GetToken(), err
	})
	if err == nil {
		_, err = server.exchange(saslMessage(ipcpb.RpcSaslProto_RESPONSE, last), ipcpb.RpcSaslProto_SUCCESS)
	}
	return err
}

// accept is the server's side of Authenticate, after the preamble.
func accept(login *kerberos.Login, conn net.Conn) (net.Conn, error) {
	client := &saslConn{Conn: conn}
	if _, err := client.receive(conn, maxGreeting, ipcpb.RpcSaslProto_NEGOTIATE); err != nil {
		return nil, err
	}
	offer := saslMessage(ipcpb.RpcSaslProto_NEGOTIATE, nil)
	offer.Auths = []*ipcpb.RpcSaslProto_SaslAuth{{
		Method: new(saslMethod), Mechanism: new(saslMechanism), Protocol: &login.Principal.Service, ServerId: &login.Principal.Host,
	}}
	first, err := client.exchange(offer, ipcpb.RpcSaslProto_INITIATE)
	if err != nil {
		return nil, err
	}
	client.session, err = login.Accept(first.GetToken(), func(token []byte) ([]byte, error) {
		response, err := client.exchange(saslMessage(ipcpb.RpcSaslProto_CHALLENGE, token), ipcpb.RpcSaslProto_RESPONSE)
		return response.GetToken(), err
	})
	if err != nil {
		return nil, err
	}
	return client.protected(), client.send(saslMessage(ipcpb.RpcSaslProto_SUCCESS, nil))
}

func saslMessage(state ipcpb.RpcSaslProto_SaslState, token []byte) *ipcpb.RpcSaslProto {
	return &ipcpb.RpcSaslProto{State: &state, Token: token}
}

// A saslConn is one end of a connection that carries frames of SASL. Once it has a
// session, Read and Write carry a stream of bytes in those.
type saslConn struct {
	net.Conn
	isClient bool
	session  *kerberos.Session

	partial bytes.Buffer // It has the start of a frame that a deadline cut short.
	unread  []byte
}

func (c *saslConn) protected() net.Conn {
	if c.session.Wraps() {
		return c
	}
	return c.Conn
}

func (c *saslConn) send(message *ipcpb.RpcSaslProto) error {
	header := requestHeader(saslCallID, []byte{})
	if c.isClient {
		return writeFrame(c.Conn, header, message)
	}
	return writeFrame(c.Conn, responseHeader(header, ipcpb.RpcResponseHeaderProto_SUCCESS), message)
}

func (c *saslConn) receive(in io.Reader, limit uint32, want ...ipcpb.RpcSaslProto_SaslState) (*ipcpb.RpcSaslProto, error) {
	f, err := readFrame(in, limit)
	if err != nil {
		return nil, err
	}
	request, response := new(ipcpb.RpcRequestHeaderProto), new(ipcpb.RpcResponseHeaderProto)
	var header proto.Message = request
	if c.isClient {
		header = response
	}
	message := new(ipcpb.RpcSaslProto)
	switch err := f.next(header); {
	case err != nil:
		return nil, err
	case response.GetStatus() != ipcpb.RpcResponseHeaderProto_SUCCESS:
		return nil, thrownIn(response)
	case request.GetCallId() != saslCallID && int32(response.GetCallId()) != saslCallID, f.next(message) != nil, !slices.Contains(want, message.GetState()):
		return nil, fmt.Errorf("the peer sent something else where SASL's %v was due", want[0])
	}
	return message, nil
}

func (c *saslConn) exchange(message *ipcpb.RpcSaslProto, want ...ipcpb.RpcSaslProto_SaslState) (*ipcpb.RpcSaslProto, error) {
	if err := c.send(message); err != nil {
		return nil, err
	}
	return c.receive(c.Conn, maxGreeting, want...)
}

func (c *saslConn) Read(p []byte) (int, error) {
	for len(c.unread) == 0 {
		var seen bytes.Buffer
		wrap, err := c.receive(io.TeeReader(io.MultiReader(&c.partial, c.Conn), &seen), maxFrame, ipcpb.RpcSaslProto_WRAP)
		if err != nil {
			c.partial = seen
			return 0, err
		}
		if c.unread, err = c.session.Unwrap(wrap.GetToken()); err != nil {
			return 0, err
		}
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *saslConn) Write(p []byte) (n int, err error) {
	for part := range slices.Chunk(p, wrapSize) {
		token, err := c.session.Wrap(part)
		if err == nil {
			err = c.send(saslMessage(ipcpb.RpcSaslProto_WRAP, token))
		}
		if err != nil {
			return n, err
		}
		n += len(part)
	}
	return n, nil
}
