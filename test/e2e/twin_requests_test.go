//go:build e2e

package e2e

import (
	"time"

	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

// life is long enough for all of a row's containers to meet.
const life = 12 * time.Second

// These are the kinds of request.
var _ = addTwins(twin{
	name: "gang", machines: 2, room: resource.Of(6, 6144), placed: onTheSameHosts,
	run: func(s *side) string {
		return s.exits(s.app(testhadoop.AppOptions{}, testhadoop.Request{Count: 12, MemoryMB: 1024, Life: life}), 12)
	},
})
