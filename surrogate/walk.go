//go:build goexperiment.simd && go1.27

package surrogate

import "simd"

// advance takes the given number of Euler steps with every walker. One that has
// reached the exit stays there, and its count of steps stops.
func advance(w *walkers, steps int) {
	f, u := simd.BroadcastFloat32s, simd.BroadcastUint32s
	zero, one, minusOne, exit := f(0), f(1), f(-1), f(w.exit)
	for ; steps > 0; steps-- { // "for range steps" crashes the simd rewriter of Go 1.27.3
		for i := 0; i < walkerCount; i += one.Len() {
			z := simd.LoadFloat32s(w.z[i:])
			// Clenshaw's recurrence, for both Chebyshev series.
			twice, drift, driftBefore, noise, noiseBefore := z.Add(z), zero, zero, zero, zero
			for k := chebyshevTerms - 1; k > 0; k-- {
				drift, driftBefore = twice.MulAdd(drift, f(w.drift[k]).Sub(driftBefore)), drift
				noise, noiseBefore = twice.MulAdd(noise, f(w.noise[k]).Sub(noiseBefore)), noise
			}
			drift, noise = z.MulAdd(drift, f(w.drift[0]).Sub(driftBefore)), z.MulAdd(noise, f(w.noise[0]).Sub(noiseBefore))

			// Vigna's xoroshiro64** gives four random bytes. Their sum, bent by a cubic,
			// has the first five moments of a normal variable, which is all that a weak
			// scheme needs.
			s0, s1 := simd.LoadUint32s(w.s0[i:]), simd.LoadUint32s(w.s1[i:])
			bits := s0.Mul(u(0x9E3779BB)).RotateAllLeft(5).Mul(u(5))
			s1 = s1.Xor(s0)
			s0.RotateAllLeft(26).Xor(s1).Xor(s1.ShiftAllLeft(9)).Store(w.s0[i:])
			s1.RotateAllLeft(13).Store(w.s1[i:])
			halves := bits.And(u(0x00ff00ff)).Add(bits.ShiftAllRight(8).And(u(0x00ff00ff)))
			sum := halves.Mul(u(0x00010001)).ShiftAllRight(16).BitsToInt32().ConvertToFloat32().Sub(f(510)).Mul(f(1 / 147.80054))
			kick := sum.Mul(sum).MulAdd(f(bendCubic), f(bendLinear)).Mul(sum)

			moved := kick.MulAdd(noise, z.Add(drift))
			moved = moved.Add(one).Abs().Add(minusOne) // reflected at −1
			walking := z.Less(exit)
			moved.Min(one).IfElse(walking, z).Store(w.z[i:])
			simd.LoadFloat32s(w.steps[i:]).Add(one.Masked(walking)).Store(w.steps[i:])
		}
	}
}
