package scheduler

import (
	"context"
	"sync"

	"github.com/bobbin-project/bobbin/internal/platform/bell"
)

// queue hands items from one goroutine to another, in order. It never blocks the giver.
type queue[T any] struct {
	mu     sync.Mutex
	items  []T
	filled bell.Bell // It has rung if there may be items.
}

func newQueue[T any]() *queue[T] { return &queue[T]{filled: bell.New()} }

func (q *queue[T]) put(item T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.items = append(q.items, item)
	q.filled.Ring()
}

func (q *queue[T]) takeAll() []T {
	q.mu.Lock()
	defer q.mu.Unlock()
	items := q.items
	q.items = nil
	return items
}

// serve calls f for each item, until ctx ends.
func (q *queue[T]) serve(ctx context.Context, f func(context.Context, T)) {
	for {
		select {
		case <-q.filled:
		case <-ctx.Done():
			return
		}
		for _, item := range q.takeAll() {
			if ctx.Err() == nil {
				f(ctx, item)
			}
		}
	}
}
