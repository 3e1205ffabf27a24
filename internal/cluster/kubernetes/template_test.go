package kubernetes

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/core"
)

const (
	sampleHead = "apiVersion: v1\nkind: Pod\n"
	sample     = sampleHead + `metadata:
  labels: {team: data}
spec:
  priorityClassName: batch
  nodeSelector:
    pool: yarn
  containers:
    - name: nm
      securityContext: {runAsUser: 1000}
      env:
        - name: PASSWORD
          value: |
            hunter2
      resources:
        limits: {cpu: 8, memory: 32Gi}
`
)

func templateOf(t *testing.T, text string) ([]byte, error) {
	path := filepath.Join(t.TempDir(), "pod.yml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return onHosts.Template("", conf.Executor{Image: "hadoop", PodTemplate: path})
}

func TestTemplateIsTheSameHoweverItIsSaved(t *testing.T) {
	// A change of these bytes would make every running node outdated.
	const want = `{"image":"hadoop","pod":{"apiVersion":"v1","kind":"Pod","metadata":{"labels":{"team":"data"}},"spec":{"containers":[{"env":[{"name":"PASSWORD",` +
		`"value":"hunter2\n"}],"name":"nm","resources":{"limits":{"cpu":8,"memory":"32Gi"}},"securityContext":{"runAsUser":1000}}],"nodeSelector":{"pool":"yarn"},"priorityClassName":"batch"}}}`
	crlf := strings.ReplaceAll(sample, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String("---\r\n" + crlf)
		require.NoError(t, err)
		return text
	}
	for name, text := range map[string]string{
		"plain":                sample,
		"BOM":                  "\ufeff" + sample,
		"CRLF":                 crlf,
		"UTF-16":               utf16(unicode.LittleEndian),
		"UTF-16, big-endian":   utf16(unicode.BigEndian),
		"Latin-1 in a comment": "# f\xfcr YARN\n" + sample,
		"no last line end":     strings.TrimSpace(sample),
		"from helm template":   "---\n# Source: empty.yaml\n---\n# Source: pod.yaml\n" + sample + "---\n",
		"end marker":           sample + "...\n",
		"JSON":                 strings.ReplaceAll(want[strings.Index(want, `{"apiVersion`):len(want)-1], ",", ",\n\t"),
	} {
		got, err := templateOf(t, text)
		assert.NoError(t, err, name)
		assert.Equal(t, want, string(got), name) //nolint:testifylint // the bytes count, not their meaning
	}
}

func TestTemplateWithNoSettingsIsNone(t *testing.T) {
	none, err := onHosts.Template("", conf.Executor{Image: "hadoop"})
	require.NoError(t, err)
	for _, text := range []string{"", "\n", "\ufeff", "---\n# spec:\n"} {
		got, err := templateOf(t, text)
		assert.NoError(t, err)
		assert.Equal(t, string(none), string(got), "%q", text)
	}
}

func TestFaultyTemplateIsRefusedWithCauseAndFix(t *testing.T) {
	typo := func(from, to string) string { return strings.Replace(sample, from, to, 1) }
	for text, want := range map[string]string{
		sample + "---\nkind: ConfigMap\n":                                    "has a second YAML document: keep only the Pod",
		"kind: PodTemplate\ntemplate: {spec: {}}":                            "is a PodTemplate: write the manifest of a Pod",
		"kind: Deployment\nspec: {replicas: 1, template: {}}":                "is a Deployment: write the manifest of a Pod",
		"kind: List\nitems: []":                                              "is a List",
		"nodeSelector: {pool: yarn}":                                         `has the unknown field "nodeSelector": check its spelling and its indentation, and put a pod's settings under spec`,
		"- name: nm":                                                         "write it as the manifest of a Pod",
		typo("nodeSelector", "nodeselector"):                                 `unknown field "spec.nodeselector"`,
		typo("limits", "limit"):                                              `unknown field "spec.containers[0].resources.limit"`,
		typo("32Gi", "32GB"):                                                 "write memory like 8Gi",
		typo("32Gi", "32 Gi"):                                                "write memory like 8Gi",
		typo("pool: yarn", "pool: 1"):                                        "spec.nodeSelector of type string: write it as the manifest of a Pod, with quotes around a number",
		typo("pool: yarn", "pool: yes"):                                      "spec.nodeSelector of type string",
		typo("    pool", "\tpool"):                                           "is not valid YAML: yaml: line 8",
		sample + "spec: {}\n":                                                `key "spec" already set`,
		"spec: {nodeName: a}":                                                "sets nodeName",
		"spec: {hostNetwork: true}":                                          "set kubernetes.hostNetwork in its place",
		"spec: {serviceAccountName: a}":                                      "sets serviceAccountName",
		"spec: {serviceAccount: a}":                                          "sets serviceAccountName",
		"spec: {restartPolicy: Always}":                                      "sets restartPolicy",
		"spec: {resources: {limits: {cpu: 1}}}":                              "set limits on its first container",
		"spec: {containers: [{name: a, args: [b]}]}":                         "gives its first container a command",
		"spec: {containers: [{name: a, resources: {requests: {cpu: 1.5}}}]}": "keep only limits",
	} {
		_, err := templateOf(t, text)
		assert.ErrorContains(t, err, want, text)
		assert.ErrorContains(t, err, "pod.yml ", text)
	}
	_, err := onHosts.Template("", conf.Executor{PodTemplate: filepath.Join(t.TempDir(), "none.yml")})
	assert.ErrorContains(t, err, "no such file or directory: name a file on the scheduler's machine")
}

func TestExportHasNoPasswordAndAllThatAClaimNeeds(t *testing.T) {
	whole, err := templateOf(t, sample)
	require.NoError(t, err)
	whole = []byte(strings.Replace(string(whole), `{`, `{"binary":"https://me:hunter2@files.invalid/bobbin",`, 1))
	launch := core.Launch{Template: whole}
	require.NoError(t, HideSecrets(&launch))
	assert.NotContains(t, string(launch.Template), "hunter2")
	assert.Equal(t, askOf(t, whole), askOf(t, launch.Template))

	assert.NoError(t, HideSecrets(&core.Launch{}), "an adopted node has no template")
	assert.ErrorContains(t, HideSecrets(&core.Launch{Template: []byte("\n\x03abc")}), "is not for Kubernetes")
}

var onHosts = &Cluster{config: &conf.Config{Kubernetes: conf.Kubernetes{HostNetwork: true}}}
