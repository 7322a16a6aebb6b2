// Package runner makes a model's runs in parallel.
//
// What an analysis receives never depends on the number of jobs or on which run
// finished first.
package runner

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/model"
)

// Options configure a Runner. The zero value uses every core and shows nothing.
type Options struct {
	Jobs int // runs at once; zero means one per core
	// Progress is told, one call at a time, how many runs are done and how many
	// are expected in all.
	Progress func(done, expected int)
}

// Runner makes runs of one model. It is safe for concurrent use.
type Runner struct {
	model       model.Model
	description model.Description
	progress    func(done, expected int)
	slots       chan struct{} // one token for each run under way

	mu             sync.Mutex
	done, expected int
}

// New returns a runner for m.
func New(m model.Model, opts Options) *Runner {
	if opts.Jobs <= 0 {
		opts.Jobs = runtime.GOMAXPROCS(0)
	}
	return &Runner{model: m, description: m.Describe(), progress: opts.Progress, slots: make(chan struct{}, opts.Jobs)}
}

// Model returns the model, so that an analysis can ask for its optional abilities.
func (r *Runner) Model() model.Model { return r.model }

// Describe returns the model's description.
func (r *Runner) Describe() model.Description { return r.description }

// Expect announces that at least n more runs will be asked for, so that the time
// left can be estimated across batches.
func (r *Runner) Expect(n int) { r.advance(0, n) }

// Done is the number of runs delivered so far.
func (r *Runner) Done() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.done
}

func (r *Runner) advance(finished, ahead int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.done += finished
	r.expected = max(r.expected, r.done+ahead)
	if r.progress != nil {
		r.progress(r.done, r.expected)
	}
}

// Run makes one run and fills in its statistics. It waits while every job is busy.
func (r *Runner) Run(ctx context.Context, req model.Request) (model.Run, error) {
	if err := r.description.CheckRequest(req); err != nil {
		return model.Run{}, err
	}
	select {
	case r.slots <- struct{}{}:
		defer func() { <-r.slots }()
	case <-ctx.Done():
		return model.Run{}, ctx.Err()
	}
	run, err := r.model.Run(ctx, req)
	if err != nil {
		return model.Run{}, err
	}
	if err := summarise(req, &run); err != nil {
		return model.Run{}, fmt.Errorf("%s: %w", r.description.Name, err)
	}
	if !req.KeepSeries {
		run.Series = nil
	}
	r.advance(1, 0)
	return run, nil
}

// summarise fills in the statistics of a run that ended well, or changes its
// outcome if its numbers cannot be used.
func summarise(req model.Request, run *model.Run) error {
	if run.Outcome != model.OK {
		return nil
	}
	if len(run.Series) != len(req.Outputs) {
		return fmt.Errorf("the model gave %d series for %d outputs", len(run.Series), len(req.Outputs))
	}
	var means, sds []float64
	for k, series := range run.Series {
		if len(series) != run.Steps {
			return fmt.Errorf("the model gave %d values of %q for %d steps", len(series), req.Outputs[k], run.Steps)
		}
		if run.Steps <= req.BurnIn {
			continue
		}
		kept := series[req.BurnIn:]
		mean, sd := stat.PopMeanStdDev(kept, nil)
		if notFinite(mean) || math.IsInf(sd, 0) || slices.ContainsFunc(kept, notFinite) {
			run.Outcome = model.NotFinite
			run.Detail = fmt.Sprintf("%s is too large to summarise", req.Outputs[k])
			if t := slices.IndexFunc(kept, notFinite); t >= 0 {
				run.Detail = fmt.Sprintf("%s is %v at step %d", req.Outputs[k], kept[t], req.BurnIn+t+1)
			}
			return nil
		}
		if math.IsNaN(sd) {
			sd = 0 // rounding took the variance of a constant below zero
		}
		means, sds = append(means, mean), append(sds, sd)
	}
	run.Mean, run.SD = means, sds
	return nil
}

func notFinite(x float64) bool { return x-x != 0 }
