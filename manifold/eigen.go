package manifold

import (
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/brink/brink/internal/dense"
)

// operator sets the krylovBlock columns of y to a symmetric matrix times those of x.
type operator func(y, x dense.Matrix[float64])

const (
	krylovBlock = 4
	// The size of the basis before a restart, and after it.
	krylovSize, krylovKept = 64, 24
	maxRestarts            = 200
	// residualTolerance is on |Ax − λx| for a matrix of norm 1.
	residualTolerance = 2e-6
)

var errNoConvergence = errors.New("the eigenvalues did not converge; widen the bandwidth")

// leading finds the count largest eigenvalues of an operator, with their vectors, by
// block Lanczos iteration with thick restarts. A block reads the matrix once for
// several vectors, and finds the repeated eigenvalues that symmetric data have. The
// guess is for the first vector.
func leading(guess []float64, count int, apply operator) (values []float64, vectors [][]float64, err error) {
	n := len(guess)
	if n <= krylovSize+krylovBlock {
		return leadingOfWhole(n, count, apply)
	}
	rng := rand.New(rand.NewPCG(2, 2))
	basis, projected := dense.New[float64](n, krylovSize), dense.New[float64](krylovSize, krylovSize)
	x, y := dense.New[float64](n, krylovBlock), dense.New[float64](n, krylovBlock)
	for i, g := range guess {
		copy(y.Row(i), []float64{g, rng.Float64() - 0.5, rng.Float64() - 0.5, rng.Float64() - 0.5})
	}
	for size, restarts := 0, 0; restarts < maxRestarts; {
		// The second round removes what rounding left of the first.
		normalise(x, y)
		removeSpan(x, basis.Part(0, 0, n, size))
		normalise(y, x)
		x, y = y, x
		basis.Part(0, size, n, krylovBlock).Copy(1, x)
		apply(y, x)
		size += krylovBlock
		projected.Part(0, size-krylovBlock, size, krylovBlock).Copy(1, removeSpan(y, basis.Part(0, 0, n, size)).T())
		if size < count || restarts > 0 && size < krylovSize {
			continue
		}
		values, ritz := eigen(projected.Part(0, 0, size, size))
		if converged(times(y.T(), y), ritz.Part(size-krylovBlock, 0, krylovBlock, count)) {
			return values[:count], columns(times(basis.Part(0, 0, n, size), ritz.Part(0, 0, size, count))), nil
		}
		if size == krylovSize {
			size, restarts = krylovKept, restarts+1
			basis.Part(0, 0, n, size).Copy(1, times(basis, ritz.Part(0, 0, krylovSize, size)))
			clear(projected.Data)
			for k, value := range values[:size] {
				projected.Row(k)[k] = value
			}
		}
	}
	return nil, nil, errNoConvergence
}

func leadingOfWhole(n, count int, apply operator) ([]float64, [][]float64, error) {
	whole, x, y := dense.New[float64](n+krylovBlock, n), dense.New[float64](n, krylovBlock), dense.New[float64](n, krylovBlock)
	for at := 0; at < n; at += krylovBlock {
		clear(x.Data)
		for k := range min(krylovBlock, n-at) {
			x.Row(at + k)[k] = 1
		}
		apply(y, x)
		whole.Part(at, 0, krylovBlock, n).Copy(1, y.T())
	}
	values, vectors := eigen(whole.Part(0, 0, n, n))
	return values[:count], columns(vectors.Part(0, 0, n, count)), nil
}

// converged takes the Gram matrix of the part of the last product that lies outside the
// basis, and the last rows of the Ritz vectors. Their product is each one's residual.
func converged(gram, last dense.Matrix[float64]) bool {
	mixed := times(gram, last)
	for k := range last.Cols {
		var square float64
		for i := range last.Rows {
			square += last.At(i, k) * mixed.At(i, k)
		}
		if !(square < residualTolerance*residualTolerance) {
			return false
		}
	}
	return true
}

// removeSpan takes from x its part along an orthonormal basis, and returns xᵀ·basis.
func removeSpan(x, basis dense.Matrix[float64]) dense.Matrix[float64] {
	overlap, negated := times(x.T(), basis), dense.New[float64](basis.Cols, x.Cols)
	negated.Copy(-1, overlap.T())
	dense.MulAdd(x, basis, negated)
	return overlap
}

// normalise sets dst to an orthonormal basis for the columns of x.
func normalise(dst, x dense.Matrix[float64]) {
	squares, axes := eigen(times(x.T(), x))
	for i := range axes.Rows {
		for k, s := range squares {
			axes.Row(i)[k] /= math.Sqrt(max(s, 1e-15*squares[0], 1e-200))
		}
	}
	clear(dst.Data)
	dense.MulAdd(dst, x, axes)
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
