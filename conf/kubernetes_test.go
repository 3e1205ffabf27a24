package conf

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const onKubernetes = `kubernetes: {namespace: yarn, image: hadoop}
hadoopConfDir: /etc/hadoop
profiles: {zero: {cpu: 0, mem: 0}}
`

func TestDefaultsOnKubernetes(t *testing.T) {
	inScratch(t)
	c := mustLoad(t, onKubernetes+"haEnabled: true\nyarnEnvironment: {TZ: UTC}")
	assert.True(t, c.OnKubernetes())
	assert.Equal(t, Kubernetes{Namespace: "yarn", HostNetwork: true, Claims: true}, c.Kubernetes)
	assert.Equal(t, Place{Scheme: "kubernetes"}, c.Store())
	assert.Equal(t, "kubernetes://", c.Store().String())
	assert.Equal(t, time.Second, c.Elastic.Linger)
	assert.True(t, c.HAEnabled)
	assert.Empty(t, c.OwnZKAuthFile())
	assert.False(t, mustLoad(t, minimal+"kubernetes:").OnKubernetes())
}

func TestExecutorsInheritTheImageAndTheTemplate(t *testing.T) {
	inScratch(t)
	c := mustLoad(t, everyKubernetesKey)
	for name, want := range map[string][2]string{
		DefaultExecutor: {"i", filepath.Join(c.dir(), "p.yml")}, "heir": {"i", filepath.Join(c.dir(), "p.yml")},
		"own": {"j", filepath.Join(c.dir(), "q.yml")}, "bare": {"i", ""},
	} {
		assert.Equal(t, want, [2]string{c.Executors[name].Image, c.Executors[name].PodTemplate}, name)
	}
}

func TestReloadOnKubernetes(t *testing.T) {
	inScratch(t)
	present := mustLoad(t, onKubernetes)
	mustLoad(t, strings.NewReplacer("yarn, image: hadoop", "other, image: newer, claims: false", "mem: 0", "mem: 0, gpus: 1").Replace(onKubernetes))
	next, warnings, err := present.Reload()
	require.NoError(t, err)
	assert.Equal(t, []string{"kubernetes.claims", "kubernetes.namespace"}, subjects(warnings))
	assert.Equal(t, present.Kubernetes, next.Kubernetes)
	assert.Equal(t, "newer", next.Executors[DefaultExecutor].Image)

	onMesos := mustLoad(t, minimal)
	_, _, err = present.Reload()
	assert.ErrorContains(t, err, ":1: mesosMaster names another cluster manager")
	mustLoad(t, onKubernetes)
	_, _, err = onMesos.Reload()
	assert.ErrorContains(t, err, ":1: kubernetes names another cluster manager")
}

func TestFlagsAndVariablesCanChooseKubernetes(t *testing.T) {
	inScratch(t)
	_, rest, _ := strings.Cut(onKubernetes, "\n")
	t.Setenv("BOBBIN_KUBERNETES_NAMESPACE", "etl")
	_, _, err := load(t, rest)
	require.ErrorContains(t, err, "$BOBBIN_KUBERNETES_NAMESPACE: kubernetes lacks image")

	text, _, err := Explain("bobbin.yml", []string{"kubernetes.image=i"})
	require.NoError(t, err)
	for _, line := range []string{"  namespace: etl # $BOBBIN_KUBERNETES_NAMESPACE", "  image: i # --set", "  claims: true # default", "stateStore: kubernetes:// # default"} {
		assert.Contains(t, string(text), "\n"+line+"\n")
	}
	assert.NotRegexp(t, "mesos|checkpoint|containerInfo", string(text))
}
