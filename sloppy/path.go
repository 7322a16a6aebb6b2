package sloppy

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
)

// PathLoss names the loss that compares runs step by step.
const PathLoss = "path"

// maxNoiseShare is how much of an eigenvalue may come from runs drifting apart
// before its direction no longer counts as resolved.
const maxNoiseShare = 0.5

// PathChecks say how the path Hessian was made and how far to trust it.
type PathChecks struct {
	Step     float64 `json:"step"`
	LogShift float64 `json:"log_shift,omitzero"`
	Scales   []Scale `json:"scales"`
	// Noise is the part of each eigenvalue that comes from runs drifting apart
	// whatever the parameters did.
	Noise []float64 `json:"noise"`
	// Truncation is the error of each √λ that half steps show to come from the size
	// of the step. Bent means that it keeps the leading direction from being resolved.
	Truncation []float64 `json:"truncation,omitempty"`
	Bent       bool      `json:"bent,omitzero"`
	// Jumps are the abrupt changes that differences span. LedByJumps means that
	// the largest eigenvalue measures them, and not a slope.
	Jumps      []Jump `json:"jumps"`
	LedByJumps bool   `json:"led_by_jumps"`
	// OneSided counts the differences taken from the centre because the run on
	// one side did not end well.
	OneSided int         `json:"one_sided"`
	Length   Convergence `json:"run_length"`
	BurnIn   Convergence `json:"burn_in"`
}

// Path is the Hessian of Naumann-Woleske et al. (2021) at setup.Values. It takes
// two runs for each parameter and seed, and one more for each seed. The first few
// seeds are run at half steps too, which show the error of the step.
func Path(ctx context.Context, r *runner.Runner, setup model.Setup, sp space.Space, settings PathSettings) (*Result, error) {
	d := r.Describe()
	setup.Seeds = PathSeeds(d, setup)
	if err := cmp.Or(d.Check(setup), checkHeld(setup, len(sp.Axes)), checkInside(sp, setup.Values)); err != nil {
		return nil, err
	}
	r.Expect(PathCost(d, setup, sp) + 2*len(sp.Axes)*min(setup.Seeds, halfStepSeeds))
	ref, err := NewReference(ctx, r, setup, settings)
	if err != nil {
		return nil, err
	}
	t, err := ref.chooseStep(ctx, sp, settings.Step == 0)
	if err != nil {
		return nil, err
	}
	rest, err := ref.differentiate(ctx, ref.seeds[len(t.whole):], len(sp.Axes), stencil(sp, setup.Values, t.step))
	if err != nil {
		return nil, err
	}
	return ref.result(sp, t.step, append(t.whole, rest...), t.bends)
}

// PathSeeds is the number of seeds that Path uses.
func PathSeeds(d model.Description, setup model.Setup) int {
	if d.Deterministic {
		return cmp.Or(setup.Seeds, 1)
	}
	return cmp.Or(setup.Seeds, PaperSeeds)
}

// PathCost is the most runs that a [Reference] and its Hessian make.
func PathCost(d model.Description, setup model.Setup, sp space.Space) int {
	return (2*len(sp.Axes) + 1) * PathSeeds(d, setup)
}

// Hessian differentiates the loss along the axes of sp, with the same seed on
// both sides of each difference. Unlike [Path], it does not check its step.
func (ref *Reference) Hessian(ctx context.Context, sp space.Space) (*Result, error) {
	if err := cmp.Or(checkHeld(ref.setup, len(sp.Axes)), checkInside(sp, ref.setup.Values)); err != nil {
		return nil, err
	}
	all, err := ref.differentiate(ctx, ref.seeds, len(sp.Axes), stencil(sp, ref.setup.Values, ref.settings.Step))
	if err != nil {
		return nil, err
	}
	return ref.result(sp, ref.settings.Step, all, nil)
}

// result puts the seeds together. Bends are the errors that the step leaves in the slopes, by axis, if they are known.
func (ref *Reference) result(sp space.Space, step float64, all []seedHessian, bends []float64) (_ *Result, err error) {
	res := &Result{
		Loss:    PathLoss,
		LeftOut: slices.Clone(ref.leftOut),
		Runs:    ref.runs,
		Path:    &PathChecks{Step: step, LogShift: ref.settings.LogShift, Scales: ref.scales},
		Setup:   ref.setup,
		start:   ref.start,
	}
	missing := make([][]bool, len(all))
	for i, s := range all {
		missing[i] = s.missing
	}
	axes, complete := res.keepComplete(sp, missing)
	if len(complete) == 0 {
		return nil, errNoNeighbours
	}
	var seeds []seedHessian
	for _, i := range complete {
		seeds = append(seeds, all[i])
		res.Path.OneSided += all[i].oneSided
	}
	res.Seeds = len(seeds)
	samples := samplesOver(seeds, axes, 0, TimeBlocks)
	if res.Spectrum, err = NewSpectrum(space.Space{Axes: res.Axes}.Names(), meanOf(samples)); err != nil {
		return nil, err
	}
	if !ref.runner.Describe().Deterministic {
		res.addSamplingError(samples)
	}
	res.addNoise(seeds, axes)
	res.addCrossings(seeds, axes)
	for k := 0; k < res.Resolved; k++ {
		if res.Tied(k) {
			res.Resolved = k
		}
	}
	if bends != nil {
		res.addTruncation(bends, axes)
	}
	res.addConvergence(seeds, axes)
	return res, nil
}

// Tied reports whether eigenvalue k of a path Hessian is within the finite
// differences' own error of the next, so that any mixture of their directions is as stiff.
func (res *Result) Tied(k int) bool {
	return k+1 < len(res.Eigenvalues) && res.Eigenvalues[k+1] > (1-square(min(res.Path.Step, DefaultStep)))*res.Eigenvalues[k]
}

// differentiate streams the runs seed by seed, so that it holds one Jacobian at a time.
func (ref *Reference) differentiate(ctx context.Context, bases []baseline, axes int, probes []probe) ([]seedHessian, error) {
	var reqs []model.Request
	for _, b := range bases {
		for _, p := range probes {
			reqs = append(reqs, ref.request(p.values, b.replicate))
		}
	}
	j := jacobian{outputs: ref.outputs, rows: mat.NewDense(axes, len(ref.outputs)*(ref.setup.Steps-ref.setup.BurnIn), nil)}
	var seeds []seedHessian
	var sides []side
	asked, scatter := 0, ref.usualScatter()
	err := ref.each(ctx, reqs, func(i int, _ model.Run, paths [][]float64) {
		at := i % len(probes)
		if at == 0 {
			j.start(bases[i/len(probes)])
		}
		if asked++; paths != nil {
			sides = append(sides, side{probes[at], paths})
		}
		last := at == len(probes)-1
		if last || probes[at+1].axis != probes[at].axis {
			j.seed.crossings = append(j.seed.crossings, ref.crossings(j.base, sides, scatter)...)
			j.differentiate(probes[at].axis, sides, asked)
			sides, asked = nil, 0
		}
		if last {
			seeds = append(seeds, j.finish())
		}
	})
	return seeds, err
}

// addNoise projects each axis's noise on the eigenvectors. Runs along different
// axes drift independently, so the noise term is diagonal.
func (res *Result) addNoise(seeds []seedHessian, axes []int) {
	for k, v := range res.Eigenvectors {
		noise := 0.0
		for _, s := range seeds {
			for place, i := range axes {
				noise += v[place] * v[place] * s.noise[i] / float64(len(seeds))
			}
		}
		res.Path.Noise = append(res.Path.Noise, noise)
		if noise > maxNoiseShare*res.Eigenvalues[k] {
			res.Resolved = min(res.Resolved, k)
		}
	}
}

func samplesOver(seeds []seedHessian, axes []int, first, last int) []*mat.SymDense {
	samples := make([]*mat.SymDense, len(seeds))
	for i, s := range seeds {
		samples[i] = s.over(axes, first, last)
	}
	return samples
}

func meanOf(samples []*mat.SymDense) *mat.SymDense {
	mean := mat.NewSymDense(samples[0].SymmetricDim(), nil)
	for _, h := range samples {
		mean.AddSym(mean, h)
	}
	mean.ScaleSym(1/float64(len(samples)), mean)
	return mean
}
