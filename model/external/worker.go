package external

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/brink/brink/internal/proc"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
)

// workers makes runs on long-lived local processes, and starts as many as there
// are runs at once.
type workers struct {
	spec       *Spec
	args       []string
	supervisor proc.Supervisor

	early    chan started // from the workers that were started before any run needed them
	withdraw context.CancelFunc

	mu        sync.Mutex
	idle      []*conn
	unclaimed int // of the early ones
}

type started struct {
	*conn
	err error
}

// newWorkers starts the expected workers together, since each may take long to load.
func newWorkers(spec *Spec, args []string) *workers {
	w := &workers{spec: spec, args: args, early: make(chan started, spec.Workers), unclaimed: spec.Workers}
	var ctx context.Context
	ctx, w.withdraw = context.WithCancel(context.Background())
	for range spec.Workers {
		go func() {
			c, err := w.start(ctx)
			w.early <- started{c, err}
		}()
	}
	return w
}

// greeting returns what the first worker says of its model.
func (w *workers) greeting(ctx context.Context) (greeting, error) {
	c, err := w.take(ctx)
	if err != nil {
		return greeting{}, err
	}
	w.give(c)
	return c.greeting, nil
}

func (w *workers) take(ctx context.Context) (*conn, error) {
	w.mu.Lock()
	for len(w.idle) > 0 {
		c := w.idle[len(w.idle)-1]
		w.idle = w.idle[:len(w.idle)-1]
		if !c.ended() {
			w.mu.Unlock()
			return c, nil
		}
	}
	w.mu.Unlock()
	c, err := w.fresh(ctx)
	if err != nil && ctx.Err() == nil && w.spec.Trace == nil {
		return w.start(ctx)
	}
	return c, err
}

// fresh returns a worker that has made no run.
func (w *workers) fresh(ctx context.Context) (*conn, error) {
	w.mu.Lock()
	claimed := min(w.unclaimed, 1)
	w.unclaimed -= claimed
	w.mu.Unlock()
	if claimed == 0 {
		return w.start(ctx)
	}
	select {
	case s := <-w.early:
		return s.conn, s.err
	case <-ctx.Done():
		w.mu.Lock()
		defer w.mu.Unlock()
		w.unclaimed++
		return nil, ctx.Err()
	}
}

func (w *workers) give(c *conn) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.idle = append(w.idle, c)
}

func (w *workers) start(ctx context.Context) (*conn, error) {
	if w.spec.Trace != nil {
		fmt.Fprintln(w.spec.Trace, "Worker:", words.Shell(w.args...))
	}
	c, err := dial(&w.supervisor, w.args, w.spec.Dir, w.spec.Trace)
	if err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeoutCause(ctx, w.spec.StartLimit, fmt.Errorf(
		`it sent no greeting within %v; a worker first prints {"protocol": %d} and flushes it, and start_limit allows more time`, w.spec.StartLimit, protocol))
	defer cancel()
	if err = c.greet(limited); err == nil && c.Fatal != "" {
		err = errors.New(proc.Printable(c.Fatal))
	}
	if err != nil {
		detail, failure := c.abandon(err, w.args)
		return nil, cmp.Or(ctx.Err(), explain("the worker did not start", detail, failure))
	}
	return c, nil
}

func (w *workers) attempt(ctx context.Context, d model.Description, req model.Request) (reply, error) {
	c, err := w.take(ctx)
	if err != nil {
		return reply{}, err
	}
	limited, cancel := w.spec.limited(ctx)
	defer cancel()
	r, err := c.exchange(limited, d, req)
	if err != nil {
		r = reply{Outcome: outcomeOf(err)}
		r.Detail, r.Failure = c.abandon(err, w.args)
		return r, ctx.Err()
	}
	defer w.give(c)
	if r.Fatal != "" {
		return r, errors.New(proc.Printable(r.Fatal))
	}
	if w.spec.Trace != nil && r.Failure != nil {
		fmt.Fprintln(w.spec.Trace, strings.TrimSpace(r.Failure.Stderr)) // a traceback that came in the reply
	}
	r.Failure = c.evidence(r, w.args)
	return r, nil
}

// evidence prefers what the reply says. The log is read apart from replies, so
// what it holds depends on timing, and it serves only for a crash.
func (c *conn) evidence(r reply, args []string) *model.Failure {
	f := &model.Failure{Command: args, ExitCode: -1}
	switch {
	case r.Failure != nil:
		var tail proc.Tail
		fmt.Fprint(&tail, r.Failure.Stderr)
		f.Stderr = tail.Take()
	case r.Outcome.Failed():
		time.Sleep(20 * time.Millisecond) // for the log to catch up
		f.Stderr = c.log.Take()
	}
	c.log.Take()
	return f
}

func (w *workers) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.withdraw(); w.unclaimed > 0; w.unclaimed-- {
		if s := <-w.early; s.err == nil {
			w.idle = append(w.idle, s.conn)
		}
	}
	var closing sync.WaitGroup
	for _, c := range w.idle {
		closing.Go(func() { c.close(exitGrace) })
	}
	closing.Wait()
	w.idle = nil
	w.supervisor.Close()
}
