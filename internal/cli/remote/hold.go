package remote

import (
	"net/http"

	"github.com/spf13/cobra"

	"github.com/bobbin-project/bobbin/internal/cli/client"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

func cordonCommand() *cobra.Command {
	return connected(&cobra.Command{
		Use:               "cordon HOST",
		Short:             "Keep new nodes, services and leases off a host",
		Long:              "Keep new nodes, services and leases off a host, named as the cluster names it.\nWhat runs there goes on: `bobbin drain HOST` removes it.",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: firstArgument(hostNames),
	}, func(c *call, args []string) error {
		change, err := send[apiv1.Change](c, http.MethodPut, nil, "cordons", args[0])
		if err != nil {
			return err
		}
		defer c.warn(change.Warnings...)
		return c.show(change, func() { c.sayf("Cordoned %s. What runs there goes on until it is drained.", args[0]) })
	})
}

func uncordonCommand() *cobra.Command {
	return connected(&cobra.Command{
		Use:               "uncordon HOST",
		Short:             "Use a cordoned host again",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: firstArgument(cordonedHosts),
	}, func(c *call, args []string) error {
		return c.set(http.MethodDelete, client.Route("cordons", args[0]), args[0]+" is not cordoned now.")
	})
}

func pauseCommand() *cobra.Command {
	return connected(&cobra.Command{
		Use:   "pause",
		Short: "Stop new leases, launches, scaling and replacement, even across restarts",
		Args:  cobra.NoArgs,
	}, func(c *call, _ []string) error {
		return c.set(http.MethodPut, "pause", "Paused. Containers run on, but nothing new is launched or leased until `bobbin resume`.")
	})
}

func resumeCommand() *cobra.Command {
	return connected(&cobra.Command{
		Use:   "resume",
		Short: "End a pause",
		Args:  cobra.NoArgs,
	}, func(c *call, _ []string) error { return c.set(http.MethodDelete, "pause", "Resumed.") })
}
