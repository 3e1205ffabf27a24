package cli

import (
	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"github.com/bobbin-project/bobbin/internal/local/localkubernetes"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
)

func localKubernetesCommand(log logrus.FieldLogger) *cobra.Command {
	var agents string
	options := localkubernetes.Options{Log: log}
	cmd := &cobra.Command{
		Use:   "local-kubernetes --agents FILE --work-dir DIR",
		Short: "Run a Kubernetes cluster on this machine; not for production",
		Long: `Start etcd, kube-apiserver, kube-scheduler and kube-controller-manager, and stand
in for the kubelet of each machine in FILE. Pods run as local processes, and their
images are ignored. DIR/kubeconfig appears once the cluster is ready.

The four programs come from PATH. If one is missing, they are fetched from
conda-forge into the user's cache, which needs python3 and its pip.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if options.Agents, err = localmesos.LoadAgents(agents); err != nil {
				return err
			}
			return localkubernetes.Run(cmd.Context(), options)
		},
	}
	cmd.Flags().StringVar(&agents, "agents", "", "a YAML `FILE` that lists each machine's hostname, resources and attributes")
	cmd.Flags().StringVar(&options.WorkDir, "work-dir", "", "the `DIR` for the kubeconfig, the logs and the pods' files")
	return require(cmd, "agents", "work-dir")
}
