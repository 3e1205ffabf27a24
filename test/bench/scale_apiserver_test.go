package bench

import (
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	restwatch "k8s.io/client-go/rest/watch"
	"sigs.k8s.io/yaml"
)

const (
	podsPerMachine = 20
	changeInterval = 10 * time.Millisecond
)

// simAPI is an API server that speaks protobuf, as a real one does to Bobbin. It makes up each
// object from a sample and its number, and answers a creation without storing anything.
type simAPI struct {
	*http.ServeMux
	machines   int
	sampleNode corev1.Node
	samplePod  corev1.Pod
	encoder    runtime.Encoder
	stream     *runtime.StreamSerializerInfo
	changes    atomic.Int64 // So many have been sent to watchers of pods.
}

func newSimAPI(b *testing.B, machines int) *simAPI {
	scheme := runtime.NewScheme()
	require.NoError(b, corev1.AddToScheme(scheme))
	codecs := serializer.NewCodecFactory(scheme)
	protobuf, _ := runtime.SerializerInfoForMediaType(codecs.SupportedMediaTypes(), runtime.ContentTypeProtobuf)
	s := &simAPI{ServeMux: http.NewServeMux(), machines: machines, encoder: codecs.EncoderForVersion(protobuf.Serializer, corev1.SchemeGroupVersion), stream: protobuf.StreamSerializer}
	for file, sample := range map[string]runtime.Object{"testdata/machine.yml": &s.sampleNode, "testdata/neighbour.yml": &s.samplePod} {
		text, err := os.ReadFile(file)
		require.NoError(b, err)
		require.NoError(b, yaml.Unmarshal(text, sample))
	}
	// A server's record of who has set which field is about as large as the object.
	s.samplePod.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "kubelet", FieldsV1: metav1.NewFieldsV1(strconv.Quote(strings.Repeat("f", s.samplePod.Size())))}}
	for i := range 50 { // A kubelet lists so many.
		s.sampleNode.Status.Images = append(s.sampleNode.Status.Images, corev1.ContainerImage{Names: []string{fmt.Sprintf("registry.invalid/shop/app@sha256:%064d", i), fmt.Sprint("registry.invalid/shop/app:", i)}})
	}

	s.list("/api/v1/nodes", machines, nil, func(page metav1.ListMeta, from, to int) runtime.Object {
		list := &corev1.NodeList{ListMeta: page}
		for i := from; i < to; i++ {
			list.Items = append(list.Items, *s.machine(i))
		}
		return list
	})
	s.list("/api/v1/pods", machines*podsPerMachine, s.churn, func(page metav1.ListMeta, from, to int) runtime.Object {
		list := &corev1.PodList{ListMeta: page}
		for i := from; i < to; i++ {
			list.Items = append(list.Items, *s.pod(i, 0))
		}
		return list
	})
	for path, object := range map[string]runtime.Object{
		"pods": &corev1.PodList{}, "resourcequotas": &corev1.ResourceQuotaList{}, "limitranges": &corev1.LimitRangeList{}, "serviceaccounts/{name}": &corev1.ServiceAccount{},
	} {
		s.list("/api/v1/namespaces/yarn/"+path, 0, nil, func(metav1.ListMeta, int, int) runtime.Object { return object.DeepCopyObject() })
	}
	s.Handle("GET /", http.NotFoundHandler())
	s.HandleFunc("POST /", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", r.Header.Get("Content-Type"))
		_, _ = io.Copy(w, r.Body) // The client finds out for itself.
	})
	return s
}

// list serves pages of so many objects. Its watches are silent if changes is nil.
func (s *simAPI) list(path string, count int, changes func(send func(watch.Event) bool), page func(page metav1.ListMeta, from, to int) runtime.Object) {
	s.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("watch") == "true" {
			w.Header().Set("Content-Type", runtime.ContentTypeProtobuf+";stream=watch")
			events, flusher := restwatch.NewEncoder(streaming.NewEncoder(s.stream.NewFrameWriter(w), s.stream), s.encoder), http.NewResponseController(w)
			if flusher.Flush() == nil && changes != nil {
				changes(func(e watch.Event) bool { return events.Encode(&e) == nil && flusher.Flush() == nil })
			}
			<-r.Context().Done()
			return
		}
		from, _ := strconv.Atoi(r.FormValue("continue")) // The first page has none.
		meta, to := metav1.ListMeta{ResourceVersion: "1"}, count
		if limit, err := strconv.Atoi(r.FormValue("limit")); err == nil && from+limit < count {
			meta.Continue, to = strconv.Itoa(from+limit), from+limit
		}
		w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
		_ = s.encoder.Encode(page(meta, from, to), w) // The client finds out for itself.
	})
}

// churn replaces pods at random. Each replacement is four changes: the old pod stops and goes, and the new one comes and starts.
func (s *simAPI) churn(send func(watch.Event) bool) {
	generations, due := map[int]int{}, time.Now()
	for {
		i := rand.N(s.machines * podsPerMachine)
		old, next := s.pod(i, generations[i]), s.pod(i, generations[i]+1)
		generations[i]++
		for _, event := range []watch.Event{{Type: watch.Modified, Object: old}, {Type: watch.Deleted, Object: old}, {Type: watch.Added, Object: next}, {Type: watch.Modified, Object: next}} {
			due = due.Add(changeInterval)
			time.Sleep(time.Until(due))
			if !send(event) {
				return
			}
			s.changes.Add(1)
		}
	}
}

func (s *simAPI) machineName(i int) string { return fmt.Sprintf("machine-%d.cluster.invalid", i) }

func (s *simAPI) machine(i int) *corev1.Node {
	node := s.sampleNode
	node.Name, node.Labels = s.machineName(i), maps.Clone(node.Labels)
	node.Labels[corev1.LabelHostname] = node.Name
	return &node
}

func (s *simAPI) pod(i, generation int) *corev1.Pod {
	pod := s.samplePod
	pod.Name, pod.UID = fmt.Sprintf("checkout-%d-%d", i, generation), types.UID(fmt.Sprintf("%08x-0000-4000-8000-%012x", generation, i))
	pod.Spec.NodeName = s.machineName(i % s.machines)
	return &pod
}
