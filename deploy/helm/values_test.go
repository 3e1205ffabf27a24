//go:build e2e

package helm_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/hadoop/anchorsite"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

func valuesFile(t *testing.T, values string) string {
	path := filepath.Join(t.TempDir(), "values.yaml")
	require.NoError(t, os.WriteFile(path, []byte(values), 0o600))
	return path
}

func template(t *testing.T, release, values string) (string, error) {
	return try(t, "helm", "template", release, "./bobbin", "-n", "yarn", "--kube-version", "1.34.0", "-f", valuesFile(t, values))
}

// rendered returns a folder with the files of the chart's ConfigMaps, and the config among them.
func rendered(t *testing.T, values string) (dir string, config *conf.Config) {
	manifests, err := template(t, "b", values)
	require.NoError(t, err)
	dir = t.TempDir()
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		var files corev1.ConfigMap
		require.NoError(t, yaml.Unmarshal([]byte(document), &files))
		for name, text := range files.Data {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
	}
	config, warnings, err := conf.LoadWith(filepath.Join(dir, "bobbin.yml"), []string{"hadoopConfDir=" + dir})
	require.NoError(t, err)
	assert.Empty(t, warnings)
	return dir, config
}

func podOf(t *testing.T, manifest []byte) (pod corev1.Pod) {
	require.NoError(t, yaml.UnmarshalStrict(manifest, &pod))
	return pod
}

func templateOf(t *testing.T, config *conf.Config) corev1.Pod {
	manifest, err := os.ReadFile(config.Executors[conf.DefaultExecutor].PodTemplate)
	require.NoError(t, err)
	return podOf(t, manifest)
}

func TestResourceManagersHostIsEnough(t *testing.T) {
	t.Parallel()
	run(t, "helm", "lint", "--strict", "./bobbin", "--set", "resourceManager.host=rm")
	dir, config := rendered(t, `
resourceManager: {host: rm.example.com}
hadoop: {properties: {yarn-site.xml: {yarn.scheduler.maximum-allocation-mb: 2000000}, core-site.xml: {odd: "<a> & \"b\"\nc"}}}`)
	assert.Equal(t, "b", config.FrameworkName)
	assert.Equal(t, conf.Kubernetes{Namespace: "yarn", BobbinImage: "bobbin:0.0.0", HostNetwork: true, Claims: true}, config.Kubernetes)
	assert.Equal(t, "kubernetes://", config.StateStore)
	assert.False(t, config.HAEnabled)
	assert.Equal(t, "zero", config.Autoscale.Profile)
	assert.Empty(t, templateOf(t, config).Spec.Subdomain)

	hadoop, err := site.Load(dir)
	require.NoError(t, err)
	assert.Equal(t, "rm.example.com", hadoop.Get("yarn.resourcemanager.hostname"))
	assert.Equal(t, "mapreduce_shuffle", hadoop.Get("yarn.nodemanager.aux-services"))
	assert.Equal(t, "2000000", hadoop.Get("yarn.scheduler.maximum-allocation-mb"))
	assert.Equal(t, "<a> & \"b\"\nc", hadoop.Get("odd"))
}

func TestTrialHasThePodsNetworkAndItsOwnHadoop(t *testing.T) {
	t.Parallel()
	dir, config := rendered(t, "trial: true")
	assert.False(t, config.Kubernetes.HostNetwork)
	assert.Equal(t, "b-node", templateOf(t, config).Spec.Subdomain)
	hadoop, err := site.Load(dir)
	require.NoError(t, err)
	assert.Equal(t, "b-trial", hadoop.Get("yarn.resourcemanager.hostname"))
	assert.Equal(t, "hdfs://b-trial:8020", hadoop.Get("fs.defaultFS"))
	mapred, err := os.ReadFile(filepath.Join(dir, "mapred-site.xml"))
	require.NoError(t, err)
	assert.Contains(t, string(mapred), "b-trial:10020")
	assert.NoError(t, anchorsite.Check(hadoop, ""))
}

func TestValuesAreLaidOverTheChartsOwn(t *testing.T) {
	t.Parallel()
	dir, config := rendered(t, `
hadoop: {configMap: site}
kerberos: {secret: keys}
scheduler: {replicas: 2}
config: {autoscale: null, kubernetes: {claims: false}, profiles: {small: {cpu: 2, mem: 2000000}}}
podTemplate:
  spec:
    securityContext: {runAsNonRoot: false, runAsUser: 0}
    volumes: [{name: disk, emptyDir: {}}]
    containers:
      - env: [{name: HADOOP_HOME, value: /usr/lib/hadoop}]
        volumeMounts: [{name: disk, mountPath: /disk}]
      - name: side`)
	assert.NoFileExists(t, filepath.Join(dir, "yarn-site.xml"))
	assert.True(t, config.HAEnabled)
	assert.Zero(t, config.Autoscale)
	assert.False(t, config.Kubernetes.Claims)
	assert.Len(t, config.Profiles, 2)
	assert.Equal(t, podOf(t, []byte(`
spec:
  dnsPolicy: ClusterFirstWithHostNet
  enableServiceLinks: false
  securityContext: {runAsNonRoot: false, runAsUser: 0, runAsGroup: 1000, fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch, seccompProfile: {type: RuntimeDefault}}
  volumes:
    - {name: hadoop-conf, configMap: {name: site, defaultMode: 0755}}
    - {name: kerberos, secret: {secretName: keys, defaultMode: 0440}}
    - {name: disk, emptyDir: {}}
  containers:
    - name: node
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      env:
        - {name: HADOOP_CONF_DIR, value: /etc/hadoop/conf}
        - {name: KRB5_CONFIG, value: /etc/security/keytabs/krb5.conf}
        - {name: HADOOP_HOME, value: /usr/lib/hadoop}
      volumeMounts:
        - {name: hadoop-conf, mountPath: /etc/hadoop/conf, readOnly: true}
        - {name: kerberos, mountPath: /etc/security/keytabs, readOnly: true}
        - {name: kerberos, mountPath: /etc/krb5.conf, subPath: krb5.conf, readOnly: true}
        - {name: disk, mountPath: /disk}
    - name: side`)).Spec, templateOf(t, config).Spec)
}

func TestBadValuesAreRefusedByName(t *testing.T) {
	t.Parallel()
	for values, want := range map[string]string{
		"{trial: true, hostNetwrok: true}":                                    "hostNetwrok",
		"{trial: true, scheduler: {replica: 2}}":                              "replica",
		"{trial: true, podTemplate: {tolerations: []}}":                       "tolerations",
		"{trial: true, hadoop: {properties: {fs.defaultFS: x}}}":              "fs.defaultFS",
		"{resourceManager: {host: 'rm:8032'}}":                                "rm:8032",
		"{}":                                                                  "set exactly one of",
		"{trial: true, resourceManager: {host: rm}}":                          "set exactly one of",
		"{hadoop: {configMap: site, properties: {core-site.xml: {a: b}}}}":    "put the properties into that ConfigMap",
		"{trial: true, kerberos: {secret: keys}}":                             "has no Kerberos",
		"{trial: true, config: {kubernetes: {image: other}}}":                 "set hadoop.image",
		"{trial: true, config: {frameworkName: other}}":                       "it is the release's name",
		"{trial: true, scheduler: {replicas: 2}, config: {haEnabled: false}}": "need an election",
	} {
		_, err := template(t, "b", values)
		assert.ErrorContains(t, err, want, values)
	}
	_, err := template(t, "b.c", "trial: true")
	assert.ErrorContains(t, err, "the release's name")
}

func TestOnlyASingleSchedulerWithAClassClaimsAVolume(t *testing.T) {
	t.Parallel()
	for values, claims := range map[string]bool{
		"":                              false,
		"history: {storageClass: fast}": true,
		"history: {persistent: true}":   true,
		"history: {storageClass: fast, persistent: false}":        false,
		"history: {storageClass: fast}\nscheduler: {replicas: 2}": false,
	} {
		manifests, err := template(t, "b", "resourceManager: {host: rm}\n"+values)
		require.NoError(t, err)
		assert.Equal(t, claims, strings.Contains(manifests, "kind: PersistentVolumeClaim"), values)
		assert.Equal(t, claims, strings.Contains(manifests, "claimName: b-history"), values)
	}
}
