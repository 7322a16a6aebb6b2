// Package ridge fits linear models with an intercept and a penalty on the slopes.
package ridge

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/internal/dense"
)

// Design is a set of inputs, factorised once so that many targets can be fitted.
type Design struct {
	x      *mat.Dense // centred, and scaled so that each column has unit mean square
	scale  []float64
	factor mat.Cholesky
}

// New prepares finite inputs, one row per observation. The penalty is positive,
// and is worth that many observations in which the input had no effect.
func New(rows [][]float64, penalty float64) *Design {
	n, p := len(rows), len(rows[0])
	x := dense.New[float64](n, p)
	d := &Design{x: mat.NewDense(n, x.Down, x.Data).Slice(0, n, 0, p).(*mat.Dense), scale: make([]float64, p)}
	column := make([]float64, n)
	for j := range p {
		for i, row := range rows {
			column[i] = row[j]
		}
		if floats.Min(column) == floats.Max(column) {
			continue // an input that never varies gets slope 0
		}
		mean, sd := stat.PopMeanStdDev(column, nil)
		d.scale[j] = 1 / sd
		floats.AddConst(-mean, column)
		floats.Scale(d.scale[j], column)
		d.x.SetCol(j, column)
	}
	sums := dense.Gram(x)
	gram := mat.NewSymDense(p, nil)
	for j := range p {
		copy(gram.RawSymmetric().Data[j*p+j:], sums.Row(j)[j:])
		gram.SetSym(j, j, gram.At(j, j)+penalty)
	}
	if !d.factor.Factorize(gram) {
		// Only inputs beyond the arithmetic's range get here. They explain nothing.
		d.x.Zero()
		clear(d.scale)
		ones := make([]float64, p)
		floats.AddConst(1, ones)
		d.factor.Factorize(mat.NewDiagDense(p, ones))
	}
	return d
}

// Fit is a fitted model.
type Fit struct {
	Slopes []float64 // per unit of each input
	// Unexplained is the share of the target's variance that is left: 1 − R².
	Unexplained float64
	variance    float64 // of a residual
}

// Fit regresses y on the inputs.
func (d *Design) Fit(y []float64) Fit {
	n, p := d.x.Dims()
	centred := mat.NewVecDense(n, append([]float64(nil), y...))
	floats.AddConst(-stat.Mean(y, nil), centred.RawVector().Data)
	var moments, slopes, residuals mat.VecDense
	moments.MulVec(d.x.T(), centred)
	_ = d.factor.SolveVecTo(&slopes, &moments) // only ever a warning of poor condition, which the penalty bounds
	residuals.MulVec(d.x, &slopes)
	residuals.SubVec(centred, &residuals)
	left := mat.Dot(&residuals, &residuals)
	fit := Fit{Slopes: slopes.RawVector().Data, variance: left / float64(max(n-p-1, 1))}
	if total := mat.Dot(centred, centred); total > 0 {
		fit.Unexplained = left / total
	}
	floats.Mul(fit.Slopes, d.scale)
	return fit
}

// StandardErrors of the slopes of fit, for independent residuals of one variance.
func (d *Design) StandardErrors(fit Fit) []float64 {
	var inverse mat.SymDense
	_ = d.factor.InverseTo(&inverse) // as in Fit
	errs := make([]float64, len(d.scale))
	for j := range errs {
		errs[j] = d.scale[j] * math.Sqrt(fit.variance*inverse.At(j, j))
	}
	return errs
}
