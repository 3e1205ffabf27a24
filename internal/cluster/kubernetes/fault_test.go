//go:build e2e

package kubernetes_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"path"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/record"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

func (r *rig) awaitSession(number int) {
	r.Helper()
	r.await("a new session", func() bool { return get(r.scheduler, func() bool { return r.connected && r.sessions >= number }) })
}

// This test is not parallel, since it takes the API server from everybody.
func TestNodeAndLeaseOutliveTheAPIServer(t *testing.T) {
	long(t)
	r := bareRig(t)
	r.install()
	r.addMachine(machineSize)
	n := r.node()
	lease := r.grow(n, small)

	plane.StopAPIServer()
	r.demand(2, small)
	r.awaitReason(core.ForContainers, reason.NoMaster)
	require.NoError(t, plane.StartAPIServer(t.Context()))
	r.awaitLeased(n, small.Times(2))
	assert.False(t, r.ended(lease))

	r.demand(0, small)
	r.letGo(lease)
	assert.True(t, r.awaitEnd(lease).Used)
	r.awaitLeased(n, small)
	assert.Len(t, r.made("node"), 1)
}

func TestSlowAndThrottlingServerOnlyDelays(t *testing.T) {
	long(t)
	r := newRig(t)
	var calls, throttled atomic.Int32
	r.proxy().meddle(func(w http.ResponseWriter, _ *http.Request) bool {
		if calls.Add(1)%4 != 0 {
			time.Sleep(rand.N(300 * time.Millisecond))
			return false
		}
		throttled.Add(1)
		w.Header().Set("Retry-After", "1")
		http.Error(w, "Too many requests, please try again later.", http.StatusTooManyRequests)
		return true
	})
	n := r.node()
	r.demand(1, small)
	r.awaitLeased(n, small)
	r.demand(0, small)
	r.letGo(r.recordOf(n).Orders.Leases[0].ID)
	r.awaitLeased(n, resource.Amount{})
	assert.Greater(t, int(throttled.Load()), 5)
	assert.Len(t, r.made("node"), 1)
	assert.Equal(t, 1, get(r.scheduler, func() int { return r.sessions }))
}

func TestServerThatHangsEndsTheSession(t *testing.T) {
	long(t)
	r := newRig(t)
	p := r.proxy()
	n := r.node()
	p.meddle(func(_ http.ResponseWriter, request *http.Request) bool { <-request.Context().Done(); return true })
	r.demand(1, small)
	r.await("the session to end", func() bool { return get(r.scheduler, func() bool { return !r.connected }) })
	p.meddler.Store(nil)
	r.awaitLeased(n, small)
}

func TestExpiredWatchIsFollowedByANewList(t *testing.T) {
	r := newRig(t)
	p := r.proxy()
	leaver := r.neighbour(1000)
	r.house(leaver)
	n := r.node()
	lease := r.grow(n, small)

	// Each side's next watch of pods misses the neighbour's end, and is then told that it is too late.
	var expired sync.Map
	missed := make(chan struct{})
	p.meddle(func(w http.ResponseWriter, request *http.Request) bool {
		if !isWatch(request) || path.Base(request.URL.Path) != "pods" {
			return false
		}
		if _, again := expired.LoadOrStore(request.UserAgent(), true); again {
			return false
		}
		<-missed
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"type": "ERROR", "object": {"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "Expired", "code": 410, "message": "too old resource version"}}`)
		return true
	})
	p.endWatches()
	r.await("both sides to watch again", func() bool {
		_, scheduler := expired.Load("bobbin")
		_, executor := expired.Load("bobbin-executor")
		return scheduler && executor
	})
	r.remove(leaver, 0)
	close(missed)

	r.awaitSession(2)
	assert.Contains(t, r.logged(), "reading the cluster anew")
	r.await("the neighbour's room to be free", func() bool { return r.room(r.machines[0]).Free.Total().MemMB == freeMB-small.MemMB })
	assert.False(t, r.ended(lease))
	r.letGo(lease)
	r.awaitLeased(n, resource.Amount{})
	assert.NotContains(t, r.output(n), "level=warn", "an expired watch is no outage")
}

func TestDeferredResizeIsWithdrawn(t *testing.T) {
	r := newRig(t)
	p := r.proxy()
	n := r.node()
	held, release := p.hold("/resize")
	lease := r.lease(n, small)
	r.await("the resize", held)
	intruder := r.neighbour(freeMB - 100)
	intruder.Spec.NodeName = r.machines[0] // Only a pod that passes kube-scheduler by gets through a fence.
	r.house(intruder)
	release()

	end := r.awaitEnd(lease)
	assert.True(t, end.Rejected)
	assert.Contains(t, end.Message, "the kubelet does not grant the resize: Deferred")
	r.awaitLeased(n, resource.Amount{})
	assert.NotContains(t, r.output(n), lease)
	r.house(r.neighbour(100)) // The withdrawn resize keeps nobody out.
}

func TestInfeasibleResizeIsWithdrawn(t *testing.T) {
	long(t)
	r := newRig(t)
	r.config.Kubernetes.Claims = false // The kubelet would reject the claim.
	r.patchMachine(`{"status": {"capacity": {"memory": "8Gi"}, "allocatable": {"memory": "8Gi"}}}`, "status")
	n := r.node()
	lease := r.lease(n, resource.Of(1, 4096))
	assert.Contains(t, r.awaitEnd(lease).Message, "the kubelet does not grant the resize: Infeasible")
	r.awaitLeased(n, resource.Amount{})
	assert.NotContains(t, r.output(n), lease)
	r.cycle(n)

	r.demand(1, resource.Of(1, 4096))
	assert.Regexp(t, "^needs 4 GB and 1 vcore; .* as on "+r.machines[0], r.awaitReason(core.ForContainers, reason.Rejected).Message)
}

func TestDeletedPodDrainsForItsGracePeriod(t *testing.T) {
	long(t)
	r := newRig(t)
	n := r.node()
	lease := r.grow(n, small)
	r.remove(r.podOf(n).Pod)
	r.await("the executor to drain", func() bool { return len(r.nodes(core.Stopping)) == 1 && r.recordOf(n).Report.State == record.Stopping })
	assert.False(t, r.ended(lease))

	r.letGo(lease)
	end := r.awaitEnd(n.ID)
	assert.Contains(t, end.Message, "it has drained")
	assert.True(t, end.Revoked)
	assert.NotEqual(t, n.ID, r.awaitRunning(1)[0].ID)
}

func TestPodThatIsEndedFromOutsideIsReplaced(t *testing.T) {
	long(t)
	t.Parallel()
	for name, fault := range map[string]struct {
		strike    func(*rig, *corev1.Pod)
		words     string
		blameless bool
	}{
		"force-deleted": {func(r *rig, pod *corev1.Pod) { r.remove(pod, 0) }, "its pod has been deleted", true},
		"evicted": {func(r *rig, pod *corev1.Pod) {
			r.onPlane(func() error { return plane.Evict(r.Context(), pod.Namespace, pod.Name) })
		}, "Evicted: The node was low on resource: memory", true},
		"OOM-killed": {func(r *rig, pod *corev1.Pod) {
			r.onPlane(func() error { return plane.OOMKill(r.Context(), pod.Namespace, pod.Name) })
		}, "its pod has run out of memory", false},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			n := r.node()
			r.grow(n, small)
			fault.strike(r, r.podOf(n).Pod)
			end := r.awaitEnd(n.ID)
			assert.Contains(t, end.Message, fault.words)
			assert.Equal(t, fault.blameless, end.Revoked)
			assert.NotEqual(t, n.ID, r.awaitRunning(1)[0].ID)
			r.await("the pod to go, and its room to be free", func() bool { return r.podOf(n).gone && r.room(r.machines[0]).Free.Total().MemMB == freeMB })
			assert.Empty(t, get(r.scheduler, r.core.Leases))
		})
	}
}

func TestNodeOutlastsAMachineThatIsNotReady(t *testing.T) {
	long(t)
	r := newRig(t)
	n := r.node()
	lease := r.grow(n, small)
	r.onPlane(func() error { return plane.Silence(r.machines[0]) })
	r.awaitReason(core.ForNode, reason.Unreachable)
	r.demand(2, small)
	r.awaitReason(core.ForContainers, reason.Unreachable)

	r.onPlane(func() error { return plane.Resume(r.machines[0]) })
	r.awaitLeased(n, small.Times(2))
	assert.False(t, r.ended(lease))
	assert.Len(t, r.made("node"), 1)
}

func TestLaunchThatIsCutOffAtTheGateIsReplaced(t *testing.T) {
	long(t)
	r := newRig(t)
	held, _ := r.proxy().hold("/secrets")
	r.launch()
	r.await("the pod to be made, and its Secret not", held)
	first := r.awaitStaging()

	r.start()
	r.awaitEnd(first.ID)
	assert.NotEqual(t, first.ID, r.awaitRunning(1)[0].ID)
	r.await("the gated pod to go", func() bool { return r.podOf(first).gone })
	assert.Empty(t, r.podOf(first).Spec.NodeName)
}

func TestNewSchedulerReplacesALeaseThatWasOnlyNoted(t *testing.T) {
	r := newRig(t)
	p := r.proxy()
	n := r.node()
	held, _ := p.hold("/resize")
	lease := r.lease(n, small)
	r.await("the resize", held)
	r.stop()
	r.await("the note and the fence", func() bool { return len(r.recordOf(n).Orders.Leases) == 1 && len(r.live("fence")) == 1 })
	require.Equal(t, base, r.recordOf(n).Requests)

	r.start()
	r.demand(1, small)
	assert.Contains(t, r.awaitEnd(lease).Message, "cut off")
	r.awaitLeased(n, small)
	assert.Len(t, get(r.scheduler, r.core.Leases), 1)
	assert.NotContains(t, r.output(n), lease)
	assert.Greater(t, len(r.made("claim")), 1, "the last scheduler's claim proves nothing any more")
}
