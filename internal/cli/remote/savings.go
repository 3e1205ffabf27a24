package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cli/client"
	"github.com/bobbin-project/bobbin/internal/cli/savings"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/yarnproto"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// rmPatience is for an RM that remembers many thousands of applications.
const rmPatience = 2 * time.Minute

func savingsCommand() *cobra.Command {
	var confDir, rmURL string
	cmd := &cobra.Command{
		Use:   "savings",
		Short: "Compare what Bobbin holds, or would hold, with a static cluster",
		Long: `Compare what Bobbin has held with a static cluster that is sized for the peak.

With --resource-manager or --hadoop-conf it needs no Bobbin. It then reads the
applications that an existing ResourceManager remembers, changes nothing there, and
estimates the same for that site. The second flag is for HTTPS, Kerberos and HA.`,
		Example: "  bobbin savings --since 30d\n  bobbin savings --resource-manager http://rm.example:8088",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().StringVar(&rmURL, "resource-manager", "", "estimate from the ResourceManager whose pages are at this `URL`")
	cmd.Flags().StringVar(&confDir, "hadoop-conf", "", "estimate from the ResourceManager that the yarn-site.xml in this `DIR` names")
	p := newPeriod(cmd, "all that is remembered")
	ofScheduler := connected(cmd, func(c *call, _ []string) error {
		saved, err := client.Get[apiv1.Savings](c.ctx, c.api, "savings?"+p.query().Encode())
		if err != nil {
			return err
		}
		return c.show(saved, func() { c.printSavings(saved, nil) })
	}).RunE
	cmd.MarkFlagsMutuallyExclusive("resource-manager", "hadoop-conf", "server")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flag("resource-manager").Changed || cmd.Flag("hadoop-conf").Changed {
			return newCall(cmd.Context(), cmd).estimateSavings(confDir, rmURL, p)
		}
		err := ofScheduler(cmd, args)
		if _, away := errors.AsType[*client.Outage](err); away {
			return fmt.Errorf("%w; for a site without Bobbin, give --resource-manager URL", err)
		}
		return err
	}
	return cmd
}

func siteOf(confDir, rmURL string) (*site.Config, error) {
	if confDir != "" {
		return site.Load(confDir)
	}
	u, err := url.Parse(cmp.Or(when(strings.Contains(rmURL, "://"), rmURL), "http://"+rmURL))
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("%q is not a ResourceManager's URL: give one such as http://HOST:8088", rmURL)
	}
	return site.New(map[string]string{
		"yarn.http.policy": strings.ToUpper(u.Scheme) + "_ONLY", "yarn.resourcemanager.webapp.address": u.Host, "yarn.resourcemanager.webapp.https.address": u.Host,
	}), nil
}

func (c *call) estimateSavings(confDir, rmURL string, p *period) error {
	hadoop, err := siteOf(confDir, rmURL)
	if err != nil {
		return err
	}
	rm, err := yarnproto.NewClient(hadoop)
	if err != nil {
		return err
	}
	defer rm.Close()
	ctx, cancel := context.WithTimeout(c.ctx, rmPatience)
	defer cancel()
	read, err := savings.Read(ctx, rm)
	if err != nil {
		return fmt.Errorf("the ResourceManager does not list its applications (%w): name the active one's web address, or give --hadoop-conf", err)
	}
	estimate, err := read.Estimate(p.since, cmp.Or(p.until, read.Now), resource.Of(conf.DefaultOverhead()))
	if err != nil {
		return err
	}
	return c.show(estimate, func() { c.printSavings(estimate.Savings, &estimate) })
}

// printSavings takes nil for what a scheduler has measured.
func (c *call) printSavings(s apiv1.Savings, estimate *savings.Estimate) {
	c.sayPeriod(s.Period)
	rows := table{{"CLUSTER", "SIZE", "GB-HOURS", "VCORE-HOURS", "BOBBIN SAVES"}}
	add := func(name string, of apiv1.Size, held apiv1.Held) {
		saves := func(own, other float64) string { return fmt.Sprintf("%.0f%%", 100*(1-own/other)) }
		rows.add(name, size(of), hours(held.MBSeconds/1024), hours(held.VcoreSeconds), when(of != apiv1.Size{} && held.MBSeconds > 0 && held.VcoreSeconds > 0,
			saves(s.Held.MBSeconds, held.MBSeconds)+" of memory, "+saves(s.Held.VcoreSeconds, held.VcoreSeconds)+" of vcores"))
	}
	add("Bobbin"+when(estimate != nil, ", estimated"), apiv1.Size{}, s.Held)
	add("Static, sized for the peak", s.Peak, s.Static)
	if estimate != nil {
		add("Static, as it is today", estimate.Size, estimate.Today)
	}
	rows.print(c.out)
	c.sayf("\nThis assumes:\n- %s", strings.Join(s.Assumptions, "\n- "))
}
