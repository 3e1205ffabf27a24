package cli

import (
	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"github.com/bobbin-project/bobbin/nmexecutor"
	"github.com/bobbin-project/bobbin/scheduler"
)

func schedulerCommand(log logrus.FieldLogger) *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:   "scheduler --config FILE",
		Short: "Run the scheduler",
		Long:  "Run the scheduler. SIGTERM stops it and leaves the nodes and their containers running.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := loadConfig(cmd, path)
			if err != nil {
				return err
			}
			return scheduler.Run(cmd.Context(), config, log)
		},
	}
	cmd.Flags().StringVar(&path, "config", "", "the configuration `FILE`")
	return require(cmd, "config")
}

func executorCommand(log logrus.FieldLogger) *cobra.Command {
	return &cobra.Command{
		Use:    "executor",
		Short:  "Run one node; only a Mesos agent starts this",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE:   func(cmd *cobra.Command, _ []string) error { return nmexecutor.Run(cmd.Context(), log) },
	}
}
