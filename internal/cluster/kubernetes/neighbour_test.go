//go:build e2e

package kubernetes_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// outcome is that of one try, in which a node's pod grows just as a neighbour comes to its machine.
type outcome string

const (
	leaseWon     outcome = "the lease won"
	neighbourWon outcome = "the neighbour won"
	// In these two there was room for both. In the second, a fence had turned the neighbour away at first.
	bothFitted      outcome = "both fitted"
	bothFittedLater outcome = "both fitted, the neighbour later"
	rejection       outcome = "the kubelet rejected the neighbour"
	// An API server that is short of CPU may take too long. Such a try does not count.
	tooSlow outcome = "a lease was given up for want of time"
)

func TestNoNeighbourIsRejected(t *testing.T) {
	counts, tries := contend(t, true)
	assert.Zero(t, counts[rejection])
	for _, o := range []outcome{leaseWon, neighbourWon} {
		assert.GreaterOrEqual(t, counts[o], tries/20, "the tries do not contend: too seldom %s", o)
	}
	assert.GreaterOrEqual(t, counts[bothFitted]+counts[bothFittedLater], tries/10)
}

func TestNeighboursAreRejectedWithoutClaims(t *testing.T) {
	counts, _ := contend(t, false)
	assert.Positive(t, counts[rejection])
}

func contend(t *testing.T, claims bool) (counts map[outcome]int, tries int) {
	t.Parallel()
	machines := 10
	if tries = 100; *all {
		tries = 1000
	} else if !claims {
		machines, tries = 5, 1000 // The first rejection ends them, which is soon.
	}
	r := bareRig(t)
	r.install()
	r.config.Kubernetes.Claims = claims
	for range machines {
		r.addMachine(machineSize)
	}
	// The rest of the cluster is full. If a fence alone has turned a pod away, kube-scheduler 1.34
	// tries it again only after five minutes (kubernetes/kubernetes#134393).
	full := r.addMachine("cpus:1;mem:1")
	r.start()
	r.flex(core.Flex{Profile: "zero", By: machines})

	var mu sync.Mutex
	var begun atomic.Int32
	var lanes sync.WaitGroup
	counts, done := map[outcome]int{}, 0
	count := func(o outcome) (again bool) {
		mu.Lock()
		defer mu.Unlock()
		if counts[o]++; o == rejection && !*all {
			begun.Store(int32(tries))
		}
		if done++; done%100 == 0 && *all {
			t.Log("so far:", counts)
		}
		return o == tooSlow && assert.Less(t, counts[o], tries, "the API server is too slow") && !t.Failed()
	}
	for _, n := range r.awaitRunning(machines) {
		lanes.Go(func() {
			l := lane{rig: r, node: n, full: full, took: 100 * time.Millisecond}
			for !t.Failed() && int(begun.Add(1)) <= tries {
				for again := true; again; {
					again = count(l.try())
				}
			}
		})
	}
	lanes.Wait()
	t.Logf("with claims %v: %v", claims, counts)
	require.False(t, t.Failed())
	return counts, tries
}

// lane is one machine's series of tries.
type lane struct {
	*rig
	node core.Node
	full string
	// took is how long it has lately been from a lease to its resize.
	took time.Duration
}

func (l *lane) try() outcome {
	// One or two leases come, and a neighbour that fits beside none, one or two of them, but never
	// beside all and a claim for one more.
	leases, growth := make([]string, 1+rand.N(2)), 200+rand.N[int64](400)
	beside := max(0, rand.N(len(leases)+2)-1)
	pod := l.neighbour(freeMB - int64(beside)*growth - rand.N(growth))
	pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{l.node.Launch.Agent, l.full}}},
	}}}}}
	neighbour, turnedAway := l.race(pod, leases, resource.Of(1, growth))

	granted := 0
	l.within("each lease to be granted or to end, and the neighbour to get what room is left", func() bool {
		record, v := l.recordOf(l.node), neighbour()
		granted, turnedAway = int((record.Allocated.MemMB-base.MemMB)/growth), turnedAway || v.unschedulable()
		open := len(slices.DeleteFunc(slices.Clone(leases), l.ended))
		return open == granted && record.Requests == record.Allocated && (v.judged() || v.unschedulable() && granted > beside)
	})
	last := neighbour()
	l.remove(pod, 0)
	for _, lease := range leases {
		l.letGo(lease)
	}
	l.within("the machine to be as before", func() bool {
		return neighbour().gone && l.podOf(l.node).settledAt(base) && !slices.ContainsFunc(leases, func(id string) bool { return !l.ended(id) })
	})

	switch {
	case neighbour().rejected():
		return rejection
	case slices.ContainsFunc(leases, func(id string) bool { return strings.Contains(l.status(id).Message, "not been resized within") }):
		return tooSlow
	case !last.judged():
		return leaseWon
	case granted < len(leases):
		return neighbourWon
	case turnedAway:
		return bothFittedLater
	}
	return bothFitted
}

// race starts the neighbour at any moment from a little before the first lease until its resize,
// and a second lease at any moment of the first one's growth.
func (l *lane) race(pod *corev1.Pod, leases []string, size resource.Amount) (neighbour func() version, turnedAway bool) {
	var racers sync.WaitGroup
	took := l.took
	racers.Go(func() {
		time.Sleep(rand.N(took * 3 / 2))
		neighbour = l.create(pod)
	})
	time.Sleep(took / 2)
	began := time.Now()
	leases[0] = l.lease(l.node, size)
	if len(leases) > 1 {
		racers.Go(func() {
			time.Sleep(rand.N(took))
			leases[1] = l.lease(l.node, size)
		})
	}
	l.within("the resize, or the lease's end", func() bool {
		turnedAway = turnedAway || seen.pod(pod.Namespace, pod.Name).unschedulable()
		return l.ended(leases[0]) || l.recordOf(l.node).Requests != base
	})
	if !l.ended(leases[0]) {
		l.took = min((took+time.Since(began))/2, 2*time.Second)
	}
	racers.Wait()
	return neighbour, turnedAway
}
