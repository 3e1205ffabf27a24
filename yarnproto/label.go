package yarnproto

import (
	"context"
	"fmt"
	"strings"

	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

// SetNodeLabel puts a node into the partition of that label, or for "" takes its
// label away. The user must be in yarn.admin.acl.
func (c *Client) SetNodeLabel(ctx context.Context, node *yarnpb.NodeIdProto, label string) error {
	labels := &yarnpb.NodeIdToLabelsProto{NodeId: node}
	if label != "" {
		labels.NodeLabels = []string{label}
	}
	request := &yarnpb.ReplaceLabelsOnNodeRequestProto{NodeToLabels: []*yarnpb.NodeIdToLabelsProto{labels}}
	err := c.administer(ctx, "replaceLabelsOnNodes", request, new(yarnpb.ReplaceLabelsOnNodeResponseProto))
	switch {
	case threw(err, "Node-label-based scheduling is disabled"):
		return fmt.Errorf("%w (set yarn.node-labels.enabled to true at the ResourceManager)", err)
	case threw(err, "Not all labels being replaced contained by known"):
		return fmt.Errorf("%w (run `yarn rmadmin -addToClusterNodeLabels %s`)", err, label)
	case threw(err, "centralized node label configuration is not enabled"):
		return fmt.Errorf("%w (set yarn.node-labels.configuration-type to centralized at the ResourceManager)", err)
	}
	return err
}

// partition returns a label as the scheduler reads it, and "" for the default partition.
func partition(label string) string {
	if label = strings.TrimSpace(label); label == "<DEFAULT_PARTITION>" {
		return ""
	}
	return label
}
