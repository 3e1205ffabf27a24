package api

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/yarnproto"
)

func TestRolloutsDryRunSumsUpWhatEachRunningApplicationWouldLose(t *testing.T) {
	const app = "application_1_0002"
	r := newPlanRig(t)
	assert.Empty(t, r.dry(`POST rollout "all": true`).Hit)

	r.set(nodeLoad{containers: 2}, nodeLoad{containers: 1, ended: true}, nodeLoad{running: true})
	r.core.Estimate(core.Estimate{Source: "yarn", Taken: time.Now(), Expires: time.Now().Add(time.Hour), Apps: []core.App{{ID: app, AMNode: "nm:1"}}})
	assert.Equal(t, []apiv1.Hit{{Application: app, Containers: 3, Master: true, Nodes: 3}}, r.dry(`POST rollout "all": true`).Hit)
	assert.Equal(t, []apiv1.Hit{{Application: app, Containers: 2, Nodes: 1}}, r.dry(`POST nodes/nm.small.0/drain "force": false`).Hit)
}

func TestWorstHitComesFirst(t *testing.T) {
	running := func(id string, containers int) yarnproto.NodeApp {
		return yarnproto.NodeApp{ID: id, State: "RUNNING", Containers: containers}
	}
	apps := [][]yarnproto.NodeApp{{running("output", 0), running("one", 1), running("master", 1), running("two", 2)}}
	hits := hitsOf([]apiv1.Node{{Address: "nm:0"}}, apps, map[string]string{"master": "nm:0"})
	assert.Equal(t, []string{"master", "two", "one", "output"}, each(hits, func(h apiv1.Hit) string { return h.Application }))
}
