// Package remote has the commands that are clients of a scheduler's API. They know a cluster only
// through that API, except for the teardown of a framework whose store is lost, and the savings of a site without Bobbin.
package remote

import (
	"context"
	"errors"
	"io"
	"net/url"
	"strings"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"github.com/bobbin-project/bobbin/internal/cli/client"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

const defaultServer = "http://127.0.0.1:8192"

// Views returns the commands that change nothing.
func Views() []*cobra.Command {
	return []*cobra.Command{
		statusCommand(), whyCommand(), appsCommand(), usageCommand(), savingsCommand(), nodesCommand(),
		leasesCommand(), profilesCommand(), executorsCommand(), servicesCommand(), eventsCommand(), logsCommand(),
	}
}

// Changes returns the commands that change the cluster.
func Changes(log logrus.FieldLogger) []*cobra.Command {
	return []*cobra.Command{
		flexupCommand(), flexdownCommand(), scaleCommand(), drainCommand(), cordonCommand(), uncordonCommand(), pauseCommand(), resumeCommand(),
		estimatesCommand(), reloadCommand(), rolloutCommand(), teardownCommand(log),
	}
}

// call is one run of a command.
type call struct {
	ctx   context.Context
	api   *client.Client
	json  bool
	in    io.Reader
	out   io.Writer // It takes the result.
	aside io.Writer // It takes warnings, progress and questions.
}

// connected gives a command the flags that lead to a scheduler, and has it run against that.
func connected(cmd *cobra.Command, run func(c *call, args []string) error) *cobra.Command {
	cmd.Flags().SortFlags = false
	cmd.Flags().Bool("json", false, "print JSON, for scripts")
	cmd.Flags().String("server", "", "the scheduler's `URL` (default $BOBBIN_SERVER, or "+defaultServer+")")
	credentialFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c := newCall(cmd.Context(), cmd)
		if err := c.connect(cmd); err != nil {
			return err
		}
		return run(c, args)
	}
	return cmd
}

func newCall(ctx context.Context, cmd *cobra.Command) *call {
	return &call{
		ctx: ctx, json: cmd.Flag("json").Value.String() == "true",
		in: cmd.InOrStdin(), out: cmd.OutOrStdout(), aside: cmd.ErrOrStderr(),
	}
}

func (c *call) connect(cmd *cobra.Command) error {
	// A script's unset variable must not lead to another cluster.
	server := cmd.Flag("server")
	if server.Changed && server.Value.String() == "" {
		return errors.New("--server is empty: give a URL such as http://HOST:8192")
	}
	settings := settingsOf(cmd)
	credentials, err := readCredentials(settings)
	if err == nil {
		c.api, err = client.Connect(c.ctx, settings.GetString("server"), credentials)
	}
	return err
}

// settingsOf returns the way to a scheduler. A flag such as --ca-file wins over the variable
// of its name, BOBBIN_CA_FILE, and that over the default.
func settingsOf(cmd *cobra.Command) *viper.Viper {
	settings := viper.NewWithOptions(viper.EnvKeyReplacer(strings.NewReplacer("-", "_")))
	settings.SetEnvPrefix("BOBBIN")
	settings.AutomaticEnv()
	settings.SetDefault("server", defaultServer)
	cmd.Flags().Visit(func(given *pflag.Flag) {
		if text := given.Value.String(); text != "" {
			settings.Set(given.Name, text)
		}
	})
	return settings
}

func get[T any](c *call, route ...string) (T, error) {
	return client.Get[T](c.ctx, c.api, client.Route(route...))
}

func list[T any](c *call, route ...string) ([]T, error) {
	return client.List[T](c.ctx, c.api, client.Route(route...), url.Values{})
}

// send makes a change, and returns its answer.
func send[T any](c *call, method string, body any, route ...string) (answer T, err error) {
	err = c.api.Do(c.ctx, method, client.Route(route...), body, &answer)
	return answer, err
}

// set makes a change that has no body, and whose result for scripts is the status.
func (c *call) set(method, route, done string) error {
	if err := c.api.Do(c.ctx, method, route, nil, nil); err != nil {
		return err
	}
	status, err := get[apiv1.Status](c, "status")
	if err != nil {
		return err
	}
	return c.show(status, func() { c.sayf("%s", done) })
}
