package placement

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestConstraintMatchesTheWholeValue(t *testing.T) {
	host := Host{Name: "h12", Attributes: map[string][]string{"rack": {"a"}, "level": {"1", "1.0"}, "hostname": {"other"}}}
	for text, want := range map[string]bool{
		"hostname LIKE h12":    true,
		"HostName LIKE h1|h12": true,
		"hostname LIKE h.*?":   true,
		"hostname LIKE h1":     false,
		"hostname LIKE 12":     false,
		"hostname LIKE other":  false,
		"RACK LIKE a":          true,
		"rack LIKE A":          false,
		`level LIKE 1\.0`:      true,
		"level LIKE 1":         true,
		"absent LIKE .*":       false,
	} {
		c, err := ParseConstraint(text)
		require.NoError(t, err)
		assert.Equal(t, want, Constraints{c}.Allow(host), text)
	}
}

func TestBadConstraintIsExplained(t *testing.T) {
	for text, want := range map[string]string{
		"":                "is not of the form",
		"rack like a":     "is not of the form",
		" LIKE a":         "is not of the form",
		"rack LIKE (?!a)": "RE2",
		"rack LIKE a)|(b": "RE2",
	} {
		_, err := ParseConstraint(text)
		assert.ErrorContains(t, err, want, text)
	}
}
