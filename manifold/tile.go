//go:build goexperiment.simd && go1.27

package manifold

import (
	"simd"

	"github.com/brink/brink/internal/dense"
)

// anyAbove reports whether any of the numbers exceeds least.
func anyAbove(x []float32, least float32) bool {
	var lanes [dense.Block]float32
	for row := 0; row < len(x); row += tileSize {
		top := simd.BroadcastFloat32s(least)
		for j := row; j < row+tileSize; j += top.Len() {
			top = top.Max(simd.LoadFloat32s(x[j:]))
		}
		top.Store(lanes[:])
		for _, v := range lanes[:top.Len()] {
			if v > least {
				return true
			}
		}
	}
	return false
}

// pack rounds a tile of kernel values to sixteen bits, two rows to a word.
func pack(words []uint32, values []float32) {
	top, half := simd.BroadcastFloat32s(levels), simd.BroadcastFloat32s(0.5)
	for row := 0; row < tileSize/2; row++ {
		for j := 0; j < tileSize; j += top.Len() {
			even := simd.LoadFloat32s(values[2*row*tileSize+j:]).MulAdd(top, half).Min(top).ConvertToInt32().ToBits()
			odd := simd.LoadFloat32s(values[(2*row+1)*tileSize+j:]).MulAdd(top, half).Min(top).ConvertToInt32().ToBits()
			even.Or(odd.ShiftAllLeft(16)).Store(words[row*tileSize+j:])
		}
	}
}

// multiplyBothWays adds T·x to byRow and Tᵀ·y to byColumn, in one pass over the tile T.
func multiplyBothWays(words *[tileWords]uint32, x, y *strip, byRow *rowSums, byColumn *strip) {
	low := simd.BroadcastUint32s(levels)
	n := low.Len()
	for i := 0; i < tileSize; i += 2 {
		row, upper, lower := (*[tileSize]uint32)(words[i/2*tileSize:]), &byRow[i], &byRow[i+1]
		u0, u1, u2, u3 := simd.BroadcastFloat32s(y[0][i]), simd.BroadcastFloat32s(y[1][i]), simd.BroadcastFloat32s(y[2][i]), simd.BroadcastFloat32s(y[3][i])
		l0, l1, l2, l3 := simd.BroadcastFloat32s(y[0][i+1]), simd.BroadcastFloat32s(y[1][i+1]), simd.BroadcastFloat32s(y[2][i+1]), simd.BroadcastFloat32s(y[3][i+1])
		for lane := 0; lane <= dense.Block-n; lane += n {
			a0, a1, a2, a3 := simd.LoadFloat32s(upper[0][lane:]), simd.LoadFloat32s(upper[1][lane:]), simd.LoadFloat32s(upper[2][lane:]), simd.LoadFloat32s(upper[3][lane:])
			b0, b1, b2, b3 := simd.LoadFloat32s(lower[0][lane:]), simd.LoadFloat32s(lower[1][lane:]), simd.LoadFloat32s(lower[2][lane:]), simd.LoadFloat32s(lower[3][lane:])
			for j := lane; j <= tileSize-n; j += dense.Block {
				both := simd.LoadUint32s(row[j : j+n])
				a, b := both.And(low).BitsToInt32().ConvertToFloat32(), both.ShiftAllRight(16).BitsToInt32().ConvertToFloat32()
				x0, x1, x2, x3 := simd.LoadFloat32s(x[0][j:j+n]), simd.LoadFloat32s(x[1][j:j+n]), simd.LoadFloat32s(x[2][j:j+n]), simd.LoadFloat32s(x[3][j:j+n])
				a0, a1, a2, a3 = a.MulAdd(x0, a0), a.MulAdd(x1, a1), a.MulAdd(x2, a2), a.MulAdd(x3, a3)
				b0, b1, b2, b3 = b.MulAdd(x0, b0), b.MulAdd(x1, b1), b.MulAdd(x2, b2), b.MulAdd(x3, b3)
				b.MulAdd(l0, a.MulAdd(u0, simd.LoadFloat32s(byColumn[0][j:j+n]))).Store(byColumn[0][j : j+n])
				b.MulAdd(l1, a.MulAdd(u1, simd.LoadFloat32s(byColumn[1][j:j+n]))).Store(byColumn[1][j : j+n])
				b.MulAdd(l2, a.MulAdd(u2, simd.LoadFloat32s(byColumn[2][j:j+n]))).Store(byColumn[2][j : j+n])
				b.MulAdd(l3, a.MulAdd(u3, simd.LoadFloat32s(byColumn[3][j:j+n]))).Store(byColumn[3][j : j+n])
			}
			a0.Store(upper[0][lane:])
			a1.Store(upper[1][lane:])
			a2.Store(upper[2][lane:])
			a3.Store(upper[3][lane:])
			b0.Store(lower[0][lane:])
			b1.Store(lower[1][lane:])
			b2.Store(lower[2][lane:])
			b3.Store(lower[3][lane:])
		}
	}
}
