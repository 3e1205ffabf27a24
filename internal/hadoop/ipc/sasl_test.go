package ipc

import (
	"bytes"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/hadoop/ipc/ipcpb"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop/kdc"
	"github.com/bobbin-project/bobbin/internal/security/kerberos"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// newRealm starts a KDC, and returns how to log in there as nm/own or nm/other. Both take nm/own for the server.
func newRealm(t testing.TB) func(host, protection string) *Credentials {
	server, err := kdc.Start(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(server.Close)
	keytab, err := server.Add("nm/own", "nm/other")
	require.NoError(t, err)
	return func(host, protection string) *Credentials {
		login, err := kerberos.FromSite(site.New(map[string]string{
			"hadoop.security.authentication": "kerberos", "hadoop.rpc.protection": protection,
			"yarn.nodemanager.principal": "nm/" + host, "yarn.nodemanager.keytab": keytab, "server": "nm/own",
		}).WithVariables(map[string]string{"env.KRB5_CONFIG": server.Conf}))
		require.NoError(t, err)
		return &Credentials{login, "server"}
	}
}

func echoServer(own *Credentials) *Server {
	server := &Server{Protocol: protocol, Methods: map[string]Method{"say": Handle(echo)}}
	if own != nil {
		server.Login = own.Login
	}
	return server
}

// run serves until the test's end, and returns the address.
func run(t *testing.T, server *Server) string {
	l := listen(t, "127.0.0.1:0")
	var serving sync.WaitGroup
	serving.Go(func() { assert.NoError(t, server.Serve(t.Context(), l)) })
	t.Cleanup(serving.Wait)
	return l.Addr().String()
}

func sayOnce(t *testing.T, address string, as *Credentials, words string) (string, error) {
	c := NewClient(address, protocol, "alice", as)
	defer c.Close()
	return say(t.Context(), c, words)
}

func TestCallsPassAtEachLevel(t *testing.T) {
	logIn := newRealm(t)
	for _, protection := range []string{"authentication", "integrity", "privacy"} {
		own := logIn("own", protection)
		c := NewClient(run(t, echoServer(own)), protocol, own.Principal.String(), own)
		c.pingInterval = time.Millisecond // so that deadlines cut wrapped frames short
		for _, words := range []string{"hello", strings.Repeat("long", 3*wrapSize), ""} {
			answer, err := say(t.Context(), c, words)
			require.NoError(t, err, protection)
			assert.Equal(t, words, answer)
		}
		c.Close()
	}
}

func TestNeitherSideSettlesForLess(t *testing.T) {
	logIn := newRealm(t)
	own, other := logIn("own", "privacy"), logIn("other", "privacy")
	for want, peers := range map[string][2]*Credentials{
		"this port needs Kerberos":              {nil, own},
		"does not support SASL":                 {own, nil},
		"serves only nm/own@BOBBIN.TEST":        {other, own},
		`the server says that it is "nm/other"`: {own, other},
		"but here it is privacy":                {own, logIn("own", "authentication")},
	} {
		_, err := sayOnce(t, run(t, echoServer(peers[1])), peers[0], "")
		assert.ErrorContains(t, err, want)
	}

	// So answers a Java server with simple authentication.
	_, err := own.Authenticate(t.Context(), script(fromServer(ipcpb.RpcSaslProto_SUCCESS)), "own:1")
	assert.ErrorContains(t, err, "does not fall back")
}

func TestSlowPeersAreCutOff(t *testing.T) {
	own := newRealm(t)("own", "")
	simple, secured := echoServer(nil), echoServer(own)
	simple.patience, secured.patience = 20*time.Millisecond, 20*time.Millisecond
	for _, test := range []struct {
		server *Server
		says   []byte
	}{
		{simple, nil},
		{simple, preamble(authNone)},
		{simple, append(preamble(authNone), 0, 0, 0, 9, 1)},
		{secured, preamble(authSASL)},
	} {
		conn, err := net.Dial("tcp", run(t, test.server))
		require.NoError(t, err)
		require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		_, err = conn.Write(test.says)
		require.NoError(t, err)
		_, err = io.ReadAll(conn)
		assert.NoError(t, err, "the server hangs up")
		conn.Close()
	}
}

func TestLimitsAreNamed(t *testing.T) {
	_, err := accept(newRealm(t)("own", "").Login, script([]byte{0, 2, 0, 1}))
	assert.ErrorContains(t, err, "131073 bytes is above the limit of 131072")

	address := run(t, echoServer(nil))
	var conn net.Conn
	for range maxConnections + 1 {
		conn, err = net.Dial("tcp", address)
		require.NoError(t, err)
		defer conn.Close()
	}
	_, err = receive(conn, 1, nil)
	assert.ErrorContains(t, err, "no more than 128 connections")
}

// scripted is a peer that says its bytes and then hangs up.
type scripted struct {
	net.Conn
	in  io.Reader
	out *bytes.Buffer
}

func script(says []byte) scripted {
	conn, _ := net.Pipe()
	conn.Close() // it is there for the deadlines, which then start no timers
	return scripted{conn, iotest.HalfReader(bytes.NewReader(says)), new(bytes.Buffer)}
}

func (s scripted) Read(p []byte) (int, error)  { return s.in.Read(p) }
func (s scripted) Write(p []byte) (int, error) { return s.out.Write(p) }

func framesOf(isClient bool, messages ...*ipcpb.RpcSaslProto) []byte {
	peer := script(nil)
	for _, message := range messages {
		_ = (&saslConn{Conn: peer, isClient: isClient}).send(message) // to a buffer
	}
	return peer.out.Bytes()
}

func fromServer(state ipcpb.RpcSaslProto_SaslState) []byte {
	return framesOf(false, saslMessage(state, nil))
}

// FuzzFrames plays any bytes to a server, and as an answer to a client.
func FuzzFrames(f *testing.F) {
	c := NewClient("", protocol, "alice", nil)
	greeting, _ := c.greeting()
	call, _ := encodeFrame(c.header(1), &ipcpb.RequestHeaderProto{
		MethodName: new("say"), DeclaringClassProtocolName: new(protocol), ClientProtocolVersion: new(uint64(1)),
	}, new(ipcpb.UserInformationProto))
	answer, _ := encodeFrame(responseHeader(c.header(1), ipcpb.RpcResponseHeaderProto_SUCCESS), new(ipcpb.UserInformationProto))
	for _, seed := range [][]byte{slices.Concat(greeting, call, call), answer, {0xff, 0xff, 0xff, 0xff}} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = receive(bytes.NewReader(data), 1, new(ipcpb.UserInformationProto))

		client := script(append(preamble(authNone), data...))
		echoServer(nil).serve(t.Context(), client)
		for client.out.Len() > 0 {
			reply, err := readFrame(client.out, maxFrame)
			require.NoError(t, err)
			require.NoError(t, reply.next(new(ipcpb.RpcResponseHeaderProto)))
		}
	})
}

// FuzzSASL holds that no bytes from a peer without a key complete either side's handshake.
func FuzzSASL(f *testing.F) {
	own := newRealm(f)("own", "privacy")
	offer := saslMessage(ipcpb.RpcSaslProto_NEGOTIATE, nil)
	offer.Auths = []*ipcpb.RpcSaslProto_SaslAuth{{Method: new(saslMethod), Mechanism: new(saslMechanism), Protocol: new("nm"), ServerId: new("own")}}
	challenges := framesOf(false, offer, saslMessage(ipcpb.RpcSaslProto_CHALLENGE, []byte("proof")))
	f.Add(challenges)

	// What a real client says to that has a real ticket in it.
	server := script(challenges)
	_, err := own.Authenticate(f.Context(), server, "own:1")
	require.ErrorContains(f, err, "did not prove")
	response := saslMessage(ipcpb.RpcSaslProto_RESPONSE, []byte("choice"))
	f.Add(append(server.out.Bytes()[PreambleSize:], framesOf(true, response, response)...))

	f.Fuzz(func(t *testing.T, data []byte) {
		_, err := accept(own.Login, script(data))
		assert.Error(t, err)
		_, err = own.Authenticate(t.Context(), script(data), "own:1")
		assert.Error(t, err)
	})
}
