package kubernetes

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/kubeapi"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// Inspection is what the API server tells `bobbin doctor`, beside Machines and CheckPod.
type Inspection struct {
	Server  string // It is a host:port.
	Version string // It is like 1.34.3.
	Resizes bool   // It has the subresource pods/resize.

	Namespace   Presence
	PodSecurity string // It is the level that the namespace's label enforces, or empty.
	// These are what nodes' pods need. A Policy counts only with its binding.
	Account, Policy, Budget Presence

	Rights    Rights
	RightsErr error

	Quotas []Quota
	// Caps has an entry for each executor whose pods get a limit on cpus or memory.
	Caps map[string]Cap
	// LimitsErr says why Quotas and Caps are not known.
	LimitsErr error
}

// Presence says whether an object exists.
type Presence int

// Hidden is for an object that the caller could not read.
const (
	Hidden Presence = iota
	Present
	Absent
)

// Quota is a ResourceQuota that holds for all pods of the namespace.
type Quota struct {
	Name string
	// Requests is nil if there is no limit on them. A resource without a limit has a huge value.
	Requests *resource.Amount
	// These are nil if there is no limit on their count.
	Pods, ConfigMaps *int64
}

// Cap is the most that one pod can request. A resource without a limit has a huge value.
type Cap struct {
	resource.Amount
	// LimitRange names the one whose default is part of the cap. It is empty if the podTemplate sets all of it.
	LimitRange string
}

// Inspect changes nothing. Its error means that the API server is away, or does not know the caller.
func Inspect(ctx context.Context, config *conf.Config) (*Inspection, error) {
	client, err := kubeapi.Open(config.Kubernetes.Kubeconfig)
	if err != nil {
		return nil, err
	}
	server, _, err := rest.DefaultServerUrlFor(client.Config)
	if err != nil {
		return nil, err
	}
	info, errInfo := fetchJSON[version.Info](ctx, client.Core.Get().AbsPath("/version"))
	core, errCore := fetchJSON[metav1.APIResourceList](ctx, client.Core.Get().AbsPath("/api/v1"))
	if err := cmp.Or(errInfo, errCore); err != nil {
		return nil, err
	}
	i := &Inspection{
		Server: hostPort(server), Version: strings.TrimPrefix(info.GitVersion, "v"),
		Resizes: slices.ContainsFunc(core.APIResources, func(r metav1.APIResource) bool { return r.Name == "pods/resize" }),
	}
	var all sync.WaitGroup
	all.Go(func() { i.findObjects(ctx, client, config) })
	all.Go(func() { i.Rights, i.RightsErr = reviewRights(ctx, client, config) })
	all.Go(func() { i.LimitsErr = cmp.Or(i.findQuotas(ctx, client, config), i.findCaps(ctx, client, config)) })
	all.Wait()
	return i, nil
}

// fetchJSON is for the kinds that the client has no types for.
func fetchJSON[T any](ctx context.Context, request *rest.Request) (answer T, err error) {
	result := request.SetHeader("Accept", "application/json").Do(ctx)
	if err := result.Error(); err != nil {
		return answer, err
	}
	body, _ := result.Raw()
	if err := json.Unmarshal(body, &answer); err != nil {
		return answer, fmt.Errorf("%s does not answer as Kubernetes does: %w", request.URL(), err)
	}
	return answer, nil
}

func (i *Inspection) findObjects(ctx context.Context, client *kubeapi.Client, config *conf.Config) {
	find := func(path ...string) (Presence, map[string]string) {
		switch object, err := fetchJSON[metav1.PartialObjectMetadata](ctx, client.Core.Get().AbsPath(path...)); {
		case err == nil:
			return Present, object.Labels
		case apierrors.IsNotFound(err):
			return Absent, nil
		}
		return Hidden, nil
	}
	const admission = "/apis/admissionregistration.k8s.io/v1"
	namespace, name := config.Kubernetes.Namespace, nodeAccount(config)
	var labels map[string]string
	i.Namespace, labels = find("/api/v1/namespaces", namespace)
	i.PodSecurity = labels["pod-security.kubernetes.io/enforce"]
	i.Account, _ = find("/api/v1/namespaces", namespace, "serviceaccounts", name)
	i.Budget, _ = find("/apis/policy/v1/namespaces", namespace, "poddisruptionbudgets", name)
	if i.Policy, _ = find(admission, "validatingadmissionpolicies", namespace+"-"+name); i.Policy == Present {
		i.Policy, _ = find(admission, "validatingadmissionpolicybindings", namespace+"-"+name)
	}
}

func (i *Inspection) findQuotas(ctx context.Context, client *kubeapi.Client, config *conf.Config) error {
	list, err := client.Quotas(config.Kubernetes.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, q := range list.Items {
		// Kubernetes has two names for each of these limits, and both hold.
		least := corev1.ResourceList{}
		for name, hard := range q.Spec.Hard {
			name = corev1.ResourceName(strings.TrimPrefix(strings.TrimPrefix(string(name), "requests."), "count/"))
			if other, has := least[name]; !has || hard.Cmp(other) < 0 {
				least[name] = hard
			}
		}
		count := func(name corev1.ResourceName) *int64 {
			if hard, has := least[name]; has {
				return new(hard.Value())
			}
			return nil
		}
		if len(q.Spec.Scopes) == 0 && q.Spec.ScopeSelector == nil {
			i.Quotas = append(i.Quotas, Quota{q.Name, limit(least, corev1.ResourceCPU, corev1.ResourceMemory), count(corev1.ResourcePods), count(corev1.ResourceConfigMaps)})
		}
	}
	return nil
}

// findCaps gives a pod its limits as the API server does. That has made a LimitRange's maximum its
// default, if it had none, and refuses a pod whose own limit is above the maximum.
func (i *Inspection) findCaps(ctx context.Context, client *kubeapi.Client, config *conf.Config) error {
	list, err := client.LimitRanges(config.Kubernetes.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	i.Caps = map[string]Cap{}
	for name, executor := range config.Executors {
		t, _ := readTemplate(executor) // CheckPod reports a template's faults.
		_, pod, _ := decodeTemplate([]byte(encode(t)))
		limits, source := pod.Spec.Containers[0].Resources.Limits, ""
		for _, r := range list.Items {
			for _, item := range r.Spec.Limits {
				filled := with(item.Default, limits)
				if !filled.Cpu().Equal(*limits.Cpu()) || !filled.Memory().Equal(*limits.Memory()) {
					limits, source = filled, r.Name
				}
			}
		}
		if most := limit(limits, corev1.ResourceCPU, corev1.ResourceMemory); most != nil {
			i.Caps[name] = Cap{*most, source}
		}
	}
	return nil
}
