// Package runner makes a model's runs in parallel, through a store if it has one.
//
// What an analysis receives never depends on the number of jobs, on which run
// finished first, or on which runs were already stored.
package runner

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brink/brink/model"
	"github.com/brink/brink/store"
)

// Options configure a Runner. The zero value uses every core, stores nothing and
// shows nothing.
type Options struct {
	Jobs int // runs at once; zero means one per core
	// Progress is told, one call at a time, how many runs are done and how many
	// are expected in all. Very quick runs are reported several at once.
	Progress func(done, expected int)
	// Crowded is told, once, that runs are so long that only fit of them can be made
	// at a time. The Go runtime's memory limit, if one is set, decides how many.
	Crowded func(fit int)
	// Store, opened for the same model, serves the runs that it holds and saves
	// the others. The caller closes it.
	Store *store.Store
	// RetryFailed makes crashes and timeouts that were stored earlier run again.
	RetryFailed bool
	// NoRules leaves the model's rules out of its description.
	NoRules bool
}

// Runner makes runs of one model. It is safe for concurrent use.
type Runner struct {
	model       model.Model
	description model.Description
	opts        Options
	room        *room

	done       atomic.Int64
	progressMu sync.Mutex
	expected   int

	trust  trust
	losses losses
	seeds  seedWatch
}

// New returns a runner for m.
func New(m model.Model, opts Options) *Runner {
	if opts.Jobs <= 0 {
		opts.Jobs = runtime.GOMAXPROCS(0)
	}
	r := &Runner{model: m, description: m.Describe(), opts: opts, room: newRoom(opts.Jobs, opts.Crowded)}
	if opts.NoRules {
		r.description.Rules = nil
	}
	r.trust.turn = make(chan struct{}, 1)
	return r
}

// For returns a runner of another model, with the same jobs and progress and no store.
func (r *Runner) For(m model.Model) *Runner {
	return New(m, Options{Jobs: r.opts.Jobs, Progress: r.opts.Progress, Crowded: r.room.crowded})
}

// Model returns the model, so that an analysis can ask for its optional abilities.
func (r *Runner) Model() model.Model { return r.model }

// Describe returns the model's description.
func (r *Runner) Describe() model.Description { return r.description }

// Jobs is the number of runs made at once. It may inform a time estimate, never a result.
func (r *Runner) Jobs() int { return r.opts.Jobs }

// Expect announces that at least n more runs will be asked for, so that the time
// left can be estimated across batches.
func (r *Runner) Expect(n int) {
	r.progressMu.Lock()
	defer r.progressMu.Unlock()
	r.showProgress(n)
}

// Done is the number of runs delivered so far.
func (r *Runner) Done() int { return int(r.done.Load()) }

func (r *Runner) showProgress(ahead int) {
	done := r.Done()
	r.expected = max(r.expected, done+ahead)
	if r.opts.Progress != nil {
		r.opts.Progress(done, r.expected)
	}
}

// Run gives one run with its statistics filled in. It waits while every job is busy,
// or while the runs under way fill their share of memory.
func (r *Runner) Run(ctx context.Context, req model.Request) (model.Run, error) {
	if err := r.description.CheckRequest(req); err != nil {
		return model.Run{}, err
	}
	run, err := r.obtain(ctx, req)
	if err == nil {
		r.count(req, run)
	}
	return run, err
}

// Timed is like Run, but never uses the store, and also says how long the model took.
func (r *Runner) Timed(ctx context.Context, req model.Request) (model.Run, time.Duration, error) {
	if err := r.description.CheckRequest(req); err != nil {
		return model.Run{}, 0, err
	}
	run, cost, err := r.simulate(ctx, req)
	if err == nil {
		r.count(req, run)
	}
	return run, cost, err
}

func (r *Runner) count(req model.Request, run model.Run) {
	r.losses.add(req, run)
	if r.description.External && !r.description.Deterministic {
		r.seeds.add(req, run)
	}
	r.done.Add(1)
	if r.opts.Progress != nil && r.progressMu.TryLock() {
		defer r.progressMu.Unlock()
		r.showProgress(0)
	}
}

// epoch lets a run be timed by the monotonic clock alone, at half the cost of time.Now.
var epoch = time.Now()

// simulate has the model make a run.
func (r *Runner) simulate(ctx context.Context, req model.Request) (run model.Run, cost time.Duration, err error) {
	bytes := r.room.needs(req)
	if err := r.room.Acquire(ctx, bytes); err != nil {
		return model.Run{}, 0, err
	}
	defer r.room.Release(bytes)
	defer catchPanic(&err)
	start := time.Since(epoch)
	run, err = r.model.Run(ctx, req)
	cost = time.Since(epoch) - start
	if err == nil && run.Failed() {
		err = ctx.Err() // the interruption may be what ended the simulator
	}
	if err != nil {
		return model.Run{}, 0, err
	}
	if err := summarise(req, &run); err != nil {
		return model.Run{}, 0, fmt.Errorf("%s: %w", r.description.Name, err)
	}
	if !req.KeepSeries {
		run.Series = nil
	}
	return run, cost, nil
}

// PanicError is a panic in a model, or in a function given to the runner. On one of
// the runner's goroutines, it would otherwise end the program.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprintf("panic: %v\n\n%s", e.Value, e.Stack) }

func catchPanic(err *error) {
	if value := recover(); value != nil {
		*err = &PanicError{value, debug.Stack()}
	}
}
