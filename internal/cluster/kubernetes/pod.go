package kubernetes

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/broker"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/kubeapi"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// These are the values of kubeapi.ComponentLabel on pods.
const nodeComponent, serviceComponent, claimComponent, fenceComponent = "node", "service", "claim", "fence"

const (
	// container runs the executor.
	container = "node"
	// gate keeps a pod from kube-scheduler until its Secret is there.
	gate = "bobbin/launch"
	// These are the keys in that Secret. The second has the URL of Bobbin's binary, which may have a password.
	launchFile, urlFile = "launch", "url"

	binDir, sandboxDir, accountDir, launchDir = "/bobbin", "/sandbox", "/run/bobbin/account", "/run/bobbin/launch"
)

// An executor finds its way by these variables.
const (
	nameVariable      = "BOBBIN_POD_NAME"
	namespaceVariable = "BOBBIN_POD_NAMESPACE"
	addressVariable   = "BOBBIN_POD_IP"
	sandboxVariable   = "BOBBIN_POD_SANDBOX"
	accountVariable   = "BOBBIN_POD_ACCOUNT"
	launchVariable    = "BOBBIN_POD_LAUNCH"
)

// InstallFlag is the flag of `bobbin executor` with which an init container copies the program into a folder.
const InstallFlag = "install"

// SandboxName is the folder beside the program that the init container makes, and that the node has as its sandbox.
// An emptyDir itself would not do: anybody may write in it, so a job's user could replace the node's files.
const SandboxName = "sandbox"

// launchData is the content of a node's Secret. The task's data may have passwords, which those who can read pods must not see.
type launchData struct {
	ID string `json:"id"`
	// Hostname is the machine's. It is empty on the pods' network.
	Hostname string `json:"hostname,omitempty"`
	// Named means that a headless Service gives the pod a name.
	Named bool            `json:"named,omitempty"`
	Grace time.Duration   `json:"graceNanos"` // It is the pod's.
	Data  json.RawMessage `json:"data"`
}

var (
	notInName = regexp.MustCompile(`[^a-z0-9]+`)
	uuidStart = regexp.MustCompile(`^[0-9a-f]{8}-[0-9a-f]{4}`)
)

// podName fits a DNS label. It ends in a part of the node's UUID, by which an operator can match the two.
func podName(instance, node string) string {
	profile := notInName.ReplaceAllString(strings.ToLower(task.ProfileOf(node)), "-")
	unique := node[strings.LastIndex(node, ".")+1:]
	if !uuidStart.MatchString(unique) {
		unique = fmt.Sprintf("%x", sha256.Sum256([]byte(node)))
	}
	return fmt.Sprintf("%s-%.17s-%s", instance, profile, unique[:13])
}

// nodePod returns the pod of a launch, and the Secret that it needs.
func nodePod(config *conf.Config, launch broker.Launch) (*corev1.Pod, *corev1.Secret, error) {
	terms, name := launch.Node.Launch, podName(config.FrameworkName, launch.ID)
	t, pod, err := decodeTemplate(terms.Template)
	if err != nil {
		return nil, nil, err
	}
	component := nodeComponent
	if launch.Node.Service {
		component = serviceComponent
	}
	pod.ObjectMeta = metav1.ObjectMeta{
		Name: name, Labels: with(pod.Labels, kubeapi.Labels(config.FrameworkName, component)),
		Annotations: with(pod.Annotations, map[string]string{kubeapi.OrdersKey: encode(launch.Orders)}),
	}

	spec := &pod.Spec
	spec.RestartPolicy, spec.ServiceAccountName = corev1.RestartPolicyNever, nodeAccount(config)
	spec.EnableServiceLinks = cmp.Or(spec.EnableServiceLinks, new(false))
	spec.TerminationGracePeriodSeconds = cmp.Or(spec.TerminationGracePeriodSeconds, seconds(launch.Grace+task.StopGrace))
	spec.SchedulingGates = append(spec.SchedulingGates, corev1.PodSchedulingGate{Name: gate})
	pin(spec, terms.Agent)
	data := launchData{ID: launch.ID, Grace: time.Duration(*spec.TerminationGracePeriodSeconds) * time.Second, Data: launch.Data.Encode()}
	if spec.HostNetwork = config.Kubernetes.HostNetwork; spec.HostNetwork {
		spec.DNSPolicy, data.Hostname = cmp.Or(spec.DNSPolicy, corev1.DNSClusterFirstWithHostNet), terms.Host.Name
	} else if spec.Subdomain != "" {
		spec.Hostname, data.Named = name, true
	}

	node := &spec.Containers[0]
	fitOut(node, t, launch.Resources.Total().Add(terms.Executor.Total()), terms.Ports)
	spec.InitContainers = append(spec.InitContainers, installer(config, node))
	spec.Volumes = append(spec.Volumes, volumes(name, spec)...)
	files := map[string][]byte{launchFile: []byte(encode(data))}
	if config.Kubernetes.BobbinImage == "" {
		files[urlFile] = []byte(t.Binary)
	}
	return pod, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: kubeapi.Labels(config.FrameworkName, component)},
		Immutable:  new(true), Data: files,
	}, nil
}

func nodeAccount(config *conf.Config) string { return config.FrameworkName + "-node" }

// fitOut makes the site's container into the one that runs the executor.
func fitOut(c *corev1.Container, t template, size resource.Amount, ports map[string]int) {
	c.Name, c.Image = container, t.Image
	c.Command, c.WorkingDir = []string{binDir + "/bobbin", "executor"}, sandboxDir
	c.TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
	c.Resources.Requests = with(c.Resources.Requests, listOf(size))
	if gpu, has := c.Resources.Requests[gpus]; has {
		c.Resources.Limits = with(c.Resources.Limits, corev1.ResourceList{gpus: gpu})
	}
	// On the host's network Kubernetes makes each of these a host port, and keeps others off it.
	for _, port := range slices.Sorted(maps.Values(ports)) {
		c.Ports = append(c.Ports, corev1.ContainerPort{ContainerPort: int32(port)})
	}

	field := func(name, path string) corev1.EnvVar {
		return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: path}}}
	}
	c.Env = append(c.Env,
		field(nameVariable, "metadata.name"), field(namespaceVariable, "metadata.namespace"), field(addressVariable, "status.podIP"),
		corev1.EnvVar{Name: sandboxVariable, Value: sandboxDir}, corev1.EnvVar{Name: accountVariable, Value: accountDir}, corev1.EnvVar{Name: launchVariable, Value: launchDir})
	c.VolumeMounts = append(c.VolumeMounts,
		corev1.VolumeMount{Name: "bobbin", MountPath: binDir, ReadOnly: true}, corev1.VolumeMount{Name: "bobbin", SubPath: SandboxName, MountPath: sandboxDir},
		corev1.VolumeMount{Name: "bobbin-account", MountPath: accountDir, ReadOnly: true}, corev1.VolumeMount{Name: "bobbin-launch", MountPath: launchDir, ReadOnly: true})
}

// installer puts Bobbin into the pod. It has the node's first requests, so it adds nothing to the pod's.
func installer(config *conf.Config, node *corev1.Container) corev1.Container {
	c := corev1.Container{
		Name: "install", Image: config.Kubernetes.BobbinImage, Command: []string{"bobbin", "executor", "--" + InstallFlag, binDir},
		Resources: node.Resources, SecurityContext: node.SecurityContext, TerminationMessagePolicy: node.TerminationMessagePolicy,
		VolumeMounts: []corev1.VolumeMount{{Name: "bobbin", MountPath: binDir}},
	}
	if c.Image == "" {
		const fetch = `curl --fail --silent --show-error --location --retry 3 --output "$1" "$(cat "$2")" && chmod 755 "$1" && mkdir -p -m 755 "$3"`
		c.Image, c.ImagePullPolicy, c.Command = node.Image, node.ImagePullPolicy, []string{"/bin/sh", "-c", fetch, "fetch", binDir + "/bobbin", launchDir + "/" + urlFile, binDir + "/" + SandboxName}
		c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: "bobbin-launch", MountPath: launchDir, ReadOnly: true})
	}
	return c
}

func volumes(secret string, spec *corev1.PodSpec) []corev1.Volume {
	// A kubelet renews a token when a fifth of its life is left, and not once the pod is deleted. That fifth must outlast a drain.
	tokenLife := max(time.Hour, 5*(time.Duration(*spec.TerminationGracePeriodSeconds)*time.Second+2*time.Minute))
	// The launch is root's, so only a group of the pod's lets it be closed to the users of jobs.
	var mode *int32
	if spec.SecurityContext != nil && spec.SecurityContext.FSGroup != nil {
		mode = new(int32(0o440))
	}
	return []corev1.Volume{
		{Name: "bobbin", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
		{Name: "bobbin-launch", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: secret, DefaultMode: mode}}},
		{Name: "bobbin-account", VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
			{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token", ExpirationSeconds: seconds(tokenLife)}},
			{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: corev1.LocalObjectReference{Name: "kube-root-ca.crt"}}},
		}}}},
	}
}

// pin leaves kube-scheduler one machine to choose. With nodeName, the pod would pass it by.
func pin(spec *corev1.PodSpec, machine string) {
	spec.Affinity = cmp.Or(spec.Affinity, &corev1.Affinity{})
	spec.Affinity.NodeAffinity = cmp.Or(spec.Affinity.NodeAffinity, &corev1.NodeAffinity{})
	required := &spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	*required = cmp.Or(*required, &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{}}})
	for i := range (*required).NodeSelectorTerms {
		term := &(*required).NodeSelectorTerms[i]
		term.MatchFields = append(term.MatchFields, corev1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{machine}})
	}
}

// pinned returns the machine of a pod that is bound or has been through pin.
func pinned(spec *corev1.PodSpec) string {
	if a := spec.Affinity; spec.NodeName == "" && a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		for _, term := range a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			if fields := term.MatchFields; len(fields) > 0 {
				return fields[len(fields)-1].Values[0] // The API server sees to it that there is just one.
			}
		}
	}
	return spec.NodeName
}

// with returns a copy of a map with more entries.
func with[M ~map[K]V, K comparable, V any](base, more M) M {
	all := M{}
	maps.Copy(all, base)
	maps.Copy(all, more)
	return all
}

func seconds(d time.Duration) *int64 { return new(int64(d / time.Second)) }

func encode[T any](value T) string {
	text, _ := json.Marshal(value) // The callers' types have nothing that could fail.
	return string(text)
}
