// Package kubeapi is a client of the Kubernetes API, for the few kinds of object that Bobbin uses.
//
// It is built from client-go's parts. The library's own clientset would link every API group
// into the program, and each executor would pay for that in memory.
package kubeapi

import (
	"cmp"
	"errors"
	"fmt"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
)

var (
	scheme     = runtime.NewScheme()
	parameters = runtime.NewParameterCodec(scheme)
)

func init() {
	utilruntime.Must(errors.Join(corev1.AddToScheme(scheme), coordinationv1.AddToScheme(scheme)))
	klog.SetLogger(klog.Logger{}) // client-go would print errors that it also returns, in a format of its own.
}

// Client is safe for concurrent use.
type Client struct {
	// Config has the server's address, and the credentials.
	Config *rest.Config
	// Core is for calls that the typed clients lack. With AbsPath it reaches any route.
	Core         *rest.RESTClient
	coordination *rest.RESTClient
}

// Open reads a kubeconfig, and asks nobody. Without a path it takes the account of the pod that
// it runs in, or else $KUBECONFIG or ~/.kube/config.
func Open(kubeconfig string) (*Client, error) {
	if config, err := rest.InClusterConfig(); kubeconfig == "" && err == nil {
		return New(config)
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.WarnIfAllMissing = kubeconfig, false
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		err = errors.New("none names a cluster")
	}
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w: name one that kubectl can use in kubernetes.kubeconfig or $KUBECONFIG", err)
	}
	return New(config)
}

// New sets no limit of its own on the rate of calls. The API server has one, and the client
// waits as long as that tells it to.
func New(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.UserAgent, config.WarningHandler = -1, cmp.Or(config.UserAgent, "bobbin"), rest.NoWarnings{}
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	connections, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	group := func(path string, version schema.GroupVersion) (*rest.RESTClient, error) {
		config := *config
		config.APIPath, config.GroupVersion = path, &version
		return rest.RESTClientForConfigAndClient(&config, connections)
	}
	core, errCore := group("/api", corev1.SchemeGroupVersion)
	coordination, errCoordination := group("/apis", coordinationv1.SchemeGroupVersion)
	return &Client{config, core, coordination}, cmp.Or(errCore, errCoordination)
}

// Object is a pointer to a Kubernetes object of the type T.
type Object[T any] interface {
	*T
	runtime.Object
	metav1.Object
}

type list[L any] interface {
	*L
	runtime.Object
}

func typed[T, L any, PT Object[T], PL list[L]](client rest.Interface, resource, namespace string) *gentype.ClientWithList[PT, PL] {
	return gentype.NewClientWithList(resource, client, parameters, namespace, func() PT { return new(T) }, func() PL { return new(L) }, gentype.PrefersProtobuf[PT]())
}

// Pods are those of a namespace, or of all with "". The other kinds follow the same rule.
func (c *Client) Pods(namespace string) *gentype.ClientWithList[*corev1.Pod, *corev1.PodList] {
	return typed[corev1.Pod, corev1.PodList](c.Core, "pods", namespace)
}

// Nodes are the cluster's machines.
func (c *Client) Nodes() *gentype.ClientWithList[*corev1.Node, *corev1.NodeList] {
	return typed[corev1.Node, corev1.NodeList](c.Core, "nodes", "")
}

// Quotas are ResourceQuotas.
func (c *Client) Quotas(namespace string) *gentype.ClientWithList[*corev1.ResourceQuota, *corev1.ResourceQuotaList] {
	return typed[corev1.ResourceQuota, corev1.ResourceQuotaList](c.Core, "resourcequotas", namespace)
}

// LimitRanges is like Pods.
func (c *Client) LimitRanges(namespace string) *gentype.ClientWithList[*corev1.LimitRange, *corev1.LimitRangeList] {
	return typed[corev1.LimitRange, corev1.LimitRangeList](c.Core, "limitranges", namespace)
}

// ServiceAccounts is like Pods.
func (c *Client) ServiceAccounts(namespace string) *gentype.ClientWithList[*corev1.ServiceAccount, *corev1.ServiceAccountList] {
	return typed[corev1.ServiceAccount, corev1.ServiceAccountList](c.Core, "serviceaccounts", namespace)
}

// Secrets is like Pods.
func (c *Client) Secrets(namespace string) *gentype.ClientWithList[*corev1.Secret, *corev1.SecretList] {
	return typed[corev1.Secret, corev1.SecretList](c.Core, "secrets", namespace)
}

// ConfigMaps is like Pods.
func (c *Client) ConfigMaps(namespace string) *gentype.ClientWithList[*corev1.ConfigMap, *corev1.ConfigMapList] {
	return typed[corev1.ConfigMap, corev1.ConfigMapList](c.Core, "configmaps", namespace)
}

// Events is like Pods.
func (c *Client) Events(namespace string) *gentype.ClientWithList[*corev1.Event, *corev1.EventList] {
	return typed[corev1.Event, corev1.EventList](c.Core, "events", namespace)
}

// Leases are Kubernetes's objects of that name, which have nothing to do with Bobbin's leases.
func (c *Client) Leases(namespace string) *gentype.ClientWithList[*coordinationv1.Lease, *coordinationv1.LeaseList] {
	return typed[coordinationv1.Lease, coordinationv1.LeaseList](c.coordination, "leases", namespace)
}
