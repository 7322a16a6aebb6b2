package surrogate

import (
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/brink/brink/internal/dense"
	"github.com/brink/brink/internal/regress"
	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/manifold"
	"github.com/brink/brink/model"
)

// MaxOutputs is how many of the data's outputs a coordinate or a state may be made of.
const MaxOutputs = 33

// The most principal components of the vector in a combination, and fast modes in a curved one.
const maxScores, maxModes = 6, 8

// Workspace is about the number of 8-byte words that a fit holds for each sample.
func (d Data) Workspace() int {
	features := min(len(d.Outputs), MaxOutputs)
	if d.Vector.Name != "" {
		features += maxScores
	}
	return 16 + features + (curveDegree+1)*min(features-1, maxModes)
}

// combiner builds coordinates from several features: the outputs, and principal
// components of the vector.
type combiner struct {
	*samples
	within   model.Range
	names    []string
	features []series  // each mapped onto about −1 to 1
	widths   []float64 // that the features had
	usable   series    // 1 where a step to the next sample can be learnt from, else 0
	z        series    // the linear combination
	terms    []Term
}

// ofSlow has the terms in the slow state and the parameter that a step may depend on.
var ofSlow = Function{Powers: []int{5, 2}}

// combine finds the sum of features that evolves on its own. If the features u
// change as u′ = Au plus functions of the slow state, a left eigenvector of A is
// blind to every other mode, and so has no memory of them. The slow mode is the
// one that accounts for most of the first output. The result has no z if there is none.
func (s *samples) combine(within model.Range) *combiner {
	c := &combiner{samples: s, within: within}
	for k, name := range s.Outputs[:min(len(s.Outputs), MaxOutputs)] {
		c.add(name, s.output(k))
	}
	s.components(maxScores, c.add)
	n := len(c.features)
	if n < 2 {
		return c
	}
	c.usable = s.usableSteps(mixed(slices.Repeat([]float64{1}, n), c.features), within)
	// The nonlinear terms are first those of the output, then of the better coordinate.
	c.z = s.y
	for range 2 {
		slow, work := c.z.clone().toUnit(within), ofSlow.work()
		weights := slowMode(sumRows(n+ofSlow.size()-1, n, c.usable, func(row []*dense.Column, at int) []*dense.Column {
			row = slices.Delete(ofSlow.features(row, work, slow.column(at), s.p.column(at)), 1, 2) // the features span the slow state
			return columnsOf(slices.Insert(row, 0, columnsOf(nil, c.features, at)...), c.features, at+1)
		}), n)
		if weights == nil {
			return &combiner{}
		}
		var slope float64
		if c.z, slope = s.rescaled(mixed(weights, c.features), within, 1); c.z == nil {
			return c
		}
		c.terms = c.terms[:0]
		for k, name := range c.names {
			c.terms = append(c.terms, Term{name, 2 * slope * weights[k] / c.widths[k]})
		}
	}
	return c
}

func (c *combiner) add(name string, feature series) {
	if span := feature.span(0.001); span.Bounded() {
		c.names, c.features, c.widths = append(c.names, name), append(c.features, feature.toUnit(span)), append(c.widths, span.Max-span.Min)
	}
}

func columnsOf(dst []*dense.Column, all []series, at int) []*dense.Column {
	for _, s := range all {
		dst = append(dst, s.column(at))
	}
	return dst
}

// curveDegree is that of a weight in the slow state.
const curveDegree = 2

// curve bends the combination. The weights that cancel the fast modes change along the
// way from a well to its barrier, and fixed ones leave noise in the coordinate that
// lowers the barrier. So it adds to the slow state all that the fast modes will push it
// by as they decay, with weights that depend on where it is.
//
// The slow state is taken to be still meanwhile. Allowing for its own relaxation has no
// solution where that is as quick as theirs, as it may be deep in a well.
func (c *combiner) curve() series {
	if c.z == nil {
		return nil
	}
	slow := c.z.clone().toUnit(c.within)
	var terms []series
	for _, term := range c.fastModes(slow) {
		terms = append(terms, term)
		for range curveDegree {
			term = term.clone()
			for t, s := range slow {
				term[t] *= max(-1, min(s, 1)) // beyond the fit, the weights stay as they are
			}
			terms = append(terms, term)
		}
	}
	n, known, work := len(terms), ofSlow.size(), ofSlow.work()
	if n == 0 {
		return nil
	}
	steps := sumRows(known+n, n+1, c.usable, func(row []*dense.Column, at int) []*dense.Column {
		row = ofSlow.features(row, work, slow.column(at), c.p.column(at))
		return append(columnsOf(columnsOf(row, terms, at), terms, at+1), slow.column(at+1))
	}).Solve(1e-10)
	// If the terms step by A and push the slow state by b, they push it by (I − Aᵀ)⁻¹b in all.
	decay := mat.NewDense(n, n, nil)
	for j, weights := range steps[:n] {
		floats.Scale(-1, weights)
		weights[known+j]++
		decay.SetCol(j, weights[known:])
	}
	var push mat.VecDense
	if !stats.Finite(floats.Sum(steps[n])) || push.SolveVec(decay, mat.NewVecDense(n, steps[n][known:])) != nil {
		return nil
	}
	z, _ := c.rescaled(mixed(append(push.RawVector().Data, 1), append(terms, slow)), c.within, 1)
	return z
}

// fastModes are the principal components of what the slow state leaves unexplained of the features.
func (c *combiner) fastModes(slow series) (modes []series) {
	const sample = 2000
	n := len(c.features)
	lines := sumRows(2, n, c.usable, func(row []*dense.Column, at int) []*dense.Column {
		return columnsOf(append(row, dense.Ones, slow.column(at)), c.features, at)
	}).Solve(1e-12)
	var points [][]float64
	for t := 0; t < len(slow); t += 1 + len(slow)/sample {
		if c.usable[t] > 0 {
			point := make([]float64, n)
			for k, line := range lines {
				point[k] = c.features[k][t] - line[0] - line[1]*slow[t]
			}
			points = append(points, point)
		}
	}
	principal, _ := manifold.Principal(points, min(maxModes, n-1)) // an error leaves no axes
	for j, axis := range principal.Axes {
		floats.Scale(1/principal.Spread[j], axis)
		line := make([]float64, 2)
		for k, weight := range axis {
			floats.AddScaled(line, -weight, lines[k])
		}
		mode := mixed(append(axis, line[1]), append(slices.Clip(c.features), slow))
		floats.AddConst(line[0], mode)
		modes = append(modes, mode)
	}
	return modes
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
