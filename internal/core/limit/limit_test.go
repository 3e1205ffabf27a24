package limit

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

func TestFindNamesTheLimitThatApplies(t *testing.T) {
	share := func(used, most int64) Share {
		return Share{resource.Of(float64(used), used<<10), resource.Of(float64(most), most<<10)}
	}
	team := &Queue{Path: "root.team", MostApps: 2, Containers: map[string]Share{"": share(6, 8), "gpu": share(0, 0)}}
	leaf := &Queue{
		Path: "root.team.etl", Parent: team, AMs: map[string]Share{"": share(2, 4)},
		Users: map[string]User{"ada": {Containers: share(4, 4), AMs: share(2, 2)}, "bob": {Containers: share(2, 4)}, "new": {}, "eve": {Inactive: true}},
	}
	one, three := resource.Of(1, 1024), resource.Of(3, 3072)
	for want, c := range map[string]struct {
		app     App
		fair    bool
		running int
		reason  reason.Reason
	}{
		"the queue root.team has 6 GB and 6 vcores, and may have 8 GB and 8 vcores":                                {app: App{User: "ada", Size: three}, reason: reason.QueueMax},
		"the queue root.team has 0 MB and 0 vcores, and may have 0 MB and 0 vcores":                                {app: App{User: "ada", Size: one, Label: "gpu"}, reason: reason.QueueMax},
		"the user ada in the queue root.team.etl has 4 GB, and may have 4 GB":                                      {app: App{User: "ada", Size: resource.Of(0, 1024)}, reason: reason.UserLimit},
		"the queue root.team runs 2 applications, and may run 2 at once":                                           {app: App{User: "bob", Size: one, AM: true}, running: 2, reason: reason.ParallelApps},
		"the user bob or the queue root.team.etl runs as many applications at once as it may":                      {app: App{User: "bob", Size: one, AM: true}, running: 1, reason: reason.ParallelApps},
		"the ApplicationMasters of the user ada in the queue root.team.etl have 2 GB, and may have 2 GB":           {app: App{User: "ada", Size: resource.Of(0, 1024), AM: true, Inactive: true, Diagnostics: "x"}, reason: reason.AMLimit},
		"the ApplicationMasters of the queue root.team.etl have 2 GB, and may have 4 GB":                           {app: App{Size: resource.Of(0, 3072), AM: true}, fair: true, running: 2, reason: reason.AMLimit},
		"the ApplicationMasters of the queue root.team.etl have 2 GB and 2 vcores, and may have 4 GB and 4 vcores": {app: App{User: "eve", Size: three}, reason: reason.AMLimit},
		"": {app: App{User: "new", Size: one}},
	} {
		c.app.Queue = "etl"
		found := Queues{c.fair, map[string]*Queue{"etl": leaf}}.Find(c.app, map[*Queue]int{team: c.running})
		if assert.Equal(t, c.reason, found.Reason, want); want != "" {
			assert.Equal(t, want, found.Figures(c.app.Size))
		}
	}
}

func TestRunningCountsForEachQueueAbove(t *testing.T) {
	team := &Queue{}
	queues := Queues{ByName: map[string]*Queue{"a": {Parent: team}, "b": {Parent: team}}}
	running := queues.Running([]App{{Queue: "a"}, {Queue: "b", AM: true, Diagnostics: "activated"}, {Queue: "b", AM: true}, {Queue: "gone"}})
	assert.Equal(t, map[*Queue]int{team: 2, queues.ByName["a"]: 1, queues.ByName["b"]: 1}, running)
}
