package kubernetes

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/gentype"

	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// callTimeout bounds each call to the API server, with the waits that the server asks for.
const callTimeout = 10 * time.Second

// pods are those of Bobbin's namespace, with the patches that both sides make.
type pods struct {
	*gentype.ClientWithList[*corev1.Pod, *corev1.PodList]
}

// metadata is the part of a patch that is for the pod's. A nil label is removed.
type metadata struct {
	Version     string             `json:"resourceVersion,omitempty"`
	Annotations map[string]string  `json:"annotations,omitempty"`
	Labels      map[string]*string `json:"labels,omitempty"`
}

func (p pods) annotate(ctx context.Context, name string, change metadata) error {
	_, err := p.Patch(ctx, name, types.MergePatchType, []byte(`{"metadata":`+encode(change)+`}`), metav1.PatchOptions{})
	return err
}

// resize changes the requests alone. A memory limit that fell would have to fight the page cache.
func (p pods) resize(ctx context.Context, name, version string, requests resource.Amount) error {
	node := corev1.Container{Name: container, Resources: corev1.ResourceRequirements{Requests: listOf(requests)}}
	patch := `{"metadata":` + encode(metadata{Version: version}) + `,"spec":{"containers":[` + encode(node) + `]}}`
	_, err := p.Patch(ctx, name, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{}, "resize")
	return err
}

func (p pods) ungate(ctx context.Context, name string) error {
	patch := `{"spec":{"schedulingGates":[{"$patch":"delete","name":"` + gate + `"}]}}`
	_, err := p.Patch(ctx, name, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{})
	return err
}

// overtaken reports whether a write has failed only because the object has changed or gone, which the watch will show.
func overtaken(err error) bool { return apierrors.IsConflict(err) || apierrors.IsNotFound(err) }

// expired reports whether a watch has fallen too far behind to go on, which is no outage.
func expired(err error) bool { return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) }

// refusalOf tells from the server's words which of its rules has refused a write, if any has.
func refusalOf(err error) reason.Reason {
	switch text := err.Error(); {
	case !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err):
		return reason.None
	case strings.Contains(text, " quota: "):
		return reason.Quota
	case strings.Contains(text, " per Container is "), strings.Contains(text, " per Pod is "), strings.Contains(text, "must be less than or equal to"), strings.Contains(text, "QOS"):
		return reason.PodLimit
	}
	return reason.NotAdmitted
}
