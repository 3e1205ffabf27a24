package cli

import (
	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"github.com/bobbin-project/bobbin/internal/local/demo"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
)

func localMesosCommand(log logrus.FieldLogger) *cobra.Command {
	var agents string
	options := localmesos.Options{Log: log}
	cmd := &cobra.Command{
		Use:   "local-mesos --agents FILE --work-dir DIR",
		Short: "Stand in for a Mesos cluster on this machine; not for production",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if options.Agents, err = localmesos.LoadAgents(agents); err != nil {
				return err
			}
			return localmesos.Run(cmd.Context(), options)
		},
	}
	cmd.Flags().StringVar(&options.Listen, "listen", "127.0.0.1:5050", "the master's `HOST:PORT`, on loopback")
	cmd.Flags().StringVar(&agents, "agents", "", "a YAML `FILE` that lists each agent's hostname, resources and attributes")
	cmd.Flags().StringVar(&options.WorkDir, "work-dir", "", "the `DIR` for the sandboxes")
	cmd.Flags().StringToStringVar(&options.Weights, "weights", nil, "`ROLE=NUMBER`, for each role whose weight is not 1")
	return require(cmd, "agents", "work-dir")
}

func demoCommand() *cobra.Command {
	var options demo.Options
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run a MapReduce job on capacity leased from a local Mesos or Kubernetes",
		Long: `Start a local Mesos, a real ResourceManager and Bobbin, run a word count, check
its output and clean up. It needs java and, unless HADOOP_HOME is set, mvn.

With --kubernetes it starts a real control plane in place of Mesos. Unless its
programs are in PATH, it fetches them the first time, and needs pip for that.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return demo.Run(cmd.Context(), cmd.OutOrStdout(), options) },
	}
	cmd.Flags().BoolVar(&options.Kubernetes, "kubernetes", false, "run on Kubernetes, with pods that grow and shrink")
	cmd.Flags().BoolVar(&options.Keep, "keep", false, "leave the cluster up after the job, until Ctrl-C")
	return cmd
}
