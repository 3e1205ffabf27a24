//go:build e2e

package kubernetes_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

func TestLifeOfANode(t *testing.T) {
	r := newRig(t)
	n := r.node()
	assert.Equal(t, fmt.Sprint(r.machines[0], ":", n.Launch.Ports[nodePort]), n.Address)
	assert.Equal(t, "it runs "+n.ID, r.awaitEvent(n, "Launched").Message)
	r.cycle(n)
	r.call(core.Calls{Messages: []core.Message{{To: core.TaskRef{ID: n.ID}, Message: task.Message{Abort: "container_7"}}}})
	r.awaitOutput(n, `message {"abort":"container_7"}`)

	secret := func() error {
		_, err := admin.Secrets(r.namespace).Get(t.Context(), r.podOf(n).Name, metav1.GetOptions{})
		return err
	}
	require.NoError(t, secret())
	r.flex(core.Flex{Profile: "zero", By: -1})
	r.await("the pod and its Secret to go", func() bool { return r.podOf(n).gone && apierrors.IsNotFound(secret()) })
	_, _, err := r.ReadLog(t.Context(), n, "stdout", 0, 1)
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestServiceRunsInAPodWithItsPort(t *testing.T) {
	long(t)
	r := newRig(t)
	taken := r.neighbour(1)
	taken.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 10020}}
	r.house(taken)
	r.start()
	r.flex(core.Flex{Profile: "history", Service: true, By: 1})
	r.await("the service to wait for its port", func() bool {
		return strings.Contains(fmt.Sprint(get(r.scheduler, r.core.Waits)), "port 10020")
	})
	r.remove(taken, 0)
	s := r.awaitRunning(1)[0]
	assert.Equal(t, r.machines[0]+":10020", s.Address)
	require.Len(t, r.live("service"), 1)
	assert.EqualValues(t, 10020, r.live("service")[0].Spec.Containers[0].Ports[0].HostPort)

	r.awaitOutput(s, `"command":"serve"`)
	whole, size, err := r.ReadLog(t.Context(), s, "stdout", 0, 1<<20)
	require.NoError(t, err)
	require.EqualValues(t, len(whole), size)
	for offset, want := range map[int64]string{7: s.ID[:10], size - 2: "}\n", size + 5: ""} {
		part, total, err := r.ReadLog(t.Context(), s, "stderr", offset, 10)
		assert.NoError(t, err)
		assert.Equal(t, want, string(part))
		assert.Equal(t, size, total)
	}
}

func TestPodFetchesBobbinAndShowsNoPassword(t *testing.T) {
	r := newRig(t)
	self, err := os.Executable()
	require.NoError(t, err)
	files := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch _, given, _ := request.BasicAuth(); {
		case given != password:
			w.WriteHeader(http.StatusUnauthorized)
		case request.URL.Path == "/latest":
			http.Redirect(w, request, "/bobbin", http.StatusFound)
		default:
			fmt.Fprintf(w, "#!/bin/sh\nexec '%s' \"$@\"\n", self)
		}
	}))
	defer files.Close()
	r.config.Kubernetes.BobbinImage, r.executor.Binary = "", strings.Replace(files.URL, "//", "//me:"+password+"@", 1)+"/latest"
	n := r.node()
	r.awaitOutput(n, `"KEYSTORE_PASSWORD":"`+password)
	r.grow(n, small)

	events, err := admin.Events(r.namespace).List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	public, err := json.Marshal(seen.where(r.namespace, func(version) bool { return true }))
	require.NoError(t, err)
	exported := *n.Launch
	require.NoError(t, kubernetes.HideSecrets(&exported))
	assert.Contains(t, string(public), "curl")
	for _, text := range []string{string(public), events.String(), string(exported.Template), r.logged()} {
		assert.NotContains(t, text, password)
	}
}

func TestFailedFetchEndsTheNodeWithCurlsWords(t *testing.T) {
	long(t)
	r := newRig(t)
	files := httptest.NewServer(http.NotFoundHandler())
	defer files.Close()
	r.config.Kubernetes.BobbinImage, r.executor.Binary = "", files.URL
	r.launch()
	end := r.awaitEnd(r.awaitStaging().ID)
	assert.Contains(t, end.Message, "its container install has exited with status 22")
	assert.Contains(t, end.Message, "404")
}

func TestTeardownRemovesEveryPodOfItsOwn(t *testing.T) {
	r := newRig(t)
	p := r.proxy()
	other := r.neighbour(1)
	other.Namespace = r.namespace
	bystander := r.house(other)
	n := r.node()
	r.grow(n, small)
	r.flex(core.Flex{Profile: "zero", By: 1})
	r.awaitAsk()
	held, release := p.hold("/secrets")
	r.flex(core.Flex{Profile: "history", Service: true, By: 1})
	r.await("a launch to be under way", held)

	go release()
	require.NoError(t, r.Teardown(t.Context()))
	r.await("the pods to go", func() bool { return len(r.live("node"))+len(r.live("service"))+len(r.live("claim")) == 0 })
	assert.Nil(t, bystander().DeletionTimestamp)
}

func TestSchedulerWithAnotherStoreIsRefusedUntilTheFirstHasGone(t *testing.T) {
	long(t)
	r := newRig(t)
	n, rival := r.node(), r.open(nil, core.Settings{})
	_, err := rival.Join(t.Context(), cluster.Identity{StoreID: "theirs"})
	assert.ErrorContains(t, err, "a scheduler with another store is driving "+r.namespace+"/bobbin")
	_, err = rival.Join(t.Context(), cluster.Identity{StoreID: "theirs", ID: "elsewhere/bobbin"})
	assert.ErrorContains(t, err, `is the store of "elsewhere/bobbin"`)

	r.stop()
	occupied, err := rival.Join(t.Context(), cluster.Identity{StoreID: "theirs"})
	require.NoError(t, err)
	assert.True(t, occupied)
	rival.run(t.Context())
	defer rival.stop()
	r.await("the node to be adopted", func() bool { return rival.status(n.ID).State == core.TaskRunning })

	r.run(t.Context()) // The first wakes up, and has not joined again.
	defer r.stop()
	r.await("the first to give way", func() bool { return get(r.scheduler, func() error { return r.err }) != nil })
	assert.ErrorContains(t, r.err, "another store")
}

func TestAdministratorsSchedulerProvidesTheNodesRights(t *testing.T) {
	long(t)
	t.Parallel()
	r := bareRig(t)
	r.addMachine(machineSize)
	r.cycle(r.node())
	assert.Contains(t, r.logged(), "made the account bobbin-node")
	for _, path := range []string{
		"/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings/" + r.namespace + "-bobbin-node",
		"/apis/policy/v1/namespaces/" + r.namespace + "/poddisruptionbudgets/bobbin-node",
	} {
		assert.NoError(t, admin.Core.Get().AbsPath(path).Do(t.Context()).Error())
	}
}

func TestSchedulerThatCannotProvideThemSaysWhatToDo(t *testing.T) {
	long(t)
	r := newRig(t)
	require.NoError(t, admin.ServiceAccounts(r.namespace).Delete(t.Context(), "bobbin-node", metav1.DeleteOptions{}))
	r.launch()
	r.await("the advice", func() bool { return strings.Contains(r.logged(), "so install the Helm chart") })
	assert.Empty(t, r.made("node"))
}
