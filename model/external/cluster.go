package external

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brink/brink/internal/proc"
	"github.com/brink/brink/model"
)

const (
	// launcherGrace lets a launcher such as srun give back its allocation.
	launcherGrace = 5 * time.Second
	// maxLosses is how many fresh workers one run may take down with it.
	maxLosses = 4
	// A place in the pool is stuck after this many failed starts in a row: soon at
	// first, when the launcher is probably mistyped, and later once it has worked.
	firstStarts, laterStarts = 3, 7
	firstPause, longestPause = 200 * time.Millisecond, time.Minute
)

// Pool says how to start workers elsewhere.
type Pool struct {
	Launcher []string // such as srun or ssh; it must forward the standard streams
	Relay    []string // a program that calls [Relay], to be run by the launcher
	Order    Order
	Workers  int
	// Silence is how long a worker may send nothing, not even its heartbeat,
	// before it counts as lost. Zero means two minutes.
	Silence time.Duration
	// Notify, if set, is told when a worker is lost or cannot be started.
	Notify func(message string)
}

// Cluster is a model whose runs are made by workers that a launcher started.
// Ask for as many runs at once as there are workers, and close it after use.
type Cluster struct {
	pool       Pool
	args       []string
	supervisor proc.Supervisor
	jobs       chan job
	keepers    sync.WaitGroup
	stuck      atomic.Int64

	life context.Context // ends with the reason that no run can be made
	end  context.CancelCauseFunc

	first       sync.Once
	started     chan struct{} // closed after description is set
	description model.Description
}

type job struct {
	ctx    context.Context
	req    model.Request
	result chan<- jobResult
}

// jobResult has a reply, or says how the worker was lost.
type jobResult struct {
	reply
	lost       bool
	workerBorn time.Time
}

// Launch starts the workers and returns as soon as one is ready.
func Launch(ctx context.Context, pool Pool) (*Cluster, error) {
	if pool.Workers < 1 || len(pool.Relay) == 0 {
		return nil, errors.New("a cluster needs a relay and at least one worker")
	}
	pool.Silence = cmp.Or(pool.Silence, 2*time.Minute)
	c := &Cluster{pool: pool, args: slices.Concat(pool.Launcher, pool.Relay), jobs: make(chan job), started: make(chan struct{})}
	c.supervisor.Grace = launcherGrace
	c.life, c.end = context.WithCancelCause(context.WithoutCancel(ctx))
	for range pool.Workers {
		c.keepers.Go(c.keep)
	}
	select {
	case <-c.started:
		return c, nil
	case <-ctx.Done():
		c.end(ctx.Err())
	case <-c.life.Done():
	}
	return nil, errors.Join(context.Cause(c.life), c.Close())
}

// Describe implements [model.Model].
func (c *Cluster) Describe() model.Description { return c.description }

// Close ends the workers, including those that still wait in a queue.
func (c *Cluster) Close() error {
	c.end(errors.New("the cluster is closed"))
	c.keepers.Wait()
	c.supervisor.Close()
	return nil
}

// Run implements [model.Model]. The run of a lost worker goes to another.
func (c *Cluster) Run(ctx context.Context, req model.Request) (model.Run, error) {
	if err := c.description.CheckRequest(req); err != nil {
		return model.Run{}, err
	}
	result := make(chan jobResult, 1)
	var lastLoss time.Time
	for losses := 0; ; {
		select {
		case c.jobs <- job{ctx, req, result}:
		case <-ctx.Done():
			return model.Run{}, ctx.Err()
		case <-c.life.Done():
			return model.Run{}, context.Cause(c.life)
		}
		r := <-result
		switch {
		case ctx.Err() != nil:
			return model.Run{}, ctx.Err()
		case r.Fatal != "":
			return model.Run{}, errors.New(r.Fatal)
		case r.lost && r.workerBorn.After(lastLoss):
			// Older workers may all have gone at one stroke, which is not this run's doing.
			losses, lastLoss = losses+1, time.Now()
		}
		if !r.lost || losses == maxLosses {
			run, err := r.run(req)
			run.Failure = r.Failure
			return run, err
		}
	}
}

// keep fills one place in the pool for as long as the cluster lives.
func (c *Cluster) keep() {
	failures, stuck := 0, false
	for c.life.Err() == nil {
		pause := firstPause
		if w, err := c.start(); err == nil {
			if failures = 0; stuck {
				c.stuck.Add(-1)
				stuck = false
			}
			c.employ(w)
		} else {
			pause = min(firstPause<<min(failures, 16), longestPause)
			if failures++; !stuck && failures >= c.patience() {
				if stuck = true; c.stuck.Add(1) == int64(c.pool.Workers) {
					c.end(err)
				} else if c.patience() == laterStarts {
					c.notify(err.Error())
				}
			}
		}
		select {
		case <-time.After(pause):
		case <-c.life.Done():
		}
	}
}

func (c *Cluster) patience() int {
	select {
	case <-c.started:
		return laterStarts
	default:
		return firstStarts
	}
}

func (c *Cluster) notify(message string) {
	if c.pool.Notify != nil && c.life.Err() == nil {
		c.pool.Notify(message)
	}
}

// start has no time limit, since a queue may be long.
func (c *Cluster) start() (*conn, error) {
	w, err := dial(&c.supervisor, c.args, "", nil)
	if err != nil {
		return nil, err
	}
	w.launched = true
	_ = send(w.process.Stdin, c.pool.Order) // if it fails, reading shows why
	if err := w.greet(c.life); err != nil {
		detail, failure := w.abandon(err, c.args)
		return nil, explain("the launcher started no worker", detail, failure)
	}
	if w.Fatal == "" {
		c.first.Do(func() {
			c.description = w.Description
			c.description.External = true
			close(c.started)
		})
		if w.Version == c.description.Version {
			return w, nil
		}
		w.Fatal = "the workers have different versions of the model; every machine must see the same files and programs, unchanged during the study"
	}
	err = errors.New(w.Fatal)
	c.end(err)
	w.close(exitGrace)
	return nil, err
}

// employ gives jobs to a worker until it is lost or the cluster ends.
func (c *Cluster) employ(w *conn) {
	born := time.Now()
	defer context.AfterFunc(c.life, func() { w.close(exitGrace) })()
	lose := func(err error) reply {
		detail, failure := w.abandon(err, c.args)
		c.notify("a worker was lost and will be replaced: " + detail)
		return reply{Outcome: model.Crash, Detail: "each worker that took this run was lost: " + detail, Failure: failure}
	}
	for {
		select {
		case <-w.process.Done():
			lose(errEnded)
			return
		case j := <-c.jobs:
			r, err := c.exchange(w, j)
			if err != nil && j.ctx.Err() != nil {
				w.close(0)
			} else if err != nil {
				r = lose(err)
			}
			if j.result <- (jobResult{r, err != nil, born}); err != nil {
				return
			}
		}
	}
}

// exchange gives up on a worker that falls silent.
func (c *Cluster) exchange(w *conn, j job) (reply, error) {
	ctx, cancel := context.WithCancelCause(j.ctx)
	defer cancel(nil)
	silence := time.AfterFunc(c.pool.Silence, func() { cancel(fmt.Errorf("nothing was heard from it for %v", c.pool.Silence)) })
	defer silence.Stop()
	w.heard = func() { silence.Reset(c.pool.Silence) }
	return w.exchange(ctx, c.description, j.req)
}
