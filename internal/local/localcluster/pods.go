package localcluster

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/kubeapi"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/internal/platform/sleep"
)

// pods shows the nodes' pods as tasks. Kubernetes remembers nothing that has ended, so it follows every change.
// It goes by the pods' real requests: a lease counts only for as long as those cover it, whatever the notes say.
type pods struct {
	stop func()

	mu    sync.Mutex
	tasks []Task
	away  error // It is nil while the tasks are up to date.
}

func followPods(client *kubeapi.Client) *pods {
	ctx, cancel := context.WithCancel(context.Background())
	p := &pods{away: errors.New("the pods are not listed yet")}
	var following sync.WaitGroup
	following.Go(func() {
		for ; ctx.Err() == nil; sleep.For(ctx, pollInterval) {
			there := map[string]bool{}
			err := kubeapi.Follow(ctx, client.Pods(Namespace), kubeapi.Follower[*corev1.Pod]{
				Changed: func(pod *corev1.Pod, gone bool) { p.change(func() { there[p.see(pod, gone)] = true }) },
				Listed: func() {
					p.change(func() {
						p.away = nil
						p.end(func(t Task) bool { return !there[cmp.Or(t.Node, t.ID)] })
					})
				},
			})
			p.change(func() { p.away = err })
		}
	})
	p.stop = func() { cancel(); following.Wait() }
	return p
}

func (p *pods) change(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
}

func (p *pods) list() (tasks []Task, err error) {
	p.change(func() { tasks, err = slices.Clone(p.tasks), p.away })
	return tasks, err
}

// task returns the one with that ID, which it adds if need be.
func (p *pods) task(t Task) *Task {
	i := slices.IndexFunc(p.tasks, func(known Task) bool { return known.ID == t.ID })
	if i < 0 {
		i, p.tasks = len(p.tasks), append(p.tasks, t)
	}
	return &p.tasks[i]
}

func (p *pods) end(chosen func(Task) bool) {
	for i, t := range p.tasks {
		p.tasks[i].Ended = t.Ended || chosen(t)
	}
}

// see returns the ID of the pod's node or service, if it has one.
func (p *pods) see(pod *corev1.Pod, gone bool) string {
	r, ok := kubernetes.RecordOf(pod)
	if !ok || pod.Spec.NodeName == "" {
		return ""
	}
	id := r.Orders.ID
	own := p.task(Task{ID: id, Agent: pod.Spec.NodeName, Pod: pod.Name, Size: r.Orders.Base})
	if own.Address, own.Message = r.Report.Address, r.Report.Message; task.IsNode(id) {
		own.Node = id
	}

	covered, _, _ := r.Split(r.Requests)
	granted, _, _ := r.Split(r.Requests.Min(r.Allocated))
	live := map[string]bool{id: true}
	for i, lease := range covered {
		t := p.task(Task{ID: lease.ID, Agent: pod.Spec.NodeName, Pod: pod.Name, Node: id, Lease: true, Size: lease.Cost, Pending: true})
		t.Pending, live[t.ID] = t.Pending && i >= len(granted), true
	}
	for i, t := range p.tasks {
		if end := r.Report.EndOf(t.ID); end != nil {
			p.tasks[i].Message, live[t.ID] = end.Message, r.Requests.Covers(r.Needs().Add(t.Size)) // The resize is yet to come.
		}
	}
	over := gone || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	p.end(func(t Task) bool { return t.Pod == pod.Name && (over || !live[t.ID]) })
	return id
}
