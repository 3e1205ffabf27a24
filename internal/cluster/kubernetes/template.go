package kubernetes

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	corev1 "k8s.io/api/core/v1"
	quantity "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	yamlstream "k8s.io/apimachinery/pkg/util/yaml"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/core"
)

// template is what all nodes of one executor share. Its JSON is part of the store's format.
type template struct {
	Image string `json:"image"`
	// Binary is the URL from which a pod fetches Bobbin, unless that has an image of its own.
	Binary string `json:"binary,omitempty"`
	// PodNetwork is here so that a change of the network makes the nodes outdated.
	PodNetwork bool `json:"podNetwork,omitempty"`
	// Pod is the site's podTemplate as JSON. It has not been through this release's Go types, whose
	// encoding may change.
	Pod json.RawMessage `json:"pod,omitempty"`
}

// Template reads the executor's podTemplate, and refuses one that sets what Bobbin must.
func (c *Cluster) Template(_ string, executor conf.Executor) ([]byte, error) {
	return encodeTemplate(c.config, executor)
}

func encodeTemplate(config *conf.Config, executor conf.Executor) ([]byte, error) {
	t, err := readTemplate(executor)
	if err != nil {
		return nil, err
	}
	t.PodNetwork = !config.Kubernetes.HostNetwork
	return json.Marshal(t)
}

func readTemplate(executor conf.Executor) (template, error) {
	t := template{Image: executor.Image, Binary: executor.Binary}
	if executor.PodTemplate == "" {
		return t, nil
	}
	text, err := os.ReadFile(executor.PodTemplate)
	if err != nil {
		return t, fmt.Errorf("podTemplate: %w: name a file on the scheduler's machine", err)
	}
	if t.Pod, err = podJSON(text); err != nil {
		return t, fmt.Errorf("podTemplate %s %w", executor.PodTemplate, err)
	}
	return t, nil
}

// podJSON returns nil for a file with no settings. Its error completes a sentence about the file.
func podJSON(text []byte) (json.RawMessage, error) {
	manifest, err := soleDocument(text)
	if manifest == nil || err != nil {
		return nil, err
	}
	var pod corev1.Pod
	unknown, err := strictjson.UnmarshalStrict(manifest, &pod) // The API server reads a manifest in the same way.
	switch {
	case pod.Kind != "" && pod.Kind != "Pod":
		return nil, fmt.Errorf("is a %s: write the manifest of a Pod, which has the metadata and the spec of its template", pod.Kind)
	case errors.Is(err, quantity.ErrFormatWrong), errors.Is(err, quantity.ErrSuffix):
		return nil, errors.New("has an amount that Kubernetes cannot read: write memory like 8Gi or 512Mi, and cpus like 2 or 500m")
	case err != nil:
		return nil, fmt.Errorf("has a value of the wrong type: %w: write it as the manifest of a Pod, with quotes around a number that is meant as text", err)
	case len(unknown) > 0:
		return nil, fmt.Errorf("has the %w: check its spelling and its indentation, and put a pod's settings under spec", unknown[0])
	}
	return manifest, checkTemplate(&pod)
}

// soleDocument returns the JSON of the one YAML document that is not empty, or nil if there is none.
func soleDocument(text []byte) (sole []byte, err error) {
	// A byte that is not UTF-8 becomes U+FFFD, which does no harm in a comment.
	decoded := transform.NewReader(bytes.NewReader(text), unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	for documents := yamlstream.NewYAMLReader(bufio.NewReader(decoded)); ; {
		document, err := documents.Read()
		if err == nil {
			document, err = yaml.YAMLToJSONStrict(document)
		}
		switch {
		case errors.Is(err, io.EOF):
			return sole, nil
		case err != nil:
			return nil, fmt.Errorf("is not valid YAML: %w", err)
		case string(document) == "null":
		case sole != nil:
			return nil, errors.New("has a second YAML document: keep only the Pod, and apply the rest with kubectl")
		default:
			sole = document
		}
	}
}

func checkTemplate(pod *corev1.Pod) error {
	spec, first := pod.Spec, corev1.Container{}
	if len(spec.Containers) > 0 {
		first = spec.Containers[0]
	}
	requests := first.Resources.Requests
	for _, rule := range []struct {
		broken bool
		fault  string
	}{
		{spec.NodeName != "", "sets nodeName, but Bobbin chooses the machine: use nodeSelector, or a constraint"},
		{spec.HostNetwork, "sets hostNetwork: set kubernetes.hostNetwork in its place"},
		{spec.ServiceAccountName+spec.DeprecatedServiceAccount != "", "sets serviceAccountName, but a node's rights come with its own account: remove it"},
		{spec.RestartPolicy != "" && spec.RestartPolicy != corev1.RestartPolicyNever, "sets restartPolicy, but Bobbin itself replaces a node that has ended: remove it"},
		{spec.Resources != nil, "sets resources for the whole pod, with which it could not be resized: set limits on its first container"},
		{len(first.Command)+len(first.Args) > 0, "gives its first container a command, but that one runs the node: remove it, or put a container with just a name before it"},
		{!requests.Cpu().IsZero() || !requests.Memory().IsZero(), "gives its first container requests, but those follow from the profile and the leases: keep only limits"},
	} {
		if rule.broken {
			return errors.New(rule.fault)
		}
	}
	return nil
}

// decodeTemplate also returns the site's pod, with at least one container. The caller may change that.
func decodeTemplate(encoded []byte) (t template, pod *corev1.Pod, err error) {
	pod = new(corev1.Pod)
	if err = json.Unmarshal(encoded, &t); err == nil && t.Pod != nil {
		err = json.Unmarshal(t.Pod, pod)
	}
	if len(pod.Spec.Containers) == 0 {
		pod.Spec.Containers = []corev1.Container{{}}
	}
	return t, pod, err
}

// HideSecrets keeps of a launch's template only what says where its pod may be, and what a claim
// for it must have. Nothing else is needed once the pod runs, so an import has nothing to restore.
func HideSecrets(launch *core.Launch) error {
	if launch.Template == nil { // The node was adopted.
		return nil
	}
	t, pod, err := decodeTemplate(launch.Template)
	if err != nil {
		return fmt.Errorf("its template is damaged, or is not for Kubernetes: %w", err)
	}
	spec := standing(&pod.Spec)
	spec.NodeSelector, spec.Affinity = pod.Spec.NodeSelector, pod.Spec.Affinity
	spec.Containers = []corev1.Container{{SecurityContext: pod.Spec.Containers[0].SecurityContext}}
	kept, err := json.Marshal(corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: spec})
	if err == nil {
		launch.Template, err = json.Marshal(template{Image: t.Image, Pod: kept})
	}
	return err
}
