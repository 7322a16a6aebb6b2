package solver

import (
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/brink/brink/internal/dense"
	"github.com/brink/brink/internal/lanes"
)

// zeros is mat.NewDense with at least one row and column, which gonum demands.
// A model with no states or no shocks so gets one that has no effect.
func zeros(rows, columns int) *mat.Dense { return mat.NewDense(max(rows, 1), max(columns, 1), nil) }

func addTo(m *mat.Dense, i, j int, v float64) { m.RawRowView(i)[j] += v }

// pick returns the given rows of m.
func pick(m *mat.Dense, rows []int) *mat.Dense {
	_, columns := m.Dims()
	picked := zeros(len(rows), columns)
	for i, r := range rows {
		picked.SetRow(i, m.RawRowView(r))
	}
	return picked
}

// product returns a·b. From about 32 rows and columns the vector kernel repays
// the copying that its padded rows need.
func product(a, b mat.Matrix) *mat.Dense {
	rows, inner := a.Dims()
	_, columns := b.Dims()
	if min(rows, inner, columns) < 32 || lanes.Bits() == 0 {
		var m mat.Dense
		m.Mul(a, b)
		return &m
	}
	c := dense.New[float64](rows, columns)
	dense.MulAdd(c, padded(a), padded(b))
	return mat.DenseCopyOf(view(c))
}

func padded(m mat.Matrix) dense.Matrix[float64] {
	p := dense.New[float64](m.Dims())
	view(p).Copy(m)
	return p
}

func view(m dense.Matrix[float64]) *mat.Dense {
	var v mat.Dense
	v.SetRawMatrix(blas64.General{Rows: m.Rows, Cols: m.Cols, Stride: m.Down, Data: m.Data})
	return &v
}
