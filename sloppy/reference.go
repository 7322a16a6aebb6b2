package sloppy

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/internal/memory"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
)

// The settings of Naumann-Woleske et al. (2021) for agent-based models.
const (
	DefaultStep     = 0.1
	PaperSeeds      = 20
	DefaultLogShift = 1e7
)

// PathSettings adjust the path loss. The zero value is the paper's choice for one output.
type PathSettings struct {
	// Step is that of the finite differences, in coordinates. Zero means DefaultStep,
	// which [Path] shortens if the response is smooth and bends within it.
	Step float64 `json:"step"`
	// LogShift, if not zero, replaces each output y by ln(y + LogShift).
	LogShift float64 `json:"log_shift,omitzero"`
	// Observe, if not nil, sees every run in the order asked for.
	Observe func(model.Request, model.Run) `json:"-"`
}

// Scale says what an output's differences were divided by.
type Scale struct {
	Output string  `json:"output"`
	By     string  `json:"by"`    // "mean", seed by seed, or "sd" when the mean is near 0
	Value  float64 `json:"value"` // averaged over seeds
}

// Reference is the model's paths at one point, from which the path loss is
// measured: half the mean square of the differences, each over its output's scale.
type Reference struct {
	runner   *runner.Runner
	setup    model.Setup
	settings PathSettings

	seeds   []baseline // those whose run at the point can be used
	outputs []int      // likewise, as places in setup.Outputs
	scales  []Scale
	leftOut []Omission
	start   Move
	runs    int // so far
}

// baseline is one seed's run at the reference point.
type baseline struct {
	replicate int
	paths     [][]float64 // by output of the setup, after the burn-in
	scale     []float64
}

// NewReference runs the model at setup.Values with each seed.
func NewReference(ctx context.Context, r *runner.Runner, setup model.Setup, settings PathSettings) (*Reference, error) {
	d := r.Describe()
	setup.Seeds = PathSeeds(d, setup)
	settings.Step = cmp.Or(settings.Step, DefaultStep)
	if err := cmp.Or(d.Check(setup), checkStep(settings.Step), settings.check(), checkHeld(setup, 0)); err != nil {
		return nil, err
	}
	ref := &Reference{runner: r, setup: setup, settings: settings}
	reqs := make([]model.Request, setup.Seeds)
	for s := range reqs {
		reqs[s] = ref.request(setup.Values, s)
	}
	var failed model.Run
	err := ref.each(ctx, reqs, func(s int, run model.Run, paths [][]float64) {
		if ref.start.add(d, reqs[s], run); paths == nil {
			failed = run
			return
		}
		ref.seeds = append(ref.seeds, baseline{replicate: s, paths: paths, scale: make([]float64, len(paths))})
	})
	if err != nil {
		return nil, err
	}
	if len(ref.seeds) == 0 {
		return nil, noBaseline(failed)
	}
	for k := range setup.Outputs {
		ref.chooseScale(k)
	}
	if len(ref.outputs) == 0 {
		return nil, errNoScale
	}
	return ref, nil
}

func noBaseline(run model.Run) error {
	if run.Outcome == model.OK {
		return fmt.Errorf("%w: every run at this point stopped within the burn-in (one after %d steps); shorten the burn-in", ErrNoHessian, run.Steps)
	}
	return fmt.Errorf("%w: no run at this point ended well (%s: %s); choose another point", ErrNoHessian, run.Outcome, cmp.Or(run.Detail, "no cause given"))
}

func checkStep(step float64) error {
	if !(step > 0 && step <= 10) {
		return fmt.Errorf("the finite-difference step is %v; it must be above 0 and at most 10", step)
	}
	return nil
}

func (s PathSettings) check() error {
	if !(s.LogShift >= 0) || math.IsInf(s.LogShift, 0) {
		return fmt.Errorf("the shift of the log transform is %v; it must be a positive number", s.LogShift)
	}
	return nil
}

func checkHeld(setup model.Setup, parameters int) error {
	held := (setup.Seeds+parameters)*len(setup.Outputs)*setup.Steps + (TimeBlocks+2)*setup.Seeds*parameters*parameters
	held += 2 * setup.Seeds * (parameters + 1) * (60 + len(setup.Values) + 2*len(setup.Outputs)) // the requests
	return memory.Check(held, "this Hessian", "seeds, steps, outputs or parameters")
}

func (ref *Reference) request(values []float64, replicate int) model.Request {
	req := ref.runner.Describe().Request(ref.setup, values, replicate)
	req.KeepSeries = true
	return req
}

// each makes the runs and hands over their paths in order: nil for a run that
// has none to compare.
func (ref *Reference) each(ctx context.Context, reqs []model.Request, take func(i int, run model.Run, paths [][]float64)) error {
	ref.runs += len(reqs)
	return ref.runner.Each(ctx, reqs, func(i int, run model.Run) error {
		if ref.settings.Observe != nil {
			ref.settings.Observe(reqs[i], run)
		}
		paths, err := ref.paths(run)
		take(i, run, paths)
		return err
	})
}

func (ref *Reference) paths(run model.Run) ([][]float64, error) {
	if run.Mean == nil {
		return nil, nil
	}
	paths := make([][]float64, len(ref.setup.Outputs))
	for k := range paths {
		paths[k] = run.Series[k][ref.setup.BurnIn:]
		shift := ref.settings.LogShift
		if shift == 0 {
			continue
		}
		if lowest := floats.Min(paths[k]); lowest <= -shift {
			return nil, fmt.Errorf("%s falls to %v, so ln(y + %v) does not exist; raise the shift of the log transform", ref.setup.Outputs[k], lowest, shift)
		}
		// The constant ln(shift) is left off, since it would swamp the differences.
		paths[k] = slices.Clone(paths[k])
		for t, y := range paths[k] {
			paths[k][t] = math.Log1p(y / shift)
		}
	}
	return paths, nil
}

// chooseScale divides output k by its mean, as the paper does, unless the mean is
// near 0. The choice is one for all seeds.
func (ref *Reference) chooseScale(k int) {
	offset := 0.0
	if ref.settings.LogShift != 0 {
		offset = math.Log(ref.settings.LogShift)
	}
	var level, variance float64
	var reachesBelow, reachesAbove, someMeanZero bool
	for _, b := range ref.seeds {
		mean, v := stat.PopMeanVariance(b.paths[k], nil)
		b.scale[k] = math.Abs(mean + offset)
		level += (mean + offset) / float64(len(ref.seeds))
		variance += max(v, 0) / float64(len(ref.seeds))
		reachesBelow = reachesBelow || floats.Min(b.paths[k])+offset < 0
		reachesAbove = reachesAbove || floats.Max(b.paths[k])+offset > 0
		someMeanZero = someMeanZero || b.scale[k] == 0
	}
	scale := Scale{Output: ref.setup.Outputs[k], By: "mean", Value: math.Abs(level)}
	if sd := math.Sqrt(variance); someMeanZero || reachesBelow && reachesAbove && math.Abs(level) < sd {
		if sd == 0 {
			ref.leftOut = append(ref.leftOut, Omission{Name: scale.Output, Reason: "it stays at 0 here, so its changes have no scale"})
			return
		}
		scale.By, scale.Value = "sd", sd
		for _, b := range ref.seeds {
			b.scale[k] = sd
		}
	}
	ref.outputs, ref.scales = append(ref.outputs, k), append(ref.scales, scale)
}

// Loss is the path loss of moving to values, over the seeds whose runs there
// can be compared. It is NaN if there are none.
func (ref *Reference) Loss(ctx context.Context, values []float64) (float64, error) {
	reqs := make([]model.Request, len(ref.seeds))
	for s, b := range ref.seeds {
		reqs[s] = ref.request(values, b.replicate)
	}
	var sum, terms float64
	err := ref.each(ctx, reqs, func(s int, _ model.Run, paths [][]float64) {
		if paths == nil {
			return
		}
		b := ref.seeds[s]
		for _, k := range ref.outputs {
			n := min(len(paths[k]), len(b.paths[k]))
			distance := floats.Distance(paths[k][:n], b.paths[k][:n], 2) / b.scale[k]
			sum += distance * distance / float64(2*n)
			terms++
		}
	})
	return sum / terms, err
}
