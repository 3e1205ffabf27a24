package cli

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/bobbin-project/bobbin/internal/cli/doctor"
)

// smokePatience leaves autoscaling the time to start a node.
const smokePatience = 3 * time.Minute

func doctorCommand() *cobra.Command {
	var (
		flags             configFlags
		asJSON, withSmoke bool
		smoke             doctor.Smoke
		timeout           time.Duration
	)
	cmd := &cobra.Command{
		Use:   "doctor --config FILE",
		Short: "Check the cluster, the ResourceManager and Hadoop's settings, and say what mends each fault",
		Long: `Check Mesos or Kubernetes, the ResourceManager and Hadoop's settings, and say what
mends each fault. Run it on the scheduler's machine or in its pod, as the scheduler's
user. It changes nothing, and is safe beside a running scheduler.

With --smoke it then runs one small container through that scheduler, and says how
long each step took, or which one failed. It kills that application again.

It exits with 1 on a fault, and with 0 if there are only warnings and notes.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if timeout <= 0 {
				return errors.New("--timeout leaves no time: give one such as 30s")
			}
			if cmd.Flag("queue").Changed && !withSmoke {
				return errors.New("--queue is for the smoke test: add --smoke")
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
			defer cancel()
			report := doctor.Examine(ctx, flags.path, flags.set...)
			if smoke.Patience = smokePatience; cmd.Flag("timeout").Changed {
				smoke.Patience = timeout
			}
			if withSmoke {
				smoke.Run(cmd.Context(), report)
			}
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
	cmd.Flags().BoolVar(&withSmoke, "smoke", false, "also run one real container, from end to end")
	cmd.Flags().StringVar(&smoke.Queue, "queue", "default", "run that in this `QUEUE`")
	// An RM whose machine is off costs 5 s before its standby is asked.
	cmd.Flags().DurationVar(&timeout, "timeout", 8*time.Second, "how long to wait for the site's answers and, if it is given, for each step of --smoke")
	return flags.add(cmd)
}
