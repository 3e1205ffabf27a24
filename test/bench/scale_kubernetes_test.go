package bench

import (
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/bobbin-project/bobbin/internal/local/localkubernetes/kubelet"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/test/kit/measure"
)

// BenchmarkKubernetesAtScale runs the scheduler process against a simulated API server with
// 5,000 machines and 100,000 pods of others, 100 of which change each second.
func BenchmarkKubernetesAtScale(b *testing.B) {
	api := newSimAPI(b, 5000)
	server := httptest.NewUnstartedServer(api)
	server.EnableHTTP2 = true
	server.StartTLS()
	b.Cleanup(server.Close)
	r := bareScaleRig(b, binary(b), 0)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	require.NoError(b, kubelet.WriteKubeconfig(filepath.Join(r.dir, "kubeconfig"), &rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{CAData: authority}}, "yarn"))

	idle, waiting := &watcher{rig: r, api: api}, &watcher{rig: r, api: api, pending: 1}
	measure.Alternate(idle.run, waiting.run)

	fmt.Printf("A pod has %d bytes on the wire, and a machine %d\n", api.pod(0, 0).Size(), api.machine(0).Size())
	idle.show("Nothing waits")
	waiting.show("A node waits for room")
	measure.AtMost("peak resident MB, in any run", max(idle.peakMB.Quantile(1), waiting.peakMB.Quantile(1)), 500)
}

// watcher is one side: a scheduler with so many nodes that fit nowhere. While one waits, each change leads to an offer.
type watcher struct {
	rig     *scaleRig
	api     *simAPI
	pending int

	connect, connectCPU, changes, cores, peakMB measure.Sample
}

func (w *watcher) run() {
	r := w.rig
	require.NoError(r.b, os.RemoveAll(filepath.Join(r.dir, "state")))
	r.configure(fmt.Sprintf(`
kubernetes: {kubeconfig: kubeconfig, namespace: yarn, image: hadoop, bobbinImage: bobbin}
profiles: {large: {cpu: 8, mem: 65536}}
nmInstances: {large: %d}
`, w.pending))
	scheduler, took := r.start("the scheduler to connect", func(status apiv1.Status) bool { return status.Framework.ID != "" })
	defer scheduler.Kill()
	w.connect.Add(took.Seconds())
	w.connectCPU.Add(costOf(r.b, scheduler.Pid()).CPU.Seconds())

	time.Sleep(scaleSettle)
	began, before, changes := time.Now(), costOf(r.b, scheduler.Pid()), w.api.changes.Load()
	time.Sleep(scaleScrapes * scrapeEvery)
	seconds, after := time.Since(began).Seconds(), costOf(r.b, scheduler.Pid())
	w.changes.Add(float64(w.api.changes.Load()-changes) / seconds)
	w.cores.Add((after.CPU - before.CPU).Seconds() / seconds)
	w.peakMB.Add(after.PeakMB)

	if w.pending > 0 { // The node would fit any empty machine, so this shows that the pods are counted.
		waits, err := r.get("/api/v1/waits")
		require.NoError(r.b, err)
		require.Contains(r.b, string(waits), "free on one machine")
	}
}

func (w *watcher) show(side string) {
	fmt.Println(side)
	measure.Show("seconds until connected", w.connect.Mean())
	measure.Show("CPU seconds until connected", w.connectCPU.Mean())
	measure.Show("pods' changes a second", w.changes.Mean())
	measure.Show("cores", w.cores.Mean())
	measure.Show("peak resident MB", w.peakMB.Mean())
}
