package yarnproto

import (
	"context"
	"encoding/json"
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

type labelJSON struct {
	Name        string
	Exclusivity json.RawMessage // a string or a boolean, by version
}

func (c *Client) labels(ctx context.Context) (list[labelJSON], error) {
	var answer struct{ NodeLabelInfo list[labelJSON] }
	err := c.inspect(ctx, "/ws/v1/cluster/get-node-labels", nil, &answer)
	return answer.NodeLabelInfo, err
}

// SharedLabels returns the labels that are not exclusive: containers that ask for no
// label may run on their nodes too, unless they are ApplicationMasters.
func (c *Client) SharedLabels(ctx context.Context) (names []string, err error) {
	labels, err := c.labels(ctx)
	for _, label := range labels {
		if strings.Trim(string(label.Exclusivity), `"`) == "false" {
			names = append(names, label.Name)
		}
	}
	return names, err
}

// partition returns a label as the scheduler reads it, and "" for the default partition.
func partition(label string) string {
	if label = strings.TrimSpace(label); label == "<DEFAULT_PARTITION>" {
		return ""
	}
	return label
}
