package remote

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

// mostAtOnce is the API's limit, whose own refusal speaks of JSON fields.
const mostAtOnce = 10_000

func flexupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "flexup NAME N",
		Short:   "Add N nodes of a profile, or instances of a service",
		Example: "  bobbin flexup zero 2 --wait\n  bobbin flexup small 3 --constraint 'rack LIKE a|b' --constraint 'rack GROUP_BY'",
	}
	f := newFlex(cmd, "start only on machines that meet")
	f.addLaunchFlags(cmd)
	return f.command(cmd, "they run", 1, func(n int) { f.By = n })
}

func flexdownCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "flexdown NAME N",
		Short: "Drain and remove N nodes of a profile, or instances of a service",
		Long: `Drain and remove N nodes of a profile, or instances of a service. Those that have
not started go first, then idle ones, and those with an ApplicationMaster last.`,
		Example: "  bobbin flexdown zero 2 --dry-run",
	}
	f := newFlex(cmd, "take only nodes that meet")
	addForce(cmd, &f.Force)
	return f.command(cmd, "they are gone", 1, func(n int) { f.By = -n })
}

func scaleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scale NAME N",
		Short: "Flex a profile or a service up or down to exactly N",
		Long: `Flex a profile or a service up or down to exactly N. It is safe to repeat.
Autoscaled nodes do not count.`,
		Example: "  bobbin scale zero 10 --timeout 5m",
	}
	f := newFlex(cmd, "count and start only nodes that meet")
	f.addLaunchFlags(cmd)
	addForce(cmd, &f.Force)
	return f.command(cmd, "N run", 0, func(n int) { f.Count = &n })
}

// flex is a request in the making.
type flex apiv1.Flex

func newFlex(cmd *cobra.Command, constrained string) *flex {
	f := new(flex)
	cmd.Flags().StringArrayVar(&f.Constraints, "constraint", nil, constrained+" a `RULE` such as 'rack LIKE a|b'; may be repeated")
	return f
}

func (f *flex) addLaunchFlags(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&f.PreferredHosts, "prefer", nil, "try this `HOST` first; may be repeated")
	cmd.Flags().StringVar(&f.Executor, "executor", "", "run the executor of this `NAME` in place of the profile's")
	completeFlag(cmd, "prefer", fromServer(hostNames))
	completeFlag(cmd, "executor", fromServer(executorNames))
}

func addForce(cmd *cobra.Command, force *bool) {
	cmd.Flags().BoolVar(force, "force", false, "do not drain: running containers are lost")
}

func (f *flex) command(cmd *cobra.Command, until string, least int, set func(n int)) *cobra.Command {
	manner := newManner(cmd, until)
	cmd.ValidArgsFunction = firstArgument(flexNames)
	cmd.Args = cobra.MatchAll(cobra.ExactArgs(2), func(_ *cobra.Command, args []string) error {
		n, err := strconv.Atoi(args[1])
		if err != nil || n < least || n > mostAtOnce {
			return fmt.Errorf("%q will not do for N: give a whole number from %d to %d", args[1], least, mostAtOnce)
		}
		set(n)
		return nil
	})
	return connected(cmd, func(c *call, args []string) error {
		f.Preview = manner.Preview
		change, err := f.send(c, args[0])
		if err != nil {
			return err
		}
		if err := c.showChange(change, f.Force); err != nil {
			return err
		}
		coming := change.Added
		if f.Count != nil && manner.waits() { // So a repeat waits for the nodes of the first try.
			nodes, err := c.tasks()
			if err != nil {
				return err
			}
			coming = append(coming, keep(nodes, func(n apiv1.Node) bool { return f.counts(args[0], n) && !has(change.Added, n) })...)
		}
		return manner.await(c, settled(coming, change.Removed))
	})
}

func has(nodes []apiv1.Node, n apiv1.Node) bool {
	return slices.ContainsFunc(nodes, func(other apiv1.Node) bool { return other.ID == n.ID })
}

func (f *flex) counts(name string, n apiv1.Node) bool {
	return cmp.Or(n.Service, n.Profile) == name && !n.Autoscaled && n.State != "stopping" &&
		(len(f.Constraints) == 0 || slices.Equal(f.Constraints, n.Constraints))
}

func (f *flex) send(c *call, name string) (change apiv1.Change, err error) {
	services, err := serviceNames(c)
	if err != nil {
		return change, err
	}
	kind, method, verb := "profiles", http.MethodPost, "flex"
	if slices.Contains(services, name) {
		kind = "services"
	}
	if f.Count != nil {
		method, verb = http.MethodPut, "count"
	}
	change, err = send[apiv1.Change](c, method, f, kind, name, verb)
	if refusal, ok := errors.AsType[*apiv1.Error](err); ok && refusal.Field == "profile" && len(services) > 0 {
		refusal.Fix += "; its services are " + strings.Join(services, ", ")
	}
	return change, err
}
