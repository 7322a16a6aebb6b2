package sloppy

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
)

// TimeBlocks is how many stretches a run is cut into, to see whether the Hessian
// depends on the run's length or its burn-in.
const TimeBlocks = 8

// side is the paths on one side of a finite difference.
type side struct {
	probe
	paths [][]float64
}

// seedHessian is what one seed contributes.
type seedHessian struct {
	blocks    [TimeBlocks]*mat.SymDense // Σ JᵢJⱼ over each stretch of time
	samples   [TimeBlocks]int
	missing   []bool    // by axis: no run on either side could be used
	noise     []float64 // by axis: the part of the diagonal that is not a smooth response
	oneSided  int       // differences that lost a side to a failed run
	crossings []crossing
}

// jacobian builds one seed's derivatives, one axis at a time.
type jacobian struct {
	outputs []int
	rows    *mat.Dense // by axis, then time and output together
	base    baseline
	steps   int // that every run so far has in common
	seed    seedHessian
}

func (j *jacobian) start(base baseline) {
	axes, _ := j.rows.Dims()
	j.base, j.steps = base, len(base.paths[0])
	j.seed = seedHessian{missing: make([]bool, axes), noise: make([]float64, axes)}
	for i := range axes {
		j.seed.missing[i] = true
	}
	j.rows.Zero()
}

// differentiate fills the row of an axis from the sides that can be used: a
// central difference of two, or the difference of one from the centre.
func (j *jacobian) differentiate(axis int, sides []side, asked int) {
	if len(sides) == 0 {
		return
	}
	j.seed.missing[axis] = false
	central := len(sides) == 2
	if !central {
		j.seed.oneSided += asked - 1
		sides = append(sides, side{paths: j.base.paths})
	}
	a, b := sides[0], sides[1]
	j.steps = min(j.steps, len(a.paths[0]), len(b.paths[0]))
	row := j.rows.RawRowView(axis)
	for place, k := range j.outputs {
		weight := 1 / ((b.offset - a.offset) * j.base.scale[k])
		for t := range j.steps {
			row[t*len(j.outputs)+place] = (b.paths[k][t] - a.paths[k][t]) * weight
		}
		if central {
			j.seed.noise[axis] += j.scatter(a, b, k) * 2 * weight * weight / float64(len(j.outputs))
		}
	}
}

// scatter estimates the variance of the part of output k that differs between
// runs whatever the parameter did. It is read from how far the centre's path
// strays from the line between the two sides, which for a smooth response is of
// second order in the step.
func (j *jacobian) scatter(a, b side, k int) float64 {
	share := a.offset / (a.offset - b.offset)
	var sum, squares float64
	for t := range j.steps {
		stray := (1-share)*a.paths[k][t] + share*b.paths[k][t] - j.base.paths[k][t]
		sum += stray
		squares += stray * stray
	}
	n := float64(j.steps)
	return math.Max(squares/n-sum*sum/(n*n), 0) / (1 + share*share + (1-share)*(1-share))
}

// finish multiplies out the rows.
func (j *jacobian) finish() seedHessian {
	all := j.rows.RawMatrix()
	for b := range TimeBlocks {
		from, to := b*j.steps/TimeBlocks*len(j.outputs), (b+1)*j.steps/TimeBlocks*len(j.outputs)
		j.seed.blocks[b], j.seed.samples[b] = mat.NewSymDense(all.Rows, nil), to-from
		if to > from {
			var stretch mat.Dense
			stretch.SetRawMatrix(blas64.General{Rows: all.Rows, Cols: to - from, Stride: all.Stride, Data: all.Data[from:]})
			j.seed.blocks[b].SymOuterK(1, &stretch)
		}
	}
	return j.seed
}

// over is the seed's Hessian of the given axes, from stretches first to last-1.
func (s seedHessian) over(axes []int, first, last int) *mat.SymDense {
	sum := mat.NewSymDense(len(s.missing), nil)
	samples := 0
	for b := first; b < last; b++ {
		sum.AddSym(sum, s.blocks[b])
		samples += s.samples[b]
	}
	var h mat.SymDense
	h.SubsetSym(sum, axes)
	h.ScaleSym(1/float64(max(samples, 1)), &h)
	return &h
}

// diagonal is one entry of the seed's Hessian.
func (s seedHessian) diagonal(axis int) float64 {
	sum, samples := 0.0, 0
	for b, block := range s.blocks {
		sum, samples = sum+block.At(axis, axis), samples+s.samples[b]
	}
	return sum / float64(max(samples, 1))
}

// slope is the size of the paths' response along an axis, less their drifting apart.
func (s seedHessian) slope(axis int) float64 {
	return math.Sqrt(max(s.diagonal(axis)-s.noise[axis], 0))
}
