package remote

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bobbin-project/bobbin/internal/cli/client"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

const naming = "NODE is a node's ID, a unique part of it, or its host. It may be a service's instance too."

func nodesCommand() *cobra.Command {
	var state, profile string
	cmd := &cobra.Command{
		Use:               "nodes [NODE]",
		Short:             "List the nodes, or show one with its leases and containers",
		Long:              "List the nodes, or show one with its leases and containers.\n" + naming,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: firstArgument(nodeNames),
	}
	cmd.Flags().StringVar(&state, "state", "", "list only the nodes in this `STATE`: "+words(nodeStates...)+", or ended")
	cmd.Flags().StringVar(&profile, "profile", "", "list only the nodes of this `PROFILE`")
	completeFlag(cmd, "state", cobra.FixedCompletions(slices.Concat(nodeStates, []string{"ended"}), cobra.ShellCompDirectiveNoFileComp))
	completeFlag(cmd, "profile", fromServer(profileNames))

	return connected(cmd, func(c *call, args []string) error {
		rows, filter := nodeListing, url.Values{}
		for key, value := range map[string]string{"state": state, "profile": profile} {
			if value != "" {
				filter.Set(key, value)
				rows.none = "No node matches."
			}
		}
		if len(args) > 0 {
			if len(filter) > 0 {
				return errors.New("--state and --profile narrow the list: leave out them or NODE")
			}
			return c.showNode(args[0])
		}
		nodes, err := client.List[apiv1.Node](c.ctx, c.api, "nodes", filter)
		if err != nil {
			return err
		}
		return c.show(nodes, func() { rows.print(c, nodes) })
	})
}

var nodeListing = listing[apiv1.Node]{
	headings: "NODE STATE HOST FIXED LEASED USED NOTES",
	row: func(n apiv1.Node) []string {
		return []string{short(n.ID), n.State, n.Host, size(n.Fixed), size(n.Leased), size(n.Used), notes(n)}
	},
	none: "No nodes. `bobbin flexup PROFILE N` adds some.",
}

func notes(n apiv1.Node) string {
	var waits string
	if n.Wait != nil {
		waits = "waits: " + n.Wait.Reason
	}
	return words(
		when(n.Autoscaled, "autoscaled"), when(n.Revocable, "revocable"), when(len(n.Outdated) > 0, "outdated"),
		when(n.Masters > 0, count(n.Masters, "AM")), when(n.Failures > 0, "after "+count(n.Failures, "failure")), waits)
}

var containerListing = listing[apiv1.Container]{
	headings: "CONTAINER APPLICATION USER STATE SIZE",
	row: func(c apiv1.Container) []string {
		return []string{c.ID, c.Application, c.User, c.State, size(c.Size)}
	},
	none: "No containers.",
}

func (c *call) showNode(name string) error {
	var detail struct {
		apiv1.Node
		Containers []apiv1.Container `json:"containers"` // It is null if no NodeManager has answered.
	}
	var err error
	if detail.Node, err = c.find(name); err != nil {
		return err
	}
	if detail.Service == "" && detail.Address != "" {
		if detail.Containers, err = list[apiv1.Container](c, "nodes", detail.ID, "containers"); err != nil {
			c.warn("its containers are not known: " + err.Error())
		}
	}
	return c.show(detail, func() {
		nodeFacts(detail.Node).print(c.out)
		if len(detail.Leases) > 0 {
			c.sayf("")
			leaseListing.print(c, detail.Leases)
		}
		if detail.Containers != nil {
			c.sayf("")
			containerListing.print(c, detail.Containers)
		}
	})
}

func nodeFacts(n apiv1.Node) (facts table) {
	facts.add("ID", n.ID)
	facts.add("State", n.State)
	if n.Wait != nil {
		facts.add("Waits", explain(*n.Wait))
	}
	facts.fact("Cause of drain", n.Cause)
	facts.fact("Drains until", moment(n.Deadline))
	facts.fact("Failures", when(n.Failures > 0, fmt.Sprintf("%d in a row before it: see `bobbin events`", n.Failures)))
	facts.fact("Outdated", when(len(n.Outdated) > 0, "in its "+strings.Join(n.Outdated, ", ")+": `bobbin rollout start` replaces it"))
	facts.fact("Service", n.Service)
	facts.fact("Profile", words(n.Profile, when(n.Elastic, "elastic"), when(n.Autoscaled, "autoscaled"), when(n.Revocable, "revocable")))
	facts.fact("Executor", n.Executor)
	facts.fact("Priority", when(n.Priority != 0, fmt.Sprint(n.Priority)))
	facts.fact("Label", n.Label)
	facts.fact("Constraints", strings.Join(n.Constraints, "; "))
	facts.fact("Host", n.Host)
	facts.fact("Mesos agent", n.Agent)
	facts.fact("Pod", n.Pod)
	facts.fact("YARN node", n.Address)
	facts.fact("Web pages", n.URL)
	for _, port := range pairs(n.Ports) {
		facts.add("Port", port)
	}
	facts.fact(cmp.Or(when(n.Pod != "", "Pod requests"), "Mesos cost"), when(n.Cost != apiv1.Cost{}, cost(n.Cost)+when(n.Elastic, ", besides its leases")))
	facts.fact("Fixed size", size(n.Fixed))
	facts.fact("Leased", when(n.Elastic, cmp.Or(size(n.Leased), "nothing")))
	facts.fact("Used", words(size(n.Used), when(n.Masters > 0, "with "+count(n.Masters, "ApplicationMaster"))))
	return facts
}
