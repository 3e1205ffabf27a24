package localkubernetes

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localmesos"
)

func TestAgentBecomesANode(t *testing.T) {
	node, err := nodeOf(localmesos.Agent{Hostname: "127.0.0.2", Attributes: "rack:a; level:1", Resources: "cpus:4;mem:4096;cpus(yarn):0.5;mem(yarn):2048;gpus:2;ports:[31000-31099]"})
	require.NoError(t, err)
	assert.Subset(t, node.Labels, map[string]string{"kubernetes.io/hostname": "127.0.0.2", "rack": "a", "level": "1"})
	assert.Equal(t, map[string]string{"bobbin/ports": "31000-31099"}, node.Annotations)
	room := map[string]string{}
	for name, amount := range node.Status.Allocatable {
		room[string(name)] = amount.String()
	}
	assert.Equal(t, map[string]string{"cpu": "4500m", "memory": "6Gi", "nvidia.com/gpu": "2", "pods": "110"}, room)
}

func TestFaultyMachineIsRefusedBeforeAnythingStarts(t *testing.T) {
	for want, agent := range map[string]localmesos.Agent{
		"listed twice":                   {Hostname: "127.0.0.2", Resources: "cpus:1"},
		"must be localhost or 127.x.y.z": {Hostname: "worker", Resources: "cpus:1"},
		`attributes: Invalid value: "{a`: {Hostname: "127.0.0.3", Resources: "cpus:1", Attributes: "racks:{a,b}"},
		"one range of ports":             {Hostname: "127.0.0.3", Resources: "ports:[1-2,5-6]"},
	} {
		dir := t.TempDir()
		_, err := Start(t.Context(), Options{WorkDir: dir, Agents: []localmesos.Agent{{Hostname: "127.0.0.2", Resources: "cpus:1"}, agent}})
		assert.ErrorContains(t, err, want)
		assert.NoDirExists(t, dir+"/control-plane")
	}
}
