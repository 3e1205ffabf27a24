package yarnproto

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/bobbin-project/bobbin/yarnproto/site"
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

// LabelRegistration sees to it that a node which is about to register is never in another
// partition than the label's. Depending on the site, it changes the request or calls SetNodeLabel.
func (c *Client) LabelRegistration(ctx context.Context, conf *site.Config, request *yarnpb.RegisterNodeManagerRequestProto, label string) error {
	switch {
	case label == "":
		return nil
	case nodesReportLabels(conf):
		request.NodeLabels = &yarnpb.NodeLabelsProto{NodeLabels: []*yarnpb.NodeLabelProto{{Name: &label}}}
		return nil
	}
	return c.SetNodeLabel(ctx, request.GetNodeId(), label)
}

// ForgetLabel undoes [Client.LabelRegistration] for a node that has left. Otherwise the next node on its port would have the label.
func (c *Client) ForgetLabel(ctx context.Context, conf *site.Config, node *yarnpb.NodeIdProto, label string) error {
	if label == "" || nodesReportLabels(conf) {
		return nil
	}
	return c.SetNodeLabel(ctx, node, "")
}

func nodesReportLabels(conf *site.Config) bool {
	return strings.EqualFold(conf.Get("yarn.node-labels.configuration-type"), "distributed")
}

// A Label describes a partition of the cluster's nodes.
type Label struct {
	// Shared is the opposite of YARN's exclusive: containers that ask for no label may
	// run on its nodes too, unless they are ApplicationMasters.
	Shared bool
}

// Labels returns the node labels that the ResourceManager knows, by name.
func (c *Client) Labels(ctx context.Context) (map[string]Label, error) {
	var answer struct {
		NodeLabelInfo list[struct {
			Name        string
			Exclusivity json.RawMessage // It is a string or a boolean, by version.
		}]
	}
	if err := c.inspect(ctx, "/ws/v1/cluster/get-node-labels", nil, &answer); err != nil {
		return nil, err
	}
	labels := map[string]Label{}
	for _, label := range answer.NodeLabelInfo {
		labels[label.Name] = Label{Shared: strings.Trim(string(label.Exclusivity), `"`) == "false"}
	}
	return labels, nil
}

// partition returns a label as the scheduler reads it, and "" for the default partition.
func partition(label string) string {
	if label = strings.TrimSpace(label); label == "<DEFAULT_PARTITION>" {
		return ""
	}
	return label
}
