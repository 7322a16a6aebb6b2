//go:build goexperiment.simd && go1.27

package mark0

import (
	"math"
	"simd"
	"unsafe"
)

// No loop here has a branch that depends on a firm. Three habits of the compiler
// shape them. They call no helper, because a call spills every vector register.
// They advance a pointer, because an index or a slice costs several instructions
// more. And their lines are long, because inlining leaves a no-op for each
// operation on a line that has no load or store of its own.

// block is a vector of firms. Its fields are in the order of [quantity].
type block struct {
	price, wage, production, demand, cash, profit simd.Float32s
	weight                                        simd.Float32s // appeal to workers, then to buyers
}

// note is what the first stage of the decisions tells the second about a block.
type note struct {
	gap                 simd.Float32s // demand less production; a firm grows if it is positive
	urge                simd.Float32s // 1 + z for a firm that grows, else 1 − z
	interest            simd.Float32s
	priceDraw, wageDraw simd.Float32s // uniform whole numbers of 24 and 16 bits
}

// vectors implements [kernels]. It holds each constant in every lane, so that a
// loop can take it from memory and leave the registers to the totals. Unlike the
// stack, an allocation of this size is aligned to a cache line, as long as it
// holds no pointer; one would make every step half as slow again.
type vectors struct {
	zero, one, gone, negligible           simd.Float32s
	best, rate, lowest, rounder           simd.Float32s
	exp0, exp1, exp2, exp3, exp4          simd.Float32s
	unit, unitLessLevy, debtLimit         simd.Float32s
	loanRate, depositRate, restart        simd.Float32s
	boldness, caution, hire, fire, labour simd.Float32s
	meanPrice, markUp, markDown           simd.Float32s
	raise, cut, priceDrift, wageDrift     simd.Float32s
	budget, dividendShare                 simd.Float32s
	salt, stride, mix1, mix2, low16       simd.Uint32s

	totals totals
	notes  [rowGroups + 1]note // the last is for [next] to end on
}

// totals is [decisionLanes] while it is being added up.
type totals struct {
	production, value, payroll    simd.Float32s
	loans, defaults, living       simd.Float32s
	lowPrice, highPrice, highWage simd.Float32s
}

func newKernels() kernels {
	v := new(vectors)
	v.one, v.gone, v.negligible = all(1), all(gone), all(negligible)
	v.lowest = all(-60)      // smaller weights change no total, and lead to slow subnormal numbers
	v.rounder = all(3 << 22) // adding it leaves the nearest integer in the low bits
	// 2^f for |f| ≤ 1/2, within 3 parts in a million.
	v.exp0, v.exp1, v.exp2, v.exp3, v.exp4 = all(0.99999926), all(0.69312181), all(0.24024745), all(0.05591786), all(0.00957010)
	v.stride, v.low16 = simd.BroadcastUint32s(firmStride*groupSize%(1<<32)), simd.BroadcastUint32s(0xffff)
	v.mix1, v.mix2 = simd.BroadcastUint32s(mix1), simd.BroadcastUint32s(mix2)
	return v
}

func all(x float32) simd.Float32s { return simd.BroadcastFloat32s(x) }

// next is the element after p in its array, which must have one.
func next[T any](p *T) *T { return (*T)(unsafe.Add(unsafe.Pointer(p), unsafe.Sizeof(*p))) }

// part is the blocks that hold the given lane of a chunk's groups.
func part(c chunk, lane int) []block {
	cells := c.table.cells[lane*c.table.groups*int(quantities):]
	return unsafe.Slice((*block)(unsafe.Pointer(&cells[0])), c.table.groups)[c.first:c.end]
}

func (v *vectors) weigh(c chunk, byWage bool, best, rate float32, total *column) {
	v.best, v.rate = all(best), all(rate)
	for lane := 0; lane < groupSize; lane += v.zero.Len() {
		var weights simd.Float32s
		for b, left := &part(c, lane)[0], c.end-c.first; left > 0; b, left = next(b), left-1 {
			offer := &b.price
			if byWage {
				offer = &b.wage
			}
			alive, exponent := offer.GreaterEqual(v.zero), offer.Sub(v.best).Mul(v.rate).Max(v.lowest)
			whole := exponent.Add(v.rounder)
			f := exponent.Sub(whole.Sub(v.rounder))
			power, shift := f.MulAdd(v.exp4, v.exp3).MulAdd(f, v.exp2).MulAdd(f, v.exp1).MulAdd(f, v.exp0).ToBits(), whole.ToBits().ShiftAllLeft(23)
			weight := power.Add(shift).BitsToFloat32().Masked(alive)
			b.weight, weights = weight, weights.Add(weight)
		}
		weights.Store(total[lane:])
	}
}

// decide takes a row of blocks through two stages while it is in the nearest
// cache. One loop would need more than the 16 registers of AVX2.
func (v *vectors) decide(c chunk, in *conditions, out *decisionLanes) {
	v.spread(in)
	for lane := 0; lane < groupSize; lane += v.zero.Len() {
		t, z := &v.totals, v.zero
		t.production, t.value, t.payroll, t.loans, t.defaults, t.living = z, z, z, z, z, z
		t.lowPrice, t.highPrice, t.highWage = all(math.MaxFloat32), z, z
		blocks := part(c, lane)
		for i := 0; i < len(blocks); i += rowGroups {
			row, counter := blocks[i:min(i+rowGroups, len(blocks))], in.counter+uint32((c.first+i)*groupSize)*firmStride
			v.staff(row, simd.LoadUint32s(laneCounters[lane:]).Add(simd.BroadcastUint32s(counter)))
			v.reprice(row).Store(out.restarts[i/rowGroups][lane:])
		}
		t.production.Store(out.production[lane:])
		t.value.Store(out.value[lane:])
		t.payroll.Store(out.payroll[lane:])
		t.loans.Store(out.loans[lane:])
		t.defaults.Store(out.defaults[lane:])
		t.living.Store(out.living[lane:])
		t.lowPrice.Store(out.lowPrice[lane:])
		t.highPrice.Store(out.highPrice[lane:])
		t.highWage.Store(out.highWage[lane:])
	}
}

func (v *vectors) spread(c *conditions) {
	v.unit, v.unitLessLevy, v.debtLimit = all(c.unit), all(c.unitLessLevy), all(c.debtLimit)
	v.loanRate, v.depositRate = all(c.loanRate), all(c.depositRate)
	v.boldness, v.caution = all(c.gamma), all(-c.gamma)
	v.hire, v.fire, v.labour = all(c.hire), all(c.fire), all(c.labour)
	v.meanPrice, v.priceDrift, v.wageDrift = all(c.meanPrice), all(c.priceDrift), all(c.wageDrift)
	// The draws are whole numbers; what they meet carries their scale.
	v.markUp, v.markDown, v.restart = all(c.priceStep*0x1p-24), all(c.priceStep*-0x1p-24), all(c.restart*0x1p24)
	v.raise, v.cut = all(c.raise*(1.0/0xffff)), all(c.cut*(-1.0/0xffff))
	v.salt = simd.BroadcastUint32s(c.salt)
}

// staff finds the firms that fail, and lets the others hire and fire as their cash
// or debt urges. A firm that is already gone fails again, at no cost.
func (v *vectors) staff(row []block, counter simd.Uint32s) {
	t := &v.totals
	loans, defaults, production, living := t.loans, t.defaults, t.production, t.living
	for b, n, left := &row[0], &v.notes[0], len(row); left > 0; b, n, left = next(b), next(n), left-1 {
		// A firm's random numbers are a hash of its counter.
		hash := counter.Xor(v.salt).Mul(v.mix1)
		hash, counter = hash.Xor(hash.ShiftAllRight(15)).Mul(v.mix2), counter.Add(v.stride)
		n.priceDraw, n.wageDraw = hash.ShiftAllRight(8).BitsToInt32().ConvertToFloat32(), hash.And(v.low16).BitsToInt32().ConvertToFloat32()

		w, pay, gap := b.wage, b.wage.Mul(b.production), b.demand.Sub(b.production)
		alive, credit, owed := b.cash.Greater(pay.Mul(v.debtLimit)), b.cash.Max(v.zero).Mul(v.unitLessLevy), b.cash.Min(v.zero).Mul(v.unit)
		debt, grows := owed.Masked(alive), gap.Greater(v.zero)
		cash := credit.Add(debt)
		urge := v.boldness.IfElse(grows, v.caution).Div(pay).Masked(pay.Greater(v.negligible)).MulAdd(cash, v.one)
		n.gap, n.urge, n.interest = gap, urge, credit.MulAdd(v.depositRate, debt.Mul(v.loanRate))
		b.wage, b.cash, loans, defaults = w.IfElse(alive, v.gone), cash, loans.Sub(debt), defaults.Add(debt.Sub(owed))

		// The labour on offer never binds a firm that shrinks.
		y := v.hire.IfElse(grows, v.fire).Mul(urge).Max(v.zero).Min(v.one).Mul(gap).Min(b.weight.Mul(v.labour)).Add(b.production).Masked(alive)
		b.production, production, living = y, production.Add(y), living.Add(v.one.Masked(alive))
	}
	t.loans, t.defaults, t.production, t.living = loans, defaults, production, living
}

// reprice sets prices and wages. It returns the marks of the failed firms that
// drew a restart.
func (v *vectors) reprice(row []block) (restarts simd.Uint32s) {
	t, bit := &v.totals, simd.BroadcastUint32s(1)
	value, payroll, lowPrice, highPrice, highWage := t.value, t.payroll, t.lowPrice, t.highPrice, t.highWage
	for b, n, left := &row[0], &v.notes[0], len(row); left > 0; b, n, left = next(b), next(n), left-1 {
		y, alive, grows := b.production, b.wage.GreaterEqual(v.zero), n.gap.Greater(v.zero)
		restarts, bit = restarts.IfElse(alive, restarts.Or(bit).IfElse(v.restart.Greater(n.priceDraw), restarts)), bit.Add(bit)

		// A price goes up if the firm grows and is cheap, down if it shrinks and is dear.
		step := v.markUp.IfElse(grows, v.markDown)
		p := b.price.Mul(step).Masked(v.meanPrice.Sub(b.price).Mul(step).Greater(v.zero)).MulAdd(n.priceDraw, b.price)

		// A wage goes up if the firm grows at a profit, at most to break even, and
		// down if it shrinks at a loss.
		step = v.raise.IfElse(grows, v.cut)
		moves := b.profit.Mul(step).Greater(v.zero)
		w := b.wage.Mul(step).Masked(moves).Mul(n.wageDraw).MulAdd(n.urge, b.wage)
		w = w.Min(n.interest.Div(y.Max(v.negligible)).Add(p)).IfElse(moves.And(grows), w).Max(v.zero)

		p, w = p.Mul(v.priceDrift).IfElse(alive, v.gone), w.Mul(v.wageDrift).IfElse(alive, v.gone)
		b.price, lowPrice, highPrice, value = p, lowPrice.Min(p).IfElse(alive, lowPrice), highPrice.Max(p), p.MulAdd(y, value)
		b.wage, highWage, payroll = w, highWage.Max(w), w.MulAdd(y, payroll)
	}
	t.value, t.payroll, t.lowPrice, t.highPrice, t.highWage = value, payroll, lowPrice, highPrice, highWage
	return restarts
}

func (v *vectors) settle(c chunk, in *market, out *accountLanes) {
	v.budget, v.dividendShare = all(in.budget), all(in.dividendShare)
	v.loanRate, v.depositRate = all(in.loanRate), all(in.depositRate)
	for lane := 0; lane < groupSize; lane += v.zero.Len() {
		var income, credit, demand simd.Float32s
		for b, left := &part(c, lane)[0], c.end-c.first; left > 0; b, left = next(b), left-1 {
			offered := b.weight.Mul(v.budget)
			d, margin := offered.Div(b.price), b.price.Mul(b.production).Min(offered).Sub(b.wage.Mul(b.production))
			profit := v.depositRate.IfElse(b.cash.Greater(v.zero), v.loanRate).MulAdd(b.cash, margin)
			cash := b.cash.Add(profit)
			dividend := v.dividendShare.Masked(cash.Min(profit).Greater(v.zero)).Mul(cash)
			cash = cash.Sub(dividend)

			// A firm that is gone is offered nothing, and keeps its last demand.
			b.demand, demand = b.demand.IfElse(b.price.Less(v.zero), d), demand.Add(d)
			b.profit, income = profit, income.Add(dividend.Sub(margin))
			b.cash, credit = cash, credit.Add(cash.Max(v.zero))
		}
		income.Store(out.income[lane:])
		credit.Store(out.credit[lane:])
		demand.Store(out.demand[lane:])
	}
}
