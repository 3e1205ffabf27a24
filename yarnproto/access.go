package yarnproto

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

// ErrNotActive means that a ResourceManager stands by, or is in its first seconds.
var ErrNotActive = errors.New("no ResourceManager is active")

// User returns the name that the client gives the ResourceManager, or its principal.
func (c *Client) User() string { return c.user }

// MayResize reports whether a client that runs as user may call
// [Client.UpdateNodeResource]. It asks with a resize of no nodes. With Kerberos it can
// ask only for its own user, whichever is named. The error may be [ErrNotActive].
func (c *Client) MayResize(ctx context.Context, user string) (bool, error) {
	err := c.onActive(ctx, func(ctx context.Context, rm resourceManager) error {
		address := rm.ports[adminService].address
		admin := c.newIPC(address, adminService, user)
		defer admin.Close()
		err := admin.Call(ctx, "updateNodeResource", new(yarnpb.UpdateNodeResourceRequestProto), new(yarnpb.UpdateNodeResourceResponseProto))
		if err != nil {
			return fmt.Errorf("updateNodeResource at %s: %w", address, withFix(err))
		}
		return nil
	})
	switch {
	case threw(err, "AccessControlException"):
		return false, nil
	case threw(err, "StandbyException"):
		return false, fmt.Errorf("%w: %w", ErrNotActive, err)
	}
	return err == nil, err
}

// MayViewAll reports whether [Client.Apps] shows the requests of every user. It needs
// no application: it asks for two pages that have the same guards.
func (c *Client) MayViewAll(ctx context.Context) (bool, error) {
	// The first is for YARN's administrators, or for all where ACLs are off. The second
	// is for those of the root queue. A caller of whom the web port knows no name gets
	// 401, and sees every application.
	for _, path := range []string{schedulerConfPath, "/ws/v1/cluster/queues/root/access"} {
		err := c.inspect(ctx, path, url.Values{"user": {c.user}}, nil)
		switch refusalOf(err) {
		case http.StatusForbidden:
		case 0:
			return err == nil, err
		default:
			return true, nil
		}
	}
	return false, nil
}
