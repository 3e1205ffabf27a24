package yarnproto

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// ErrUnknownNode means that the ResourceManager does not know a node, as after its restart.
var ErrUnknownNode = errors.New("unknown node")

// A Node is a NodeManager as the ResourceManager sees it.
type Node struct {
	Address     string // It is a host:port, and the node's ID.
	HTTPAddress string // It is a host:port, and is empty once the node has left.
	Rack        string // It is named as in the site's topology, such as /default-rack.
	Label       string // It is the node's partition, and is empty for the default one.
	// State is NEW, RUNNING, UNHEALTHY or DECOMMISSIONING, or for a node that has
	// left DECOMMISSIONED, LOST, REBOOTED or SHUTDOWN.
	State string
	// Total is the size last set, which the scheduler may not have applied yet.
	Total Resource
	// LastHealthUpdate is the time of the health report in its last heartbeat, in Unix milliseconds by its own clock.
	LastHealthUpdate int64
	HealthReport     string
	// Marks are what placement constraints go by. It is nil for a node that has none.
	Marks *Marks

	// InScheduler is false for a node that is unhealthy, has left, or has only
	// just turned RUNNING. The fields below are then zero.
	InScheduler bool
	Used        Resource // It includes the containers that are allocated but not started.
	Available   Resource // It is negative where the node has shrunk below its use.
	Containers  int

	// These are the other resource types of Total, Used and Available.
	OtherTotal, OtherUsed, OtherAvailable Counts
	types                                 Counts
}

// Knows reports whether the ResourceManager has that type among its other resource types.
func (n Node) Knows(resourceType string) bool { return n.types.Get(resourceType) != 0 }

// Marks are a node's allocation tags and attributes.
type Marks struct {
	Tags       map[string]int    // So many of its containers carry each, of all applications together.
	Attributes map[string]string // An example of a name is rm.yarn.io/java.
}

// OtherSize is like [Node.Size], for the other resource types.
func (n Node) OtherSize() Counts {
	if !n.InScheduler {
		return n.OtherTotal
	}
	return n.OtherUsed.Add(n.OtherAvailable)
}

// Size returns the size that the ResourceManager's scheduler has applied, or for
// a node that is not in the scheduler the size with which it would enter.
//
// The ResourceManager does not read Used and Available at one instant. While
// containers come and go, a size may be off by one of them until the next look.
func (n Node) Size() Resource {
	if !n.InScheduler {
		return n.Total
	}
	return Resource{n.Used.MemoryMB + n.Available.MemoryMB, n.Used.VCores + n.Available.VCores}
}

// Node returns the node at host:port, or [ErrUnknownNode]. A node that has left
// stays known, in the state that says why.
func (c *Client) Node(ctx context.Context, address string) (Node, error) {
	node, err := get[nodeJSON](ctx, c, "nodes/"+address, nil, "node")
	if threw(err, "is not found") {
		return Node{}, fmt.Errorf("%w: %w", ErrUnknownNode, err)
	}
	return node.export(), err
}

// Nodes returns the nodes that are in one of the states. With none it returns all, and
// those that have left may be most of them: by default the ResourceManager keeps them.
func (c *Client) Nodes(ctx context.Context, states ...string) ([]Node, error) {
	query := url.Values{}
	if len(states) > 0 {
		query.Set("states", strings.Join(states, ","))
	}
	nodes, err := getList[nodeJSON](ctx, c, "nodes", query, "nodes", "node")
	return convert(nodes, nodeJSON.export), err
}

type nodeJSON struct {
	ID, NodeHTTPAddress, Rack, State        string
	NodeLabels                              list[string] // There is at most one.
	LastHealthUpdate                        int64
	HealthReport                            string
	AllocationTags                          struct{ AllocationTagInfo list[tagJSON] }
	NodeAttributesInfo                      struct{ NodeAttributeInfo list[attributeJSON] }
	NumContainers                           int
	UsedMemoryMB, AvailMemoryMB             int64
	UsedVirtualCores, AvailableVirtualCores int32
	TotalResource                           capabilityJSON
	UsedResource, AvailableResource         *capabilityJSON // Only the scheduler's nodes have them.
}

type tagJSON struct {
	AllocationTag    string
	AllocationsCount int
}

type attributeJSON struct{ Prefix, Name, Value string }

func (n nodeJSON) marks() *Marks {
	tags, attributes := n.AllocationTags.AllocationTagInfo, n.NodeAttributesInfo.NodeAttributeInfo
	if len(tags)+len(attributes) == 0 {
		return nil
	}
	marks := &Marks{map[string]int{}, map[string]string{}}
	for _, tag := range tags {
		marks.Tags[tag.AllocationTag] = tag.AllocationsCount
	}
	for _, a := range attributes {
		marks.Attributes[a.Prefix+"/"+a.Name] = a.Value
	}
	return marks
}

func (n nodeJSON) export() Node {
	return Node{
		Address:          n.ID,
		HTTPAddress:      n.NodeHTTPAddress,
		Rack:             n.Rack,
		Label:            partition(cmp.Or(n.NodeLabels...)),
		State:            n.State,
		Total:            Resource(n.TotalResource.resourceJSON),
		LastHealthUpdate: n.LastHealthUpdate,
		HealthReport:     n.HealthReport,
		Marks:            n.marks(),
		InScheduler:      n.UsedResource != nil,
		Used:             Resource{n.UsedMemoryMB, n.UsedVirtualCores},
		Available:        Resource{n.AvailMemoryMB, n.AvailableVirtualCores},
		Containers:       n.NumContainers,
		OtherTotal:       n.TotalResource.counts(),
		OtherUsed:        n.UsedResource.counts(),
		OtherAvailable:   n.AvailableResource.counts(),
		types:            n.TotalResource.types(),
	}
}
