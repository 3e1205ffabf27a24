package ipc

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/bobbin-project/bobbin/internal/hadoop/ipc/ipcpb"
	"github.com/bobbin-project/bobbin/internal/security/kerberos"
)

const (
	serverException         = "org.apache.hadoop.ipc.RpcServerException"
	noSuchMethodException   = "org.apache.hadoop.ipc.RpcNoSuchMethodException"
	noSuchProtocolException = "org.apache.hadoop.ipc.RpcNoSuchProtocolException"
	accessControlException  = "org.apache.hadoop.security.AccessControlException"
)

// A NodeManager has one connection and one call at a time, and beats every second.
const (
	maxConnections = 128
	maxCalls       = 64 // One connection may have so many under way, and the next waits.
	// defaultPatience is for the handshake, for a frame that has begun, and for a reply to be taken.
	defaultPatience = 30 * time.Second
	// idlePatience, in units of that, is between frames. A caller that waits pings every minute.
	idlePatience = 10
	lingerTime   = 100 * time.Millisecond
)

// A Server answers the calls of one protocol.
type Server struct {
	Protocol string
	Methods  map[string]Method
	// Throws is the Java class as which a method's error reaches the caller.
	Throws string
	// Login, unless nil, admits only callers that authenticate as its principal.
	Login *kerberos.Login

	patience time.Duration
}

// A Method answers calls, concurrently. Its context ends with the caller's connection.
type Method struct {
	newRequest func() proto.Message
	handle     func(context.Context, proto.Message) (proto.Message, error)
}

// Handle makes a Method of a function.
func Handle[Request, Response proto.Message](f func(context.Context, Request) (Response, error)) Method {
	var none Request
	return Method{
		newRequest: func() proto.Message { return none.ProtoReflect().New().Interface() },
		handle: func(ctx context.Context, request proto.Message) (proto.Message, error) {
			return f(ctx, request.(Request))
		},
	}
}

// Serve answers on l until ctx ends, which is no error, or l fails. It closes l
// and every connection, and returns when no method runs any more.
func (s *Server) Serve(ctx context.Context, l net.Listener) error {
	var conns errgroup.Group
	conns.SetLimit(maxConnections)
	defer conns.Wait() //nolint:errcheck // none returns an error
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer l.Close()
	context.AfterFunc(ctx, func() { l.Close() })

	for {
		conn, err := l.Accept()
		switch {
		case err == nil:
			if !conns.TryGo(func() error { s.serve(ctx, conn); return nil }) {
				// So few bytes never block.
				_ = writeFrame(conn, fatal(ipcpb.RpcResponseHeaderProto_FATAL_UNAUTHORIZED, serverException,
					fmt.Sprintf("this port takes no more than %d connections", maxConnections))...)
				conn.Close()
			}
		case ctx.Err() != nil:
			return nil
		default:
			return err
		}
	}
}

// serve reads on while methods run: only a read shows that the caller has gone.
func (s *Server) serve(ctx context.Context, raw net.Conn) {
	var calls errgroup.Group
	calls.SetLimit(maxCalls)
	defer calls.Wait() //nolint:errcheck // none returns an error
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { raw.Close() })

	// Deadlines fail only on a closed connection, as the next read or write then does.
	patience := cmp.Or(s.patience, defaultPatience)
	_ = raw.SetDeadline(time.Now().Add(patience))
	conn, refusal := s.greet(raw)
	if refusal != nil {
		// Closing with the caller's bytes unread would reset the connection and lose the refusal.
		_ = writeFrame(raw, refusal...)
		_ = raw.SetReadDeadline(time.Now().Add(lingerTime))
		_, _ = io.CopyN(io.Discard, raw, maxGreeting)
		return
	}

	var writing sync.Mutex
	send := func(r reply) {
		writing.Lock()
		defer writing.Unlock()
		_ = conn.SetWriteDeadline(time.Now().Add(patience))
		// A method that fails because its context ended has nothing to tell the caller.
		if r == nil || ctx.Err() != nil || writeFrame(conn, r...) != nil {
			hangUp()
		}
	}
	for in := bufio.NewReader(conn); ; {
		_ = conn.SetReadDeadline(time.Now().Add(idlePatience * patience))
		if _, err := in.Peek(1); err != nil {
			return
		}
		_ = conn.SetReadDeadline(time.Now().Add(patience))
		header := new(ipcpb.RpcRequestHeaderProto)
		call, err := readFrame(in, maxFrame)
		if err == nil {
			err = call.next(header)
		}
		switch id := header.GetCallId(); {
		case errors.Is(err, io.EOF):
			return
		case err != nil:
			send(fatal(ipcpb.RpcResponseHeaderProto_FATAL_INVALID_RPC_HEADER, serverException, err.Error()))
			return
		case id != contextCallID && id != pingCallID:
			calls.Go(func() error { send(s.answer(ctx, header, call)); return nil })
		}
	}
}

// greet reads the preamble and authenticates the caller. It returns the connection for calls.
func (s *Server) greet(conn net.Conn) (_ net.Conn, refusal reply) {
	var preamble struct {
		Magic                       [len(magic)]byte
		Version, ServiceClass, Auth byte
	}
	err := binary.Read(conn, binary.BigEndian, &preamble)
	switch {
	case err != nil || string(preamble.Magic[:]) != magic || preamble.Version != version:
		return nil, fatal(ipcpb.RpcResponseHeaderProto_FATAL_VERSION_MISMATCH, serverException,
			fmt.Sprintf("this port speaks only Hadoop IPC, version %d", version))
	case s.Login == nil && preamble.Auth == authNone:
		return conn, nil
	case s.Login == nil:
		err = errors.New("this port does not support SASL: its hadoop.security.authentication is simple")
	case preamble.Auth != authSASL:
		err = errors.New("this port needs Kerberos: set hadoop.security.authentication to kerberos")
	default:
		var secured net.Conn
		if secured, err = accept(s.Login, conn); err == nil {
			return secured, nil
		}
	}
	return nil, fatal(ipcpb.RpcResponseHeaderProto_FATAL_UNAUTHORIZED, accessControlException, err.Error())
}

// answer runs a call. It returns nil to hang up.
func (s *Server) answer(ctx context.Context, header *ipcpb.RpcRequestHeaderProto, call frame) reply {
	var target ipcpb.RequestHeaderProto
	if err := call.next(&target); err != nil {
		return failure(header, ipcpb.RpcResponseHeaderProto_ERROR_RPC_SERVER, serverException, err.Error())
	}
	if protocol := target.GetDeclaringClassProtocolName(); protocol != s.Protocol {
		return failure(header, ipcpb.RpcResponseHeaderProto_ERROR_NO_SUCH_PROTOCOL, noSuchProtocolException,
			fmt.Sprintf("this port serves %s, not %s", s.Protocol, protocol))
	}
	method, ok := s.Methods[target.GetMethodName()]
	if !ok {
		return failure(header, ipcpb.RpcResponseHeaderProto_ERROR_NO_SUCH_METHOD, noSuchMethodException,
			fmt.Sprintf("%s has no method %s", s.Protocol, target.GetMethodName()))
	}
	request := method.newRequest()
	if err := call.next(request); err != nil {
		return failure(header, ipcpb.RpcResponseHeaderProto_ERROR_RPC_SERVER, serverException, err.Error())
	}

	response, err := method.handle(ctx, request)
	switch {
	case errors.Is(err, ErrHangUp):
		return nil
	case err != nil:
		return failure(header, ipcpb.RpcResponseHeaderProto_ERROR_APPLICATION, s.Throws, err.Error())
	}
	return reply{responseHeader(header, ipcpb.RpcResponseHeaderProto_SUCCESS), response}
}

// A reply is the messages of one frame.
type reply []proto.Message

func responseHeader(call *ipcpb.RpcRequestHeaderProto, status ipcpb.RpcResponseHeaderProto_RpcStatusProto) *ipcpb.RpcResponseHeaderProto {
	return &ipcpb.RpcResponseHeaderProto{
		CallId:              new(uint32(call.GetCallId())),
		Status:              &status,
		ServerIpcVersionNum: new(uint32(version)),
		ClientId:            call.GetClientId(),
		RetryCount:          new(call.GetRetryCount()),
	}
}

// failure ends one call.
func failure(call *ipcpb.RpcRequestHeaderProto, code ipcpb.RpcResponseHeaderProto_RpcErrorCodeProto, class, message string) reply {
	header := responseHeader(call, ipcpb.RpcResponseHeaderProto_ERROR)
	header.ErrorDetail, header.ExceptionClassName, header.ErrorMsg = &code, &class, &message
	return reply{header}
}

// fatal ends the connection.
func fatal(code ipcpb.RpcResponseHeaderProto_RpcErrorCodeProto, class, message string) reply {
	header := responseHeader(&ipcpb.RpcRequestHeaderProto{CallId: new(int32(noCallID))}, ipcpb.RpcResponseHeaderProto_FATAL)
	header.ErrorDetail, header.ExceptionClassName, header.ErrorMsg = &code, &class, &message
	return reply{header}
}
