package apiv1

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestParseTime(t *testing.T) {
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string]string{
		"90m": "03-10 09:30", " 7d ": "03-03 11:00", "0.5d": "03-09 23:00", "2026-02-01": "01-31 23:00",
		"2026-02-01 08:30": "02-01 07:30", "2026-02-01T08:30:00Z": "02-01 08:30", "2026-02-01T08:30:00.5-05:00": "02-01 13:30",
	} {
		got, err := ParseTime(text, now)
		assert.NoError(t, err)
		assert.Equal(t, want, got.UTC().Format("01-02 15:04"), text)
	}
	for _, text := range []string{"", "7", "-1h", "NaNd", "1e9d", "01/02/2026", "2026-02-30", "yesterday"} {
		_, err := ParseTime(text, now)
		assert.ErrorContains(t, err, "is not a time", text)
	}
}
