//go:build goexperiment.simd && go1.27

package behaviour

import (
	"math"
	"simd"
)

// block is the widest vector. Sums run in that many chains at every width, and no
// product is fused with a sum, so features are the same on every processor.
const block = 8

// chains holds one partial result for each place in a block.
type chains [block]float64

func (c *chains) sum() float64 {
	return (c[0] + c[1]) + (c[2] + c[3]) + ((c[4] + c[5]) + (c[6] + c[7]))
}

// extent gives the sum, the least and the greatest of y.
func extent(y []float64) (sum, lo, hi float64) {
	var sums, los, his chains
	whole := len(y) / block * block
	first := simd.BroadcastFloat64s(y[0])
	for lane := 0; lane < block; lane += first.Len() {
		s, l, h := simd.BroadcastFloat64s(0), first, first
		for i := lane; i < whole; i += block {
			v := simd.LoadFloat64s(y[i:])
			s, l, h = s.Add(v), l.Min(v), h.Max(v)
		}
		s.Store(sums[lane:])
		l.Store(los[lane:])
		h.Store(his[lane:])
	}
	sum, lo, hi = sums.sum(), math.Inf(1), math.Inf(-1)
	for i := range block {
		lo, hi = min(lo, los[i]), max(hi, his[i])
	}
	for _, v := range y[whole:] {
		sum, lo, hi = sum+v, min(lo, v), max(hi, v)
	}
	return sum, lo, hi
}

// excess adds up how far each of y is above floor, counting at most height.
func excess(y []float64, floor, height float64) float64 {
	var sums chains
	whole := len(y) / block * block
	zero, f, h := simd.BroadcastFloat64s(0), simd.BroadcastFloat64s(floor), simd.BroadcastFloat64s(height)
	for lane := 0; lane < block; lane += zero.Len() {
		s := zero
		for i := lane; i < whole; i += block {
			s = s.Add(simd.LoadFloat64s(y[i:]).Sub(f).Max(zero).Min(h))
		}
		s.Store(sums[lane:])
	}
	sum := sums.sum()
	for _, v := range y[whole:] {
		sum += min(max(v-floor, 0), height)
	}
	return sum
}

// deviations sets z, which is padded with zeros to a whole block, to (y − mean)·scale.
// It gives the sums of z², z³, z⁴, and of z times the steps from the middle.
func deviations(z, y []float64, mean, scale float64) (m2, m3, m4, slope float64) {
	whole := len(y) / block * block
	m, k := simd.BroadcastFloat64s(mean), simd.BroadcastFloat64s(scale)
	for i := 0; i < whole; i += m.Len() {
		simd.LoadFloat64s(y[i:]).Sub(m).Mul(k).Store(z[i:])
	}
	for i := whole; i < len(y); i++ {
		z[i] = (y[i] - mean) * scale
	}

	var squares, cubes, fourths, slopes chains
	places := chains{0, 1, 2, 3, 4, 5, 6, 7}
	zero, stride, middle := simd.BroadcastFloat64s(0), simd.BroadcastFloat64s(block), simd.BroadcastFloat64s(float64(len(y)-1)/2)
	for lane := 0; lane < block; lane += zero.Len() {
		s2, s3, s4, st, t := zero, zero, zero, zero, simd.LoadFloat64s(places[lane:]).Sub(middle)
		for i := lane; i-lane < len(y); i += block {
			v := simd.LoadFloat64s(z[i:])
			vv := v.Mul(v)
			s2, s3, s4, st, t = s2.Add(vv), s3.Add(vv.Mul(v)), s4.Add(vv.Mul(vv)), st.Add(v.Mul(t)), t.Add(stride)
		}
		s2.Store(squares[lane:])
		s3.Store(cubes[lane:])
		s4.Store(fourths[lane:])
		st.Store(slopes[lane:])
	}
	return squares.sum(), cubes.sum(), fourths.sum(), slopes.sum()
}
