//go:build goexperiment.simd && go1.27

package mark0

import (
	"math"
	"simd"
)

// Each kernel is one pass over a chunk of firms, without a branch. Vectors
// narrower than a group go through the chunk once for each part of the group.
// The passes are long functions because the compiler inlines only short ones,
// and a call would spill every vector register.

func all(x float32) simd.Float32s { return simd.BroadcastFloat32s(x) }

func load(c *column, lane int) simd.Float32s { return simd.LoadFloat32s(c[lane:]) }

// weigh sets each living firm's weight to 2^(rate·(x − best)), where x is its
// price or its wage, and adds the weights up. best makes no exponent positive.
func weigh(groups []group, byWage bool, best, rate float32) float64 {
	const (
		// Adding rounder leaves a number's nearest integer in the low bits.
		rounder = 3 << 22
		// Smaller weights would change no total, and lead to slow subnormal numbers.
		lowestExponent = -60
	)
	var total column
	zero, origin, slope, round, lowest := all(0), all(best), all(rate), all(rounder), all(lowestExponent)
	// 2^f for |f| ≤ 1/2, within 3 parts in a million.
	c0, c1, c2, c3, c4 := all(0.99999926), all(0.69312181), all(0.24024745), all(0.05591786), all(0.00957010)
	for lane := 0; lane <= groupSize-zero.Len(); lane += zero.Len() {
		weights := zero
		for i := range groups {
			g := &groups[i]
			from := &g.price
			if byWage {
				from = &g.wage
			}
			x := load(from, lane)
			exponent := x.Sub(origin).Mul(slope).Max(lowest)
			whole := exponent.Add(round)
			f := exponent.Sub(whole.Sub(round))
			power := f.MulAdd(c4, c3).MulAdd(f, c2).MulAdd(f, c1).MulAdd(f, c0)
			weight := power.ToBits().Add(whole.ToBits().ShiftAllLeft(23)).BitsToFloat32().Masked(x.GreaterEqual(zero))
			weight.Store(g.weight[lane:])
			weights = weights.Add(weight)
		}
		weights.Store(total[lane:])
	}
	return sum(&total)
}

// decideFirms lets each firm fail, or set its production, price and wage, and
// marks the failed firms that are to restart.
func decideFirms(groups []group, c *conditions, t *decisionLanes) {
	// Dividing by a smaller payroll or workforce could overflow.
	const negligible = 1e-25
	zero, one, tiny, absent := all(0), all(1), all(negligible), all(gone)
	unit, unitLessLevy := all(c.unit), all(c.unitLessLevy)
	debtLimit, caution, labour := all(c.debtLimit), all(c.caution), all(c.labour)
	hire, fire := all(c.hire), all(c.fire)
	meanPrice, priceStep, priceDrift := all(c.meanPrice), all(c.priceStep*0x1p-24), all(c.priceDrift)
	raise, cut, wageDrift := all(c.raise/0xffff), all(-c.cut/0xffff), all(c.wageDrift)
	leastProfit, loanRate, depositRate := all(c.leastProfit), all(c.loanRate), all(c.depositRate)
	aboveMean := all(math.Nextafter32(c.meanPrice, 1e30))
	restart := all(c.restart * 0x1p24)
	salt, stride := simd.BroadcastUint32s(c.salt), simd.BroadcastUint32s(firmStride*groupSize%(1<<32))
	mix1, mix2, low16 := simd.BroadcastUint32s(0x21f0aaad), simd.BroadcastUint32s(0x735a2d97), simd.BroadcastUint32s(0xffff)

	for lane := 0; lane <= groupSize-zero.Len(); lane += zero.Len() {
		var production, value, payroll, deposits, loans, defaults, living, highPrice, highWage simd.Float32s
		lowPrice := all(math.MaxFloat32)
		counter := simd.LoadUint32s(laneCounters[lane:]).Add(simd.BroadcastUint32s(c.counter))
		for row := 0; row*32 < len(groups); row++ {
			var restarts simd.Uint32s
			bit := simd.BroadcastUint32s(1)
			span := groups[row*32 : min(row*32+32, len(groups))]
			for i := range span {
				g := &span[i]

				// Two rounds of shift and multiply give 24 bits for the price or
				// the restart, and 16 for the wage.
				hash := counter.Xor(counter.ShiftAllRight(16)).Xor(salt).Mul(mix1)
				hash = hash.Xor(hash.ShiftAllRight(15)).Mul(mix2)
				counter = counter.Add(stride)
				priceDraw := hash.ShiftAllRight(8).BitsToInt32().ConvertToFloat32()
				wageDraw := hash.And(low16).BitsToInt32().ConvertToFloat32()

				// Failure. A firm that is already gone fails again, at no cost.
				w, y, a := load(&g.wage, lane), load(&g.production, lane), load(&g.cash, lane)
				a = a.Mul(unit).Min(a.Mul(unitLessLevy))
				pay := w.Mul(y)
				limit := pay.Mul(debtLimit)
				alive, failed := a.Greater(limit), a.LessEqual(limit)
				z := a.Mul(caution).Div(pay).Masked(pay.Greater(tiny))
				defaults = defaults.Sub(a).IfElse(failed, defaults)
				living = living.Add(one).IfElse(alive, living)
				restarts = restarts.Or(bit).IfElse(failed.And(priceDraw.Less(restart)), restarts)
				bit = bit.Add(bit)
				credit, debt := a.Max(zero).Masked(alive), a.Min(zero).Masked(alive)
				deposits, loans = deposits.Add(credit), loans.Sub(debt)
				credit.Add(debt).Store(g.cash[lane:])
				interest := credit.MulAdd(depositRate, debt.Mul(loanRate))

				// Production. The labour on offer never binds a firm that shrinks.
				gap := load(&g.demand, lane).Sub(y)
				grows := gap.Greater(zero)
				urge := one.Add(z).IfElse(grows, one.Sub(z))
				speed := urge.Mul(hire.IfElse(grows, fire)).Max(zero).Min(one)
				y = y.Add(speed.Mul(gap).Min(load(&g.weight, lane).Mul(labour))).Masked(alive)
				y.Store(g.production[lane:])
				production = production.Add(y)

				// Price: up if growing and cheap, down if shrinking and dear.
				p := load(&g.price, lane)
				move := priceStep.Masked(grows)
				move = move.Sub(priceStep).IfElse(p.GreaterEqual(meanPrice.IfElse(grows, aboveMean)), move)
				p = move.MulAdd(priceDraw, one).Mul(p)

				// Wage: up, at most to break even, if growing at a profit; down
				// if shrinking at a loss.
				profit := load(&g.profit, lane)
				moves := profit.IfElse(grows, zero.Sub(profit)).Greater(leastProfit)
				w = raise.IfElse(grows, cut).Mul(wageDraw).MulAdd(urge, one).Mul(w).IfElse(moves, w)
				breakEven := interest.Div(y.Max(tiny)).Add(p)
				w = w.Min(breakEven).IfElse(moves.And(grows), w).Max(zero)

				p, w = p.Mul(priceDrift).IfElse(alive, absent), w.Mul(wageDrift).IfElse(alive, absent)
				p.Store(g.price[lane:])
				w.Store(g.wage[lane:])
				lowPrice = lowPrice.Min(p).IfElse(alive, lowPrice)
				highPrice, highWage = highPrice.Max(p), highWage.Max(w)
				value, payroll = p.MulAdd(y, value), w.MulAdd(y, payroll)
			}
			restarts.Store(t.restarts[row][lane:])
		}
		production.Store(t.production[lane:])
		value.Store(t.value[lane:])
		payroll.Store(t.payroll[lane:])
		deposits.Store(t.deposits[lane:])
		loans.Store(t.loans[lane:])
		defaults.Store(t.defaults[lane:])
		living.Store(t.living[lane:])
		lowPrice.Store(t.lowPrice[lane:])
		highPrice.Store(t.highPrice[lane:])
		highWage.Store(t.highWage[lane:])
	}
}

// settleFirms shares the household's budget among the firms and does their accounts.
func settleFirms(groups []group, m *market, t *accounts) {
	var incomeLanes, creditLanes, demandLanes column
	zero, budget, dividendShare := all(0), all(m.budget), all(m.dividendShare)
	loanRate, depositRate := all(m.loanRate), all(m.depositRate)
	for lane := 0; lane <= groupSize-zero.Len(); lane += zero.Len() {
		var income, credit, demand simd.Float32s
		for i := range groups {
			g := &groups[i]
			p, y, a := load(&g.price, lane), load(&g.production, lane), load(&g.cash, lane)

			// A firm that is gone has no weight, and keeps its last demand.
			d := load(&g.weight, lane).Mul(budget).Div(p)
			d.IfElse(p.Greater(zero), load(&g.demand, lane)).Store(g.demand[lane:])
			demand = demand.Add(d)

			margin := p.Mul(y.Min(d)).Sub(load(&g.wage, lane).Mul(y))
			profit := depositRate.IfElse(a.Greater(zero), loanRate).MulAdd(a, margin)
			profit.Store(g.profit[lane:])
			a = a.Add(profit)
			dividend := a.Mul(dividendShare).Masked(a.Min(profit).Greater(zero))
			a = a.Sub(dividend)
			a.Store(g.cash[lane:])
			income, credit = income.Add(dividend.Sub(margin)), credit.Add(a.Max(zero))
		}
		income.Store(incomeLanes[lane:])
		credit.Store(creditLanes[lane:])
		demand.Store(demandLanes[lane:])
	}
	t.income += sum(&incomeLanes)
	t.credit += sum(&creditLanes)
	t.demand += sum(&demandLanes)
}
