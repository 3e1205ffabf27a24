// Package yarnpb holds the YARN messages that Bobbin sends or reads.
//
// It declares only part of each. A decoded message keeps the fields that are not
// declared and encodes them again, so it can be relayed without loss.
package yarnpb

import (
	"fmt"
	"net"
	"strconv"
)

// A container's number holds the ResourceManager's epoch above these low bits.
const sequenceBits = 40

// Name spells the ID as Hadoop does: container_1700000000000_0001_01_000002, or
// container_e03_1700000000000_0001_01_000002 after three restarts of the ResourceManager.
func (x *ContainerIdProto) Name() string {
	prefix := "container"
	if epoch := x.GetId() >> sequenceBits; epoch > 0 {
		prefix = fmt.Sprintf("container_e%02d", epoch)
	}
	attempt := x.GetAppAttemptId()
	app := attempt.GetApplicationId()
	return fmt.Sprintf("%s_%d_%04d_%02d_%06d",
		prefix, app.GetClusterTimestamp(), app.GetId(), attempt.GetAttemptId(), x.GetId()&(1<<sequenceBits-1))
}

// Name spells the ID as Hadoop does: application_1700000000000_0001.
func (x *ApplicationIdProto) Name() string {
	return fmt.Sprintf("application_%d_%04d", x.GetClusterTimestamp(), x.GetId())
}

// Address returns host:port, the node's name in the ResourceManager's REST API.
func (x *NodeIdProto) Address() string {
	return net.JoinHostPort(x.GetHost(), strconv.Itoa(int(x.GetPort())))
}

// ParseNodeID is the inverse of [NodeIdProto.Address].
func ParseNodeID(address string) (*NodeIdProto, error) {
	host, digits, err := net.SplitHostPort(address)
	if err != nil || host == "" {
		return nil, fmt.Errorf("node address %q is not host:port", address)
	}
	port, err := strconv.ParseUint(digits, 10, 16)
	if err != nil {
		return nil, fmt.Errorf("node address %q has no port from 0 to 65535", address)
	}
	return &NodeIdProto{Host: &host, Port: new(int32(port))}, nil
}

// NewResource returns an amount of memory and vcores, and of no other resource type.
func NewResource(memoryMB int64, vcores int32) *ResourceProto {
	return &ResourceProto{Memory: &memoryMB, VirtualCores: &vcores}
}
