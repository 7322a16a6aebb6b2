//go:build goexperiment.simd && go1.27

package behaviour

import (
	"math"
	"math/bits"
	"simd"
	"slices"
)

// transform finds autocorrelations by a Fourier transform that never moves a number
// between the lanes of a vector.
//
// Read as a polynomial z(t), a series has the lagged products z(t)·z(1/t). With 2m
// places they can be found modulo tᵐ − i, where the first half of the series is the
// real part and the second half the imaginary part. A modulus t²ᵏ − w² splits into
// tᵏ − w and tᵏ + w, and so on down to one block, where the product is taken directly.
type transform struct {
	series []float64
	// moduli holds the w of each modulus. The first, i, is number 1, and number k
	// splits into 2k and 2k + 1.
	moduli []complex128
}

// padded returns room for a series, followed by enough zeros to keep the lags from wrapping round.
func (t *transform) padded(steps, lags int) []float64 {
	n := max(1<<bits.Len(uint(steps+lags-2)), 2*block)
	t.series = slices.Grow(t.series[:0], n)[:n]
	clear(t.series[steps:])
	for len(t.moduli) < n/block {
		// Each split halves the angle, and the second part adds half a turn.
		k := uint64(len(t.moduli))
		depth := max(bits.Len64(k)-1, 0)
		turns := (float64(bits.Reverse64(k)>>(64-depth)) + 0.25) / float64(uint64(1)<<depth)
		sin, cos := math.Sincos(2 * math.Pi * turns)
		t.moduli = append(t.moduli, complex(cos, sin))
	}
	return t.series
}

// autocorrelation overwrites a padded series that is not all zeros, and gives its first lags.
func autocorrelation(z []float64, lags int, moduli []complex128) []float64 {
	correlate(z[:len(z)/2], z[len(z)/2:], moduli, 1)
	scale := simd.BroadcastFloat64s(1 / z[0])
	for i := 0; i < lags; i += scale.Len() {
		simd.LoadFloat64s(z[i:]).Mul(scale).Store(z[i:])
	}
	return z[:lags]
}

// correlate turns z(t) into a multiple of z(t)·z(1/t), under modulus k.
func correlate(re, im []float64, moduli []complex128, k int) {
	if len(re) == block {
		correlateBlock((*chains)(re), (*chains)(im), moduli[k])
		return
	}
	half, w := len(re)/2, moduli[2*k]
	aRe, aIm, bRe, bIm := re[:half:half], im[:half:half], re[half:][:half:half], im[half:][:half:half]
	cos, sin := simd.BroadcastFloat64s(real(w)), simd.BroadcastFloat64s(imag(w))
	for i := 0; i < half; i += cos.Len() { // a ± w·b
		ar, ai, br, bi := simd.LoadFloat64s(aRe[i:]), simd.LoadFloat64s(aIm[i:]), simd.LoadFloat64s(bRe[i:]), simd.LoadFloat64s(bIm[i:])
		br, bi = br.Mul(cos).Sub(bi.Mul(sin)), br.Mul(sin).Add(bi.Mul(cos))
		ar.Add(br).Store(aRe[i:])
		ai.Add(bi).Store(aIm[i:])
		ar.Sub(br).Store(bRe[i:])
		ai.Sub(bi).Store(bIm[i:])
	}
	correlate(aRe, aIm, moduli, 2*k)
	correlate(bRe, bIm, moduli, 2*k+1)
	for i := 0; i < half; i += cos.Len() { // a + b and (a − b)/w
		ar, ai, br, bi := simd.LoadFloat64s(aRe[i:]), simd.LoadFloat64s(aIm[i:]), simd.LoadFloat64s(bRe[i:]), simd.LoadFloat64s(bIm[i:])
		ar.Add(br).Store(aRe[i:])
		ai.Add(bi).Store(aIm[i:])
		br, bi = ar.Sub(br), ai.Sub(bi)
		br.Mul(cos).Add(bi.Mul(sin)).Store(bRe[i:])
		bi.Mul(cos).Sub(br.Mul(sin)).Store(bIm[i:])
	}
}

// correlateBlock sets z[d] to the sum of conj(z[r])·z[r+d], where z[r+block] is z[r]/w.
func correlateBlock(re, im *chains, w complex128) {
	var longRe, longIm [2 * block]float64
	cos, sin := simd.BroadcastFloat64s(real(w)), simd.BroadcastFloat64s(imag(w))
	for d := 0; d < block; d += cos.Len() {
		zr, zi := simd.LoadFloat64s(re[d:]), simd.LoadFloat64s(im[d:])
		zr.Store(longRe[d:])
		zi.Store(longIm[d:])
		zr.Mul(cos).Add(zi.Mul(sin)).Store(longRe[block+d:])
		zi.Mul(cos).Sub(zr.Mul(sin)).Store(longIm[block+d:])
	}
	for d := 0; d < block; d += cos.Len() {
		sumRe, sumIm := simd.BroadcastFloat64s(0), simd.BroadcastFloat64s(0)
		for r := range block {
			ar, ai := simd.BroadcastFloat64s(longRe[r]), simd.BroadcastFloat64s(longIm[r])
			br, bi := simd.LoadFloat64s(longRe[r+d:]), simd.LoadFloat64s(longIm[r+d:])
			sumRe, sumIm = sumRe.Add(ar.Mul(br).Add(ai.Mul(bi))), sumIm.Add(ar.Mul(bi).Sub(ai.Mul(br)))
		}
		sumRe.Store(re[d:])
		sumIm.Store(im[d:])
	}
}
