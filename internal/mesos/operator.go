package mesos

import (
	"context"
	"fmt"
	"io"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin-project/bobbin/internal/mesos/masterpb"
)

// Operate makes one call of the operator API at master (host:port), or at the
// leader that it names. A call that has no answer gives an empty Response.
func Operate(ctx context.Context, master string, call *masterpb.Call) (*masterpb.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	c := newClient("/api/v1")
	defer c.transport.CloseIdleConnections()

	resp, err := c.postToLeader(ctx, master, call)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", call.GetType(), err)
	}
	defer resp.Body.Close()

	answer := new(masterpb.Response)
	body, err := io.ReadAll(resp.Body)
	if err == nil {
		err = proto.Unmarshal(body, answer)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: cannot read the answer of %s: %w", call.GetType(), master, err)
	}
	return answer, nil
}
