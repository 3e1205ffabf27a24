// Package records keeps [cluster.Records] as objects in a Kubernetes namespace.
package records

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/gentype"

	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/kubeapi"
)

const (
	callTimeout = 10 * time.Second
	// These name the data in a ConfigMap, and among a Lease's annotations.
	dataKey        = "data"
	dataAnnotation = "bobbin/data"
)

// ConfigMaps keeps each record in the ConfigMap INSTANCE-store-RECORD.
func ConfigMaps(client *kubeapi.Client, namespace, instance string) cluster.Records {
	return &objects[*corev1.ConfigMap, *corev1.ConfigMapList]{
		client: client.ConfigMaps(namespace), prefix: instance + "-store-", labels: kubeapi.Labels(instance, "store"),
		wrap: func(data []byte) *corev1.ConfigMap {
			return &corev1.ConfigMap{BinaryData: map[string][]byte{dataKey: data}}
		},
		unwrap: func(m *corev1.ConfigMap) []byte { return m.BinaryData[dataKey] },
	}
}

// Leases keeps each record in an annotation of the Lease INSTANCE-RECORD. It is for a short text
// that changes often: Kubernetes allows an object's annotations only 256 KiB.
func Leases(client *kubeapi.Client, namespace, instance string) cluster.Records {
	return &objects[*coordinationv1.Lease, *coordinationv1.LeaseList]{
		client: client.Leases(namespace), prefix: instance + "-", labels: kubeapi.Labels(instance, "record"),
		wrap: func(data []byte) *coordinationv1.Lease {
			return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{dataAnnotation: string(data)}}}
		},
		unwrap: func(l *coordinationv1.Lease) []byte { return []byte(l.Annotations[dataAnnotation]) },
	}
}

type object interface {
	runtime.Object
	metav1.Object
}

// objects are records in objects of one kind.
type objects[T object, List runtime.Object] struct {
	client *gentype.ClientWithList[T, List]
	prefix string
	labels labels.Set
	wrap   func(data []byte) T
	unwrap func(T) []byte
}

// record puts the UID into the version too. An update that names only a resourceVersion would
// create a Lease that has been deleted, and not fail.
func (o *objects[T, List]) record(name string, stored T) cluster.Record {
	uid := string(stored.GetUID())
	return cluster.Record{Name: name, Data: o.unwrap(stored), Version: uid + "/" + stored.GetResourceVersion(), Serial: uid}
}

func (o *objects[T, List]) Get(ctx context.Context, name string) (cluster.Record, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	stored, err := o.client.Get(ctx, o.prefix+name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return cluster.Record{}, marked{err, fs.ErrNotExist}
	case err != nil:
		return cluster.Record{}, explain(err)
	case !o.labels.AsSelector().Matches(labels.Set(stored.GetLabels())):
		err = fmt.Errorf("%s/%s lacks the labels %s, so it is somebody else's: delete it, or choose another frameworkName", stored.GetNamespace(), stored.GetName(), o.labels)
		return cluster.Record{}, marked{err, cluster.ErrRefused}
	}
	return o.record(name, stored), nil
}

func (o *objects[T, List]) Put(ctx context.Context, r cluster.Record) (_ cluster.Record, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	next := o.wrap(r.Data)
	next.SetName(o.prefix + r.Name)
	next.SetLabels(o.labels)
	if r.Version == "" {
		next, err = o.client.Create(ctx, next, metav1.CreateOptions{})
	} else if uid, version, _ := strings.Cut(r.Version, "/"); version == "" { // Without one the update would be unconditional.
		return cluster.Record{}, fmt.Errorf("%q is no version of the record %s", r.Version, r.Name)
	} else {
		next.SetUID(types.UID(uid))
		next.SetResourceVersion(version)
		next, err = o.client.Update(ctx, next, metav1.UpdateOptions{})
	}
	switch {
	case err == nil:
		return o.record(r.Name, next), nil
	// A creation gets a conflict too, when it races with another for a quota. Nothing is stored then.
	case apierrors.IsAlreadyExists(err), r.Version != "" && (apierrors.IsConflict(err) || apierrors.IsNotFound(err)):
		return cluster.Record{}, marked{err, cluster.ErrChanged}
	}
	return cluster.Record{}, explain(err)
}

func (o *objects[T, List]) Delete(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := o.client.Delete(ctx, o.prefix+name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		return explain(err)
	}
	return nil
}

func (o *objects[T, List]) Names(ctx context.Context) (names []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	list, err := o.client.List(ctx, metav1.ListOptions{LabelSelector: o.labels.String()})
	if err != nil {
		return nil, explain(err)
	}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		if name, ok := strings.CutPrefix(item.(T).GetName(), o.prefix); ok {
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

func explain(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist): // A file of the credentials is missing, and not the record.
		return errors.New(err.Error())
	case apierrors.IsForbidden(err):
		return marked{fmt.Errorf("%w: bobbin doctor shows which right or quota is lacking", err), cluster.ErrRefused}
	}
	return err
}

// marked is an error that also counts as one of those that [cluster.Records] names.
type marked struct {
	error
	as error
}

func (m marked) Unwrap() error        { return m.error }
func (m marked) Is(target error) bool { return errors.Is(m.as, target) }
