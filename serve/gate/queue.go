package gate

import (
	"context"
	"errors"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/berth/berth/command"
)

// The limits on writes.
const (
	MaxRunning = 8
	MaxWaiting = 64
)

// queue admits writes in the order of their arrival.
type queue struct {
	running *semaphore.Weighted
	present atomic.Int32
}

func newQueue() *queue { return &queue{running: semaphore.NewWeighted(MaxRunning)} }

func (q *queue) admit(ctx context.Context) (release func(), err error) {
	if q.present.Add(1) > MaxRunning+MaxWaiting {
		q.present.Add(-1)
		return nil, command.Errorf(command.QueueFull, "%d writes are running and %d are waiting", MaxRunning, MaxWaiting).
			WithHint("try again when some have finished")
	}
	if err := q.running.Acquire(ctx, 1); err != nil {
		q.present.Add(-1)
		code := command.Unavailable
		if errors.Is(err, context.DeadlineExceeded) {
			code = command.Timeout
		}
		return nil, command.Errorf(code, "the write was still waiting behind others, and did not run").WithHint("try again")
	}
	return func() {
		q.present.Add(-1)
		q.running.Release(1)
	}, nil
}

// drain waits for the writes that have outlasted their callers.
func (q *queue) drain() {
	_ = q.running.Acquire(context.Background(), MaxRunning) // Only its context could fail it.
	q.running.Release(MaxRunning)
}
