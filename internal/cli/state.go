package cli

import (
	"os"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"github.com/bobbin-project/bobbin/scheduler"
)

func stateCommand(log logrus.FieldLogger) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "state",
		Short: "Back the scheduler's store up, or move it",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(exportCommand(log), importCommand(log))
	return cmd
}

func exportCommand(log logrus.FieldLogger) *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:   "export --config FILE",
		Short: "Print what stateStore holds, as JSON",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := loadConfig(cmd, path)
			if err != nil {
				return err
			}
			return scheduler.ExportState(cmd.Context(), config, log, cmd.OutOrStdout())
		},
	}
	return needsConfig(cmd, &path)
}

func importCommand(log logrus.FieldLogger) *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:   "import --config FILE BACKUP",
		Short: "Fill an empty stateStore with what export printed; a BACKUP of - is the standard input",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			config, err := loadConfig(cmd, path)
			if err != nil {
				return err
			}
			backup := os.Stdin
			if args[0] != "-" {
				if backup, err = os.Open(args[0]); err != nil {
					return err
				}
				defer backup.Close()
			}
			return scheduler.ImportState(cmd.Context(), config, log, backup)
		},
	}
	return needsConfig(cmd, &path)
}
