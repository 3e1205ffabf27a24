package conf

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"
)

// Kubernetes is the cluster that Bobbin runs on in place of Mesos. The image and the pod's
// template, which its section has too, belong to the default Executor.
type Kubernetes struct {
	Kubeconfig string // Empty means the account of the scheduler's own pod, else $KUBECONFIG.
	Namespace  string
	// BobbinImage has bobbin in its PATH. Empty means that pods fetch the binary from the scheduler.
	BobbinImage string
	HostNetwork bool // Pods use their machine's network.
	Claims      bool // A pod grows only into room that kube-scheduler has granted.
}

// OnKubernetes reports whether the cluster's manager is Kubernetes, and not Mesos.
func (c *Config) OnKubernetes() bool { return c.Kubernetes.Namespace != "" }

const (
	kubernetesStore = "kubernetes://"
	// longestInstance leaves room for what the names of pods and other objects add to frameworkName.
	longestInstance  = 30
	longestNamespace = 63
)

// chooseManager looks ahead for the kubernetes section, since other keys and their defaults depend on it.
func (c *Config) chooseManager(root value) {
	root.file = &file{overrides: root.file.overrides, origins: map[string]string{}} // Faults are for the real reading to find.
	entries, _ := root.entries()
	if slices.ContainsFunc(entries, func(v value) bool { return isSlip(v.name, "kubernetes") && !v.blank() }) {
		// The file must name its namespace. This one only stands in until that is read.
		c.Kubernetes = Kubernetes{Namespace: "default", HostNetwork: true, Claims: true}
		c.StateStore = kubernetesStore
		// A kubelet is slow to take one resize after another, and a second is enough to spare it most of them.
		c.Elastic.Linger = time.Second
	}
}

// keys are those of the section that keep their values until the scheduler restarts.
func (k *Kubernetes) keys(dir string) section {
	return section{
		"kubeconfig":  to(&k.Kubeconfig, folder(dir)),
		"namespace":   to(&k.Namespace, dnsLabel("a namespace's name", longestNamespace)).required("yarn"),
		"bobbinImage": to(&k.BobbinImage, image),
		"hostNetwork": to(&k.HostNetwork, boolean),
		"claims":      to(&k.Claims, boolean),
	}
}

// podKeys are those that the default executor has under "kubernetes".
func (e *Executor) podKeys(dir string) section {
	return section{
		"image":       to(&e.Image, image).kubernetesOnly("name the image under containerInfo.dockerInfo"),
		"podTemplate": clearing(&e.PodTemplate, to(&e.PodTemplate, folder(dir))).kubernetesOnly("describe the container under containerInfo"),
	}
}

func (c *Config) kubernetesKey(e *Executor) key {
	keys := c.Kubernetes.keys(c.dir())
	maps.Copy(keys, e.podKeys(c.dir()))
	keys["image"] = keys["image"].required("apache/hadoop:3.4.1")
	return key{keys: keys}.kubernetesOnly("remove it")
}

// mesosOnly returns k, which is refused on Kubernetes with that advice.
func (k key) mesosOnly(instead string) key {
	k.notOnKubernetes = "has no meaning on Kubernetes: " + instead
	return k
}

// kubernetesOnly returns k, which is refused on Mesos with that advice.
func (k key) kubernetesOnly(instead string) key {
	k.notOnMesos = "has a meaning only on Kubernetes: " + instead
	return k
}

// on returns s as it is for c's cluster manager. The other one's keys are refused, and not written.
func (s section) on(c *Config) section {
	fitted := section{}
	for name, k := range s {
		if refusal := either(c.OnKubernetes(), k.notOnKubernetes, k.notOnMesos); refusal != "" {
			k = key{refusal: refusal, obsolete: true}
		} else if k.keys != nil {
			k.keys = k.keys.on(c)
		}
		fitted[name] = k
	}
	return fitted
}

var dnsLabelForm = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`)

func dnsLabel(what string, longest int) parser[string] {
	return func(text string) (string, error) {
		if !dnsLabelForm.MatchString(text) || len(text) > longest {
			return "", fmt.Errorf(`cannot be %s: use up to %d lower-case letters, digits and "-", with no "-" at either end`, what, longest)
		}
		return text, nil
	}
}

func (c *Config) frameworkName(text string) (string, error) {
	if c.OnKubernetes() {
		return dnsLabel("part of the names of Kubernetes's objects", longestInstance)(text)
	}
	return oneLine(text)
}

func (c *Config) kubernetesURL(text string) (string, error) {
	switch {
	case !c.OnKubernetes():
		return "", errors.New("needs a kubernetes section in place of mesosMaster: on Mesos, write file:///folder, hdfs://namenode/folder or zk://host:2181/path")
	case placeOf(text).Scheme == "" || len(text) != len(kubernetesStore):
		return "", errors.New("is not the store in Kubernetes: write just kubernetes://, since kubernetes.namespace and frameworkName say where it is")
	}
	return kubernetesStore, nil
}
