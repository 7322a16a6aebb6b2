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

// maxCombined is how many other outputs a coordinate may be made of.
const maxCombined = 32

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
	for k, name := range s.Outputs[:min(len(s.Outputs), 1+maxCombined)] {
		c.add(name, s.output(k))
	}
	s.components(6, c.add)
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

// curveDegree is that of a weight in the slow state. A cubic changes nothing more.
const curveDegree = 2

// curve bends the combination. The weights that cancel the fast modes change along the
// way from a well to its barrier, and fixed ones leave noise in the coordinate that
// lowers the barrier. So it adds each fast mode, with a weight that is a function of the
// slow state, such that none of these terms helps to predict the coordinate's next step.
func (c *combiner) curve() series {
	if c.z == nil {
		return nil
	}
	slow := c.z.clone().toUnit(c.within)
	var terms []series
	for _, fast := range c.fastModes(slow) {
		terms = append(terms, fast)
		for range curveDegree {
			fast = fast.clone()
			floats.Mul(fast, slow)
			terms = append(terms, fast)
		}
	}
	n, known, work := len(terms), ofSlow.size(), ofSlow.work()
	if n == 0 {
		return nil
	}
	// Each round is a Newton step that takes the slow state to be still, against the fast modes.
	for range 3 {
		steps := sumRows(known+n, n+1, c.usable, func(row []*dense.Column, at int) []*dense.Column {
			row = ofSlow.features(row, work, slow.column(at), c.p.column(at))
			return append(columnsOf(columnsOf(row, terms, at), terms, at+1), slow.column(at+1))
		}).Solve(1e-10)
		decay := mat.NewDense(n, n, nil)
		for j, weights := range steps[:n] {
			decay.SetCol(j, weights[known:])
			decay.Set(j, j, decay.At(j, j)-1)
		}
		var shift mat.VecDense
		if !stats.Finite(floats.Sum(steps[n])) || shift.SolveVec(decay, mat.NewVecDense(n, steps[n][known:])) != nil {
			return nil
		}
		shift.ScaleVec(-1, &shift)
		slow = mixed(append(shift.RawVector().Data, 1), append(terms, slow))
	}
	z, _ := c.rescaled(slow, c.within, 1)
	return z
}

// fastModes are the principal components of what the slow state leaves unexplained of the features.
func (c *combiner) fastModes(slow series) (modes []series) {
	const most, sample = 8, 2000
	cubic, n := Function{Powers: []int{4}}, len(c.features)
	work := cubic.work()
	fitted := sumRows(cubic.size(), n, c.usable, func(row []*dense.Column, at int) []*dense.Column {
		return columnsOf(cubic.features(row, work, slow.column(at), dense.Ones), c.features, at)
	}).Solve(1e-12)
	var points [][]float64
	for t := 0; t < len(slow); t += 1 + len(slow)/sample {
		if c.usable[t] > 0 {
			point := make([]float64, n)
			for k, feature := range c.features {
				cubic.Weights = fitted[k]
				point[k] = feature[t] - cubic.at(slow[t], 0)
			}
			points = append(points, point)
		}
	}
	principal, _ := manifold.Principal(points, min(most, n-1)) // an error leaves no axes
	for j, axis := range principal.Axes {
		floats.Scale(1/principal.Spread[j], axis)
		cubic.Weights = make([]float64, cubic.size())
		for k, weight := range axis {
			floats.AddScaled(cubic.Weights, -weight, fitted[k])
		}
		modes = append(modes, mixed(append(axis, 1), append(slices.Clip(c.features), cubic.along(slow))))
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
