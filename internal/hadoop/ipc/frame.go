// Package ipc speaks Hadoop IPC with protobuf messages, and simple authentication or Kerberos.
//
//	client  "hrpc" version class auth               the preamble, once
//	client  [request header, connection context]    once, not answered
//	client  [request header, method, request]       a call
//	client  [request header]                        a ping, not answered
//	server  [response header, response]             no response after an error
//
// Each [frame] is a 4-byte big-endian length, then messages that each follow
// their own length as a varint.
package ipc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/bobbin-project/bobbin/internal/hadoop/ipc/ipcpb"
)

const (
	magic        = "hrpc"
	version      = 9
	serviceClass = 0
	authNone     = 0
	authSASL     = 0xdf

	// PreambleSize is the length of what a client sends first.
	PreambleSize = len(magic) + 3

	// maxFrame is Hadoop's default for ipc.maximum.data.length.
	maxFrame = 128 << 20
	// maxGreeting is for the frames of a peer that has not proved itself yet. Active
	// Directory's tickets, the largest, stay below 64 KiB.
	maxGreeting = 128 << 10
)

func preamble(auth byte) []byte { return append([]byte(magic), version, serviceClass, auth) }

// Negative call IDs mark the frames that are not calls.
const (
	noCallID      = -1
	contextCallID = -3
	pingCallID    = -4
	saslCallID    = -33
)

// A frame holds the messages that have not been decoded yet.
type frame []byte

func readFrame(r io.Reader, limit uint32) (frame, error) {
	var length uint32
	if err := binary.Read(r, binary.BigEndian, &length); err != nil {
		return nil, err
	}
	if length > limit {
		return nil, fmt.Errorf("a frame of %d bytes is above the limit of %d: is this Hadoop IPC?", length, limit)
	}
	// The buffer grows with what arrives, so a false length costs no memory.
	var body bytes.Buffer
	if _, err := io.CopyN(&body, r, int64(length)); err != nil {
		return nil, fmt.Errorf("in the middle of a frame: %w", err)
	}
	return body.Bytes(), nil
}

// next decodes the frame's next message into m.
func (f *frame) next(m proto.Message) error {
	body, n := protowire.ConsumeBytes(*f)
	if n < 0 {
		return fmt.Errorf("the frame holds no whole %s", proto.MessageName(m).Name())
	}
	*f = (*f)[n:]
	if err := proto.Unmarshal(body, m); err != nil {
		return fmt.Errorf("decoding %s: %w", proto.MessageName(m).Name(), err)
	}
	return nil
}

func encodeFrame(messages ...proto.Message) ([]byte, error) {
	out := make([]byte, 4)
	for _, m := range messages {
		body, err := proto.Marshal(m)
		if err != nil {
			return nil, fmt.Errorf("encoding %s: %w", proto.MessageName(m).Name(), err)
		}
		out = protowire.AppendBytes(out, body)
	}
	binary.BigEndian.PutUint32(out, uint32(len(out)-4))
	return out, nil
}

func writeFrame(w io.Writer, messages ...proto.Message) error {
	out, err := encodeFrame(messages...)
	if err != nil {
		return err
	}
	_, err = w.Write(out)
	return err
}

// An Exception is a Java exception that one peer sends to the other.
type Exception struct {
	Class   string // It includes the package, since a Java client rebuilds the exception from it.
	Message string
}

func thrownIn(header *ipcpb.RpcResponseHeaderProto) *Exception {
	return &Exception{Class: header.GetExceptionClassName(), Message: header.GetErrorMsg()}
}

// Error leaves out the stack trace, which Java sends as further lines of the message.
func (e *Exception) Error() string {
	line, _, _ := strings.Cut(e.Message, "\n")
	return e.Class + ": " + strings.TrimSpace(line)
}

// ErrHangUp is what a [Method] returns to close the connection without an answer.
var ErrHangUp = errors.New("hang up")
