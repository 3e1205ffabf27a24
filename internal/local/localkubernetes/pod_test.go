//go:build e2e

package localkubernetes_test

import (
	"context"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

func TestKubeletGivesAContainerItsVolumesAndVariablesOnceTheyExist(t *testing.T) {
	r := parallelRig(t)
	name := corev1.LocalObjectReference{Name: "data"}
	pod := r.pod("a", 10, `cat made /secret/key /both/renamed; echo " $SECRET $SETTING $JOINED $(NAME)"`)
	pod.Spec.Volumes = []corev1.Volume{
		{Name: "work"},
		{Name: "secret", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "data"}}},
		{Name: "both", VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
			{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: name, Items: []corev1.KeyToPath{{Key: "key", Path: "renamed"}}}},
		}}}},
	}
	main := &pod.Spec.Containers[0]
	main.VolumeMounts = []corev1.VolumeMount{{Name: "work", MountPath: "/sandbox"}, {Name: "secret", MountPath: "/secret"}, {Name: "both", MountPath: "/both"}}
	first := *main
	first.Name, first.Command = "first", []string{"sh", "-c", "printf init >/sandbox/made"}
	pod.Spec.InitContainers, main.WorkingDir = []corev1.Container{first}, "/sandbox"
	main.Env = []corev1.EnvVar{
		{Name: "SECRET", ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: name, Key: "key"}}},
		{Name: "SETTING", ValueFrom: &corev1.EnvVarSource{ConfigMapKeyRef: &corev1.ConfigMapKeySelector{LocalObjectReference: name, Key: "key"}}},
		{Name: "NAME", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.name"}}},
		{Name: "IP", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "status.hostIP"}}},
		{Name: "JOINED", Value: "$(NAME)@$(IP)"},
	}
	r.create(pod)
	r.await("a", because(corev1.PodInitialized, "ContainersNotInitialized"))
	_, err := r.log("a")
	assert.Error(t, err)

	meta := metav1.ObjectMeta{Name: "data"}
	_, err = client.Secrets(r.namespace).Create(t.Context(), &corev1.Secret{ObjectMeta: meta, StringData: map[string]string{"key": "-s"}}, metav1.CreateOptions{})
	require.NoError(t, err)
	_, err = client.ConfigMaps(r.namespace).Create(t.Context(), &corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{"key": "-c"}}, metav1.CreateOptions{})
	require.NoError(t, err)
	pod = r.await("a", in(corev1.PodSucceeded))
	assert.Equal(t, fmt.Sprintf("init-s-c -s -c a@%s a\n", pod.Status.HostIP), r.awaitLog("a", "\n"))
}

func TestKubeletReportsHowAContainerFailed(t *testing.T) {
	r := parallelRig(t)
	r.create(r.pod("exits", 10, "echo last words >&2; exit 3"))
	missing, early, late := r.pod("missing", 10, ""), r.pod("early", 10, idle), r.pod("late", 10, idle)
	missing.Spec.Containers[0].Command = []string{"no-such-program"}
	early.Spec.InitContainers = []corev1.Container{{Name: "first", Image: *image, ImagePullPolicy: corev1.PullIfNotPresent, Command: []string{"false"}}}
	late.Spec.ActiveDeadlineSeconds = new(int64(1))
	r.create(missing)
	r.create(early)
	r.create(late)

	end := ending(r.await("exits", in(corev1.PodFailed)))
	assert.Equal(t, "3 Error last words\n", fmt.Sprint(end.ExitCode, " ", end.Reason, " ", end.Message))
	end = ending(r.await("missing", in(corev1.PodFailed)))
	assert.Equal(t, "128 StartError", fmt.Sprint(end.ExitCode, " ", end.Reason))
	early = r.await("early", in(corev1.PodFailed))
	assert.EqualValues(t, 1, early.Status.InitContainerStatuses[0].State.Terminated.ExitCode)
	assert.Nil(t, ending(early))
	assert.Equal(t, "DeadlineExceeded", r.await("late", in(corev1.PodFailed)).Status.Reason)
}

func TestKubeletRestartsAContainerAndKeepsItsPreviousLog(t *testing.T) {
	r := parallelRig(t)
	pod := r.pod("a", 10, "if mkdir /sandbox/once 2>/dev/null; then echo first; exit 4; fi; "+idle)
	pod.Spec.RestartPolicy, pod.Spec.Volumes = corev1.RestartPolicyAlways, []corev1.Volume{{Name: "work"}}
	pod.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "work", MountPath: "/sandbox"}}
	r.create(pod)
	assert.Equal(t, "up\n", r.awaitLog("a", "up"))
	// A kubelet may report the count before the last end.
	status := r.await("a", func(pod *corev1.Pod) bool {
		status := pod.Status.ContainerStatuses[0]
		return status.RestartCount > 0 && status.LastTerminationState.Terminated != nil
	}).Status.ContainerStatuses[0]
	assert.EqualValues(t, 1, status.RestartCount)
	assert.EqualValues(t, 4, status.LastTerminationState.Terminated.ExitCode)
	previous, err := r.log("a", "previous", "true")
	require.NoError(t, err)
	assert.Equal(t, "first\n", previous)
}

func TestKubeletServesPartsOfALogAndFollowsItToItsEnd(t *testing.T) {
	r := parallelRig(t)
	r.create(r.pod("a", 10, "trap 'echo four; exit 0' TERM; echo one; echo two; echo three; sleep 600 & wait"))
	r.awaitLog("a", "three")
	part, err := r.log("a", "tailLines", "2", "limitBytes", "6")
	require.NoError(t, err)
	assert.Equal(t, "two\nth", part)
	part, err = r.log("a", "tailLines", "1", "timestamps", "true")
	require.NoError(t, err)
	assert.Regexp(t, `^20\S+ three\n$`, part)

	stream, err := client.Core.Get().Namespace(r.namespace).Resource("pods").Name("a").SubResource("log").Param("follow", "true").Stream(t.Context())
	require.NoError(t, err)
	defer stream.Close()
	r.delete("a", 600)
	all, err := io.ReadAll(stream)
	require.NoError(t, err)
	assert.Equal(t, "one\ntwo\nthree\nfour\n", string(all))
}

func TestKubeletKillsAPodAtItsFirstGraceAndReportsThatBeforeItGoes(t *testing.T) {
	r := parallelRig(t)
	r.create(r.pod("a", 10, "trap 'echo term' TERM; sleep 600 & echo up; wait; wait; echo child ended"))
	r.awaitLog("a", "up")
	list, err := r.pods.List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	changes, err := r.pods.Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
	require.NoError(t, err)
	const grace = 20
	began := time.Now()
	r.delete("a", grace)
	r.awaitLog("a", "term")
	r.delete("a", 1)
	for change := range changes.ResultChan() {
		if change.Type == watch.Deleted {
			pod := change.Object.(*corev1.Pod)
			assert.GreaterOrEqual(t, time.Since(began), grace*time.Second, "the shorter grace has counted")
			assert.Equal(t, corev1.PodFailed, pod.Status.Phase)
			assert.EqualValues(t, 137, ending(pod).ExitCode, "SIGTERM goes to the first process alone")
			return
		}
	}
	t.Fatal("the pod was not deleted")
}
