package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cli/remote"
)

func configCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Check a configuration file, or show the one in force",
		Args:  cobra.NoArgs, // with RunE, this makes a misspelt subcommand an error
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "check FILE",
		Short: "Print the effective configuration, or each fault with its line",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			config, err := loadConfig(cmd, args[0])
			if err != nil {
				return err
			}
			effective, err := config.Redacted().YAML()
			if err == nil {
				_, err = cmd.OutOrStdout().Write(effective)
			}
			return err
		},
	}, remote.ConfigShow())
	return cmd
}

// needsConfig gives a command the flag --config, and requires it.
func needsConfig(cmd *cobra.Command, path *string) *cobra.Command {
	cmd.Flags().StringVar(path, "config", "", "the configuration `FILE`")
	return require(cmd, "config")
}

func loadConfig(cmd *cobra.Command, path string) (*conf.Config, error) {
	config, warnings, err := conf.Load(path)
	for _, warning := range warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
	}
	return config, err
}
