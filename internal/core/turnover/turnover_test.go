package turnover

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/bobbin-project/bobbin/internal/model/task"
)

var (
	start      = time.Unix(100, 0)
	configured = task.LeaseData{IdleTimeout: 5 * time.Second, MaxAge: 5 * time.Minute}
)

// after has leases of that age end at a steady rate for a minute.
func after(perSecond int, age time.Duration) (m Meter, now time.Time) {
	for i := range 60 * perSecond {
		now = start.Add(time.Duration(i) * time.Second / time.Duration(perSecond))
		m.Ended(now, age)
	}
	return m, now
}

func TestLeasesLingerOnlyWhileManyShortOnesEnd(t *testing.T) {
	m, now := after(12, 2*time.Second)
	assert.Equal(t, task.LeaseData{IdleTimeout: 5 * time.Second, Linger: linger, MaxAge: Permit}, m.Terms(now, configured))
	assert.Equal(t, configured, m.Terms(now.Add(2*time.Second), configured), "once they have stopped")

	m, now = after(8, 2*time.Second)
	assert.Equal(t, configured, m.Terms(now, configured), "too few")
	m, now = after(1000, time.Minute)
	assert.Equal(t, configured, m.Terms(now, configured), "too long")
	for range 100 {
		m.Ended(now, time.Second)
	}
	assert.Equal(t, configured, m.Terms(now, configured), "few among many long ones")
}

func TestTheConfigDecidesWhereItSaysMore(t *testing.T) {
	m, now := after(100, time.Second)
	lingering := task.LeaseData{Linger: time.Millisecond, MaxAge: time.Hour}
	assert.Equal(t, lingering, m.Terms(now, lingering))
	assert.Equal(t, time.Second, m.Terms(now, task.LeaseData{MaxAge: time.Second}).MaxAge)
}
