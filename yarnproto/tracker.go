package yarnproto

import (
	"context"
	"net"

	"github.com/bobbin-project/bobbin/internal/hadoop/ipc"
	"github.com/bobbin-project/bobbin/internal/security/kerberos"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

// ResourceTracker is the protocol in which a NodeManager reports to the ResourceManager.
type ResourceTracker interface {
	RegisterNodeManager(context.Context, *yarnpb.RegisterNodeManagerRequestProto) (*yarnpb.RegisterNodeManagerResponseProto, error)
	NodeHeartbeat(context.Context, *yarnpb.NodeHeartbeatRequestProto) (*yarnpb.NodeHeartbeatResponseProto, error)
	UnregisterNodeManager(context.Context, *yarnpb.NodeIdProto) error
}

var _ ResourceTracker = (*Client)(nil)

const (
	trackerProtocol  = "org.apache.hadoop.yarn.server.api.ResourceTrackerPB"
	registerMethod   = "registerNodeManager"
	heartbeatMethod  = "nodeHeartbeat"
	unregisterMethod = "unRegisterNodeManager"
)

// ErrHangUp is what a served [ResourceTracker] returns to drop the connection
// without an answer. The NodeManager then repeats the same request.
var ErrHangUp = ipc.ErrHangUp

// ServeResourceTracker answers NodeManagers on l until ctx ends, which is no
// error, or l fails. It closes l, and returns when no call to t runs any more.
// It does not authenticate callers: l must admit only those that t may answer.
//
// Calls to t are concurrent, and the context of each ends with its connection.
// An error other than [ErrHangUp] reaches the NodeManager as a YarnException.
// After a heartbeat it then tries a fresh one; after a registration it exits.
func ServeResourceTracker(ctx context.Context, l net.Listener, t ResourceTracker) error {
	return serveTracker(ctx, l, t, nil)
}

// ServeResourceTracker is the function of that name for the client's site. With
// Kerberos it goes by the client's own principal, and admits only callers of that
// principal. They must have it in their yarn.resourcemanager.principal.pattern.
func (c *Client) ServeResourceTracker(ctx context.Context, l net.Listener, t ResourceTracker) error {
	return serveTracker(ctx, l, t, c.login)
}

func serveTracker(ctx context.Context, l net.Listener, t ResourceTracker, login *kerberos.Login) error {
	unregister := func(ctx context.Context, request *yarnpb.UnRegisterNodeManagerRequestProto) (*yarnpb.UnRegisterNodeManagerResponseProto, error) {
		return &yarnpb.UnRegisterNodeManagerResponseProto{}, t.UnregisterNodeManager(ctx, request.GetNodeId())
	}
	server := ipc.Server{
		Protocol: trackerProtocol,
		Login:    login,
		Throws:   "org.apache.hadoop.yarn.exceptions.YarnException",
		Methods: map[string]ipc.Method{
			registerMethod:   ipc.Handle(t.RegisterNodeManager),
			heartbeatMethod:  ipc.Handle(t.NodeHeartbeat),
			unregisterMethod: ipc.Handle(unregister),
		},
	}
	return server.Serve(ctx, l)
}

// RegisterNodeManager registers a node. A refusal is no error, but a response
// with the action SHUTDOWN.
func (c *Client) RegisterNodeManager(ctx context.Context, request *yarnpb.RegisterNodeManagerRequestProto) (*yarnpb.RegisterNodeManagerResponseProto, error) {
	response := new(yarnpb.RegisterNodeManagerResponseProto)
	if err := c.call(ctx, trackerService, registerMethod, request, response); err != nil {
		return nil, err
	}
	return response, nil
}

// NodeHeartbeat reports a node's state. After an error the ResourceManager may
// have taken the report or not, so send it again with the same response ID.
func (c *Client) NodeHeartbeat(ctx context.Context, request *yarnpb.NodeHeartbeatRequestProto) (*yarnpb.NodeHeartbeatResponseProto, error) {
	response := new(yarnpb.NodeHeartbeatResponseProto)
	if err := c.call(ctx, trackerService, heartbeatMethod, request, response); err != nil {
		return nil, err
	}
	return response, nil
}

// RefusesHost reports whether the ResourceManager's include and exclude lists keep new
// nodes off that host. It changes nothing there: it sends a heartbeat for port 0, which
// no node has, and the ResourceManager looks at its lists before it looks for the node.
func (c *Client) RefusesHost(ctx context.Context, host string) (bool, error) {
	nobody := &yarnpb.NodeIdProto{Host: &host, Port: new(int32(0))}
	response, err := c.NodeHeartbeat(ctx, &yarnpb.NodeHeartbeatRequestProto{NodeStatus: &yarnpb.NodeStatusProto{NodeId: nobody}})
	return response.GetNodeAction() == yarnpb.NodeActionProto_SHUTDOWN, err
}

// UnregisterNodeManager takes a node out of the cluster. An unknown node is no error.
func (c *Client) UnregisterNodeManager(ctx context.Context, node *yarnpb.NodeIdProto) error {
	request := &yarnpb.UnRegisterNodeManagerRequestProto{NodeId: node}
	return c.call(ctx, trackerService, unregisterMethod, request, new(yarnpb.UnRegisterNodeManagerResponseProto))
}
