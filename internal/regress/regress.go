// Package regress solves weighted least squares from running sums. Sums over
// groups of rows add up, so cross-validation and the bootstrap need no second
// pass over the data.
package regress

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/brink/brink/internal/dense"
)

// Sums hold XᵀWX, XᵀWY and YᵀWY. They are not safe for concurrent use.
type Sums struct {
	inputs int
	gram   dense.Matrix[float64] // of the rows (x, y), in its upper triangle
	// Single rows wait in these columns, the last for their weights, to be summed together.
	queue   []*dense.Column
	waiting int
}

// New returns empty sums for the given numbers of inputs and targets.
func New(inputs, targets int) *Sums {
	n := inputs + targets
	return &Sums{inputs: inputs, gram: dense.Matrix[float64]{Rows: n, Cols: n, Down: n, Across: 1, Data: make([]float64, n*n)}}
}

// AddColumns takes in a batch of rows: the inputs' columns and then the targets'.
// Even rows of no weight must be finite.
func (s *Sums) AddColumns(columns []*dense.Column, weight *dense.Column) {
	dense.AddDots(s.gram, columns[:s.gram.Cols], weight)
}

// Add takes in one row.
func (s *Sums) Add(x, y []float64, weight float64) {
	if s.queue == nil {
		s.queue = dense.Columns(s.gram.Cols + 1)
	}
	for j, v := range x[:s.inputs] {
		s.queue[j][s.waiting] = v
	}
	for j, v := range y {
		s.queue[s.inputs+j][s.waiting] = v
	}
	s.queue[s.gram.Cols][s.waiting] = weight
	if s.waiting++; s.waiting == dense.Height {
		s.flush()
	}
}

func (s *Sums) flush() {
	if s.waiting > 0 {
		weight := s.queue[s.gram.Cols]
		clear(weight[s.waiting:])
		s.AddColumns(s.queue, weight)
		s.waiting = 0
	}
}

// At is the weighted sum of the products of two columns, the targets' after the inputs'.
func (s *Sums) At(i, j int) float64 {
	s.flush()
	return s.gram.At(min(i, j), max(i, j))
}

// Combine adds up groups, each counted the given number of times.
func Combine(groups []*Sums, count func(group int) float64) *Sums {
	total := New(groups[0].inputs, groups[0].gram.Cols-groups[0].inputs)
	for g, s := range groups {
		s.flush()
		floats.AddScaled(total.gram.Data, count(g), s.gram.Data)
	}
	return total
}

// Total adds up groups.
func Total(groups []*Sums) *Sums { return Combine(groups, func(int) float64 { return 1 }) }

// Solve returns the weights of the inputs for each target. Each input's sum of
// squares is raised by the share ridge. Sums that are not finite give NaN.
func (s *Sums) Solve(ridge float64) [][]float64 {
	all := make([]int, s.inputs)
	for i := range all {
		all[i] = i
	}
	return s.SolveWith(all, ridge)
}

// SolveWith is Solve with only the numbered inputs. The others get weight zero.
func (s *Sums) SolveWith(used []int, ridge float64) [][]float64 {
	n, targets := len(used), s.gram.Cols-s.inputs
	a := blas64.Symmetric{Uplo: blas.Upper, N: n, Stride: n, Data: make([]float64, n*n)}
	b := blas64.General{Rows: n, Cols: targets, Stride: targets, Data: make([]float64, n*targets)}
	for i, row := range used {
		for j, column := range used[i:] {
			a.Data[i*n+i+j] = s.At(row, column)
		}
		a.Data[i*n+i] = a.Data[i*n+i]*(1+ridge) + 1e-300 // an input that is always zero gets weight zero
		copy(b.Data[i*targets:], s.gram.Row(row)[s.inputs:])
	}
	if factor, ok := lapack64.Potrf(a); ok {
		lapack64.Potrs(factor, b)
	} else {
		floats.Scale(math.NaN(), b.Data)
	}
	weights := make([][]float64, targets)
	for k := range weights {
		weights[k] = make([]float64, s.inputs)
		for i, row := range used {
			weights[k][row] = b.Data[i*targets+k]
		}
	}
	return weights
}

// Residual is the weighted sum of squared errors that weights leave in a target.
func (s *Sums) Residual(target int, weights []float64) float64 {
	y := s.inputs + target
	sum := s.At(y, y)
	for i, w := range weights {
		row := s.gram.Row(i)
		sum += w * (w*row[i] + 2*floats.Dot(row[i+1:s.inputs], weights[i+1:]) - 2*row[y])
	}
	return sum
}
