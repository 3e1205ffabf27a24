package remote

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

func whyCommand() *cobra.Command {
	return connected(&cobra.Command{
		Use:   "why [SUBJECT]",
		Short: "Say what waits, and why",
		Long: `Say what waits, and why: containers, estimates, nodes, services, a rollout or a
teardown. SUBJECT is one of these kinds, a host, or any part of the name of what
waits: an application's ID, name, user or queue, a node's ID, a profile, a service
or an estimate's source.`,
		Example:           "  bobbin why\n  bobbin why application_1798201001659_0001\n  bobbin why ada",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: firstArgument(waitSubjects),
	}, func(c *call, args []string) error {
		waits, errWaits := list[apiv1.Wait](c, "waits")
		status, errStatus := get[apiv1.Status](c, "status")
		if err := cmp.Or(errWaits, errStatus); err != nil {
			return err
		}
		none := "Nothing waits."
		if len(args) > 0 {
			var err error
			if waits, none, err = c.waitsOf(args[0], waits); err != nil {
				return err
			}
		}
		if status.Unknown {
			none = "Nothing is known to wait."
			c.warn("the ResourceManager is away, so it is not known which containers wait: see `bobbin status`")
		}
		return c.show(waits, func() {
			if len(waits) == 0 {
				c.sayf("%s", none)
			}
			for _, q := range queues(waits) {
				c.sayf("%s\n  %s", q.title(), explain(q[0]))
			}
		})
	})
}

// waitsOf returns those that a user means, and what to say if there are none.
func (c *call) waitsOf(subject string, all []apiv1.Wait) (waits []apiv1.Wait, none string, err error) {
	nodes, errNodes := c.tasks()
	apps, _, errApps := c.findApps(url.Values{"q": {subject}, "state": {when(!isAppID(subject), "active")}}, mostExplained)
	if err := cmp.Or(errNodes, errApps); err != nil {
		return nil, "", err
	}
	meant := slices.Concat(each(keep(nodes, onHost(subject)), nodeID), each(apps, func(a apiv1.Application) string { return a.ID }))
	waits = keep(all, func(w apiv1.Wait) bool {
		return strings.TrimSuffix(w.Kind, "s") == strings.TrimSuffix(subject, "s") || strings.Contains(w.Subject, subject) || slices.Contains(meant, w.Subject)
	})
	switch {
	case len(waits) > 0:
	case len(apps) == 1:
		none = fmt.Sprintf("%s does not wait, and its state is %s. It has waited %s.", apps[0].ID, apps[0].State, waited(apps[0]))
	case len(apps) > 1:
		none = fmt.Sprintf("None of the %d applications that match %q waits.", len(apps), subject)
	case isAppID(subject):
		err = unknownApp(subject)
	case len(all) == 0:
		none = "Nothing waits."
	default:
		none = fmt.Sprintf("Nothing that waits matches %q. `bobbin why` shows the rest.", subject)
	}
	return waits, none, err
}

// mostExplained is YARN's default limit on the applications that run or wait at once.
const mostExplained = 10_000

func explain(w apiv1.Wait) string {
	return w.Reason + when(w.Stuck, " (stuck)") + ": " + oneLine(w.Message)
}

// queue is waits that are alike. It is never empty.
type queue []apiv1.Wait

// queues keeps a thousand nodes that wait for one reason from filling the screen.
func queues(waits []apiv1.Wait) []queue {
	return gather(waits, func(w apiv1.Wait) string { return fmt.Sprint(w.Kind, w.Size, explain(w)) })
}

func gather(waits []apiv1.Wait, likeness func(apiv1.Wait) string) (all []queue) {
	places := map[string]int{}
	for _, w := range waits {
		key := likeness(w)
		if _, ok := places[key]; !ok {
			places[key], all = len(all), append(all, nil)
		}
		all[places[key]] = append(all[places[key]], w)
	}
	return all
}

func (q queue) what() string {
	n := 0
	for _, w := range q {
		n += w.Count
	}
	switch kind := q[0].Kind; kind {
	case "containers":
		return count(n, "container")
	case "estimate":
		return count(n, "estimated container")
	case "service":
		return count(n, "service instance")
	case "rollout", "teardown":
		return fmt.Sprintf("the %s of %s", kind, count(n, "node"))
	default:
		return count(n, kind)
	}
}

func (q queue) title() string {
	title := q.what() + when(q[0].Size != apiv1.Size{}, " of "+size(q[0].Size))
	if q[0].Subject == "" {
		return title
	}
	return title + ": " + some(slices.Compact(each(q, func(w apiv1.Wait) string { return short(w.Subject) })))
}
