package remote

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

// manner is the flags of every change that takes time.
type manner struct {
	apiv1.Preview
	wait    bool
	timeout time.Duration
}

func newManner(cmd *cobra.Command, until string) *manner {
	m := new(manner)
	cmd.Flags().BoolVar(&m.DryRun, "dry-run", false, "say what would happen, and change nothing")
	cmd.Flags().Func("plan", "do exactly what the dry run that gave this `PLAN` showed, or fail", func(plan string) error {
		m.Plan = &plan
		return nil
	})
	m.addWait(cmd, until)
	return m
}

func (m *manner) addWait(cmd *cobra.Command, until string) {
	cmd.Flags().BoolVar(&m.wait, "wait", false, "show the progress until "+until)
	cmd.Flags().Func("timeout", "as --wait, but fail after a `TIME` such as 90s or 10m", func(text string) (err error) {
		if m.timeout, err = time.ParseDuration(text); err != nil || m.timeout <= 0 {
			return errors.New("give a time such as 90s or 10m")
		}
		m.wait = true
		return nil
	})
}

func (m *manner) waits() bool { return m.wait && !m.DryRun }

// await watches, if the flags ask for that.
func (m *manner) await(c *call, look look) error {
	if !m.waits() {
		return nil
	}
	err := c.watch(m.timeout, look)
	if err == nil && !c.json {
		c.sayf("Done.")
	}
	return err
}

// doing chooses the words for a change or for its dry run.
func doing(change apiv1.Change, does, would string) string {
	if change.DryRun {
		return "Would " + would
	}
	return does
}

// report is show for a change. The plan goes aside, with the warnings.
func (c *call) report(change apiv1.Change, forPeople func()) error {
	err := c.show(change, func() {
		forPeople()
		printHits(c.out, change.Hit)
	})
	c.warn(change.Warnings...)
	if change.Plan != "" && !c.json && len(change.Added)+len(change.Removed)+len(change.Upgraded) > 0 {
		fmt.Fprintf(c.aside, "To do exactly this, give --plan %s in place of --dry-run.\n", change.Plan)
	}
	return err
}

func (c *call) showChange(change apiv1.Change, force bool) error {
	return c.report(change, func() {
		if len(change.Removed) > 0 {
			verb := doing(change, "Draining", "drain")
			if force {
				verb = doing(change, "Stopping", "stop")
			}
			c.sayf("%s %s:", verb, counted(change.Removed))
			printVictims(c.out, change.Removed)
		}
		if added := change.Added; len(added) > 0 {
			c.sayf("%s %s of %s%s", doing(change, "Adding", "add"), counted(added), cmp.Or(added[0].Service, added[0].Profile),
				cmp.Or(when(change.DryRun, "."), ": "+some(each(added, shortID))))
		}
		if len(change.Hosts) > 0 {
			c.sayf("There is room on %s.", some(change.Hosts))
		}
		if len(change.Evicted) > 0 {
			c.sayf("To make room, that %s %s of lower priority:", cmp.Or(when(change.DryRun, "would drain"), "drains"), counted(change.Evicted))
			printVictims(c.out, change.Evicted)
		}
		if len(change.Added)+len(change.Removed) == 0 {
			c.sayf("Nothing to change.")
		}
	})
}

func counted(nodes []apiv1.Node) string {
	instances := len(keep(nodes, func(n apiv1.Node) bool { return n.Service != "" }))
	switch instances {
	case 0:
		return count(len(nodes), "node")
	case len(nodes):
		return count(instances, "instance")
	}
	return count(len(nodes)-instances, "node") + " and " + count(instances, "service instance")
}

// settled looks whether the coming nodes run, and the going ones are gone.
func settled(coming, going []apiv1.Node) look {
	return func(c *call) (string, error) {
		nodes, err := c.tasks()
		if err != nil {
			return "", err
		}
		present := map[string]apiv1.Node{}
		for _, n := range nodes {
			present[n.ID] = n
		}

		var late, left []apiv1.Node
		for _, wanted := range coming {
			switch n, ok := present[wanted.ID]; {
			case !ok || n.State == "stopping":
				return "", c.lost(wanted.ID)
			case n.State != "running":
				late = append(late, n)
			}
		}
		for _, unwanted := range going {
			if n, ok := present[unwanted.ID]; ok {
				left = append(left, n)
			}
		}
		if len(late)+len(left) == 0 {
			return "", nil
		}
		return words(
			when(len(coming) > 0, fmt.Sprintf("%d of %d running", len(coming)-len(late), len(coming))),
			when(len(going) > 0, fmt.Sprintf("%d of %d gone", len(going)-len(left), len(going))),
		) + reasons(nodeWaits(append(late, left...))), nil
	}
}

func nodeWaits(nodes []apiv1.Node) (waits []apiv1.Wait) {
	for _, n := range nodes {
		if n.Wait != nil {
			waits = append(waits, *n.Wait)
		}
	}
	return waits
}

// reasons returns the lines that follow a line of progress.
func reasons(waits []apiv1.Wait) string {
	return strings.Join(each(queues(waits), func(q queue) string { return "\n" + q.what() + ": " + explain(q[0]) }), "")
}

// lost gives the scheduler's last word on a node, which is how it ended.
func (c *call) lost(id string) error {
	events, _ := list[apiv1.Event](c, "events") // Without them, the cause is all that is missing.
	for _, event := range slices.Backward(events) {
		if strings.Contains(event.Message, id) {
			return fmt.Errorf("%s did not come to run: %s", short(id), event.Message)
		}
	}
	return fmt.Errorf("%s did not come to run: see `bobbin events`", short(id))
}
