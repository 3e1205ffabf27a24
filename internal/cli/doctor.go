package cli

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/bobbin-project/bobbin/internal/cli/doctor"
)

func doctorCommand() *cobra.Command {
	var (
		flags   configFlags
		asJSON  bool
		timeout time.Duration
	)
	cmd := &cobra.Command{
		Use:   "doctor --config FILE",
		Short: "Check the cluster, the ResourceManager and Hadoop's settings, and say what mends each fault",
		Long: `Check Mesos or Kubernetes, the ResourceManager and Hadoop's settings, and say what
mends each fault. Run it on the scheduler's machine or in its pod, as the scheduler's
user. It changes nothing, and is safe beside a running scheduler.

It exits with 1 on a fault, and with 0 if there are only warnings and notes.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if timeout <= 0 {
				return errors.New("--timeout leaves no time: give one such as 30s")
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
			defer cancel()
			report := doctor.Examine(ctx, flags.path, flags.set...)
			switch {
			case cmd.Context().Err() != nil:
				return errors.New("interrupted")
			case asJSON:
				encoder := json.NewEncoder(cmd.OutOrStdout())
				encoder.SetIndent("", "  ")
				encoder.SetEscapeHTML(false)
				err = encoder.Encode(report)
			default:
				err = report.Write(cmd.OutOrStdout())
			}
			if err == nil && report.Faults > 0 {
				err = errors.New("the site is not ready: mend each fault, and run doctor again")
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON")
	// An RM whose machine is off costs 5 s before its standby is asked.
	cmd.Flags().DurationVar(&timeout, "timeout", 8*time.Second, "how long to wait for the site's answers")
	return flags.add(cmd)
}
