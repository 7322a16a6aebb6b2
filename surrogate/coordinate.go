package surrogate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/brink/brink/internal/regress"
	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/internal/suggest"
	"github.com/brink/brink/model"
)

// The coordinates that are built from the data, beside the outputs themselves.
const (
	// Combination is the sum of outputs and principal components of the vector in
	// which their fast fluctuations cancel. The components stand for its moments.
	Combination = "combination"
	// Diffusion is the first diffusion coordinate of the cumulative vector.
	Diffusion = "diffusion"
)

// Candidate is one possible coordinate. Each is rescaled to follow the first
// output, so that states and thresholds are in that output's units.
type Candidate struct {
	Name  string `json:"name"`
	Terms []Term `json:"terms,omitempty"` // of a Combination, which also has a constant
	// Memory is the autocorrelation of the residuals at each lag tried.
	Memory []Memory `json:"memory"`
	Lag    float64  `json:"lag"` // the best of them

	z     series
	frame SDE // the ranges only
	lag   int
}

// Term is one part of a combination.
type Term struct {
	Name   string  `json:"name"`
	Weight float64 `json:"weight"`
}

// Memory is the correlation between the residuals of successive lags. To first
// order it is the error in σ² that a lag twice as long would remove.
type Memory struct {
	Lag             float64 `json:"lag"`
	Autocorrelation float64 `json:"autocorrelation"`
	Error           float64 `json:"se"`
}

// excess is the part of the memory that neither chance nor a harmless 1% explains.
func (m Memory) excess() float64 { return max(0, math.Abs(m.Autocorrelation)-max(2.5*m.Error, 0.01)) }

func (m Memory) nearlyClean() bool { return m.excess() == 0 || math.Abs(m.Autocorrelation) < 0.1 }

func totalExcess(memory []Memory) (sum float64) {
	for _, m := range memory {
		sum += m.excess()
	}
	return sum
}

// feature is a named quantity that a coordinate may be made of.
type feature struct {
	name string
	series
}

// chooseCoordinate tests each candidate and returns the index of the one with the
// least memory. Among equals the plainest wins.
func chooseCoordinate(ctx context.Context, d Data, s SDESettings) ([]Candidate, int, error) {
	y := d.output(0)
	within := cmp.Or(s.Within, y.span(0.001))
	if !within.Bounded() {
		return nil, 0, fmt.Errorf("%w: %s does not vary", ErrTooFewData, d.Outputs[0])
	}
	var candidates []Candidate
	best, known := 0, []string{}
	for _, b := range coordinateBuilders(d, within) {
		if known = append(known, b.name); s.Coordinate != "" && s.Coordinate != b.name || ctx.Err() != nil {
			continue
		}
		c := Candidate{Name: b.name}
		if c.z, c.Terms = b.build(); c.z == nil {
			continue
		}
		span := c.z.span(0.001)
		c.frame = SDE{State: model.Between(max(span.Min, within.Min), min(span.Max, within.Max)), Parameter: d.ParameterRange()}
		if !c.frame.State.Bounded() || !c.chooseLag(d, s.Lag) {
			continue
		}
		if candidates = append(candidates, c); totalExcess(c.Memory) < 0.7*totalExcess(candidates[best].Memory) {
			best = len(candidates) - 1
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil, 0, ctx.Err()
	case s.Coordinate != "" && !slices.Contains(known, s.Coordinate):
		return nil, 0, suggest.Unknown("coordinate", s.Coordinate, known)
	case len(candidates) == 0:
		return nil, 0, fmt.Errorf("%w: no coordinate that follows %s has %d pairs of samples a lag apart", ErrTooFewData, d.Outputs[0], minPairs)
	}
	return candidates, best, nil
}

// chooseLag doubles the lag while it stays short against the relaxation time and
// the data can test it. It reports false if there are too few data.
func (c *Candidate) chooseLag(d Data, given int) bool {
	var lags []int
	for lag := max(given, 1); lag <= max(given, 1<<10); lag *= 2 {
		e := estimator{SDE: c.frame, groups: d.groups(), pairs: d.pairs(c.z, c.frame, lag, false)}
		var successive int
		for _, q := range e.pairs {
			if q.follows {
				successive++
			}
		}
		if successive < minPairs || len(lags) > 0 && 2*successive < len(e.pairs) {
			break
		}
		e.start(e.polynomial(6, 2), e.polynomial(3, 1))
		e.improve(1)
		r, speed := make([]float64, len(e.pairs)), 0.0
		for i, q := range e.pairs {
			r[i], _ = e.residual(q)
			_, slope, _ := e.Drift.shape(q.z, q.p)
			speed += math.Abs(slope) * q.h / float64(len(r))
		}
		m := Memory{Lag: float64(lag) * d.Step()}
		if m.Autocorrelation, m.Error = autocorrelation(e.pairs, r); !stats.Finite(m.Autocorrelation) || len(lags) > 0 && (speed > 0.5 || m.Error > 0.04) {
			break
		}
		if c.Memory, lags = append(c.Memory, m), append(lags, lag); given > 0 {
			break
		}
	}
	if len(lags) == 0 {
		return false
	}
	best := bestLag(c.Memory)
	c.lag, c.Lag = lags[best], c.Memory[best].Lag
	return true
}

// bestLag is the shortest from which on there is no memory, else the one with the
// least. If none is nearly clean, it is the shortest, which blurs the drift least.
func bestLag(memory []Memory) int {
	least := 0
	for i, m := range memory {
		if totalExcess(memory[i:]) == 0 {
			return i
		}
		if math.Abs(m.Autocorrelation) < math.Abs(memory[least].Autocorrelation) {
			least = i
		}
	}
	if !memory[least].nearlyClean() {
		return 0
	}
	return least
}

// builder makes a candidate's values, or nil if it does not suit the data.
type builder struct {
	name  string
	build func() (series, []Term)
}

// Of the other outputs, the first maxSingles are tried alone, and the first maxCombined together.
const maxSingles, maxCombined = 8, 32

func coordinateBuilders(d Data, within model.Range) []builder {
	y := d.output(0)
	var features []feature
	for k, name := range d.Outputs[:min(len(d.Outputs), 1+maxCombined)] {
		features = append(features, feature{name, d.output(k)})
	}
	outputs := slices.Clip(features)
	features = append(outputs, d.moments()...)
	builders := []builder{{d.Outputs[0], func() (series, []Term) { return y, nil }}}
	if len(outputs) > 1 || d.Vector.Name != "" {
		builders = append(builders, builder{Combination, func() (series, []Term) {
			return d.combine(append(outputs, d.componentFeatures(6)...), within)
		}})
	}
	for _, f := range features[1:min(len(features), maxSingles+1)] {
		builders = append(builders, builder{f.name, func() (series, []Term) { return d.following(f.series, within, 1), nil }})
	}
	if d.Vector.Name != "" {
		builders = append(builders, builder{Diffusion, func() (series, []Term) { return d.following(d.diffusionCoordinate(), within, 3), nil }})
	}
	return builders
}

// following maps x onto the first output by a polynomial of the given degree. It
// gives nil unless x accounts for most of that output.
func (d Data) following(x series, within model.Range, degree int) series {
	z, _ := d.rescaled(x, within, degree)
	return z
}

// rescaled is following, with the slope of the mapping at the middle of x's range.
func (d Data) rescaled(x series, within model.Range, degree int) (z series, slope float64) {
	span := x.span(0.001)
	if !span.Bounded() {
		return nil, 0
	}
	f, sums, y := Function{Powers: []int{degree + 1}}, regress.New(degree+1, 1), d.output(0)
	var row []float64
	for i := range x {
		for t, v := range x[i] {
			if stats.Finite(v) && within.Contains(y[i][t]) {
				row = f.features(row, unit(span, v), 0)
				sums.Add(row, []float64{unit(within, y[i][t])}, 1)
			}
		}
	}
	f.Weights = sums.Solve(1e-12)[0]
	if !(sums.Residual(0, f.Weights) < 0.3*sums.Residual(0, sums.SolveWith([]int{0}, 0)[0])) {
		return nil, 0
	}
	width := within.Max - within.Min
	return d.compute(func(i, t int) float64 {
		return within.Min + width*(f.at(unit(span, x[i][t]), 0)+1)/2
	}), f.Weights[1] * width / (span.Max - span.Min)
}

// combine finds the sum of features that evolves on its own. If the features u
// change as u′ = Au plus functions of the slow state, a left eigenvector of A is
// blind to every other mode, and so has no memory of them. The slow mode is the
// one that accounts for most of the first output.
func (d Data) combine(features []feature, within model.Range) (series, []Term) {
	var spans []model.Range
	features = slices.DeleteFunc(slices.Clone(features), func(f feature) bool {
		span := f.span(0.001)
		if span.Bounded() {
			spans = append(spans, span)
		}
		return !span.Bounded()
	})
	n, y, parameter := len(features), d.output(0), d.ParameterRange()
	if n < 2 {
		return nil, nil
	}
	var z series
	var terms []Term
	// The nonlinear terms are first those of the output, then of the better coordinate.
	for slow, round := y, 0; round < 2; slow, round = z, round+1 {
		sums, row, next := regress.New(n+6, n), make([]float64, n+6), make([]float64, n)
		for i, path := range d.Paths {
			for t := 0; t+1 < len(path.Time); t++ {
				for k, f := range features {
					row[k], next[k] = unit(spans[k], f.series[i][t]), unit(spans[k], f.series[i][t+1])
				}
				s, p := unit(within, slow[i][t]), unit(parameter, path.parameter(t))
				copy(row[n:], []float64{1, p, p * s, s * s, s * s * s, s * s * s * s})
				if within.Contains(y[i][t]) && stats.Finite(floats.Sum(row)+floats.Sum(next)) {
					sums.Add(row, next, 1)
				}
			}
		}
		weights := slowMode(sums, n)
		if weights == nil {
			return nil, nil
		}
		var slope float64
		z, slope = d.rescaled(d.compute(func(i, t int) (sum float64) {
			for k, f := range features {
				sum += weights[k] * unit(spans[k], f.series[i][t])
			}
			return sum
		}), within, 1)
		if z == nil {
			return nil, nil
		}
		terms = terms[:0]
		for k, f := range features {
			terms = append(terms, Term{f.name, 2 * slope * weights[k] / (spans[k].Max - spans[k].Min)})
		}
	}
	return z, terms
}

// slowMode returns the real left eigenvector of the fitted step that is most
// correlated with the first feature, or nil. Column n of the sums is the constant.
func slowMode(sums *regress.Sums, n int) []float64 {
	transposed := mat.NewDense(n, n, nil)
	for k, weights := range sums.Solve(1e-7) { // features may be exactly collinear
		if !stats.Finite(floats.Sum(weights)) {
			return nil
		}
		transposed.SetCol(k, weights[:n])
	}
	var eigen mat.Eigen
	if !eigen.Factorize(transposed, mat.EigenRight) {
		return nil
	}
	var vectors mat.CDense
	eigen.VectorsTo(&vectors)
	covariance := func(i, j int) float64 { return sums.At(i, j) - sums.At(i, n)*sums.At(j, n)/sums.At(n, n) }
	var best []float64
	var bestScore float64
	for k, value := range eigen.Values(nil) {
		w := make([]float64, n)
		for i := range w {
			w[i] = real(vectors.At(i, k))
		}
		var variance, withFirst float64
		for i := range w {
			withFirst += w[i] * covariance(i, 0)
			for j := range w {
				variance += w[i] * w[j] * covariance(i, j)
			}
		}
		if score := cmplx.Abs(value) * withFirst * withFirst / variance; imag(value) == 0 && variance > 1e-9*covariance(0, 0) && score > bestScore {
			best, bestScore = w, score
		}
	}
	return best
}
