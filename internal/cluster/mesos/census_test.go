package mesos

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bobbin-project/bobbin/internal/cluster/mesos/masterpb"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
)

func TestCensusCountsOnlyWhatMayBeOffered(t *testing.T) {
	agent := func(id, info string, more ...*mesospb.Resource) *masterpb.Response_GetAgents_Agent {
		a := parse(t, &masterpb.Response_GetAgents_Agent{}, `active: true agent_info {id {value: "`+id+`"} `+info+`}`)
		a.TotalResources = append(slices.Clip(more), scalar(t, "mem", 1024, ""))
		return a
	}
	agents := []*masterpb.Response_GetAgents_Agent{
		agent("plain", ""),
		agent("near", `domain {fault_domain {region {name: "east"}}}`),
		agent("far", `domain {fault_domain {region {name: "west"}}}`),
		agent("gpu", "", scalar(t, "gpus", 1, `reservations {role: "ml"}`)),
		agent("no gpu", "", scalar(t, "gpus", 0, "")),
		agent("reserved", "", scalar(t, "mem", 100, `reservations {role: "yarn"}`), scalar(t, "mem", 4096, `reservations {role: "ya"}`)),
	}
	freeMB := func(reach reach) map[string]int64 {
		free := map[string]int64{}
		for _, entry := range reach.census(agents) {
			free[entry.ID] = entry.Free.Total().MemMB
		}
		return free
	}
	want := map[string]int64{"plain": 1024, "near": 1024, "no gpu": 1024, "reserved": 1124}
	assert.Equal(t, want, freeMB(reach{role: "yarn/etl", region: "east"}))
	want["gpu"] = 1024
	assert.Equal(t, want, freeMB(reach{role: "yarn/etl", region: "east", gpus: true}))
}

func TestCensusTellsOfAnAgentThatIsAway(t *testing.T) {
	for text, away := range map[string]bool{"active: true": false, "active: true deactivated: true": false, "active: false": true} {
		agent := parse(t, &masterpb.Response_GetAgents_Agent{}, text)
		assert.Equal(t, away, reach{}.census([]*masterpb.Response_GetAgents_Agent{agent})[0].Away, text)
	}
}
