package task

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bobbin-project/bobbin/internal/model/resource"
)

func TestBacklogTravelsInAHealthReport(t *testing.T) {
	b := Backlog{Waiting: []Arrival{{"application_1_2", resource.Of(0, 512)}, {"application_1_3", resource.Of(2, 4096)}}}
	assert.Equal(t, b, ParseBacklog("1/4 local-dirs are full; "+b.String()))
	assert.Empty(t, Backlog{Running: resource.Of(1, 1024)}.String())
	assert.Zero(t, ParseBacklog("1/4 local-dirs are full"))
	assert.Zero(t, ParseBacklog(backlogPrefix+"1x1024, -1x-5 for application_1_2"))
}
