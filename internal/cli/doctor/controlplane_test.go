//go:build e2e

package doctor

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/deploy/helm"
	"github.com/bobbin-project/bobbin/internal/local/localkubernetes"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/scheduler"
)

// A tenancy is how a namespace and its config differ from those that the chart would make.
type tenancy struct {
	labels      string // These are the namespace's.
	objects     string // NS stands for the namespace.
	keys        string // These are more of the kubernetes section's.
	config      string
	podTemplate string
	account     string // Without one, doctor is an administrator.
	bare        bool   // The chart's rights are left out.

	want, also []string // The first has a regexp for each fault and warning, and the second for some other findings.
}

func (c tenancy) prepare(t *testing.T, k *localkubernetes.Cluster) (path string) {
	namespace, dir, kubeconfig := "n"+strings.ToLower(rand.Text()), t.TempDir(), k.Kubeconfig
	manifests := fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: NS, labels: {%s}}}\n---\n"+
		"{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: NS}}\n---\n%s", c.labels, c.objects)
	if !c.bare {
		manifests += fmt.Sprintf("\n---\n%s\n---\n%s", helm.NodeRights("bobbin", namespace), helm.SchedulerRights("bobbin", namespace))
	}
	require.NoError(t, k.Client.Apply(t.Context(), []byte(strings.ReplaceAll(manifests, "NS", namespace))))
	if c.account != "" {
		var err error
		kubeconfig, err = k.KubeconfigFor(t.Context(), namespace, c.account)
		require.NoError(t, err)
	}
	if c.podTemplate != "" {
		c.keys += "podTemplate: " + filepath.Join(dir, "pod.yml")
		require.NoError(t, os.WriteFile(filepath.Join(dir, "pod.yml"), []byte(c.podTemplate), 0o600))
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return writeConfig(t, filepath.Join(dir, "absent"), fmt.Sprintf("%skubernetes: {kubeconfig: %s, namespace: %s, image: hadoop, %s}\nrestApiPort: %d\nrestApiTokenFile: token\n%s",
		notOnMesos, kubeconfig, namespace, c.keys, listener.Addr().(*net.TCPAddr).Port, c.config))
}

// examine repeats itself, since admission and RBAC learn of new objects a moment late.
func (c tenancy) examine(t *testing.T, path string, set ...string) {
	require.EventuallyWithT(t, func(collect *assert.CollectT) {
		report := Examine(t.Context(), path, set...)
		// Hadoop's folder is absent, so no ResourceManager is asked.
		found := slices.DeleteFunc(lines(report, Fault, Warning), func(line string) bool { return strings.HasPrefix(line, "fault files") })
		require.Len(collect, found, len(c.want))
		for i, want := range c.want {
			assert.Regexp(collect, want, found[i])
		}
		for _, also := range c.also {
			assert.Regexp(collect, also, strings.Join(lines(report, OK, Note), "\n"))
		}
	}, 30*time.Second, 200*time.Millisecond)
}

func TestOnKubernetes(t *testing.T) {
	log := logrus.New()
	log.SetOutput(t.Output())
	k, err := localkubernetes.Start(t.Context(), localkubernetes.Options{WorkDir: t.TempDir(), Log: log, Agents: []localmesos.Agent{
		{Hostname: "127.0.0.2", Resources: "cpus:4;mem:8192", Attributes: "rack:a"},
		{Hostname: "127.0.0.3", Resources: "cpus:4;mem:8192;ports:[31000-31099]"},
	}})
	require.NoError(t, err)
	t.Cleanup(k.Close)
	require.NoError(t, k.Client.Apply(t.Context(), []byte("{apiVersion: v1, kind: Node, metadata: {name: 127.0.0.3}, spec: {taints: [{key: spot, effect: NoSchedule}]}}")))

	const (
		quota  = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: NS}, spec: {hard: {%s}}}"
		limits = "{apiVersion: v1, kind: LimitRange, metadata: {name: l, namespace: NS}, spec: {limits: [{type: Container, %s}]}}"
	)
	for name, c := range map[string]tenancy{
		"as an administrator": {also: []string{
			`ok kubernetes: Kubernetes 1\.\d+\.\d+ answers`, `ok rights: nodes have the account .*policy .*budget`, `ok pods: `,
			`2 Ready machines .* cpus=8 `, `fits 1 of 2 machines`, `ok store: kubernetes:// .*first start`,
		}},
		"as the chart's scheduler": {account: "bobbin-scheduler", also: []string{`have all the rights`, `cannot read the admission policy`, `ok pods: `, `ok store: `}},
		"as a node": {account: "bobbin-node", want: []string{
			`^fault rights: .*lack: list nodes, watch nodes, list pods in all namespaces, .*get pods/log in n\w+, .*update configmaps`, `^fault pods: .*forbidden`, `^fault store: .*forbidden`,
		}},
		"before a first start": {bare: true, also: []string{`will make the account`}},
		"an account alone": {bare: true, objects: "{apiVersion: v1, kind: ServiceAccount, metadata: {name: bobbin-node, namespace: NS}}",
			want: []string{`^warning rights: the admission policy n\w+-bobbin-node is missing`, `^warning rights: the disruption budget`}},
		"Pod Security":            {labels: "pod-security.kubernetes.io/enforce: baseline", want: []string{`^fault pods: .*violates PodSecurity`, `^fault network: .*baseline`}},
		"with the pods' network":  {labels: "pod-security.kubernetes.io/enforce: baseline", keys: "hostNetwork: false"},
		"a template with a fault": {podTemplate: "spec: {volums: []}", want: []string{`^fault pods: .*volums`}},
		"a toleration":            {podTemplate: "spec: {tolerations: [{key: spot}]}", also: []string{`fits 2 of 2`}},
		"a selector":              {podTemplate: "spec: {nodeSelector: {rack: z}}", want: []string{`^fault fit: .*nodeSelector`}},
		"a taint":                 {podTemplate: "spec: {nodeSelector: {kubernetes.io/hostname: 127.0.0.3}}", want: []string{`^fault fit: .*a taint`}},
		"a port":                  {config: "nodemanager: {ports: {mapreduce.shuffle.port: 31000}}", want: []string{`^fault fit: .*port 31000.*bobbin/ports`}},
		"a quota":                 {objects: fmt.Sprintf(quota, "requests.memory: 4Gi, memory: 6Gi"), also: []string{`ResourceQuota q allows the namespace's pods 4096 MB in all`}},
		"a small quota": {objects: fmt.Sprintf(quota, `cpu: 500m, count/configmaps: "9", pods: "2"`), want: []string{
			`^warning pods: .*exceeded quota`, `^fault quota: .*9 ConfigMaps`, `^warning quota: .*2 pods`, `^fault fit: .*ResourceQuota q allows 0.5 cpus`,
		}},
		"a default limit":           {objects: fmt.Sprintf(limits, "default: {memory: 2Gi}"), want: []string{`^warning limits: the LimitRange l .* 2048 MB, beyond which no node of zero`}},
		"a maximum":                 {objects: fmt.Sprintf(limits, `max: {cpu: "2"}`), want: []string{`^warning limits: .* 2 cpus`}},
		"a limit beyond maxPerNode": {objects: fmt.Sprintf(limits, "default: {memory: 2Gi}"), config: "elastic: {maxPerNode: {mem: 1g}}", also: []string{`can grow to 2048 MB`}},
		"the template's limit": {objects: fmt.Sprintf(limits, "default: {memory: 2Gi}"),
			podTemplate: "spec: {containers: [{name: node, resources: {limits: {memory: 3Gi}}}]}", also: []string{`can grow to 3072 MB`}},
	} {
		t.Run(name, func(t *testing.T) { t.Parallel(); c.examine(t, c.prepare(t, k)) })
	}
	t.Run("no namespace, and no kubeconfig", func(t *testing.T) {
		c := tenancy{bare: true, want: []string{`^fault namespace: .*kubectl create namespace absent`}}
		path := c.prepare(t, k)
		c.examine(t, path, "kubernetes.namespace=absent")
		tenancy{want: []string{`^fault kubernetes: .*read the kubeconfig`, `^fault store: `}}.examine(t, path, "kubernetes.kubeconfig=absent")
	})
	t.Run("a state moves into the namespace and out", func(t *testing.T) {
		path := tenancy{}.prepare(t, k)
		const state = `{"format": 1, "frameworkID": "yarn/bobbin", "nodes": [], "settings": {"paused": true}}`
		backup := bytes.NewBufferString(state)
		for _, store := range []string{t.TempDir(), "kubernetes://", t.TempDir()} {
			config, _, err := conf.LoadWith(path, []string{"stateStore=" + store})
			require.NoError(t, err)
			require.NoError(t, scheduler.ImportState(t.Context(), config, log, backup))
			require.NoError(t, scheduler.ExportState(t.Context(), config, log, backup))
			assert.JSONEq(t, state, backup.String())
		}
		tenancy{also: []string{`ok store: .*holds the state of yarn/bobbin`}}.examine(t, path)
	})
}
