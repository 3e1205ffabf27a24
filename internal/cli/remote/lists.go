package remote

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

var leaseListing = listing[apiv1.Lease]{
	headings: "LEASE NODE SIZE SINCE FOR",
	row: func(l apiv1.Lease) []string {
		purpose := "containers"
		if l.Held {
			purpose = "an estimate"
		}
		return []string{strings.TrimSuffix(l.ID, "."+l.Node), short(l.Node), size(l.Size), moment(l.Since), purpose}
	},
	none: "No leases.",
}

func leasesCommand() *cobra.Command {
	return connected(&cobra.Command{
		Use:   "leases",
		Short: "List what the elastic nodes hold in the cluster for containers",
		Args:  cobra.NoArgs,
	}, leaseListing.of("leases"))
}

func profilesCommand() *cobra.Command {
	return connected(&cobra.Command{
		Use:   "profiles",
		Short: "List the kinds of node that can be flexed up",
		Long: `List the kinds of node that can be flexed up. COUNT leaves out the nodes that
drain or are autoscaled. COST is what one node takes from the cluster, with its overhead.`,
		Args: cobra.NoArgs,
	}, listing[apiv1.Profile]{
		headings: "PROFILE COUNT FIXED COST EXECUTOR NOTES",
		row: func(p apiv1.Profile) []string {
			return []string{p.Name, strconv.Itoa(p.Count), size(p.Size), cost(p.Cost), p.Executor, words(
				when(p.Elastic, "elastic"), when(p.Revocable, "revocable"),
				when(p.Label != "", "label "+p.Label), when(p.Priority != 0, fmt.Sprint("priority ", p.Priority)),
			)}
		},
		none: "The configuration has no profiles.",
	}.of("profiles"))
}

func executorsCommand() *cobra.Command {
	return connected(&cobra.Command{
		Use:   "executors",
		Short: "List the Hadoop installations that nodes can run",
		Args:  cobra.NoArgs,
	}, listing[apiv1.Executor]{
		headings: "EXECUTOR NODES OVERHEAD",
		row:      func(e apiv1.Executor) []string { return []string{e.Name, strconv.Itoa(e.Nodes), cost(e.Overhead)} },
		none:     "The configuration has no executors.",
	}.of("executors"))
}

func servicesCommand() *cobra.Command {
	services := listing[apiv1.Service]{
		headings: "SERVICE INSTANCES MAX COST",
		row: func(s apiv1.Service) []string {
			return []string{s.Name, strconv.Itoa(len(s.Instances)), when(s.MaxInstances > 0, strconv.Itoa(s.MaxInstances)), cost(s.Cost)}
		},
		none: "The configuration has no services.",
	}
	return connected(&cobra.Command{
		Use:   "services",
		Short: "List the services, such as the JobHistory server, and where they run",
		Args:  cobra.NoArgs,
	}, func(c *call, _ []string) error {
		all, err := list[apiv1.Service](c, "services")
		if err != nil {
			return err
		}
		instances, addresses := table{{"INSTANCE", "STATE", "HOST", "NOTES"}}, table{{"PROPERTY FOR NEW NODES"}}
		for _, service := range all {
			for _, n := range service.Instances {
				instances.add(short(n.ID), n.State, n.Host, notes(n))
			}
			for _, address := range pairs(service.Addresses) {
				addresses.add(address)
			}
		}
		return c.show(all, func() {
			services.print(c, all)
			for _, more := range keep([]table{instances, addresses}, func(t table) bool { return len(t) > 1 }) {
				c.sayf("")
				more.print(c.out)
			}
		})
	})
}
