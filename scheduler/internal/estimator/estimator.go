// Package estimator finds out what capacity is wanted. An estimator runs by itself
// and pushes what it finds, and a Set keeps a faulty one from delaying anything else.
package estimator

import (
	"context"

	"github.com/bobbin-project/bobbin/internal/core"
)

// Estimator is a source of estimates.
type Estimator interface {
	// Run pushes at its own pace, until ctx ends or it fails. It must not change what it
	// has pushed. It may be called again, even while an earlier call is stuck.
	Run(ctx context.Context, push func(core.Estimate)) error
}
