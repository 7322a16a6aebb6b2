package manifold

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/internal/dense"
)

// tileSize keeps a tile in the second-level cache between its two uses. It is no
// power of two, which would put a column's elements in the same cache set.
const tileSize = 14 * dense.Block

// kernel is the Gaussian kernel of n points, as the tiles on and below its diagonal.
type kernel struct {
	n     int
	tiles []tile
}

type tile struct {
	row, column int
	dense.Matrix[float32]
}

// newKernel gets each exponent from one product, −|a−b|² = (2a, −|a|², −1)·(b, 1, |b|²).
func newKernel(points [][]float64, bandwidth float64) *kernel {
	n, d := len(points), len(points[0])
	left, right := dense.New[float32](n, d+2), dense.New[float32](d+2, n)
	centre, p := meanOf(points), make([]float64, d)
	for i := range points {
		floats.Scale(1/math.Sqrt(bandwidth), floats.SubTo(p, points[i], centre))
		for j, x := range p {
			left.Row(i)[j], right.Row(j)[i] = float32(2*x), float32(x)
		}
		square := float32(floats.Dot(p, p))
		left.Row(i)[d], right.Row(d)[i] = -square, 1
		left.Row(i)[d+1], right.Row(d + 1)[i] = -1, square
	}
	k := &kernel{n: n}
	for i := 0; i < n; i += tileSize {
		for j := 0; j <= i; j += tileSize {
			t := tile{i, j, dense.New[float32](min(tileSize, n-i), min(tileSize, n-j))}
			clear(t.Data) // a fresh page that is read before it is written faults twice
			dense.MulAdd(t.Matrix, left.Part(i, 0, t.Rows, d+2), right.Part(0, j, d+2, t.Cols))
			dense.Exp(t.Data)
			k.tiles = append(k.tiles, t)
		}
	}
	return k
}

func meanOf(points [][]float64) []float64 {
	mean := make([]float64, len(points[0]))
	for _, p := range points {
		floats.Add(mean, p)
	}
	floats.Scale(1/float64(len(points)), mean)
	return mean
}

// timesVector is K·x.
func (k *kernel) timesVector(x []float64) []float64 {
	single, y := make([]float32, dense.Padded(k.n)), make([]float64, k.n)
	for i, v := range x {
		single[i] = float32(v)
	}
	var byRow, byColumn [tileSize]float32
	for _, t := range k.tiles {
		clear(byColumn[:])
		dense.BothWays(t.Matrix, single[t.column:], single[t.row:], byRow[:], byColumn[:])
		for i, v := range byRow[:t.Rows] {
			y[t.row+i] += float64(v)
		}
		for j := 0; j < t.Cols && t.row != t.column; j++ {
			y[t.column+j] += float64(byColumn[j])
		}
	}
	return y
}

// scaled is the operator x → S·K·S·x, where S is the diagonal matrix of scale.
func (k *kernel) scaled(scale []float64) operator {
	return func(y, x dense.Matrix[float64]) {
		in, out := dense.New[float32](k.n, x.Cols), dense.New[float32](k.n, x.Cols)
		for i, s := range scale {
			for j, v := range x.Row(i) {
				in.Row(i)[j] = float32(s * v)
			}
		}
		for _, t := range k.tiles {
			dense.MulAdd(out.Part(t.row, 0, t.Rows, x.Cols), t.Matrix, in.Part(t.column, 0, t.Cols, x.Cols))
			if t.row != t.column {
				dense.MulAdd(out.Part(t.column, 0, t.Cols, x.Cols), t.T(), in.Part(t.row, 0, t.Rows, x.Cols))
			}
		}
		for i, s := range scale {
			for j, v := range out.Row(i) {
				y.Row(i)[j] = s * float64(v)
			}
		}
	}
}
