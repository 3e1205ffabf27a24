package scheduler

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOnlyPlansThatKeepBeingSlowEarnARest(t *testing.T) {
	const ms = time.Millisecond
	synctest.Test(t, func(t *testing.T) {
		var p pace
		for _, plan := range []struct{ cost, rest time.Duration }{
			{ms, 0}, {ms, 0}, {100 * ms, 0}, {ms, 0}, {10 * ms, 0}, {20 * ms, 40 * ms}, {time.Minute, 80 * ms}, {time.Minute, longestRest}, {ms, 0},
		} {
			began := time.Now()
			if p.rest(plan.cost); p.rested != nil {
				<-p.rested
				p.rested = nil
			}
			assert.Equal(t, plan.rest, time.Since(began), "after a plan of %v", plan.cost)
		}
	})
}
