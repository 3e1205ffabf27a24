package kubernetes

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/core"
)

// template is what all nodes of one executor share. Its JSON is part of the store's format.
type template struct {
	Image string `json:"image"`
	// Binary is the URL from which a pod fetches Bobbin, unless that has an image of its own.
	Binary string `json:"binary,omitempty"`
	// Pod is the site's podTemplate as JSON. It has not been through this release's Go types, whose
	// encoding may change.
	Pod json.RawMessage `json:"pod,omitempty"`
}

// Template reads the executor's podTemplate, and refuses one that sets what Bobbin must.
func (*Cluster) Template(_ string, executor conf.Executor) ([]byte, error) {
	t, err := readTemplate(executor)
	if err != nil {
		return nil, err
	}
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
	var pod corev1.Pod
	if err = yaml.UnmarshalStrict(text, &pod); err == nil {
		if t.Pod, err = yaml.YAMLToJSON(text); err == nil {
			err = json.Unmarshal(t.Pod, &pod) // The first reading turns a number into text where that is due, and this one does not.
		}
	}
	if err != nil {
		return t, fmt.Errorf("podTemplate %s: %w: write it as the manifest of a Pod, with its settings under spec", executor.PodTemplate, err)
	}
	if err := checkTemplate(&pod); err != nil {
		return t, fmt.Errorf("podTemplate %s %w", executor.PodTemplate, err)
	}
	return t, nil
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
		{pod.Kind != "" && pod.Kind != "Pod", "is a " + pod.Kind + ": write the manifest of a Pod"},
		{spec.NodeName != "", "sets nodeName, but Bobbin chooses the machine: use nodeSelector, or a constraint"},
		{spec.HostNetwork, "sets hostNetwork: set kubernetes.hostNetwork in its place"},
		{spec.ServiceAccountName != "", "sets serviceAccountName, but a node's rights come with its own account: remove it"},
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

// HideSecrets keeps of a launch's template only what says where its pod may be. Nothing else is
// needed once the pod runs, so an import has nothing to restore.
func HideSecrets(launch *core.Launch) error {
	if launch.Template == nil { // The node was adopted.
		return nil
	}
	t, pod, err := decodeTemplate(launch.Template)
	if err != nil {
		return fmt.Errorf("its template is damaged, or is not for Kubernetes: %w", err)
	}
	kept, err := json.Marshal(corev1.Pod{Spec: corev1.PodSpec{NodeSelector: pod.Spec.NodeSelector, Affinity: pod.Spec.Affinity, Tolerations: pod.Spec.Tolerations}})
	if err == nil {
		launch.Template, err = json.Marshal(template{Image: t.Image, Pod: kept})
	}
	return err
}
