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

	mu   sync.Mutex
	idle []*conn
}

// greeting starts the first worker and returns what it says of its model.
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
	c, err := w.start(ctx)
	if err != nil && ctx.Err() == nil && w.spec.Trace == nil {
		return w.start(ctx)
	}
	return c, err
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
		return nil, cannotStart(w.args, err)
	}
	limited, cancel := context.WithTimeoutCause(ctx, w.spec.StartLimit, fmt.Errorf(
		`it sent no greeting within %v; a worker first prints {"protocol": %d} and flushes it, and start_limit allows more time`, w.spec.StartLimit, Protocol))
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
	var closing sync.WaitGroup
	for _, c := range w.idle {
		closing.Go(func() { c.close(exitGrace) })
	}
	closing.Wait()
	w.idle = nil
	w.supervisor.Close()
}
