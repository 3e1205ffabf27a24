package apiv1

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ParseTime reads the since or the until of a query. That is so long before now, such as 90m or
// 7d, or a date, with or without a time of day. One that names no zone is in that of now.
func ParseTime(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	days, inDays := strings.CutSuffix(text, "d")
	if n, err := strconv.ParseFloat(days, 64); inDays && err == nil && n >= 0 && n < 36500 {
		return now.Add(-time.Duration(n * 24 * float64(time.Hour))), nil
	}
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return now.Add(-ago), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if t, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%.80q is not a time", text)
}

// TimeFix says how to write one.
const TimeFix = "write how long ago, such as 90m, 24h or 7d, or a date such as 2026-01-31 or 2026-01-31T08:00:00Z"
