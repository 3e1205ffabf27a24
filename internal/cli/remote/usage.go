package remote

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bobbin-project/bobbin/internal/cli/client"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

// period is the flags of a report's time. Its dates are local.
type period struct{ since, until time.Time }

func newPeriod(cmd *cobra.Command, usual string) *period {
	p := new(period)
	into := func(t *time.Time) func(string) error {
		return func(text string) (err error) {
			if *t, err = apiv1.ParseTime(text, time.Now()); err != nil {
				return errors.New(apiv1.TimeFix)
			}
			return nil
		}
	}
	cmd.Flags().Func("since", "begin at this `TIME`, such as 7d or 2026-01-01 (default "+usual+")", into(&p.since))
	cmd.Flags().Func("until", "end at this `TIME` (default now)", into(&p.until))
	return p
}

func (p *period) query() url.Values {
	query := url.Values{}
	for name, t := range map[string]time.Time{"since": p.since, "until": p.until} {
		if !t.IsZero() {
			query.Set(name, t.UTC().Format(time.RFC3339Nano))
		}
	}
	return query
}

func (c *call) sayPeriod(p apiv1.Period) {
	c.sayf("From %s to %s.", moment(p.Since), moment(p.Until))
	if p.GapSeconds > 0 {
		c.sayf("No scheduler was watching for %s of that, which is filled in from what the ResourceManager and the cluster remembered.", lasting(p.GapSeconds))
	}
}

func hours(seconds float64) string { return strconv.FormatFloat(seconds/3600, 'f', 3, 64) }

func usageCommand() *cobra.Command {
	var by string
	var csv bool
	var limit int
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Show what each queue, user or application has leased and used",
		Long: `Show what each queue, user or application has leased and used. Leased is what
Bobbin held from the cluster for it, and used is what YARN allocated to it. The rows
in brackets are nobody's, and bring the total to what the cluster has charged.`,
		Example: "  bobbin usage --by user --since 7d\n  bobbin usage --by application --since 2026-01-01 --until 2026-02-01 --csv >january.csv",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().StringVar(&by, "by", "queue", "give each `GROUP` a row: queue, user or application")
	p := newPeriod(cmd, "24h")
	cmd.Flags().IntVar(&limit, "limit", 1000, "add up all but the first `N` rows as one; the CSV has all")
	cmd.Flags().BoolVar(&csv, "csv", false, "print CSV, for spreadsheets")
	completeFlag(cmd, "by", cobra.FixedCompletions([]string{"queue", "user", "application"}, cobra.ShellCompDirectiveNoFileComp))
	connected(cmd, func(c *call, _ []string) error {
		query := p.query()
		if query.Set("by", by); csv {
			return c.api.Copy(c.ctx, "usage.csv?"+query.Encode(), c.out)
		}
		query.Set("limit", strconv.Itoa(limit))
		report, err := client.Get[apiv1.Report](c.ctx, c.api, "usage?"+query.Encode())
		if err != nil {
			return err
		}
		return c.show(report, func() { c.printReport(report) })
	})
	cmd.MarkFlagsMutuallyExclusive("csv", "json")
	return cmd
}

func (c *call) printReport(report apiv1.Report) {
	c.sayPeriod(report.Period)
	rows := table{{strings.ToUpper(report.By), "LEASED GB-HOURS", "USED GB-HOURS", "LEASED VCORE-HOURS", "USED VCORE-HOURS", "NAME", "USER", "QUEUE"}}
	for _, u := range append(report.Items, report.Total) {
		rows.add(u.Name, hours(u.LeasedMBSeconds/1024), hours(u.UsedMBSeconds/1024), hours(u.LeasedVcoreSeconds), hours(u.UsedVcoreSeconds), fmt.Sprintf("%.40s", u.Title), u.User, u.Queue)
	}
	for i := 0; i < len(rows) && report.By != "application"; i++ {
		rows[i] = rows[i][:5]
	}
	rows.print(c.out)
}
