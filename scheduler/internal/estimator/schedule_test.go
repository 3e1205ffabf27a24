package estimator

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/core"
)

func TestAScheduleHoldsWhatItsWindowsAskFor(t *testing.T) {
	window := func(cron string, length time.Duration, containers int) conf.Window {
		return conf.Window{Cron: cron, For: length, Capacity: conf.Capacity{Containers: containers, CPU: 1, Mem: 1024}}
	}
	const spring, autumn = "2026-03-08T05:00:00Z", "2026-11-01T04:00:00Z" // midnight in New York
	for name, test := range map[string]struct {
		from    string
		windows schedule
		changes []string // in 6 hours, as UTC and containers
	}{
		"begun before the start": {
			"2026-01-02T00:10:07Z", schedule{window("CRON_TZ=UTC 0 23 * * *", 2*time.Hour, 4)},
			[]string{"00:10:07 4", "01:00:00 0"},
		},
		"windows add up": {
			"2026-01-02T00:00:00Z", schedule{window("CRON_TZ=UTC 0 1 * * *", 2*time.Hour, 4), window("CRON_TZ=UTC 0 2 * * *", 90*time.Second, 1)},
			[]string{"00:00:00 0", "01:00:00 4", "02:00:00 5", "02:01:30 4", "03:00:00 0"},
		},
		"a window prolongs itself": {
			"2026-01-02T00:00:00Z", schedule{window("CRON_TZ=UTC 0 1,2,3 * * *", 90*time.Minute, 4)},
			[]string{"00:00:00 0", "01:00:00 4", "04:30:00 0"},
		},
		"another zone's day": {
			"2026-01-02T17:00:00Z", schedule{window("CRON_TZ=Asia/Kolkata 0 1 * * sat", time.Hour, 4)},
			[]string{"17:00:00 0", "19:30:00 4", "20:30:00 0"},
		},
		"a skipped time begins at the jump": {
			spring, schedule{window("CRON_TZ=America/New_York 30 2 * * *", time.Hour, 4)},
			[]string{"05:00:00 0", "07:00:00 4", "08:00:00 0"},
		},
		"the length is real time in spring": {
			spring, schedule{window("CRON_TZ=America/New_York 0 1 * * *", 2*time.Hour, 4)},
			[]string{"05:00:00 0", "06:00:00 4", "08:00:00 0"},
		},
		"the length is real time in autumn": {
			autumn, schedule{window("CRON_TZ=America/New_York 30 0 * * *", 3*time.Hour, 4)},
			[]string{"04:00:00 0", "04:30:00 4", "07:30:00 0"},
		},
		"a repeated time begins twice, with no gap or doubling": {
			autumn, schedule{window("CRON_TZ=America/New_York 30 1 * * *", 2*time.Hour, 4)},
			[]string{"04:00:00 0", "05:30:00 4", "08:30:00 0"},
		},
		"a day that never comes": {
			"2026-02-28T22:00:00Z", schedule{window("CRON_TZ=UTC 0 0 30 2 *", time.Hour, 4)},
			[]string{"22:00:00 0"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				from, err := time.Parse(time.RFC3339, test.from)
				require.NoError(t, err)
				time.Sleep(time.Until(from))
				ctx, cancel := context.WithTimeout(t.Context(), 6*time.Hour)
				defer cancel()

				var changes []string
				last, expires := -1, from.Add(time.Second)
				err = test.windows.Run(ctx, func(e core.Estimate) {
					assert.Positive(t, time.Until(expires), "the estimate lapsed")
					total := 0
					for _, hold := range e.Holds {
						total += hold.Count
					}
					if total != last {
						changes = append(changes, fmt.Sprint(time.Now().UTC().Format(time.TimeOnly), " ", total))
					}
					last, expires = total, e.Expires
				})
				assert.ErrorIs(t, err, context.DeadlineExceeded)
				assert.Equal(t, test.changes, changes)
			})
		})
	}
}

func TestABadCronIsNamed(t *testing.T) {
	for _, cron := range []string{"61 * * * *", "@every 1h", "CRON_TZ=Mars/Olympus 0 0 * * *"} {
		assert.ErrorContains(t, schedule{{Cron: cron}}.Run(t.Context(), nil), cron)
	}
}
