package mark0

import (
	"math"
	"slices"
)

// conditions is what every firm knows when it decides. Prices and wages come to
// the pass in the last step's unit of money, and cash before the last levy: the
// factors here bring them up to date, which saves a pass of their own.
type conditions struct {
	unit, unitLessLevy    float32 // multiply debt and credit
	debtLimit, caution    float32 // −Θ and Γ, for cash in the new unit and payroll in the old
	loanRate, depositRate float32 // likewise, giving interest in the old unit
	labour                float32 // on offer for each unit of weight
	hire, fire            float32 // speeds of a firm without cash or debt
	meanPrice, priceStep  float32
	raise, cut            float32 // largest relative wage changes of such a firm
	leastProfit           float32 // a wage moves only after a greater profit or loss
	priceDrift, wageDrift float32 // expected inflation and the change of unit
	restart               float32 // chance
	noise
}

// decisionLanes is what the decisions of one chunk add up to, lane by lane.
type decisionLanes struct {
	production, value, payroll    column
	deposits, loans, defaults     column
	living                        column
	lowPrice, highPrice, highWage column
	restarts                      marks
}

// decisions is what the decisions of all firms add up to.
type decisions struct {
	production, value, payroll    float64 // Σy, Σpy, Σwy
	deposits, loans, defaults     float64
	living                        float64
	lowPrice, highPrice, highWage float32
}

// decide runs the firms' decisions, and lists in e.restarts those to restart.
func (e *economy) decide(c *conditions) decisions {
	d := decisions{lowPrice: math.MaxFloat32}
	t, first := &e.lanes, 0
	e.restarts = e.restarts[:0]
	for chunk := range slices.Chunk(e.groups, chunkGroups) {
		decideFirms(chunk, c, t)
		d.production += sum(&t.production)
		d.value += sum(&t.value)
		d.payroll += sum(&t.payroll)
		d.deposits += sum(&t.deposits)
		d.loans += sum(&t.loans)
		d.defaults += sum(&t.defaults)
		d.living += sum(&t.living)
		d.lowPrice = min(d.lowPrice, slices.Min(t.lowPrice[:]))
		d.highPrice = max(d.highPrice, slices.Max(t.highPrice[:]))
		d.highWage = max(d.highWage, slices.Max(t.highWage[:]))
		e.restarts = t.restarts.appendFirms(e.restarts, first, len(chunk))
		first += len(chunk) * groupSize
		c.counter += uint32(len(chunk)*groupSize) * firmStride
	}
	return d
}

// weigh gives each living firm the weight exp(sensitivity·(x − best)), where x is
// its price or its wage, and returns the total.
func (e *economy) weigh(byWage bool, best float32, sensitivity float64) (total float64) {
	for chunk := range slices.Chunk(e.groups, chunkGroups) {
		total += weigh(chunk, byWage, best, single(sensitivity*math.Log2E))
	}
	return total
}

// market is what every firm meets when it sells.
type market struct {
	budget                float32 // the household's, for each unit of weight
	loanRate, depositRate float32
	dividendShare         float32
}

// accounts is what the firms' accounts add up to.
type accounts struct {
	income float64 // the household's wages and dividends, less what it spent
	credit float64 // cash of the firms in credit
	demand float64
}

func (e *economy) settle(m *market) (t accounts) {
	for chunk := range slices.Chunk(e.groups, chunkGroups) {
		settleFirms(chunk, m, &t)
	}
	return t
}
