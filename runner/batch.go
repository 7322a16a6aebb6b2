package runner

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/brink/brink/model"
)

// maxWaitingBytes bounds the finished runs that Each holds while an earlier one
// is still under way. Below it, a slow run does not idle the other jobs.
const maxWaitingBytes = 64 << 20

// Parallel calls task for each i from 0 to n-1, as many at a time as there are
// jobs, and stops at the first error. A task may make a chain of runs.
func (r *Runner) Parallel(ctx context.Context, n int, task func(ctx context.Context, i int) error) error {
	return parallel(ctx, n, r.opts.Jobs, task)
}

func parallel(ctx context.Context, n, atOnce int, task func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(n, atOnce) {
		group.Go(func() (err error) {
			defer catchPanic(&err)
			for ctx.Err() == nil {
				i := int(next.Add(1)) - 1
				if i >= n {
					return nil
				}
				if err := task(ctx, i); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

// Map makes the runs and returns what reduce makes of each, in the order asked
// for. Calls of reduce are concurrent, and a run is released once reduced.
func Map[T any](ctx context.Context, r *Runner, reqs []model.Request, reduce func(i int, run model.Run) T) ([]T, error) {
	r.Expect(len(reqs))
	reduced := make([]T, len(reqs))
	err := parallel(ctx, len(reqs), r.room.fit(reqs), func(ctx context.Context, i int) error {
		run, err := r.Run(ctx, reqs[i])
		if err == nil {
			reduced[i] = reduce(i, run)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return reduced, nil
}

// All makes the runs and returns them in the order asked for.
func (r *Runner) All(ctx context.Context, reqs []model.Request) ([]model.Run, error) {
	return Map(ctx, r, reqs, func(_ int, run model.Run) model.Run { return run })
}

// Each makes the runs and hands them to take one at a time, in the order asked
// for, so that a batch need not fit in memory.
func (r *Runner) Each(ctx context.Context, reqs []model.Request, take func(i int, run model.Run) error) error {
	r.Expect(len(reqs))
	q := queue{waiting: map[int]model.Run{}, take: take}
	q.moved = sync.NewCond(&q.mu)
	return parallel(ctx, len(reqs), r.room.fit(reqs), func(ctx context.Context, i int) error {
		run, err := r.Run(ctx, reqs[i])
		return q.deliver(i, run, err)
	})
}

// queue puts finished runs back in order.
type queue struct {
	mu      sync.Mutex
	moved   *sync.Cond
	waiting map[int]model.Run
	bytes   int
	next    int
	err     error
	take    func(i int, run model.Run) error
}

// deliver hands over every run whose turn has come, then waits while too much is
// held. The run that is due next always belongs to a job that is not waiting
// here, so the wait ends.
func (q *queue) deliver(i int, run model.Run, err error) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.err == nil {
		q.err = err
	}
	q.waiting[i] = run
	q.bytes += run.Bytes()
	for q.err == nil {
		due, ok := q.waiting[q.next]
		if !ok {
			break
		}
		delete(q.waiting, q.next)
		q.bytes -= due.Bytes()
		q.err = q.hand(due)
		q.next++
	}
	q.moved.Broadcast()
	for q.err == nil && q.bytes > maxWaitingBytes {
		q.moved.Wait()
	}
	return q.err
}

// hand turns a panic into the queue's error, so that it wakes the jobs that wait.
func (q *queue) hand(due model.Run) (err error) {
	defer catchPanic(&err)
	return q.take(q.next, due)
}
