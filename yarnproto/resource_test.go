package yarnproto

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/yarnproto/site"
)

func TestConfiguredAllocations(t *testing.T) {
	bounds := func(conf settings) [2]Resource {
		minimum, err := MinimumNode(site.New(conf))
		require.NoError(t, err)
		maximum, err := MaximumContainer(site.New(conf))
		require.NoError(t, err)
		return [2]Resource{minimum, maximum}
	}
	assert.Equal(t, [2]Resource{{1024, 1}, {8192, 4}}, bounds(nil))
	assert.Equal(t, [2]Resource{{128, 0}, {2048, 16}}, bounds(settings{
		"yarn.scheduler.minimum-allocation-mb":             "128",
		"yarn.resource-types.memory-mb.minimum-allocation": "256",
		"yarn.scheduler.minimum-allocation-vcores":         "0",
		"yarn.scheduler.maximum-allocation-mb":             "2048",
		"yarn.resource-types.vcores.maximum-allocation":    "16",
	}))

	const key = "yarn.scheduler.minimum-allocation-vcores"
	for _, bad := range []string{"two", "-2", "4294967297"} {
		_, err := MinimumNode(site.New(settings{key: bad}))
		assert.ErrorContains(t, err, key)
	}
}
