//go:build goexperiment.simd && go1.27

package dense

import "simd"

// Exp replaces each number by its exponential, to a relative 2·10⁻⁷. Arguments
// below −60 count as −60, which keeps later products clear of slow subnormal
// numbers. The length must be a multiple of Block.
func Exp(x []float32) {
	c := simd.BroadcastFloat32s
	least, most, log2e, ln2High, ln2Low := c(-60), c(88), c(1.442695041), c(-0.693359375), c(2.12194440e-4)
	shift := c(3<<22 + 127) // adding it rounds to a whole number, and leaves the biased exponent in the low bits
	one, c2, c3, c4, c5, c6, c7 := c(1), c(1./2), c(1./6), c(1./24), c(1./120), c(1./720), c(1./5040)
	for i := 0; i < len(x); i += one.Len() {
		v := simd.LoadFloat32s(x[i:]).Max(least).Min(most)
		shifted := v.MulAdd(log2e, shift)
		k := shifted.Sub(shift)
		r := k.MulAdd(ln2Low, k.MulAdd(ln2High, v))
		series := c7.MulAdd(r, c6).MulAdd(r, c5).MulAdd(r, c4).MulAdd(r, c3).MulAdd(r, c2).MulAdd(r, one).MulAdd(r, one)
		series.Mul(shifted.ToBits().ShiftAllLeft(23).BitsToFloat32()).Store(x[i:])
	}
}

// Tanh replaces each number by its hyperbolic tangent, to an absolute 2·10⁻⁷. The
// length must be a multiple of Block.
func Tanh(x []float32) {
	one := simd.BroadcastFloat32s(1)
	for i := 0; i < len(x); i += one.Len() {
		v := simd.LoadFloat32s(x[i:])
		v.Add(v).Store(x[i:])
	}
	Exp(x)
	for i := 0; i < len(x); i += one.Len() {
		e := simd.LoadFloat32s(x[i:])
		e.Sub(one).Div(e.Add(one)).Store(x[i:])
	}
}

// TanhSlope multiplies each gradient by the slope of tanh where it took the value y.
func TanhSlope(gradient, y []float32) {
	one := simd.BroadcastFloat32s(1)
	for i := 0; i < len(y); i += one.Len() {
		v := simd.LoadFloat32s(y[i:])
		simd.LoadFloat32s(gradient[i:]).Mul(one.Sub(v.Mul(v))).Store(gradient[i:])
	}
}

// Adam takes one step of Kingma and Ba's method, given the running means of the
// gradient and of its square, and clears the gradient. The rate includes the
// method's bias correction.
func Adam(weights, gradient, mean, square []float32, rate float32) {
	c := simd.BroadcastFloat32s
	fast, slow, floor, step, zero := c(0.1), c(0.001), c(1e-8), c(-rate), c(0)
	for i := 0; i < len(weights); i += zero.Len() {
		g, m, s := simd.LoadFloat32s(gradient[i:]), simd.LoadFloat32s(mean[i:]), simd.LoadFloat32s(square[i:])
		m, s = g.Sub(m).MulAdd(fast, m), g.Mul(g).Sub(s).MulAdd(slow, s)
		m.Div(s.Sqrt().Add(floor)).MulAdd(step, simd.LoadFloat32s(weights[i:])).Store(weights[i:])
		m.Store(mean[i:])
		s.Store(square[i:])
		zero.Store(gradient[i:])
	}
}
