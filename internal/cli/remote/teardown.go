package remote

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bobbin-project/bobbin/internal/apiv1"
	"github.com/bobbin-project/bobbin/internal/cli/client"
)

func teardownCommand() *cobra.Command {
	var force, yes bool
	cmd := &cobra.Command{
		Use:   "teardown",
		Short: "Remove Bobbin from Mesos for good",
		Long: `Remove Bobbin from Mesos for good. Running applications may finish within
drainTimeout. Then the nodes and services stop, the anchor is removed, the store is
emptied and the scheduler ends. Its next start is a first one.

If the store is lost, --config and --framework-id do it without a scheduler, and
without draining. The Mesos master's pages show the ID.`,
		Args: cobra.NoArgs,
	}
	addForce(cmd, &force)
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask for confirmation")
	manner := newManner(cmd, "the scheduler has ended")

	connected(cmd, func(c *call, _ []string) error {
		if !yes && !manner.dryRun {
			if err := c.confirmTeardown(force); err != nil {
				return err
			}
		}
		change, err := send[apiv1.Change](c, http.MethodPost, apiv1.Teardown{Force: force, DryRun: manner.dryRun}, "teardown")
		if err != nil {
			return err
		}
		c.warn(change.Warnings...)
		if err := c.show(change, func() {
			c.sayf("%s down the framework with its %s%s.", doing(change, "Tearing", "tear"), counted(change.Removed),
				when(!force, ", once the running applications are over"))
			c.printVictims(change.Removed)
		}); err != nil {
			return err
		}
		return manner.await(c, tornDown(force || !slices.ContainsFunc(change.Removed, func(n apiv1.Node) bool { return n.Address != "" })))
	})
	cmd.AddCommand(connected(&cobra.Command{
		Use:   "cancel",
		Short: "Call a teardown off, unless the nodes have begun to stop",
		Args:  cobra.NoArgs,
	}, func(c *call, _ []string) error {
		return c.set(http.MethodDelete, "teardown", "No teardown is under way now.")
	}))
	return cmd
}

func (c *call) confirmTeardown(force bool) error {
	status, err := get[apiv1.Status](c, "status")
	if err != nil {
		return err
	}
	change, err := send[apiv1.Change](c, http.MethodPost, apiv1.Teardown{Force: force, DryRun: true}, "teardown")
	if err != nil {
		return err
	}
	return c.confirm(fmt.Sprintf("This removes the framework %s at %s with its %s%s, and empties its store.",
		status.Framework.Name, c.api.Server, counted(change.Removed), when(force, ", kills their containers")))
}

func (c *call) confirm(consequence string) error {
	fmt.Fprintf(c.aside, "%s\nType yes to go on: ", consequence)
	answer := make(chan string, 1)
	go func() { // no read can be interrupted, and Ctrl-C must work
		line, _ := bufio.NewReader(c.in).ReadString('\n')
		answer <- line
	}()
	var line string
	select {
	case line = <-answer:
	case <-c.ctx.Done():
	}
	if !strings.HasSuffix(line, "\n") {
		fmt.Fprintln(c.aside)
	}
	if !strings.EqualFold(strings.TrimSpace(line), "yes") {
		return errors.New("nothing is torn down: type yes, or give --yes")
	}
	return nil
}

// tornDown looks for the scheduler's end. One that ends before its nodes are stopping has
// not finished, and goes on with the teardown at its next start.
func tornDown(stopping bool) look {
	return func(c *call) (string, error) {
		status, err := get[apiv1.Status](c, "status")
		if outage, ok := errors.AsType[*client.Outage](err); ok && outage.Closed && stopping {
			return "", nil
		}
		switch {
		case err != nil:
			return "", err
		case status.Teardown.IsZero() && !stopping:
			return "", errors.New("the teardown was cancelled: `bobbin teardown` begins another")
		}
		stopping = stopping || !status.Teardown.After(status.Time)
		waits, err := list[apiv1.Wait](c, "waits")
		return "tearing down" + reasons(keep(waits, func(w apiv1.Wait) bool {
			return w.Kind == "teardown" && !stopping || w.Kind == "node" || w.Kind == "service"
		})), err
	}
}
