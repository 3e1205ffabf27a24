package kubernetes

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bobbin-project/bobbin/deploy/helm"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/broker"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/kubeapi"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

const (
	// tick is how often the broker steps when nothing happens.
	tick = 100 * time.Millisecond
	// restFactor keeps the steps to a share of one core, however large the cluster is.
	restFactor     = 4
	parallelWrites = 64
	newsBuffer     = 1024
)

// session is one connection to the API server: a watch of each kind of object, and the loop around a broker.
type session struct {
	*Cluster
	// term is the context of Run, which each write must ask. See cluster.Cluster.
	term, ctx context.Context
	workers   sync.WaitGroup
	news      chan func(now time.Time)
	writing   chan struct{} // It has an entry for each write that is under way.

	// Only the loop touches the rest.
	broker   *broker.Broker
	unlisted int                    // So many kinds have yet to be read whole.
	nodes    map[string]*corev1.Pod // These are the last versions of the nodes' pods, by name.
	quotas   map[string]*resource.Amount
	minimums map[string]resource.Amount // These are those of the LimitRanges.
	// askRefused is true if the API server has refused the last claim that was to ask for room.
	askRefused bool
}

// connect runs a session, and returns why it has ended.
func (c *Cluster) connect(term context.Context, deliver func(core.Event)) error {
	if err := errors.Join(term.Err(), c.driver.sign(term)); err != nil {
		return err
	}
	if err := c.provideRights(term); err != nil {
		return err
	}
	ctx, end := context.WithCancelCause(term)
	s := &session{
		Cluster: c, term: term, ctx: ctx, news: make(chan func(time.Time), newsBuffer), writing: make(chan struct{}, parallelWrites),
		broker: broker.New(strings.ToLower(rand.Text()[:8]), c.config.Kubernetes.Claims),
		nodes:  map[string]*corev1.Pod{}, quotas: map[string]*resource.Amount{}, minimums: map[string]resource.Amount{},
	}
	defer s.workers.Wait()
	defer c.session.Store(nil)
	defer end(nil)

	namespace := c.config.Kubernetes.Namespace
	follows := []func() error{
		func() error { return kubeapi.Follow(ctx, c.client.Nodes(), follower(s, s.seeMachine)) },
		func() error { return kubeapi.Follow(ctx, c.client.Pods(""), follower(s, s.seePod)) },
		func() error { return kubeapi.Follow(ctx, c.client.Quotas(namespace), follower(s, s.seeQuota)) },
		func() error {
			return kubeapi.Follow(ctx, c.client.LimitRanges(namespace), follower(s, s.seeLimitRange))
		},
	}
	s.unlisted = len(follows)
	for _, follow := range follows {
		s.workers.Go(func() { end(follow()) })
	}
	s.workers.Go(func() { end(c.driver.keep(ctx)) })
	s.loop(deliver)
	return context.Cause(ctx)
}

// provideRights makes the nodes' account and what goes with it, for a scheduler that was not installed by the chart.
func (c *Cluster) provideRights(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	namespace, account := c.config.Kubernetes.Namespace, nodeAccount(c.config)
	// The account is made last, so it stands for the whole.
	if _, err := c.client.ServiceAccounts(namespace).Get(ctx, account, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	if err := c.client.Apply(ctx, helm.NodeRights(c.config.FrameworkName, namespace)); err != nil {
		return fmt.Errorf("the nodes' account %s is missing, so install the Helm chart, or start the scheduler once as an administrator: %w", account, err)
	}
	c.log.Infof("made the account %s for the nodes, with its Role, its admission policy and its disruption budget", account)
	return nil
}

// follower has the loop see each object. A list of a large cluster waits for the loop, and so is never in memory whole.
func follower[T any](s *session, see func(now time.Time, object T, gone bool)) kubeapi.Follower[T] {
	return kubeapi.Follower[T]{
		Changed: func(object T, gone bool) { s.post(func(now time.Time) { see(now, object, gone) }) },
		Listed:  func() { s.post(func(time.Time) { s.unlisted-- }) },
	}
}

// post has the loop run f, unless the session is over.
func (s *session) post(f func(now time.Time)) {
	select {
	case s.news <- f:
	case <-s.ctx.Done():
	}
}

func (s *session) loop(deliver func(core.Event)) {
	next := time.NewTimer(tick)
	defer next.Stop()
	var rested time.Time
	due := false
	for {
		select {
		case f := <-s.news:
			if f(time.Now()); !due {
				due = true
				next.Reset(time.Until(rested))
			}
			continue
		case <-next.C:
		case <-s.ctx.Done():
			return
		}
		next.Reset(tick)
		if due = false; s.unlisted > 0 {
			continue
		}
		if s.session.CompareAndSwap(nil, s) {
			deliver(core.Connected{})
		}
		began := time.Now()
		events, writes := s.broker.Step(began)
		rested = time.Now().Add(restFactor * time.Since(began))
		for _, event := range events {
			deliver(event)
		}
		for _, w := range writes {
			s.begin(w)
		}
	}
}

func (s *session) seeMachine(_ time.Time, node *corev1.Node, gone bool) {
	s.broker.SeeMachine(s.wishes.machineOf(node), gone)
}

func (s *session) seePod(now time.Time, pod *corev1.Pod, gone bool) {
	component := ""
	if pod.Namespace == s.config.Kubernetes.Namespace && pod.Labels[kubeapi.NameLabel] == kubeapi.Name && pod.Labels[kubeapi.InstanceLabel] == s.config.FrameworkName {
		component = pod.Labels[kubeapi.ComponentLabel]
	}
	if (component == claimComponent || component == fenceComponent) && pod.Name == (blanks{config: s.config}).podName(pod.Labels[claimLabel]) {
		s.broker.SeeBlank(blankOf(pod), gone)
		return
	}
	before := s.nodes[pod.Name]
	if before != nil && before.UID != pod.UID {
		before = nil
	}
	if component == nodeComponent || component == serviceComponent || before != nil {
		if s.seeNode(now, pod, before, gone) {
			return
		}
	}
	var neighbour *broker.Neighbour
	if !gone {
		neighbour = neighbourOf(pod, s.config.Kubernetes.Namespace)
	}
	s.broker.SeeNeighbour(string(pod.UID), neighbour)
}

// seeNode reports false for a pod that only has a node's labels, such as a copy that `kubectl debug` has made.
func (s *session) seeNode(now time.Time, pod, before *corev1.Pod, gone bool) bool {
	node, ok := nodeOf(pod)
	if ok = ok && pod.Name == podName(s.config.FrameworkName, node.Orders.ID); !ok && before != nil {
		// Somebody has spoilt its orders. The executor goes by the last good ones, and so does the scheduler.
		pod.Annotations = with(pod.Annotations, map[string]string{kubeapi.OrdersKey: before.Annotations[kubeapi.OrdersKey]})
		node, ok = nodeOf(pod)
	}
	if !ok {
		return false
	}
	if pod.ManagedFields, s.nodes[pod.Name] = nil, pod; gone {
		delete(s.nodes, pod.Name)
	}
	s.broker.SeeNode(now, node, gone)
	return true
}

// seeQuota leaves out a quota with scopes. If it applies, the server's refusal tells.
func (s *session) seeQuota(_ time.Time, quota *corev1.ResourceQuota, gone bool) {
	hard := quota.Spec.Hard
	if s.quotas[quota.Name] = tighter(limit(hard, corev1.ResourceCPU, corev1.ResourceMemory), limit(hard, corev1.ResourceRequestsCPU, corev1.ResourceRequestsMemory)); gone ||
		len(quota.Spec.Scopes) > 0 || quota.Spec.ScopeSelector != nil {
		delete(s.quotas, quota.Name)
	}
	var tightest *resource.Amount
	for _, most := range s.quotas {
		tightest = tighter(tightest, most)
	}
	s.broker.SeeQuota(tightest)
}

// tighter takes nil for no limit.
func tighter(a, b *resource.Amount) *resource.Amount {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(a.Min(*b))
}

func (s *session) seeLimitRange(_ time.Time, ranges *corev1.LimitRange, gone bool) {
	delete(s.minimums, ranges.Name)
	for _, item := range ranges.Spec.Limits {
		// No ratio allows a request of zero.
		sliver := taken(item.MaxLimitRequestRatio).Min(resource.Amount{MilliCPU: 1, MemMB: 1})
		if !gone {
			s.minimums[ranges.Name] = s.minimums[ranges.Name].Max(taken(item.Min).Max(sliver).Basic())
		}
	}
}
