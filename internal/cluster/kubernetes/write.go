package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/broker"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/kubeapi"
	"github.com/bobbin-project/bobbin/internal/model/reason"
)

// call is one write, which needs nothing of the loop's any more.
type call func(context.Context) error

// begin makes a write beside the loop, and tells the broker of its end.
func (s *session) begin(w broker.Write) {
	call := s.callFor(w)
	s.workers.Go(func() {
		var failure *broker.Failure
		if err := s.make(call); err != nil {
			failure = &broker.Failure{Refusal: refusalOf(err), Message: err.Error()}
			s.log.Debugf("%T: %v", w, err)
		}
		s.post(func(now time.Time) {
			if _, is := w.(broker.Ask); is {
				s.noteAsk(failure)
			}
			s.broker.Done(now, w, failure)
		})
	})
}

// noteAsk logs the first of a run of refusals. Nothing else would tell why no machine comes.
func (s *session) noteAsk(failure *broker.Failure) {
	refused := failure != nil && failure.Refusal != reason.None
	if refused && !s.askRefused {
		s.log.Warnf("cannot ask the cluster for more room, since the API server refuses the claim: %s", failure.Message)
	}
	s.askRefused = refused
}

func (s *session) make(call call) error {
	s.writing <- struct{}{}
	defer func() { <-s.writing }()
	s.writes.RLock()
	defer s.writes.RUnlock()
	if s.tearingDown.Load() {
		return errors.New("a teardown is under way")
	}
	if err := s.term.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(s.ctx, callTimeout)
	defer cancel()
	return call(ctx)
}

func (s *session) callFor(w broker.Write) call {
	name := func(node string) string { return podName(s.config.FrameworkName, node) }
	blanks := blanks{config: s.config}
	for _, least := range s.minimums {
		blanks.least = blanks.least.Max(least)
	}
	switch w := w.(type) {
	case broker.Launch:
		return func(ctx context.Context) error { return s.launch(ctx, w) }
	case broker.Ungate:
		return func(ctx context.Context) error { return s.pods.ungate(ctx, name(w.Node)) }
	case broker.Note:
		return func(ctx context.Context) error {
			return s.pods.annotate(ctx, name(w.Node), metadata{Version: w.Version, Annotations: map[string]string{kubeapi.OrdersKey: encode(w.Orders)}})
		}
	case broker.Resize:
		return func(ctx context.Context) error { return s.pods.resize(ctx, name(w.Node), w.Version, w.Requests) }
	case broker.Delete:
		return s.delete(name(w.Node), w.Grace, &metav1.Preconditions{ResourceVersion: &w.Version})
	case broker.Fence:
		return s.create(blanks.fence(s.nodes[name(w.Node)], w), nil)
	case broker.Claim:
		return s.create(blanks.claim(s.nodes[name(w.Node)], w), nil)
	case broker.Ask:
		return s.create(blanks.ask(w))
	case broker.Remove:
		return s.delete(blanks.podName(w.Name), 0, nil)
	case broker.Event:
		pod := s.nodes[name(w.Node)]
		return func(ctx context.Context) error { return s.announce(ctx, pod, w) }
	}
	panic(fmt.Sprintf("no call makes a %T", w))
}

func (s *session) create(pod *corev1.Pod, unfit error) call {
	return func(ctx context.Context) error {
		if unfit != nil {
			return unfit
		}
		_, err := s.pods.Create(ctx, pod, metav1.CreateOptions{})
		return err
	}
}

func (s *session) delete(name string, grace time.Duration, only *metav1.Preconditions) call {
	return func(ctx context.Context) error {
		return s.pods.Delete(ctx, name, metav1.DeleteOptions{GracePeriodSeconds: seconds(grace), Preconditions: only})
	}
}

// launch makes the pod first, so that it can own its Secret, which then never outlives it.
func (s *session) launch(ctx context.Context, w broker.Launch) error {
	pod, secret, err := nodePod(s.config, w)
	if err != nil {
		return err
	}
	if pod, err = s.pods.Create(ctx, pod, metav1.CreateOptions{}); err != nil {
		return err
	}
	secret.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID}}
	if _, err := s.client.Secrets(pod.Namespace).Create(ctx, secret, metav1.CreateOptions{}); err != nil {
		return err
	}
	_ = s.announce(ctx, pod, broker.Event{Reason: "Launched", Message: "it runs " + w.ID}) // The node runs without that.
	return nil
}

// announce posts an Event on a pod, which may be nil.
func (s *session) announce(ctx context.Context, pod *corev1.Pod, e broker.Event) error {
	if pod == nil {
		return nil
	}
	now, kind := metav1.Now(), map[bool]string{true: corev1.EventTypeWarning}[e.Warning]
	_, err := s.client.Events(pod.Namespace).Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{GenerateName: pod.Name + "."},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
		Type:           cmp.Or(kind, corev1.EventTypeNormal), Reason: e.Reason, Message: e.Message,
		Source: corev1.EventSource{Component: "bobbin"}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}, metav1.CreateOptions{})
	return err
}
