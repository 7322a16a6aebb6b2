package manifold

import (
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/brink/brink/internal/dense"
)

// operator sets y to a symmetric matrix times x.
type operator func(y, x dense.Matrix[float64])

const (
	krylovBlock = 2 * dense.Block
	krylovSize  = 6 * krylovBlock // of the basis, before a restart
	maxRestarts = 60
	// residualTolerance is on |Ax − λx| for a matrix of norm 1. It is a few times
	// the rounding of the single-precision kernel.
	residualTolerance = 2e-6
)

var errNoConvergence = errors.New("the eigenvalues did not converge; widen the bandwidth")

// leading finds the count largest eigenvalues of an n × n operator, with their
// vectors, by restarted block Lanczos iteration. A block reads the matrix once for
// many vectors, and finds repeated eigenvalues, which symmetric data have.
func leading(n, count int, apply operator) (values []float64, vectors [][]float64, err error) {
	if n <= krylovSize {
		return leadingOfWhole(n, count, apply)
	}
	rng := rand.New(rand.NewPCG(2, 2))
	basis, image := dense.New[float64](n, krylovSize), dense.New[float64](n, krylovSize)
	projected, next := dense.New[float64](krylovSize, krylovSize), dense.New[float64](n, krylovBlock)
	for i := range next.Data {
		next.Data[i] = rng.Float64() - 0.5
	}
	for range maxRestarts {
		clear(projected.Data)
		var ritz dense.Matrix[float64]
		for size := krylovBlock; size <= krylovSize; size += krylovBlock {
			at := size - krylovBlock
			x, y := basis.Part(0, at, n, krylovBlock), image.Part(0, at, n, krylovBlock)
			x.Copy(1, orthonormalise(next, basis.Part(0, 0, n, at)))
			apply(y, x)
			dense.MulAdd(projected.Part(0, at, size, krylovBlock), basis.Part(0, 0, n, size).T(), y)
			values, ritz = eigen(projected.Part(0, 0, size, size))
			wanted := ritz.Part(0, 0, size, count)
			found := times(basis.Part(0, 0, n, size), wanted)
			if converged(values, found, times(image.Part(0, 0, n, size), wanted)) {
				return values[:count], columns(found), nil
			}
			next.Copy(1, y)
		}
		next = times(image, ritz.Part(0, 0, krylovSize, krylovBlock))
	}
	return nil, nil, errNoConvergence
}

func leadingOfWhole(n, count int, apply operator) ([]float64, [][]float64, error) {
	identity, whole := dense.New[float64](n, n), dense.New[float64](n, n)
	for i := range n {
		identity.Row(i)[i] = 1
	}
	apply(whole, identity)
	values, vectors := eigen(whole)
	return values[:count], columns(vectors.Part(0, 0, n, count)), nil
}

func converged(values []float64, x, ax dense.Matrix[float64]) bool {
	squares := make([]float64, x.Cols)
	for i := range x.Rows {
		for k, v := range x.Row(i) {
			r := ax.At(i, k) - values[k]*v
			squares[k] += r * r
		}
	}
	for _, s := range squares {
		if !(s < residualTolerance*residualTolerance) {
			return false
		}
	}
	return true
}

// orthonormalise returns an orthonormal basis for the part of x outside basis.
// The second round removes what rounding left of the first.
func orthonormalise(x, basis dense.Matrix[float64]) dense.Matrix[float64] {
	for range 2 {
		overlap := times(basis.T(), x)
		overlap.Copy(-1, overlap)
		dense.MulAdd(x, basis, overlap)
		squares, axes := eigen(times(x.T(), x))
		for i := range axes.Rows {
			for k, s := range squares {
				axes.Row(i)[k] /= math.Sqrt(max(s, 1e-15*squares[0], 1e-200))
			}
		}
		x = times(x, axes)
	}
	return x
}

func times(a, b dense.Matrix[float64]) dense.Matrix[float64] {
	c := dense.New[float64](a.Rows, b.Cols)
	dense.MulAdd(c, a, b)
	return c
}

// eigen decomposes the symmetric matrix given by a's upper triangle, which must
// be finite. The values fall, and the vectors are columns.
func eigen(a dense.Matrix[float64]) (values []float64, vectors dense.Matrix[float64]) {
	n := a.Rows
	negated := mat.NewSymDense(n, nil)
	for i := range n {
		for j := i; j < n; j++ {
			negated.SetSym(i, j, -a.At(i, j))
		}
	}
	var e mat.EigenSym
	values, vectors = make([]float64, n), dense.New[float64](n, n)
	if !e.Factorize(negated, true) {
		return values, vectors
	}
	for i, v := range e.RawValues() {
		values[i] = -v
		mat.Row(vectors.Row(i), i, e.RawQ())
	}
	return values, vectors
}

func columns(m dense.Matrix[float64]) [][]float64 {
	out := make([][]float64, m.Cols)
	for j := range out {
		out[j] = make([]float64, m.Rows)
		for i := range m.Rows {
			out[j][i] = m.At(i, j)
		}
	}
	return out
}
