//go:build goexperiment.simd && go1.27

package trader

import "simd"

// These kernels never fuse a product with a sum, and each lane's work is its own,
// so every vector width and the one-lane build give the same bits.

// drawCounts gives each of a tile's first n agents a random number, and the count
// of news that it stands for, up to ladderTop, by a binary search of the ladder.
func drawCounts(d *draws, generator *[4][rowLanes]uint32, law *news, n int) {
	rung := &law.ladder
	r0, r1, r2 := simd.BroadcastInt32s(rung[0]), simd.BroadcastInt32s(rung[1]), simd.BroadcastInt32s(rung[2])
	r3, r4, r5 := simd.BroadcastInt32s(rung[3]), simd.BroadcastInt32s(rung[4]), simd.BroadcastInt32s(rung[5])
	r6, r7, r8 := simd.BroadcastInt32s(rung[6]), simd.BroadcastInt32s(rung[7]), simd.BroadcastInt32s(rung[8])
	r9, r10, r11 := simd.BroadcastInt32s(rung[9]), simd.BroadcastInt32s(rung[10]), simd.BroadcastInt32s(rung[11])
	r12, r13, r14 := simd.BroadcastInt32s(rung[12]), simd.BroadcastInt32s(rung[13]), simd.BroadcastInt32s(rung[14])
	for lane := 0; lane < rowLanes; lane += r0.Len() {
		s0, s1 := simd.LoadUint32s(generator[0][lane:]), simd.LoadUint32s(generator[1][lane:])
		s2, s3 := simd.LoadUint32s(generator[2][lane:]), simd.LoadUint32s(generator[3][lane:])
		for at := lane; at < n; at += rowLanes {
			i := at & (tileAgents - 1) // no change, but the compiler can then drop its bounds checks
			// xoshiro128++ (Blackman and Vigna).
			u := s0.Add(s3).RotateAllLeft(7).Add(s0).BitsToInt32()
			shifted := s1.ShiftAllLeft(9)
			s2, s3 = s2.Xor(s0), s3.Xor(s1)
			s1, s0 = s1.Xor(s2), s0.Xor(s3)
			s2, s3 = s2.Xor(shifted), s3.RotateAllLeft(11)

			eight := u.Greater(r7)
			four := u.Greater(r11.IfElse(eight, r3))
			two := u.Greater(r13.IfElse(eight, r5).IfElse(four, r9.IfElse(eight, r1)))
			upper := r14.IfElse(eight, r6).IfElse(four, r10.IfElse(eight, r2))
			lower := r12.IfElse(eight, r4).IfElse(four, r8.IfElse(eight, r0))
			one := u.Greater(upper.IfElse(two, lower))

			// A mask that holds converts to −1.
			high := eight.ToInt32s().ShiftAllLeft(3).Add(four.ToInt32s().ShiftAllLeft(2))
			low := two.ToInt32s().ShiftAllLeft(1).Add(one.ToInt32s())
			u.Store(d.random[i : i+rowLanes])
			high.Add(low).Neg().Store(d.count[i : i+rowLanes])
		}
		s0.Store(generator[0][lane:])
		s1.Store(generator[1][lane:])
		s2.Store(generator[2][lane:])
		s3.Store(generator[3][lane:])
	}
}

// stride moves the agents of a tile that cannot trade to the end of the span, and
// flags the others. Given the counts, only the ages of the jumps are left to
// chance. Their small effect is drawn with its exact mean and variance, from the
// low byte of the count's random number.
func stride(e *engine, x []float32) {
	s := &e.span
	var zero simd.Float32s
	decay, edge := simd.BroadcastFloat32s(s.decay), simd.BroadcastFloat32s(1-1e-5) // a margin for rounding
	up, upMean, upGrain := simd.BroadcastFloat32s(s.good.jump), simd.BroadcastFloat32s(s.good.mean), simd.BroadcastFloat32s(s.good.grain)
	down, downMean, downGrain := simd.BroadcastFloat32s(-s.bad.jump), simd.BroadcastFloat32s(s.bad.mean), simd.BroadcastFloat32s(s.bad.grain)
	lowByte, middle, top := simd.BroadcastInt32s(255), simd.BroadcastFloat32s(127.5), simd.BroadcastFloat32s(ladderTop)
	for lane := 0; lane < rowLanes; lane += zero.Len() {
		var flags simd.Uint32s
		row := simd.BroadcastUint32s(1)
		for at := lane; at < len(x); at += rowLanes {
			i, agents := at&(tileAgents-1), x[at:]
			now := simd.LoadFloat32s(agents)
			good := simd.LoadInt32s(e.good.count[i : i+rowLanes]).ConvertToFloat32()
			bad := simd.LoadInt32s(e.bad.count[i : i+rowLanes]).ConvertToFloat32()

			highest := now.Max(zero).Add(good.Mul(up))
			deepest := bad.Mul(down).Sub(now.Min(zero))
			atRisk := highest.Max(deepest).GreaterEqual(edge).Or(good.Max(bad).GreaterEqual(top))
			flags, row = flags.Or(row.Masked(atRisk)), row.Add(row)

			goodAges := simd.LoadInt32s(e.good.random[i : i+rowLanes]).And(lowByte).ConvertToFloat32().Sub(middle).Mul(upGrain)
			badAges := simd.LoadInt32s(e.bad.random[i : i+rowLanes]).And(lowByte).ConvertToFloat32().Sub(middle).Mul(downGrain)
			rise := good.Mul(upMean).Add(good.Sqrt().Mul(goodAges))
			fall := bad.Mul(downMean).Add(bad.Sqrt().Mul(badAges))
			now.IfElse(atRisk, now.Mul(decay).Add(rise.Add(fall))).Store(agents)
		}
		flags.Store(e.atRisk[lane:])
	}
}

// replay takes the queued agents through their events, and counts their trades.
func replay(e *engine, q *queue, events int) {
	var zero simd.Float32s
	one, minusOne := simd.BroadcastFloat32s(1), simd.BroadcastFloat32s(-1)
	exponent := simd.BroadcastFloat32s(-e.span.exponent)
	half, sixth, last := simd.BroadcastFloat32s(1./2), simd.BroadcastFloat32s(1./6), simd.BroadcastFloat32s(1./24)
	for k := 0; k < q.size; k += zero.Len() {
		scale := exponent.Div(drawEvents(e.events[:events+1], &e.span, q, k))
		x := simd.LoadFloat32s(q.x[k:])
		var buys, sells simd.Int32s
		for i := range e.events[:events+1] {
			event := &e.events[i]
			// The series for eᶻ is out by z⁵/120, below single precision for the usual wait.
			z := simd.LoadFloat32s(event.wait[:]).Mul(scale)
			x = x.Mul(z.Mul(last).Add(sixth).Mul(z).Add(half).Mul(z).Add(one).Mul(z).Add(one))
			if i == events {
				break // the last wait ends with the span
			}
			x = x.Add(simd.LoadFloat32s(event.jump[:]))
			buys, sells = buys.Sub(x.GreaterEqual(one).ToInt32s()), sells.Sub(x.LessEqual(minusOne).ToInt32s())
			x = x.Masked(x.Abs().Less(one))
		}
		x.Store(q.x[k:])
		buys.Store(q.buys[k:])
		sells.Store(q.sells[k:])
	}
}

// drawEvents fills in the waits and jumps of the vector of agents queued at k, and
// returns the sum of the waits. Exponential waits, scaled to fill the span, are
// the gaps between sorted uniform times. Signs are drawn without replacement.
func drawEvents(events []event, s *span, q *queue, k int) (total simd.Float32s) {
	golden := simd.BroadcastUint32s(0x9e3779bb)
	s0, s1 := simd.LoadInt32s(q.keyGood[k:]).ToBits().Mul(golden), simd.LoadInt32s(q.keyBad[k:]).ToBits().Mul(golden)
	s0, s1 = s0.Xor(s1.RotateAllLeft(16)), s1.Xor(s0.ShiftAllRight(15))

	up, down := simd.BroadcastFloat32s(s.good.jump), simd.BroadcastFloat32s(s.bad.jump)
	one, unit, lowHalf := simd.BroadcastInt32s(1), simd.BroadcastInt32s(1<<16), simd.BroadcastInt32s(1<<16-1)
	left, goodLeft := simd.BroadcastInt32s(int32(len(events)-1)), simd.LoadInt32s(q.good[k:]).ShiftAllLeft(16)
	const octave = 1 << 23 // of the bits of a float
	mantissa, whole, ceiling := simd.BroadcastInt32s(octave-1), simd.BroadcastFloat32s(octave), simd.BroadcastInt32s((127+16)*octave)
	c0, c1, c2 := simd.BroadcastFloat32s(0.43807/octave), simd.BroadcastFloat32s(-0.23669/octave/octave), simd.BroadcastFloat32s(0.08031/octave/octave/octave)
	for i := range events {
		// xoroshiro64* (Blackman and Vigna).
		u := s0.Mul(golden)
		s1 = s1.Xor(s0)
		s0, s1 = s0.RotateAllLeft(26).Xor(s1).Xor(s1.ShiftAllLeft(9)), s1.RotateAllLeft(13)

		good := u.ShiftAllRight(16).BitsToInt32().Mul(left).Less(goodLeft)
		left, goodLeft = left.Sub(one), goodLeft.Sub(unit.Masked(good))
		up.IfElse(good, down).Store(events[i].jump[:])

		// The wait is −2²³·log₂(v/2¹⁶) for the low half v, to 1.3·10⁻⁴ in the logarithm. A float's
		// bits are its logarithm at powers of two, and a polynomial mends the rest.
		bits := u.BitsToInt32().And(lowHalf).Or(one).ConvertToFloat32().ToBits().BitsToInt32()
		m := bits.And(mantissa).ConvertToFloat32()
		wait := ceiling.Sub(bits).ConvertToFloat32().Sub(m.Mul(c2).Add(c1).Mul(m).Add(c0).Mul(m.Mul(whole.Sub(m))))
		wait.Store(events[i].wait[:])
		total = total.Add(wait)
	}
	return total
}

// sumRows adds up whole rows, lane by lane.
func sumRows(sums *[rowLanes]float32, x []float32) {
	var zero simd.Float32s
	for lane := 0; lane < rowLanes; lane += zero.Len() {
		sum := zero
		for i := lane; i < len(x); i += rowLanes {
			sum = sum.Add(simd.LoadFloat32s(x[i:]))
		}
		sum.Store(sums[lane:])
	}
}
