package cli

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/nmexecutor"
	"github.com/bobbin-project/bobbin/scheduler"
)

func schedulerCommand(log logrus.FieldLogger) *cobra.Command {
	var flags configFlags
	cmd := &cobra.Command{
		Use:   "scheduler --config FILE",
		Short: "Run the scheduler",
		Long:  "Run the scheduler. SIGHUP reloads the configuration. SIGTERM stops it and leaves the nodes and their containers running.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			hangups := make(chan os.Signal, 1)
			signal.Notify(hangups, syscall.SIGHUP)
			defer signal.Stop(hangups)
			config, warnings, err := conf.LoadWith(flags.path, flags.set)
			if err != nil {
				return err
			}
			go restrainHeap(cmd.Context())
			return scheduler.Run(cmd.Context(), config, scheduler.Options{Log: log, Warnings: warnings, Reload: hangups})
		},
	}
	return flags.add(cmd)
}

func executorCommand(log logrus.FieldLogger) *cobra.Command {
	var check bool
	var install string
	cmd := &cobra.Command{
		Use:    "executor",
		Short:  "Run one node; only the cluster starts this",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if install != "" {
				return nmexecutor.Install(install)
			}
			if check {
				return nmexecutor.CheckHandover(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout(), log)
			}
			return nmexecutor.Run(cmd.Context(), log)
		},
	}
	cmd.Flags().BoolVar(&check, nmexecutor.CheckFlag, false, "only check that this binary could take over; only an executor passes this")
	cmd.Flags().StringVar(&install, nmexecutor.InstallFlag, "", "only copy this program into `DIR`; only a pod's init container passes this")
	return cmd
}
