package sloppy

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/space"
)

const (
	// Where paths change smoothly, a far shorter step costs nothing. It is taken if
	// the usual one leaves an error of over slightBend of the steepest slope.
	shortening, slightBend = 100, 0.02
	// faintNoise, as a share of the steepest slope squared, may be the rounding of printed numbers.
	faintNoise = 1e-3
)

// trial is the first few seeds of a path Hessian, at whole steps and half steps.
type trial struct {
	step   float64
	whole  []seedHessian
	slopes []float64 // by axis: the root of the diagonal, less its noise
	bends  []float64 // the error that the step leaves in each
	smooth bool      // paths come closer as the step shrinks, as chaotic ones do not
}

func (t trial) bent() bool { return slices.Max(t.bends) > slightBend*slices.Max(t.slopes) }

// chooseStep tries the reference's step, and a far shorter one if that may help.
func (ref *Reference) chooseStep(ctx context.Context, sp space.Space, mayShorten bool) (trial, error) {
	long, err := ref.try(ctx, sp, ref.settings.Step)
	if err != nil || !mayShorten || !long.smooth || !long.bent() {
		return long, err
	}
	short, err := ref.try(ctx, sp, long.step/shortening)
	if err != nil || !short.smooth || short.bent() {
		return long, err
	}
	for axis, slope := range short.slopes {
		if slope == 0 && long.slopes[axis] > 0 { // on one tread of a staircase
			return long, nil
		}
	}
	return short, nil
}

func (ref *Reference) try(ctx context.Context, sp space.Space, step float64) (t trial, err error) {
	axes, bases := len(sp.Axes), ref.seeds[:min(len(ref.seeds), halfStepSeeds)]
	t = trial{step: step, slopes: make([]float64, axes), bends: make([]float64, axes), smooth: true}
	probes := stencil(sp, ref.setup.Values, step)
	if t.whole, err = ref.differentiate(ctx, bases, axes, probes); err != nil {
		return t, err
	}
	var halves []probe
	for _, p := range probes {
		if half, ok := p.halved(sp, ref.setup.Values, 1); ok && !sp.Axes[p.axis].Discrete {
			halves = append(halves, half)
		}
	}
	half, err := ref.differentiate(ctx, bases, axes, halves)
	if err != nil {
		return t, err
	}
	noise := make([][2]float64, axes) // at whole steps and half steps
	for axis := range axes {
		var excesses []float64
		for s, h := range half {
			if w, n := t.whole[s], float64(len(half)); !w.missing[axis] && !h.missing[axis] {
				excesses, t.slopes[axis] = append(excesses, w.slope(axis)-h.slope(axis)), t.slopes[axis]+w.slope(axis)/n
				noise[axis] = [2]float64{noise[axis][0] + w.noise[axis]/n, noise[axis][1] + h.noise[axis]/n}
			}
		}
		if excesses != nil { // Richardson's rule for a one-sided difference, as far as every seed bears it out
			t.bends[axis] = 2 * min(math.Abs(stat.Mean(excesses, nil)), 2*max(slices.Min(excesses), -slices.Max(excesses), 0))
		}
	}
	faint := faintNoise * square(slices.Max(t.slopes))
	t.smooth = !slices.ContainsFunc(noise, func(n [2]float64) bool { return n[1] > max(n[0]/2, faint) })
	return t, nil
}

// addTruncation widens the intervals by the error of the step, and does not count
// a direction as resolved that it may have turned or made.
func (res *Result) addTruncation(bends []float64, axes []int) {
	var kept []float64
	for _, axis := range axes {
		kept = append(kept, bends[axis])
	}
	for k, v := range res.Eigenvectors {
		err := errorAlong(v, kept)
		if res.Path.Truncation = append(res.Path.Truncation, err); res.Low != nil {
			res.Low[k], res.High[k] = square(max(math.Sqrt(max(res.Low[k], 0))-err, 0)), square(math.Sqrt(max(res.High[k], 0))+err)
		}
	}
	for k := range res.Resolved {
		// An error near the slope's own size is too large for the angle, which is of first order in it.
		if square(2*res.Path.Truncation[k]) >= res.Eigenvalues[k] || res.angle(k, res.bias(res.Path.Truncation)) >= resolvedAngle {
			res.Resolved, res.Path.Bent = k, k == 0
			return
		}
	}
}
