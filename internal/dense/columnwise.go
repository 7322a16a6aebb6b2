//go:build goexperiment.simd && go1.27

package dense

import (
	"math"
	"simd"
)

// Mul sets c to the product of a and b.
func (c *Column) Mul(a, b *Column) { mul(c, a, b) }

func mul(c, a, b *Column) {
	var x simd.Float64s
	for i, n := 0, x.Len(); i <= Height-n; i += n {
		simd.LoadFloat64s(a[i : i+n]).Mul(simd.LoadFloat64s(b[i : i+n])).Store(c[i : i+n])
	}
}

// Mix sets c to a weighted sum of columns, of which it may be one.
func (c *Column) Mix(weights []float64, columns ...*Column) { mix(c, weights, columns) }

func mix(c *Column, weights []float64, columns []*Column) {
	zero := simd.BroadcastFloat64s(0)
	n := zero.Len()
	for i := 0; i <= Height-4*n; i += 4 * n {
		s0, s1, s2, s3 := zero, zero, zero, zero
		for k, weight := range weights {
			w, x := simd.BroadcastFloat64s(weight), columns[k][i:i+4*n]
			s0, s1 = w.MulAdd(simd.LoadFloat64s(x), s0), w.MulAdd(simd.LoadFloat64s(x[n:]), s1)
			s2, s3 = w.MulAdd(simd.LoadFloat64s(x[2*n:]), s2), w.MulAdd(simd.LoadFloat64s(x[3*n:]), s3)
		}
		s0.Store(c[i:])
		s1.Store(c[i+n:])
		s2.Store(c[i+2*n:])
		s3.Store(c[i+3*n:])
	}
}

// Where sets c to a in the rows whose weight is positive, and to zero in the others,
// even if a is NaN there.
func (c *Column) Where(a, weight *Column) { where(c, a, weight) }

func where(c, a, weight *Column) {
	zero := simd.BroadcastFloat64s(0)
	for i, n := 0, zero.Len(); i <= Height-n; i += n {
		simd.LoadFloat64s(a[i : i+n]).Masked(simd.LoadFloat64s(weight[i : i+n]).Greater(zero)).Store(c[i : i+n])
	}
}

// Exp sets c to the exponential of a, to a relative 10⁻¹³. Arguments count as at
// most 300 in size, so that the product of two results is an ordinary number.
func (c *Column) Exp(a *Column) { exp(c, a) }

func exp(dst, a *Column) {
	c := simd.BroadcastFloat64s
	least, most, log2e, ln2 := c(-300), c(300), c(math.Log2E), c(-math.Ln2)
	shift := c(3<<51 + 1023) // adding it rounds to a whole number, and leaves the biased exponent in the low bits
	one, c2, c3, c4, c5, c6 := c(1), c(1./2), c(1./6), c(1./24), c(1./120), c(1./720)
	c7, c8, c9, c10, c11 := c(1./5040), c(1./40320), c(1./362880), c(1./3628800), c(1./39916800)
	for i, n := 0, one.Len(); i <= Height-n; i += n {
		v := most.Min(least.Max(simd.LoadFloat64s(a[i : i+n])))
		shifted := v.MulAdd(log2e, shift)
		r := shifted.Sub(shift).MulAdd(ln2, v)
		series := c11.MulAdd(r, c10).MulAdd(r, c9).MulAdd(r, c8).MulAdd(r, c7).MulAdd(r, c6)
		series = series.MulAdd(r, c5).MulAdd(r, c4).MulAdd(r, c3).MulAdd(r, c2).MulAdd(r, one).MulAdd(r, one)
		series.Mul(shifted.ToBits().ShiftAllLeft(52).BitsToFloat64()).Store(dst[i : i+n])
	}
}

// Tanh replaces each number by its hyperbolic tangent, to an absolute 10⁻¹³.
func (c *Column) Tanh() { tanh(c) }

func tanh(c *Column) {
	exp(c, c)
	one := simd.BroadcastFloat64s(1)
	for i, n := 0, one.Len(); i <= Height-n; i += n {
		e := simd.LoadFloat64s(c[i : i+n])
		e = e.Mul(e)
		e.Sub(one).Div(e.Add(one)).Store(c[i : i+n])
	}
}

// dotLanes is the number of partial sums of a dot product, at every vector width.
const dotLanes = 8

// AddDots adds Σ weight·xᵢ·xⱼ to element (i, j) of g, for each i ≤ j.
func AddDots(g Matrix[float64], x []*Column, weight *Column) {
	var sums [3][4][dotLanes]float64
	last := len(x) - 1
	for i := 0; i <= last; i += 3 {
		for j := i; j <= last; j += 4 {
			dots(&sums, weight, x[i], x[min(i+1, last)], x[min(i+2, last)], x[j], x[min(j+1, last)], x[min(j+2, last)], x[min(j+3, last)])
			for a := range min(3, len(x)-i) {
				row := g.Row(i + a)
				for b := max(0, i+a-j); b < min(4, len(x)-j); b++ {
					s := &sums[a][b]
					row[j+b] += ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7]))
				}
			}
		}
	}
}

// dots multiplies three weighted columns by four others. Its twelve sums and four
// operands fit the sixteen registers of AVX2.
func dots(sums *[3][4][dotLanes]float64, weight, x0, x1, x2, y0, y1, y2, y3 *Column) {
	zero := simd.BroadcastFloat64s(0)
	n := zero.Len()
	_, _, _, _, _, _, _, _ = weight[0], x0[0], x1[0], x2[0], y0[0], y1[0], y2[0], y3[0]
	for lane := 0; lane <= dotLanes-n; lane += n {
		a0, a1, a2, a3, b0, b1, b2, b3, c0, c1, c2, c3 := zero, zero, zero, zero, zero, zero, zero, zero, zero, zero, zero, zero
		for i := lane; i <= Height-n; i += dotLanes {
			y := simd.LoadFloat64s(weight[i : i+n])
			a, b, c := y.Mul(simd.LoadFloat64s(x0[i:i+n])), y.Mul(simd.LoadFloat64s(x1[i:i+n])), y.Mul(simd.LoadFloat64s(x2[i:i+n]))
			y = simd.LoadFloat64s(y0[i : i+n])
			a0, b0, c0 = a.MulAdd(y, a0), b.MulAdd(y, b0), c.MulAdd(y, c0)
			y = simd.LoadFloat64s(y1[i : i+n])
			a1, b1, c1 = a.MulAdd(y, a1), b.MulAdd(y, b1), c.MulAdd(y, c1)
			y = simd.LoadFloat64s(y2[i : i+n])
			a2, b2, c2 = a.MulAdd(y, a2), b.MulAdd(y, b2), c.MulAdd(y, c2)
			y = simd.LoadFloat64s(y3[i : i+n])
			a3, b3, c3 = a.MulAdd(y, a3), b.MulAdd(y, b3), c.MulAdd(y, c3)
		}
		a0.Store(sums[0][0][lane:])
		a1.Store(sums[0][1][lane:])
		a2.Store(sums[0][2][lane:])
		a3.Store(sums[0][3][lane:])
		b0.Store(sums[1][0][lane:])
		b1.Store(sums[1][1][lane:])
		b2.Store(sums[1][2][lane:])
		b3.Store(sums[1][3][lane:])
		c0.Store(sums[2][0][lane:])
		c1.Store(sums[2][1][lane:])
		c2.Store(sums[2][2][lane:])
		c3.Store(sums[2][3][lane:])
	}
}
