package kubelet

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
)

// accountPath is where the API server has a pod's service account mounted.
const accountPath = "/var/run/secrets/kubernetes.io/serviceaccount"

var (
	reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)
	// pathWord matches an absolute path at the start of a word, with what comes before it.
	pathWord = regexp.MustCompile(`(^|[\s=:,;"'(<>|&])/[\w.@+~/-]*`)
	// subscript matches a field such as metadata.labels['rack'].
	subscript = regexp.MustCompile(`^metadata\.(labels|annotations)\['(.*)'\]$`)
)

// launch is a container's command in this machine's terms.
type launch struct {
	args, env []string
	// path is the value of PATH in env.
	path, dir string
}

func (c *process) resolve() (l launch, err error) {
	p, mounts := c.pod, mounts{}
	for _, mount := range c.spec.VolumeMounts {
		mounts[path.Clean(mount.MountPath)] = filepath.Join(p.dir, mount.Name, mount.SubPath)
	}
	server, err := url.Parse(p.k.Config.Host)
	if err != nil {
		return l, err
	}
	variables := map[string]string{"KUBERNETES_SERVICE_HOST": server.Hostname(), "KUBERNETES_SERVICE_PORT": server.Port(), "HOSTNAME": p.first.Name}
	if err := c.addVariables(variables); err != nil {
		return l, err
	}
	for _, word := range slices.Concat(c.spec.Command, c.spec.Args) {
		l.args = append(l.args, mounts.rewrite(expand(word, variables)))
	}
	for name, value := range variables {
		variables[name] = mounts.rewrite(value)
	}
	l.dir, l.path = mounts.rewrite(c.spec.WorkingDir), p.k.Bin+":"+cmp.Or(variables["PATH"], os.Getenv("PATH"))
	variables["PATH"], variables["HOME"] = l.path, cmp.Or(variables["HOME"], p.dir)
	// A client would not find the account at its usual path.
	if account := mounts[accountPath]; account != "" && variables["KUBECONFIG"] == "" {
		config := rest.AnonymousClientConfig(p.k.Config)
		config.BearerTokenFile, variables["KUBECONFIG"] = filepath.Join(account, "token"), c.file(".kubeconfig")
		err = WriteKubeconfig(variables["KUBECONFIG"], config, p.first.Namespace)
	}
	for name, value := range variables {
		l.env = append(l.env, name+"="+value)
	}
	return l, err
}

func (c *process) addVariables(variables map[string]string) (err error) {
	for _, from := range c.spec.EnvFrom {
		var data map[string]string
		if ref := from.SecretRef; ref != nil {
			data, err = c.pod.secret(ref.Name, ref.Optional)
		} else if ref := from.ConfigMapRef; ref != nil {
			data, err = c.pod.configMap(ref.Name, ref.Optional)
		}
		if err != nil {
			return err
		}
		for key, value := range data {
			variables[from.Prefix+key] = value
		}
	}
	for _, v := range c.spec.Env {
		value, found := expand(v.Value, variables), true
		if v.ValueFrom != nil {
			if value, found, err = c.pod.valueFrom(v.ValueFrom); err != nil {
				return fmt.Errorf("%s: %w", v.Name, err)
			}
		}
		if found {
			variables[v.Name] = value
		}
	}
	return nil
}

func (p *pod) valueFrom(from *corev1.EnvVarSource) (value string, found bool, err error) {
	var data map[string]string
	var key string
	var optional *bool
	switch secret, configMap := from.SecretKeyRef, from.ConfigMapKeyRef; {
	case secret != nil:
		key, optional = secret.Key, secret.Optional
		data, err = p.secret(secret.Name, optional)
	case configMap != nil:
		key, optional = configMap.Key, configMap.Optional
		data, err = p.configMap(configMap.Name, optional)
	default:
		value, err = p.field(from.FieldRef)
		return value, true, err
	}
	if value, found = data[key]; !found && err == nil && !isTrue(optional) {
		err = fmt.Errorf("couldn't find key %s", key)
	}
	return value, found, err
}

// field is the downward API. ref is nil if a source other than a field was named.
func (p *pod) field(ref *corev1.ObjectFieldSelector) (string, error) {
	if ref == nil {
		return "", errors.New("local-kubernetes takes values only from fieldRef, secretKeyRef and configMapKeyRef")
	}
	var object *corev1.Pod
	p.k.locked(func() { object = p.latest })
	if match := subscript.FindStringSubmatch(ref.FieldPath); match != nil {
		return map[string]map[string]string{"labels": object.Labels, "annotations": object.Annotations}[match[1]][match[2]], nil
	}
	ip := p.k.ip()
	value, found := map[string]string{
		"metadata.name": object.Name, "metadata.namespace": object.Namespace, "metadata.uid": string(object.UID),
		"spec.nodeName": object.Spec.NodeName, "spec.serviceAccountName": object.Spec.ServiceAccountName,
		"status.podIP": ip, "status.podIPs": ip, "status.hostIP": ip, "status.hostIPs": ip,
	}[ref.FieldPath]
	if !found {
		return "", fmt.Errorf("local-kubernetes does not have the field %s", ref.FieldPath)
	}
	return value, nil
}

// expand replaces $(NAME) if there is such a variable, and $$ by $.
func expand(text string, variables map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, found := variables[match[2:len(match)-1]]; found {
			return value
		}
		return match
	})
}

// mounts has the folder on this machine for each mount path of a container.
type mounts map[string]string

// rewrite does the work of a mount namespace, as far as text can. The longest mount path counts.
func (m mounts) rewrite(text string) string {
	return pathWord.ReplaceAllStringFunc(text, func(match string) string {
		start := strings.IndexByte(match, '/')
		for end := len(match); end > start; end = strings.LastIndexByte(match[:end], '/') {
			if folder, found := m[match[start:end]]; found {
				return match[:start] + folder + match[end:]
			}
		}
		return match
	})
}
