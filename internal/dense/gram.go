//go:build goexperiment.simd && go1.27

package dense

import "simd"

// Gram returns xᵀx in the upper triangle of a new matrix, for an x made by [New].
// Each product is rounded before it is added, in the order of the rows, so the
// sums are those of the plain loop on every processor.
func Gram(x Matrix[float64]) Matrix[float64] {
	g, zeros := New[float64](x.Cols, x.Cols), make([]float64, x.Down)
	for first := 0; first < x.Rows; first += 4 {
		rows := [4][]float64{zeros, zeros, zeros, zeros}
		for k := range min(len(rows), x.Rows-first) {
			rows[k] = x.Data[(first+k)*x.Down:][:x.Down]
		}
		addOuter(g, rows[0], rows[1], rows[2], rows[3])
	}
	return g
}

// addOuter adds the outer products of four rows with themselves to the upper triangle of g.
func addOuter(g Matrix[float64], a, b, c, d []float64) {
	var sum simd.Float64s
	n := sum.Len()
	for i := range g.Rows {
		ai, bi, ci, di := simd.BroadcastFloat64s(a[i]), simd.BroadcastFloat64s(b[i]), simd.BroadcastFloat64s(c[i]), simd.BroadcastFloat64s(d[i])
		row := g.Data[i*g.Down:][:g.Down]
		for j := i / n * n; j < g.Cols; j += n {
			sum = simd.LoadFloat64s(row[j:]).Add(ai.Mul(simd.LoadFloat64s(a[j:])))
			sum = sum.Add(bi.Mul(simd.LoadFloat64s(b[j:])))
			sum = sum.Add(ci.Mul(simd.LoadFloat64s(c[j:])))
			sum.Add(di.Mul(simd.LoadFloat64s(d[j:]))).Store(row[j:])
		}
	}
}
