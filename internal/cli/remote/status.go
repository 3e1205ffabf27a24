package remote

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

var (
	nodeStates = []string{"running", "staging", "pending", "stopping"}
	partNames  = map[string]string{"mesos": "Mesos", "kubernetes": "Kubernetes", "resourcemanager": "ResourceManager", "store": "Store", "anchor": "Anchor", "history": "History"}
)

func statusCommand() *cobra.Command {
	return connected(&cobra.Command{
		Use:   "status",
		Short: "Show the cluster's health and size, and whether anything waits",
		Args:  cobra.NoArgs,
	}, func(c *call, _ []string) error {
		status, err := get[apiv1.Status](c, "status")
		if err != nil {
			return err
		}
		waits, err := list[apiv1.Wait](c, "waits")
		if err != nil {
			return err
		}
		return c.show(status, func() { c.printStatus(status, waits) })
	})
}

func (c *call) printStatus(s apiv1.Status, waits []apiv1.Wait) {
	var facts table
	facts.add("Scheduler", words(c.api.Server, when(c.api.Role.Leader != "", "a standby for "+c.api.Role.Leader), "version "+s.Version))
	facts.add("Framework", words(s.Framework.Name, when(s.Framework.Role != "", "role "+s.Framework.Role), when(s.Framework.ID != "", "ID "+s.Framework.ID)))
	for _, part := range s.Health {
		state := words("ok", part.URL)
		if !part.OK {
			state = "FAULT: " + part.Message
		}
		facts.add(cmp.Or(partNames[part.Name], part.Name), state)
	}

	nodes := words(each(nodeStates, func(state string) string { return when(s.Nodes[state] > 0, fmt.Sprint(s.Nodes[state], " ", state)) })...)
	facts.add("Nodes", cmp.Or(nodes, "none"))
	if a := s.Autoscale; a != nil {
		facts.add("Autoscaled", fmt.Sprintf("%s of %s, within %d to %d", count(a.Nodes, "node"), a.Profile, a.Min, a.Max))
	}
	facts.fact("Fixed size", size(s.Fixed))
	facts.add("Leased", cmp.Or(size(s.Leased), "nothing"))
	none := "nothing"
	if s.Unknown {
		none = "unknown"
	}
	facts.add("Used", cmp.Or(size(s.Used), none))
	facts.add("Demand", cmp.Or(size(s.Demand), none))
	facts.fact("Overhead", cost(s.Overhead))
	if y := s.YARN; y != nil {
		facts.add("YARN's total", cmp.Or(size(y.Total), "nothing")+", of which")
		facts.fact("- Bobbin's nodes", size(y.Nodes))
		facts.fact("- static nodes", when(y.StaticNodes > 0, fmt.Sprintf("%s on %d, with %s used", size(y.Static), y.StaticNodes, cmp.Or(size(y.StaticUsed), "nothing"))))
		facts.fact("- the anchor", when(y.Anchor != apiv1.Size{}, size(y.Anchor)+" that the cluster could still grant"))
	}
	facts.add("Waiting", cmp.Or(summary(waits), none))

	facts.fact("Paused", when(s.Paused, "nothing new is launched or leased until `bobbin resume`"))
	facts.fact("Cordoned", some(s.Cordoned))
	if s.Rollout != nil {
		facts.add("Rollout", rolloutLine(*s.Rollout))
	}
	facts.fact("Teardown", when(!s.Teardown.IsZero(), "under way; the nodes stop by "+moment(s.Teardown)))
	facts.print(c.out)
}

func summary(waits []apiv1.Wait) string {
	if len(waits) == 0 {
		return ""
	}
	alike := gather(waits, func(w apiv1.Wait) string { return w.Kind + " " + w.Reason })
	return some(each(alike, func(q queue) string { return fmt.Sprintf("%s (%s)", q.what(), q[0].Reason) })) + ": see `bobbin why`"
}
