package kubernetes

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/broker"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

const sampleUUID = "0f8fad5b-d9cb-469f-a165-70867728950e"

var sampleBlanks = blanks{config: &conf.Config{FrameworkName: "bobbin"}}

func askOf(t *testing.T, template []byte) *corev1.Pod {
	pod, err := sampleBlanks.ask(broker.Ask{Name: "claim-1", Want: core.Want{Size: resource.Of(2, 1024), Template: template}})
	require.NoError(t, err)
	return pod
}

// A later release must find the pods of an earlier one by these names.
func TestPodNameShowsTheProfileAndTheUUID(t *testing.T) {
	for id, want := range map[string]string{
		task.NodeID("zero", sampleUUID):                  "bobbin-zero-0f8fad5b-d9cb",
		task.NodeID("Big_GPU", sampleUUID):               "bobbin-big-gpu-0f8fad5b-d9cb",
		task.NodeID(strings.Repeat("x", 40), sampleUUID): "bobbin-xxxxxxxxxxxxxxxxx-0f8fad5b-d9cb",
		task.ServiceID("jobhistory", sampleUUID):         "bobbin-jobhistory-0f8fad5b-d9cb",
	} {
		assert.Equal(t, want, podName("bobbin", id))
	}
}

func TestPodNameIsADNSLabelOfItsOwnForAnyID(t *testing.T) {
	ids := map[string]string{}
	for _, profile := range []string{"", "_", "größe", "a.b", strings.Repeat("long-", 20)} {
		for _, unique := range []string{"", "1", "2", sampleUUID, strings.ToUpper(sampleUUID), "0f8fad5b_d9cb", "0f8fad5b-d9c-"} {
			id := task.NodeID(profile, unique)
			name := podName(strings.Repeat("n", 30), id)
			assert.Empty(t, validation.IsDNS1123Label(name), name)
			assert.NotContains(t, ids, name, id)
			ids[name] = id
		}
	}
}

func TestBlankFollowsTheNodesContainerBehindAnInjectedOne(t *testing.T) {
	node := &corev1.Pod{Spec: corev1.PodSpec{NodeName: "a", Containers: []corev1.Container{{Name: "istio-proxy", Image: "proxy"}, {Name: container, Image: "hadoop"}}}}
	blank := sampleBlanks.claim(node, broker.Claim{Name: "claim-1", Size: resource.Of(2, 1024)})
	require.Len(t, blank.Spec.Containers, 1)
	assert.Equal(t, "hadoop", blank.Spec.Containers[0].Image)
}

func TestWindowsMachineGetsNoPod(t *testing.T) {
	var w wishes
	for system, want := range map[string]reason.Reason{"windows": reason.Selector, "linux": reason.None} {
		var node corev1.Node
		node.Labels = map[string]string{corev1.LabelOSStable: system}
		assert.Equal(t, want, w.machineOf(&node).Bars([]byte("{}")), system)
	}
}
