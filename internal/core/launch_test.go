package core

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/resource"
)

func TestManyNodesLaunchOverSeveralRoundsFromOneSetOfOffers(t *testing.T) {
	const count = 2*launchesPerRound + 1
	ids, now := 0, time.Now()
	c := New(Config{
		Profiles:  map[string]Profile{"zero": {Elastic: true}},
		Executors: map[string]Executor{"": {NodeManager: resource.Of(1, 512)}},
		NewID:     func() string { ids++; return strconv.Itoa(ids) },
	}, nil, Settings{})
	c.Subscribed(now.Add(-time.Minute))
	_, err := c.Flex(now, Flex{Profile: "zero", By: count})
	require.NoError(t, err)
	for i := range count {
		id := strconv.Itoa(i)
		c.Offer(now, Offer{ID: id, Agent: id, Host: hostOf("a" + id), Pool: resource.Pool{{Amount: resource.Of(8, 8192)}}})
	}

	for _, launches := range []int{launchesPerRound, launchesPerRound, 1} {
		plan := c.Plan(now)
		assert.Len(t, plan.Accepts, launches)
		assert.Empty(t, plan.Declines)
	}
}
