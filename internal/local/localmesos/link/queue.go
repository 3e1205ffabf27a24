package link

import (
	"context"
	"iter"
	"sync"

	"github.com/bobbin-project/bobbin/internal/platform/bell"
)

// Queue carries values in order to one receiver. Put never blocks, so a sender
// may hold a lock.
type Queue[T any] struct {
	mu     sync.Mutex
	values []T
	closed bool
	wake   bell.Bell
}

// NewQueue returns an empty queue.
func NewQueue[T any]() *Queue[T] { return &Queue[T]{wake: bell.New()} }

// Put adds a value, which nobody may change from then on. A closed queue drops it.
func (q *Queue[T]) Put(value T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.closed {
		q.values = append(q.values, value)
		q.wake.Ring()
	}
}

// Close ends the queue after the values that it holds.
func (q *Queue[T]) Close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.wake.Ring()
}

// All yields the values as they come, until the queue or ctx ends.
func (q *Queue[T]) All(ctx context.Context) iter.Seq[T] {
	return func(yield func(T) bool) {
		for closed := false; !closed; {
			select {
			case <-ctx.Done():
				return
			case <-q.wake:
			}
			var values []T
			q.mu.Lock()
			values, q.values, closed = q.values, nil, q.closed
			q.mu.Unlock()
			for _, value := range values {
				if !yield(value) {
					return
				}
			}
		}
	}
}
