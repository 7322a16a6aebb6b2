package runner

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/brink/brink/model"
	"github.com/brink/brink/store"
)

// repeatAfter is how many runs a study with nothing stored makes before it repeats
// one, so that learning whether seeds repeat adds at most 5%.
const repeatAfter = 20

// StoreUse says what the store did for a study.
type StoreUse struct {
	Reused         int // runs that an earlier study had made
	ReusedFailures int // those of them that had crashed or timed out
	// Changed is set if a stored run came out differently, though the model repeats.
	// The stored runs were then discarded.
	Changed bool
	// Unrepeatable is set if the same request gave two different runs. Stored runs
	// of such a model cannot be verified, and are not used.
	Unrepeatable bool
	SaveError    error // why some run was not saved whole; the study went on
}

// trust is what a runner knows about its store. A simulator can import anything, so
// no key is sure to change with it; one stored run is repeated instead.
type trust struct {
	turn     chan struct{} // held while verifying
	verified atomic.Bool   // the store holds only what the model would give now
	repeated atomic.Bool   // some run has been made twice
	made     atomic.Int64

	mu  sync.Mutex
	use StoreUse
}

func (t *trust) note(change func(*StoreUse)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.use)
}

// StoreUse says what the store has done so far.
func (r *Runner) StoreUse() (use StoreUse) {
	r.trust.note(func(u *StoreUse) { use = *u })
	return use
}

// obtain takes a run from the store, or makes and saves it.
func (r *Runner) obtain(ctx context.Context, req model.Request) (model.Run, error) {
	if r.opts.Store == nil {
		run, _, err := r.simulate(ctx, req)
		return run, err
	}
	if r.description.Deterministic && !r.description.External { // a study file's word is no proof
		req.Seed, req.Structure = 0, 0 // so that one stored run serves every seed
	}
	if run, ok, err := r.lookUp(ctx, req); ok || err != nil {
		return run, err
	}
	// New runs of an external model must not join stale ones, or a later study could
	// verify the first and trust the second. One job verifies while the others run.
	external := r.description.External
	if external && len(r.trust.turn) == 0 {
		if err := r.verify(ctx, req, nil); err != nil {
			return model.Run{}, err
		}
	}
	run, cost, err := r.simulate(ctx, req)
	if err == nil && external {
		err = r.verify(ctx, req, nil)
	}
	if err != nil {
		return model.Run{}, err
	}
	if err := r.opts.Store.Put(req, run, cost); err != nil {
		r.trust.note(func(u *StoreUse) {
			if u.SaveError == nil || errors.Is(u.SaveError, store.ErrFull) {
				u.SaveError = err
			}
		})
	}
	if external && r.trust.made.Add(1) >= repeatAfter && run.Mean != nil && !r.trust.repeated.Swap(true) {
		err = r.checkRepeats(ctx, req, run)
	}
	return run, err
}

func (r *Runner) lookUp(ctx context.Context, req model.Request) (run model.Run, ok bool, err error) {
	verified := r.trust.verified.Load() // before Get, since verifying may discard what Get finds
	found, ok := r.opts.Store.Get(req)
	if ok && found.Earlier && !verified {
		if err := r.verify(ctx, req, &found.Run); err != nil {
			return run, false, err
		}
		found, ok = r.opts.Store.Get(req)
	}
	if !ok || found.Earlier && found.Failed() && (r.opts.RetryFailed || r.hasMoreTime(found.Run)) {
		return run, false, nil
	}
	if found.Earlier {
		r.trust.note(func(u *StoreUse) {
			if u.Reused++; found.Failed() {
				u.ReusedFailures++
			}
		})
	}
	return found.Run, true, ctx.Err()
}

// hasMoreTime reports whether a run timed out under a shorter limit than today's.
func (r *Runner) hasMoreTime(run model.Run) bool {
	return run.Outcome == model.Timeout && run.Failure != nil && run.Failure.TimeLimit < r.description.TimeLimit
}

// verify repeats one stored run, once for each study, and discards the stored runs
// if it differs. It prefers the run that was found for req, if there is one.
func (r *Runner) verify(ctx context.Context, req model.Request, found *model.Run) error {
	if r.trust.verified.Load() {
		return nil
	}
	select {
	case r.trust.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-r.trust.turn }()
	if r.trust.verified.Load() {
		return nil
	}
	witness, stored, ok := r.opts.Store.Witness(req.Steps)
	switch {
	case found != nil && (found.Mean != nil || !ok && !found.Failed()):
		witness, stored = req, *found
	case !ok:
		r.trust.verified.Store(!r.opts.Store.HasEarlier())
		return nil // if there are earlier runs, the first to be asked for is repeated
	}
	again, _, err := r.simulate(ctx, witness)
	if err == nil && again.Failed() { // a passing fault should not cost the whole store
		again, _, err = r.simulate(ctx, witness)
	}
	if err != nil {
		return err
	}
	r.trust.repeated.Store(true)
	if !sameSummary(again, stored) {
		if err := r.checkRepeats(ctx, witness, again); err != nil {
			return err
		}
		r.opts.Store.Discard()
		r.trust.note(func(u *StoreUse) { u.Changed = !u.Unrepeatable })
	}
	r.trust.verified.Store(true)
	return nil
}

// checkRepeats makes a run again. A failure says nothing either way.
func (r *Runner) checkRepeats(ctx context.Context, req model.Request, run model.Run) error {
	if run.Failed() {
		return nil
	}
	again, _, err := r.simulate(ctx, req)
	if err == nil && !again.Failed() && !sameSummary(again, run) {
		r.trust.note(func(u *StoreUse) { u.Unrepeatable = true })
	}
	return err
}

func sameSummary(a, b model.Run) bool {
	return a.Outcome == b.Outcome && a.Steps == b.Steps && slices.Equal(a.Mean, b.Mean) && slices.Equal(a.SD, b.SD)
}
