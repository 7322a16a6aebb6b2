package runner

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/brink/brink/model"
	"github.com/brink/brink/store"
)

// seedWatch compares runs that differ only in their seed. Its verdict does not
// depend on the order in which they end.
type seedWatch struct {
	differed atomic.Bool // which settles it, so a model with noise pays for a few runs only

	mu      sync.Mutex
	first   map[unseeded]seeded // by all else in the request
	matched bool
	// sample is the longest run whose outputs moved, since short ones can match by chance.
	sample      *model.Request
	sampleSteps int
	sampleKey   store.Key // which breaks ties
}

type unseeded struct {
	key     store.Key
	outputs string
}

type seeded struct {
	seed uint64
	run  model.Run
}

func (w *seedWatch) add(req model.Request, run model.Run) {
	if w.differed.Load() || run.Mean == nil {
		return
	}
	rest := req
	rest.Seed = 0
	point := unseeded{store.KeyOf(rest), strings.Join(req.Outputs, "\x00")}
	w.mu.Lock()
	defer w.mu.Unlock()
	moved := slices.Max(run.SD) > 0 // a model with noise may come to rest too
	if moved && cmp.Or(run.Steps-w.sampleSteps, bytes.Compare(point.key[:], w.sampleKey[:])) > 0 {
		w.sample, w.sampleSteps, w.sampleKey = new(req), run.Steps, point.key
		w.sample.Values = slices.Clone(req.Values)
	}
	switch earlier, seen := w.first[point]; {
	case w.differed.Load():
	case !seen:
		if w.first == nil {
			w.first = map[unseeded]seeded{}
		}
		w.first[point] = seeded{req.Seed, model.Run{Outcome: run.Outcome, Steps: run.Steps, Mean: slices.Clone(run.Mean), SD: slices.Clone(run.SD)}}
	case !sameSummary(earlier.run, run):
		w.differed.Store(true)
		w.first = nil
	case earlier.seed != req.Seed && moved:
		w.matched = true
	}
}

// SeedIgnored reports whether an external model that is not declared deterministic
// gave one and the same run wherever it was given several seeds.
func (r *Runner) SeedIgnored() bool {
	r.seeds.mu.Lock()
	defer r.seeds.mu.Unlock()
	return r.seeds.matched && !r.seeds.differed.Load()
}

// TrySecondSeed makes one run again with another seed, if no runs so far can show
// whether the seed has an effect. Call it when no run is under way.
func (r *Runner) TrySecondSeed(ctx context.Context) error {
	w := &r.seeds
	if w.sample == nil || w.matched || w.differed.Load() {
		return nil
	}
	req := *w.sample
	req.Seed = model.ReplicateSeed(req.Seed, 1)
	run, err := r.obtain(ctx, req)
	w.add(req, run)
	return err
}

// TakeAsDeterministic makes the description say that the seed has no effect. Call
// it when no run is under way.
func (r *Runner) TakeAsDeterministic() { r.description.Deterministic = true }
