//go:build goexperiment.simd && go1.27

package surrogate

import (
	"simd"

	"github.com/brink/brink/internal/dense"
)

// horner sets dst to the monomials' part of a [Function].
func horner(dst, z, p *dense.Column, powers []int, weights []float64) {
	zero, one := simd.BroadcastFloat64s(0), simd.BroadcastFloat64s(1)
	n := zero.Len()
	for i := 0; i <= dense.Height-2*n; i += 2 * n { // two vectors at a time hide each other's latency
		za, zb, pa, pb := simd.LoadFloat64s(z[i:]), simd.LoadFloat64s(z[i+n:]), simd.LoadFloat64s(p[i:]), simd.LoadFloat64s(p[i+n:])
		sumA, sumB, ofPA, ofPB, rest := zero, zero, one, one, weights
		for _, count := range powers {
			a, b := zero, zero
			for k := count - 1; k >= 0; k-- {
				w := simd.BroadcastFloat64s(rest[k])
				a, b = a.MulAdd(za, w), b.MulAdd(zb, w)
			}
			sumA, sumB, ofPA, ofPB, rest = a.MulAdd(ofPA, sumA), b.MulAdd(ofPB, sumB), ofPA.Mul(pa), ofPB.Mul(pb), rest[count:]
		}
		sumA.Store(dst[i:])
		sumB.Store(dst[i+n:])
	}
}

// weigh completes a forecast from its values and derivatives. With no derivatives
// a pair has the mean hμ and the variance hσ² of Euler and Maruyama.
func weigh(f *forecast, b *batch, cautious bool) {
	c, live := simd.BroadcastFloat64s, dense.First(b.n)
	half, one, two := c(0.5), c(1), c(2)
	f.variance.Exp(&f.logVariance)
	for i, n := 0, one.Len(); i <= dense.Height-n; i += n {
		h := simd.LoadFloat64s(b.h[i : i+n])
		plain := h.Mul(simd.LoadFloat64s(f.variance[i : i+n]))
		spread := plain.Sqrt()
		// The expansions are cut off where they no longer hold.
		stretch := h.Mul(simd.LoadFloat64s(f.slope[i : i+n])).Min(one).Max(c(-0.8))
		offset := h.Mul(spread).Mul(simd.LoadFloat64s(f.curvature[i : i+n])).Mul(c(0.25)).Min(c(0.2)).Max(c(-0.2)).Mul(spread)
		// The gain is stretch/ln(1 + stretch), by Padé's approximant, to 10⁻⁴ or far better.
		middle := stretch.MulAdd(half, one)
		u := stretch.Div(stretch.Add(two))
		u = u.Mul(u)
		gain := middle.Mul(u.MulAdd(c(5./21), c(-10./9)).MulAdd(u, one)).Div(u.MulAdd(c(64./945), c(-7./9)).MulAdd(u, one))
		// On the way, drift and noise take the state to where the noise is another.
		mu, tilt := simd.LoadFloat64s(f.mu[i:i+n]), simd.LoadFloat64s(f.noiseSlope[i:i+n])
		bend := tilt.MulAdd(tilt, simd.LoadFloat64s(f.noiseCurvature[i:i+n]))
		louder := h.Mul(mu).MulAdd(tilt, plain.Mul(half).Mul(bend)).MulAdd(half, one).Min(c(1.3)).Max(c(0.7))
		variance := plain.Mul(gain).Mul(middle).Mul(louder)
		gain = gain.Mul(h)

		precision, change := one.Div(variance), simd.LoadFloat64s(b.dz[i:i+n]).Sub(offset)
		r := change.Sub(gain.Mul(mu)).Mul(precision.Sqrt())
		score := r.Mul(r).Min(c(201)).Sub(one)
		if cautious { // about ln r² + 1, which is near zero on average for normal errors of the right size
			root := score.Add(c(1.02)).Sqrt().Sqrt().Sqrt()
			score = root.Sub(one.Div(root)).MulAdd(c(4), one)
		}
		r.Store(f.residual[i : i+n])
		variance.Store(f.variance[i : i+n])
		change.Div(gain).Store(f.drift[i : i+n])
		gain.Mul(gain).Mul(precision).Mul(simd.LoadFloat64s(live[i : i+n])).Store(f.weight[i : i+n])
		simd.LoadFloat64s(f.logVariance[i : i+n]).Min(c(300)).Max(c(-300)).Add(score).Store(f.noise[i : i+n])
	}
}

// crossCells gives the factor e^x by which a cell of width dz carries the slope of a
// moment, where x = −2μ dz/σ², and the gain 2 dz²/σ² · (eˣ − 1)/x of its source.
func crossCells(carry, gain, mu, logVariance *dense.Column, dz float64) {
	c := simd.BroadcastFloat64s
	one := c(1)
	n := one.Len()
	gain.Exp(logVariance)
	for i := 0; i <= dense.Height-n; i += n {
		scale := c(2 * dz).Div(simd.LoadFloat64s(gain[i : i+n]))
		x := c(0).Sub(scale.Mul(simd.LoadFloat64s(mu[i : i+n])))
		x.Add(c(2e-7).Masked(c(1e-14).Greater(x.Mul(x)))).Store(mu[i : i+n]) // clear of 0/0
		scale.Mul(c(dz)).Store(gain[i : i+n])
	}
	carry.Exp(mu)
	for i := 0; i <= dense.Height-n; i += n {
		growth := simd.LoadFloat64s(carry[i : i+n]).Sub(one).Div(simd.LoadFloat64s(mu[i : i+n]))
		growth.Mul(simd.LoadFloat64s(gain[i : i+n])).Store(gain[i : i+n])
	}
}
