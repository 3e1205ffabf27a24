package remote

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cli/client"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/scheduler"
)

func teardownCommand(log logrus.FieldLogger) *cobra.Command {
	var (
		t          teardown
		config, id string
	)
	cmd := &cobra.Command{
		Use:   "teardown",
		Short: "Remove Bobbin from the cluster for good",
		Long: `Remove Bobbin from the cluster for good. Running applications may finish within
drainTimeout. Then the nodes and services stop, the anchor is removed, the store is
emptied and the scheduler ends. Its next start is a first one.

If the store is lost, --config and --framework-id do it with no scheduler running,
and return when it is over. "bobbin status" has shown the ID, and on Mesos
the master's pages do.`,
		Args: cobra.NoArgs,
	}
	addForce(cmd, &t.force)
	cmd.Flags().BoolVarP(&t.yes, "yes", "y", false, "do not ask for confirmation")
	t.manner = newManner(cmd, "the scheduler has ended")
	cmd.Flags().StringVar(&config, "config", "", "with --framework-id: the configuration `FILE`")
	cmd.Flags().StringVar(&id, "framework-id", "", "the `ID` of a framework whose store is lost")

	throughAPI := connected(cmd, t.run).RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		given := cmd.Flags().Changed
		if !given("config") && !given("framework-id") {
			return throughAPI(cmd, args)
		}
		if config == "" || id == "" {
			return errors.New("--config and --framework-id go together: give both if the store is lost, and else neither")
		}
		if misfits := keep([]string{"force", "dry-run", "plan", "timeout", "json", "server", "token-file"}, given); len(misfits) > 0 {
			return fmt.Errorf("--%s needs a running scheduler: leave it out, or --config and --framework-id", misfits[0])
		}
		return t.runByID(newCall(cmd.Context(), cmd), config, id, log)
	}

	cmd.AddCommand(connected(&cobra.Command{
		Use:   "cancel",
		Short: "Call a teardown off, unless the nodes have begun to stop",
		Args:  cobra.NoArgs,
	}, func(c *call, _ []string) error {
		return c.set(http.MethodDelete, "teardown", "No teardown is under way now.")
	}))
	return cmd
}

type teardown struct {
	*manner
	force, yes bool
}

func (t *teardown) run(c *call, _ []string) error {
	if !t.yes && !t.DryRun {
		if err := t.preview(c); err != nil {
			return err
		}
	}
	change, err := send[apiv1.Change](c, http.MethodPost, apiv1.Teardown{Force: t.force, Preview: t.Preview}, "teardown")
	if err != nil {
		return err
	}
	err = c.report(change, func() {
		if t.force {
			c.sayf("%s down the framework with its %s.", doing(change, "Tore", "tear"), counted(change.Removed))
		} else {
			c.sayf("%s down the framework with its %s, once the running applications are over.", doing(change, "Tearing", "tear"), counted(change.Removed))
		}
		printVictims(c.out, change.Removed)
	})
	if err != nil || t.force { // A forced teardown is over when it answers.
		return err
	}
	return t.await(c, tornDown(!slices.ContainsFunc(change.Removed, func(n apiv1.Node) bool { return n.Address != "" })))
}

func (t *teardown) runByID(c *call, path, id string, log logrus.FieldLogger) error {
	config, _, err := conf.Load(path)
	if err != nil {
		return err
	}
	if !t.yes {
		if err := c.confirm(fmt.Sprintf("This drains the nodes of the framework %s, and removes it from the cluster.", id), notTornDown); err != nil {
			return err
		}
	}
	if err := scheduler.Teardown(c.ctx, config, id, log); err != nil {
		return err
	}
	c.sayf("Tore down the framework %s.", id)
	return nil
}

// preview asks the user, and has the teardown keep to what the user has seen.
func (t *teardown) preview(c *call) error {
	status, err := get[apiv1.Status](c, "status")
	if err != nil {
		return err
	}
	change, err := send[apiv1.Change](c, http.MethodPost, apiv1.Teardown{Force: t.force, Preview: apiv1.Preview{DryRun: true, Plan: t.Plan}}, "teardown")
	if err != nil {
		return err
	}
	t.Plan = &change.Plan
	printVictims(c.aside, change.Removed)
	return c.confirm(fmt.Sprintf("This removes the framework %s at %s with its %s%s, and empties its store.",
		status.Framework.Name, c.api.Server, counted(change.Removed), when(t.force, ", kills their containers")), notTornDown)
}

const notTornDown = "nothing is torn down"

// confirm asks the user. Unless the answer is yes, its error begins with otherwise.
func (c *call) confirm(consequence, otherwise string) error {
	fmt.Fprintf(c.aside, "%s\nType yes to go on: ", consequence)
	const longestReply = 1 << 10
	answer := make(chan string, 1)
	go func() { // No read can be interrupted, and Ctrl-C must work.
		line, _ := bufio.NewReader(io.LimitReader(c.in, longestReply)).ReadString('\n')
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
		return errors.New(otherwise + ": type yes, or give --yes")
	}
	return nil
}

// tornDown looks for the scheduler's end. One that ends before its nodes are stopping has
// not finished, and goes on with the teardown at its next start.
func tornDown(stopping bool) look {
	return func(c *call) (string, error) {
		status, err := get[apiv1.Status](c, "status")
		switch outage, away := errors.AsType[*client.Outage](err); {
		case away && stopping:
			return when(!outage.Closed, "the scheduler is ending"), nil
		case err != nil:
			return "", err
		case status.Teardown.IsZero() && stopping: // It has been started anew.
			return "", nil
		case status.Teardown.IsZero():
			return "", errors.New("the teardown was cancelled: `bobbin teardown` begins another")
		}
		stopping = stopping || !status.Teardown.After(status.Time)
		waits, _ := list[apiv1.Wait](c, "waits") // The next look finds a scheduler that has just ended.
		return "tearing down" + reasons(keep(waits, func(w apiv1.Wait) bool {
			return w.Kind == "node" || w.Kind == "service" || w.Kind == "teardown" && !stopping
		})), nil
	}
}
