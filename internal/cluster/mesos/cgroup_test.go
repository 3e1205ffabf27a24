package mesos

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

func TestOnlyAnElasticNodeInDockerCannotRunOnV2(t *testing.T) {
	in := func(containerizer string) *mesospb.ExecutorInfo {
		return &mesospb.ExecutorInfo{Container: containerInfo(&conf.Container{Type: containerizer, Image: "i"})}
	}
	elastic := task.Data{Node: &task.NodeData{Elastic: true}}
	assert.ErrorContains(t, checkGrowthOnV2(in("DOCKER"), elastic), "set containerInfo.type to MESOS")
	assert.NoError(t, checkGrowthOnV2(in("MESOS"), elastic))
	assert.NoError(t, checkGrowthOnV2(&mesospb.ExecutorInfo{}, elastic))
	assert.NoError(t, checkGrowthOnV2(in("DOCKER"), task.Data{Node: &task.NodeData{}}))
	assert.NoError(t, checkGrowthOnV2(in("DOCKER"), task.Data{Service: &task.ServiceData{}}))
}
