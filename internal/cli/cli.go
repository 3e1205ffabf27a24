// Package cli is the bobbin command. It owns the flags and the output, and leaves the work to the
// packages below it, to scheduler and to nmexecutor.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/signal"
	"slices"
	"syscall"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"github.com/bobbin-project/bobbin/internal/cli/remote"
	"github.com/bobbin-project/bobbin/internal/cli/terminal"
	"github.com/bobbin-project/bobbin/internal/platform/version"
)

// Main runs the command and returns its exit status.
func Main(args []string, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()

	root := New(stdout, stderr)
	root.SetArgs(args)
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(root.ErrOrStderr(), err)
		return 1
	}
	return 0
}

// New returns the tree of commands. It leaves an error for the caller to print to its ErrOrStderr.
func New(stdout, stderr io.Writer) *cobra.Command {
	log := logrus.New()
	log.SetOutput(stderr)
	log.SetFormatter(terminal.Formatter{Formatter: &logrus.TextFormatter{FullTimestamp: true, TimestampFormat: "2006-01-02T15:04:05.000Z07:00"}})

	root := &cobra.Command{
		Use:   "bobbin",
		Short: "Run Hadoop YARN on Kubernetes or Apache Mesos, one container at a time",
		Long: `Run Hadoop YARN on Kubernetes or Apache Mesos, one container at a time.

Try it with "bobbin demo". At a site, begin with init, doctor and scheduler. The
commands that look at or change a cluster call the scheduler at --server or
$BOBBIN_SERVER, and print JSON with --json.`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	// Else "bobbin --json status" would take the command for the flag's value.
	root.Flags().Bool("json", false, "")
	root.Flag("json").Hidden = true
	root.SetOut(terminal.Writer{To: stdout})
	root.SetErr(terminal.Writer{To: stderr})
	root.SetVersionTemplate("bobbin {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w: see %s --help", err, cmd.CommandPath())
	})

	group(root, "Set up and run:", demoCommand(), initCommand(), configCommand(), doctorCommand(), schedulerCommand(log), stateCommand(log), localMesosCommand(log), localKubernetesCommand(log))
	group(root, "Look at a cluster:", remote.Views()...)
	group(root, "Change a cluster:", remote.Changes(log)...)
	root.AddCommand(executorCommand(log), versionCommand())
	root.InitDefaultCompletionCmd()
	explainArguments(root)
	return root
}

func init() { cobra.EnableCommandSorting = false } // The help has them in the order of their use.

func group(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// explainArguments adds the usage to each complaint about arguments, and refuses empty
// ones, which are a script's unset variables.
func explainArguments(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		explainArguments(sub)
	}
	check := cmd.Args
	if check == nil {
		return
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		err := check(cmd, args)
		if slices.Contains(args, "") {
			err = errors.New("an argument is empty")
		}
		switch {
		case err == nil:
			return nil
		case cmd.HasSubCommands():
			return fmt.Errorf("%w: see %s --help", err, cmd.CommandPath())
		}
		return fmt.Errorf("%w\nUsage: %s", err, cmd.UseLine())
	}
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print this program's version; status has the scheduler's",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { cmd.Println("bobbin", version.String()) },
	}
}

// require marks flags that a command cannot do without.
func require(cmd *cobra.Command, flags ...string) *cobra.Command {
	for _, flag := range flags {
		cobra.CheckErr(cmd.MarkFlagRequired(flag))
	}
	return cmd
}
