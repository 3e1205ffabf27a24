package ipc

import (
	"context"
	"errors"
	"io"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/bobbin-project/bobbin/internal/hadoop/ipc/ipcpb"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const protocol = "test.Protocol"

type text = *wrapperspb.StringValue

func echo(_ context.Context, request text) (text, error) { return request, nil }

func listen(t *testing.T, address string) net.Listener {
	l, err := net.Listen("tcp", address)
	require.NoError(t, err)
	t.Cleanup(func() { l.Close() })
	return l
}

// serve serves f as the method "say", until stop or the test's end.
func serve(t *testing.T, l net.Listener, f func(context.Context, text) (text, error)) (stop func()) {
	server := Server{Protocol: protocol, Throws: "test.Exception", Methods: map[string]Method{"say": Handle(f)}}
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- server.Serve(ctx, l) }()
	stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(t, <-done)
	})
	t.Cleanup(stop)
	return stop
}

func clientOf(t *testing.T, l net.Listener) *Client {
	c := NewClient(l.Addr().String(), protocol, "alice", nil)
	t.Cleanup(c.Close)
	return c
}

func start(t *testing.T, f func(context.Context, text) (text, error)) *Client {
	l := listen(t, "127.0.0.1:0")
	serve(t, l, f)
	return clientOf(t, l)
}

func say(ctx context.Context, c *Client, words string) (string, error) {
	var answer wrapperspb.StringValue
	err := c.Call(ctx, "say", wrapperspb.String(words), &answer)
	return answer.GetValue(), err
}

func TestConcurrentCallsGetTheirOwnAnswers(t *testing.T) {
	const calls = 3 * maxIdle
	var arrived, callers sync.WaitGroup
	arrived.Add(calls)
	c := start(t, func(_ context.Context, request text) (text, error) {
		arrived.Done()
		arrived.Wait()
		return request, nil
	})
	for i := range calls {
		callers.Go(func() {
			answer, err := say(t.Context(), c, strconv.Itoa(i))
			assert.NoError(t, err)
			assert.Equal(t, strconv.Itoa(i), answer)
		})
	}
	callers.Wait()
	assert.Len(t, c.idle, maxIdle)
}

func TestErrorsLoseTheirStackAndKeepTheConnection(t *testing.T) {
	c := start(t, func(context.Context, text) (text, error) { return nil, errors.New("no\n\tat Some.java:1") })

	_, err := say(t.Context(), c, "")
	assert.EqualError(t, err, "test.Exception: no")
	assert.Len(t, c.idle, 1)

	err = c.Call(t.Context(), "sing", wrapperspb.String(""), wrapperspb.String(""))
	assert.EqualError(t, err, noSuchMethodException+": test.Protocol has no method sing")

	err = c.Call(t.Context(), "say", wrapperspb.Bytes([]byte{0xff}), wrapperspb.String(""))
	assert.ErrorContains(t, err, "decoding StringValue")

	c.protocol = "test.Other"
	_, err = say(t.Context(), c, "")
	assert.EqualError(t, err, noSuchProtocolException+": this port serves test.Protocol, not test.Other")
}

func TestCallOutlivesAClosedIdleConnection(t *testing.T) {
	l := listen(t, "127.0.0.1:0")
	stop := serve(t, l, echo)
	c := clientOf(t, l)
	_, err := say(t.Context(), c, "first")
	require.NoError(t, err)

	stop()
	serve(t, listen(t, l.Addr().String()), echo)
	answer, err := say(t.Context(), c, "second")
	require.NoError(t, err)
	assert.Equal(t, "second", answer)
}

func TestHangUpOnANewConnectionIsNotRetried(t *testing.T) {
	var calls atomic.Int32
	c := start(t, func(context.Context, text) (text, error) {
		calls.Add(1)
		return nil, ErrHangUp
	})
	_, err := say(t.Context(), c, "")
	assert.ErrorIs(t, err, errHungUp)
	assert.EqualValues(t, 1, calls.Load())
}

func TestCancelledCallEndsItsMethod(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan struct{})
	c := start(t, func(ctx context.Context, _ text) (text, error) {
		defer close(ended)
		cancel()
		<-ctx.Done()
		return nil, ctx.Err()
	})
	_, err := say(ctx, c, "")
	assert.ErrorIs(t, err, context.Canceled)
	<-ended
}

// An exception in answer to a registration would end the NodeManager.
func TestStoppingServerThrowsNothing(t *testing.T) {
	l := listen(t, "127.0.0.1:0")
	arrived := make(chan struct{})
	stop := serve(t, l, func(ctx context.Context, _ text) (text, error) {
		close(arrived)
		<-ctx.Done()
		return nil, ctx.Err()
	})
	go func() {
		<-arrived
		stop()
	}()
	_, err := say(t.Context(), clientOf(t, l), "")
	assert.ErrorIs(t, err, errHungUp)
}

// tap reports each write of a client that reaches its server.
type tap struct {
	net.Listener
	reads chan<- struct{}
}

type tappedConn struct {
	net.Conn
	reads chan<- struct{}
}

func (l tap) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return tappedConn{conn, l.reads}, err
}

func (c tappedConn) Read(p []byte) (int, error) {
	defer func() {
		select {
		case c.reads <- struct{}{}:
		default:
		}
	}()
	return c.Conn.Read(p)
}

func TestWaitingCallPings(t *testing.T) {
	reads := make(chan struct{})
	l := listen(t, "127.0.0.1:0")
	serve(t, tap{l, reads}, func(_ context.Context, request text) (text, error) {
		for range 3 {
			<-reads
		}
		return request, nil
	})
	c := clientOf(t, l)
	c.pingInterval = time.Millisecond

	answer, err := say(t.Context(), c, "slow")
	require.NoError(t, err)
	assert.Equal(t, "slow", answer)
}

func TestServerRefusesWhatItDoesNotSpeak(t *testing.T) {
	l := listen(t, "127.0.0.1:0")
	serve(t, l, echo)
	for opening, want := range map[string]string{
		"GET / H":                          "only Hadoop IPC, version 9",
		"hrpc\x08\x00\x00":                 "only Hadoop IPC, version 9",
		"hrpc\x09\x00\xdf\x00\x00\x00\x00": "does not support SASL",
		"hrpc\x09\x00\x00\x08\x00\x00\x01": "above the limit of 134217728",
		"hrpc\x09\x00\x00\x00\x00\x00\x00": "no whole RpcRequestHeaderProto",
	} {
		conn, err := net.Dial("tcp", l.Addr().String())
		require.NoError(t, err)
		_, err = io.WriteString(conn, opening)
		require.NoError(t, err)

		reusable, err := receive(conn, 1, wrapperspb.String(""))
		assert.ErrorContains(t, err, want)
		assert.False(t, reusable)
		_, err = readFrame(conn, maxFrame)
		assert.ErrorIs(t, err, io.EOF)
		conn.Close()
	}
}

func TestClientRefusesBadAnswers(t *testing.T) {
	encode := func(r reply) string {
		out, err := encodeFrame(r...)
		require.NoError(t, err)
		return string(out)
	}
	success := func(id int32) reply {
		return reply{responseHeader(&ipcpb.RpcRequestHeaderProto{CallId: &id}, ipcpb.RpcResponseHeaderProto_SUCCESS)}
	}
	for answer, want := range map[string]string{
		"HTTP/1.1 400 Bad Request\r\n": "is this Hadoop IPC?",
		"\x00\x00\x00\x09abc":          "in the middle of a frame",
		encode(success(7)):             "call 1 got the answer to call 7",
		encode(success(1)):             "no whole StringValue",
	} {
		l := listen(t, "127.0.0.1:0")
		go func() {
			conn, err := l.Accept()
			if assert.NoError(t, err) {
				defer conn.Close()
				_, _ = io.WriteString(conn, answer)
				_ = conn.(*net.TCPConn).CloseWrite()
				_, _ = io.Copy(io.Discard, conn)
			}
		}()
		_, err := say(t.Context(), clientOf(t, l), "")
		assert.ErrorContains(t, err, want)
	}
}
