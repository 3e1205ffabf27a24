package cli

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/bobbin-project/bobbin/internal/platform/sleep"
)

// leastMemoryLimit is more than a scheduler of 20,000 nodes reaches.
const leastMemoryLimit = 1280 << 20

// restrainHeap keeps the heap of a very large cluster to half as much again as is in use, until ctx
// ends. Go would let it double, which is the better trade for any smaller one. GOMEMLIMIT wins over this.
func restrainHeap(ctx context.Context) {
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for sleep.For(ctx, time.Second) {
		metrics.Read(live)
		debug.SetMemoryLimit(max(leastMemoryLimit, int64(live[0].Value.Uint64())*3/2))
	}
}
