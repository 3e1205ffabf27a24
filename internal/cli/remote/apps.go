package remote

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bobbin-project/bobbin/internal/cli/client"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

var appStates = []string{"active", "accepted", "running", "succeeded", "failed", "killed", "ended"}

var appListing = listing[apiv1.Application]{
	headings: "APPLICATION NAME USER QUEUE STATE STARTED HOLDS WAITS",
	row: func(a apiv1.Application) []string {
		return []string{a.ID, fmt.Sprintf("%.40s", a.Name), a.User, a.Queue, a.State, moment(a.Started), size(a.Holds), words(slices.Compact(each(a.Waits, func(w apiv1.Wait) string { return w.Reason }))...)}
	},
	none: "No application matches.",
}

func appsCommand() *cobra.Command {
	var user, queue, state string
	var limit int
	cmd := &cobra.Command{
		Use:   "apps [APPLICATION]",
		Short: "List YARN's applications, or show what one holds and has waited for",
		Long: `List YARN's applications: those that run, and then the last that have ended.
APPLICATION is any part of an ID, a name, a user or a queue. If just one matches,
this shows what it has asked for, holds and waits for, and whose doing its waiting was.`,
		Example:           "  bobbin apps --user ada --state failed\n  bobbin apps application_1798201001659_0001",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: firstArgument(activeApps),
	}
	cmd.Flags().StringVar(&user, "user", "", "list only those of this `USER`")
	cmd.Flags().StringVar(&queue, "queue", "", "list only those in this `QUEUE`")
	cmd.Flags().StringVar(&state, "state", "", "list only those in this `STATE`: "+words(appStates...))
	cmd.Flags().IntVar(&limit, "limit", 100, "list at most `N`")
	completeFlag(cmd, "state", cobra.FixedCompletions(appStates, cobra.ShellCompDirectiveNoFileComp))
	return connected(cmd, func(c *call, args []string) error {
		apps, total, err := c.findApps(url.Values{"q": args, "user": {user}, "queue": {queue}, "state": {state}}, limit)
		switch {
		case err != nil:
			return err
		case len(args) > 0 && total == 0 && isAppID(args[0]):
			return unknownApp(args[0])
		case len(args) > 0 && (total == 1 || slices.ContainsFunc(apps, func(a apiv1.Application) bool { return a.ID == args[0] })):
			return c.showApp(cmp.Or(when(total == 1, apps[0].ID), args[0]))
		case total > len(apps):
			defer fmt.Fprintf(c.aside, "These are %d of %d. --limit shows more.\n", len(apps), total)
		}
		return c.show(apps, func() { appListing.print(c, apps) })
	})
}

func isAppID(text string) bool { return strings.HasPrefix(text, "application_") }

func unknownApp(id string) error {
	return fmt.Errorf("the scheduler knows no application %q: take an ID from `bobbin apps`", id)
}

// findApps returns the first that match, and how many do.
func (c *call) findApps(filter url.Values, limit int) (apps []apiv1.Application, total int, err error) {
	apps = []apiv1.Application{}
	for {
		filter.Set("limit", strconv.Itoa(min(limit-len(apps), 1000)))
		page, err := client.Get[apiv1.Page[apiv1.Application]](c.ctx, c.api, "applications?"+filter.Encode())
		if apps = append(apps, page.Items...); err != nil || page.Next == "" || len(apps) >= limit {
			return apps, page.Total, err
		}
		filter.Set("after", page.Next)
	}
}

func activeApps(c *call) ([]string, error) {
	apps, _, err := c.findApps(url.Values{"state": {"active"}}, 1000)
	return each(apps, func(a apiv1.Application) string { return a.ID }), err
}

func (c *call) showApp(id string) error {
	a, err := get[apiv1.Application](c, "applications", id)
	if err != nil {
		return err
	}
	return c.show(a, func() {
		var facts table
		facts.add("ID", a.ID)
		facts.fact("Name", a.Name)
		facts.add("User", a.User)
		facts.add("Queue", a.Queue)
		facts.add("State", a.State)
		facts.add("Started", moment(a.Started))
		facts.fact("Ended", moment(a.Ended))
		facts.fact("Asked for", capacity(a.Asked))
		facts.fact("Holds", when(a.Containers > 0, fmt.Sprintf("%s with %s, on %s", count(a.Containers, "container"), size(a.Holds), count(a.Leases, "lease"))))
		for _, p := range a.Nodes {
			facts.add("On", fmt.Sprintf("%s (%s): %s with %s", p.Address, cmp.Or(short(p.Node), "static"), count(p.Containers, "container"), size(p.Size)))
		}
		facts.fact("On", when(a.NodesUnknown != "", "unknown, since "+a.NodesUnknown))
		for _, q := range queues(a.Waits) {
			facts.add("Waits", q.what()+": "+explain(q[0]))
		}
		facts.add("Waited", waited(a))
		for _, reason := range slices.SortedFunc(maps.Keys(a.Reasons), func(x, y string) int { return cmp.Compare(a.Reasons[y], a.Reasons[x]) }) {
			facts.add("Waited as", reason+" for "+lasting(a.Reasons[reason]))
		}
		facts.add("Used", fmt.Sprintf("%s GB-hours, %s vcore-hours", hours(a.UsedMBSeconds/1024), hours(a.UsedVcoreSeconds)))
		facts.fact("YARN says", a.Diagnostics)
		facts.add("Page", a.URL)
		facts.print(c.out)
	})
}

func waited(a apiv1.Application) string {
	w := a.Waited
	return fmt.Sprintf("%s for Bobbin, %s for the cluster, %s for YARN", lasting(w.Bobbin), lasting(w.Cluster), lasting(w.YARN)) +
		when(w.Unwatched >= 1, "; for "+lasting(w.Unwatched)+" no scheduler saw it")
}

func lasting(seconds float64) string {
	d := time.Duration(seconds * float64(time.Second))
	if d < time.Minute {
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}
