package remote

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

func rolloutCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollout",
		Short: "Replace outdated nodes and services, a few at a time",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(startRolloutCommand(), rolloutStatusCommand(), connected(&cobra.Command{
		Use:   "cancel",
		Short: "Replace no further node; those that drain go on",
		Args:  cobra.NoArgs,
	}, func(c *call, _ []string) error {
		rollout, err := send[apiv1.Rollout](c, http.MethodDelete, nil, "rollout")
		if refusal, ok := errors.AsType[*apiv1.Error](err); ok {
			refusal.Fix = "`bobbin rollout start` begins one"
		}
		if err != nil {
			return err
		}
		if rollout.State != "cancelled" {
			defer c.warn("the rollout was over already, so there was nothing to cancel")
		}
		return c.showRollout(&rollout)
	}))
	return cmd
}

func startRolloutCommand() *cobra.Command {
	var (
		restart apiv1.Restart
		yes     bool
	)
	cmd := &cobra.Command{
		Use:   "start",
		Short: "Upgrade or replace what is outdated, and stop at the first failure",
		Long: `Upgrade or replace what is outdated, and stop at the first failure. Where only Bobbin's
binary is outdated, the executor takes the new one in place, and nothing stops. Any
other node is drained and replaced. The command first lists the applications that
this would hit, and at a terminal asks whether to go on.`,
		Example: "  bobbin reload && bobbin rollout start --batch 5 --wait\n  bobbin rollout start --executor hadoop35 --dry-run",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().StringVar(&restart.Profile, "profile", "", "only the nodes of this `PROFILE`")
	cmd.Flags().StringVar(&restart.Executor, "executor", "", "move the nodes to the executor of this `NAME`")
	cmd.Flags().BoolVar(&restart.All, "all", false, "those that are up to date too")
	cmd.Flags().BoolVar(&restart.InPlace, "in-place", false, "replace nothing, and only upgrade Bobbin's binary wherever that stops nothing")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask for confirmation")
	cmd.Flags().IntVar(&restart.Batch, "batch", 1, "`N` at a time")
	completeFlag(cmd, "profile", fromServer(profileNames))
	completeFlag(cmd, "executor", fromServer(executorNames))
	manner := newManner(cmd, "all are replaced")

	return connected(cmd, func(c *call, _ []string) error {
		if restart.Preview = manner.Preview; !restart.DryRun && restart.Plan == nil {
			if err := c.forewarn(&restart, !yes && atTerminal(c.in)); err != nil {
				return err
			}
		}
		change, err := send[apiv1.Change](c, http.MethodPost, restart, "rollout")
		if err != nil {
			return err
		}
		if err := c.report(change, func() { c.sayRollout(restart, change) }); err != nil {
			return err
		}
		return manner.await(c, rolledOut())
	})
}

// forewarn says which applications a rollout would hit, if any. If it is to ask, it also has
// the rollout keep to what the user has seen.
func (c *call) forewarn(restart *apiv1.Restart, ask bool) error {
	dry := *restart
	dry.DryRun = true
	change, err := send[apiv1.Change](c, http.MethodPost, dry, "rollout")
	unknown := keep(change.Removed, func(n apiv1.Node) bool { return n.Loss != nil && n.Loss.Unknown != "" })
	if err != nil || len(change.Hit)+len(unknown) == 0 {
		return err
	}
	printHits(c.aside, change.Hit)
	if len(unknown) > 0 {
		fmt.Fprintf(c.aside, "It may hit others on %s:\n", counted(unknown))
		printVictims(c.aside, unknown)
	}
	if !ask {
		return nil
	}
	restart.Plan = &change.Plan
	return c.confirm(fmt.Sprintf("This restarts %s, each after at most drainTimeout.", counted(change.Removed)), "no rollout has begun")
}

func atTerminal(in io.Reader) bool {
	file, ok := in.(*os.File)
	if !ok {
		return false
	}
	_, err := unix.IoctlGetWinsize(int(file.Fd()), unix.TIOCGWINSZ)
	return err == nil
}

func (c *call) sayRollout(restart apiv1.Restart, change apiv1.Change) {
	batch := max(restart.Batch, 1)
	if len(change.Upgraded) > 0 {
		c.sayf("%s %s in place, %d at a time, which stops nothing: %s", doing(change, "Upgrading", "upgrade"), counted(change.Upgraded), batch, some(each(change.Upgraded, shortID)))
	}
	switch {
	case len(change.Removed) > 0:
		c.sayf("%s %s, %d at a time:", doing(change, "Replacing", "replace"), counted(change.Removed), batch)
		printVictims(c.out, change.Removed)
	case len(change.Upgraded) > 0:
	case restart.InPlace:
		c.sayf("Nothing to upgrade in place.")
	default:
		c.sayf("Nothing to replace.%s", when(!restart.All, " --all takes those that are up to date too."))
	}
}

func rolloutStatusCommand() *cobra.Command {
	var manner manner
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show how far the last rollout has come",
		Args:  cobra.NoArgs,
	}
	manner.addWait(cmd, "it is over, and fail unless it is done")
	return connected(cmd, func(c *call, _ []string) error {
		if manner.waits() {
			if err := c.watch(manner.timeout, rolledOut()); err != nil {
				return err
			}
		}
		status, err := get[apiv1.Status](c, "status")
		if err != nil {
			return err
		}
		return c.showRollout(status.Rollout)
	})
}

func (c *call) showRollout(r *apiv1.Rollout) error {
	return c.show(r, func() {
		if r == nil {
			c.sayf("There has been no rollout.")
		} else {
			c.sayf("Rollout %s", rolloutLine(*r))
		}
	})
}

func rolloutLine(r apiv1.Rollout) string {
	return fmt.Sprintf("%s, with %d of %d replaced since %s", r.State, r.Replaced, r.Total, moment(r.Started)) + when(r.Message != "", ": "+r.Message)
}

// rolledOut follows the rollout that it finds at its first look. The scheduler remembers
// only the last one, so another's end says nothing about that one.
func rolledOut() look {
	var started time.Time
	return func(c *call) (string, error) {
		status, err := get[apiv1.Status](c, "status")
		r := status.Rollout
		switch {
		case err != nil:
			return "", err
		case r == nil:
			return "", errors.New("the scheduler knows of no rollout: `bobbin rollout start` begins one")
		case !started.IsZero() && !r.Started.Equal(started):
			return "", errors.New("the rollout has ended and another has begun: `bobbin events` shows how it ended")
		case r.State == "done":
			return "", nil
		case r.State != "running":
			return "", errors.New("rollout " + rolloutLine(*r) + "; `bobbin rollout start` takes up what is still outdated")
		}
		started = r.Started
		waits, err := list[apiv1.Wait](c, "waits")
		return fmt.Sprintf("%d of %d replaced", r.Replaced, r.Total) + reasons(keep(waits, func(w apiv1.Wait) bool {
			return w.Kind == "node" || w.Kind == "service" || w.Kind == "rollout" && w.Stuck
		})), err
	}
}
