package estimator

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// lookFor looks for that long, each time at that cost, and returns the last pause.
func lookFor(p *pace, now *time.Time, span, cost time.Duration) (pause time.Duration) {
	for end := now.Add(span); now.Before(end); *now = now.Add(cost + pause) {
		pause = p.next(*now, now.Add(cost), true)
	}
	return pause
}

func TestLooksAreBriskForAWhileAfterAChange(t *testing.T) {
	var p pace
	now := time.Unix(100, 0)
	assert.Equal(t, interval-time.Millisecond, lookFor(&p, &now, time.Second, time.Millisecond))
	p.stir(now)
	assert.Equal(t, briskInterval, lookFor(&p, &now, livelyTime-time.Second, time.Millisecond))
	assert.Equal(t, interval, p.next(now, now, false), "unless they may not be")
	assert.Equal(t, interval-time.Millisecond, lookFor(&p, &now, 2*time.Second, time.Millisecond))
}

func TestLooksThatCostMuchAreNotBrisk(t *testing.T) {
	const cost = 50 * time.Millisecond
	var p pace
	now := time.Unix(100, 0)
	p.stir(now)
	assert.Equal(t, briskInterval, lookFor(&p, &now, time.Second, cost), "at first")
	assert.Equal(t, interval-cost, lookFor(&p, &now, 5*time.Second, cost))
	p.stir(now)
	assert.Equal(t, briskInterval, lookFor(&p, &now, time.Second, time.Millisecond), "once they are cheap again")
}
