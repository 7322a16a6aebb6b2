package mark0

import "math"

// kernels are the passes over a chunk of firms. The interface keeps vector types,
// which exist in one version for each width, out of the rest of the package.
type kernels interface {
	// weigh gives each living firm the weight 2^(rate·(x − best)), where x is its
	// price or its wage and best makes no exponent positive.
	weigh(c chunk, byWage bool, best, rate float32, total *column)
	// decide lets each firm fail, or set its production, price and wage, and marks
	// the failed firms that are to restart.
	decide(c chunk, in *conditions, out *decisionLanes)
	// settle shares the household's budget among the firms and does their accounts.
	settle(c chunk, in *market, out *accountLanes)
}

// workspace holds what the kernels are given and the totals that they leave, lane
// by lane, so that a step allocates nothing.
type workspace struct {
	weights   column
	decisions decisionLanes
	accounts  accountLanes
	scan      markScan

	conditions conditions
	market     market
}

// weigh gives each living firm the weight exp(sensitivity·(x − best)), where x is
// its price or its wage, and returns the total.
func (e *economy) weigh(byWage bool, best float32, sensitivity float64) (total float64) {
	for c := range e.table.chunks {
		e.kernels.weigh(c, byWage, best, single(sensitivity*math.Log2E), &e.work.weights)
		total += sum(&e.work.weights)
	}
	return total
}

// conditions is what every firm knows when it decides. Money comes to the pass in
// the last step's unit, and cash before the last levy: the factors here bring them
// up to date, which saves a pass of their own.
type conditions struct {
	unit, unitLessLevy    float32 // multiply debt and credit
	debtLimit             float32 // −Θ
	gamma                 float32 // Γ, for cash in the new unit over payroll in the old
	loanRate, depositRate float32 // likewise, giving interest in the old unit
	labour                float32 // on offer for each unit of weight
	hire, fire            float32 // speeds of a firm without cash or debt
	meanPrice, priceStep  float32
	raise, cut            float32 // largest relative wage changes of such a firm
	priceDrift, wageDrift float32 // expected inflation and the change of unit
	restart               float32 // chance
	noise
}

type decisionLanes struct {
	production, value, payroll    column
	loans, defaults, living       column
	lowPrice, highPrice, highWage column
	restarts                      marks
}

// decisions is what the firms' decisions add up to.
type decisions struct {
	production, value, payroll    float64 // Σy, Σpy, Σwy
	loans, defaults, living       float64
	lowPrice, highPrice, highWage float32
}

// decide runs the firms' decisions, and lists in e.restarts those to restart.
func (e *economy) decide(in *conditions) decisions {
	d := decisions{lowPrice: math.MaxFloat32}
	t := &e.work.decisions
	e.restarts = e.restarts[:0]
	for c := range e.table.chunks {
		e.kernels.decide(c, in, t)
		d.production += sum(&t.production)
		d.value += sum(&t.value)
		d.payroll += sum(&t.payroll)
		d.loans += sum(&t.loans)
		d.defaults += sum(&t.defaults)
		d.living += sum(&t.living)
		d.lowPrice = least(d.lowPrice, &t.lowPrice)
		d.highPrice = greatest(d.highPrice, &t.highPrice)
		d.highWage = greatest(d.highWage, &t.highWage)
		if int(d.living) < min(e.firms, c.end*groupSize) {
			e.restarts = e.work.scan.appendFirms(e.restarts, &t.restarts, c)
		}
	}
	return d
}

// market is what every firm meets when it sells.
type market struct {
	budget                float32 // the household's, for each unit of weight
	loanRate, depositRate float32
	dividendShare         float32
}

type accountLanes struct{ income, credit, demand column }

// accounts is what the firms' accounts add up to.
type accounts struct {
	income float64 // the household's wages and dividends, less what it spent
	credit float64 // cash of the firms in credit
	demand float64
}

func (e *economy) settle(m *market) (a accounts) {
	t := &e.work.accounts
	for c := range e.table.chunks {
		e.kernels.settle(c, m, t)
		a.income += sum(&t.income)
		a.credit += sum(&t.credit)
		a.demand += sum(&t.demand)
	}
	return a
}
