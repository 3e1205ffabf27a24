package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cli/starter"
)

func initCommand() *cobra.Command {
	var (
		dir, master, output string
		onKubernetes        bool
		kubernetes          starter.Kubernetes
	)
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a starting configuration from a Hadoop configuration folder",
		Long: `Write a starting configuration from a Hadoop configuration folder: the site's
Hadoop and Java, its NodeManagers' user, heap, size and shuffle services, its queues'
labels, and its ZooKeeper or HDFS for a store. It knows the layouts of Apache's
tarball, Bigtop, CDH and EMR. It reads the env scripts without running them, and
overwrites no file.

With --kubernetes the file is for Kubernetes, where Hadoop, Java and the user are the
image's, and the store is in the namespace.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			var draft *starter.Draft
			switch dir = cmp.Or(dir, usualHadoopConf()); {
			case onKubernetes && master != "":
				return errors.New("--kubernetes takes the place of --mesos-master: give one of the two")
			case onKubernetes:
				draft, err = kubernetes.Draft(dir)
			case kubernetes != starter.Kubernetes{}:
				return errors.New("--namespace and --image are for Kubernetes: add --kubernetes")
			default:
				draft, err = starter.New(dir, master)
			}
			if err != nil {
				return fmt.Errorf("--hadoop-conf: %w", err)
			}
			if err := create(output, draft); err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			fmt.Fprintf(out, "Wrote %s from %s.\n", output, draft.HadoopConfDir)
			for _, sentence := range draft.Advice {
				fmt.Fprintln(out, sentence)
			}
			fmt.Fprintf(out, "Next, check the site, and then start the scheduler:\n\n  bobbin doctor --config %s\n  bobbin scheduler --config %[1]s\n", output)
			return nil
		},
	}
	cmd.Flags().StringVar(&dir, "hadoop-conf", "", "the `DIR` that holds yarn-site.xml (default $HADOOP_CONF_DIR, $HADOOP_HOME/etc/hadoop or /etc/hadoop/conf)")
	cmd.Flags().StringVar(&master, "mesos-master", "", "the `ADDR` of Mesos: host:port, several with commas between, or a zk:// URL")
	cmd.Flags().BoolVar(&onKubernetes, "kubernetes", false, "write a file for Kubernetes, in place of Mesos")
	cmd.Flags().StringVar(&kubernetes.Namespace, "namespace", "", "the `NAME` of the namespace for Bobbin's pods")
	cmd.Flags().StringVar(&kubernetes.Image, "image", "", "the nodes' `IMAGE`, which has Hadoop and Java")
	cmd.Flags().StringVar(&output, "output", "bobbin.yml", "the `FILE` to write")
	return cmd
}

func usualHadoopConf() string {
	dir := "/etc/hadoop/conf"
	if home := os.Getenv("HADOOP_HOME"); home != "" {
		dir = filepath.Join(home, "etc", "hadoop")
	}
	return cmp.Or(os.Getenv("HADOOP_CONF_DIR"), dir)
}

// create leaves a new file that passes `config check`, or none.
func create(path string, draft *starter.Draft) error {
	text, err := draft.YAML()
	if err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if strings.Contains(draft.Master, "@") { // The URL has ZooKeeper's password.
		mode = 0o600
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and init overwrites nothing: move it away, or name another file with --output", path)
	} else if err != nil {
		return fmt.Errorf("%w: name another file with --output", err)
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err == nil {
		_, _, err = conf.Load(path)
	}
	if err != nil {
		return errors.Join(errors.New("nothing was written, since the flags and the site's files give this:"), err, os.Remove(path)) //nolint:revive,staticcheck // the faults follow
	}
	return nil
}
