package kubeapi

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/gentype"

	"github.com/bobbin-project/bobbin/internal/platform/sleep"
)

const (
	pageSize = 1000
	// watchSeconds is how long one watch lasts before the next takes its place.
	watchSeconds = 300
	// rewatchPause keeps a server that ends each watch at once from being flooded.
	rewatchPause = 100 * time.Millisecond
)

// Follower is told of the objects of one kind, one call at a time, in the server's order.
type Follower[T any] struct {
	// Fields is a field selector, and may be empty.
	Fields string
	// Changed gets each object that there is, and then each new version. With gone, the object
	// is deleted or has left the selection.
	Changed func(object T, gone bool)
	// Listed, unless it is nil, is called once Changed has had all that there was at the start.
	Listed func()
}

// Follow lists the objects, and then watches them. It returns when ctx ends or a change may have
// been missed, as after an expired watch. The caller must then forget what it knew, and begin anew.
//
// An informer would hold a whole list of every pod in memory, and would hide an outage from its caller.
func Follow[T, L any, PT Object[T], PL list[L]](ctx context.Context, client *gentype.ClientWithList[PT, PL], f Follower[PT]) error {
	version, err := listAll(ctx, client, f)
	if err == nil && f.Listed != nil {
		f.Listed()
	}
	for err == nil {
		if version, err = watchFrom(ctx, client, version, f); err == nil && !sleep.For(ctx, rewatchPause) {
			err = context.Cause(ctx)
		}
	}
	return err
}

func listAll[T, L any, PT Object[T], PL list[L]](ctx context.Context, client *gentype.ClientWithList[PT, PL], f Follower[PT]) (version string, err error) {
	options := metav1.ListOptions{FieldSelector: f.Fields, Limit: pageSize, TimeoutSeconds: new(int64(60))}
	for more := true; more && err == nil; more = options.Continue != "" {
		page, errList := client.List(ctx, options)
		if errList != nil {
			return "", errList
		}
		header, _ := meta.ListAccessor(page) // It is a list.
		version, options.Continue = header.GetResourceVersion(), header.GetContinue()
		err = meta.EachListItemWithAlloc(page, func(object runtime.Object) error {
			f.Changed(object.(PT), false)
			return nil
		})
	}
	return version, err
}

func watchFrom[T, L any, PT Object[T], PL list[L]](ctx context.Context, client *gentype.ClientWithList[PT, PL], version string, f Follower[PT]) (last string, err error) {
	changes, err := client.Watch(ctx, metav1.ListOptions{FieldSelector: f.Fields, ResourceVersion: version, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(watchSeconds))})
	if err != nil {
		return "", err
	}
	defer changes.Stop()
	for change := range changes.ResultChan() {
		object, ok := change.Object.(PT)
		if !ok {
			return "", fmt.Errorf("watch: %w", apierrors.FromObject(change.Object))
		}
		if version = object.GetResourceVersion(); change.Type != watch.Bookmark {
			f.Changed(object, change.Type == watch.Deleted)
		}
	}
	return version, nil
}
