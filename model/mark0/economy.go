package mark0

import (
	"math"

	"github.com/brink/brink/internal/keyed"
	"github.com/brink/brink/internal/stats"
)

// economy is one run.
type economy struct {
	parameters
	aggregates
	key   uint64 // of all its random numbers
	table firmTable

	kernels  kernels
	work     *workspace
	restarts []int32 // the firms that restart in this step
}

// aggregates is all that a step passes to the next, besides the firms. Its
// fields are exported so that it can be saved, in this order.
type aggregates struct {
	Steps                            uint64 // since the economy was founded
	Savings, Money                   float64
	Deposits                         float64 // cash of the firms in credit
	MeanPrice, MeanWage, HighWage    float64
	PreviousPrice                    float64 // the mean price that inflation is measured from
	Employment, Bankrupt             float64
	Levy                             float64 // share of their cash that firms in credit still owe to restarts
	Inflation, LoanRate, DepositRate float64

	MeanInflation, MeanLoanRate, MeanDepositRate float64 // moving averages
}

func newEconomy(p parameters, seed uint64) *economy {
	return &economy{parameters: p, key: keyed.Draw(seed, 0), table: newFirmTable(p.firms), kernels: newKernels(), work: new(workspace)}
}

// found sets up the economy before its first step.
func (e *economy) found() {
	key := keyed.Draw(e.key, 0)
	var production, value, cash float64
	for i := range e.firms {
		random := func(n int) float64 { return keyed.Uniform(key, uint64(3*i+n)) }
		p, y := 1+0.01*(2*random(0)-1), e.y0+0.01*(2*random(1)-1)
		a := 2 * y * random(2)
		f := e.table.at(i)
		f.open(float32(p), 1, float32(y), float32(a))
		f.set(ofDemand, float32(e.y0))
		f.set(ofProfit, float32(p*min(e.y0, y)-y))
		production, value, cash = production+y, value+p*y, cash+a
	}
	n := float64(e.firms)
	scale := n / (production + cash) // one unit of money for each firm
	for i := range e.firms {
		f := e.table.at(i)
		f.set(ofCash, f.get(ofCash)*float32(scale))
	}
	e.aggregates = aggregates{
		Savings: production * scale, Deposits: cash * scale, Money: n,
		MeanPrice: value / production, PreviousPrice: 1, MeanWage: 1, HighWage: 1,
		Employment: production / n, LoanRate: e.rhoStar, MeanLoanRate: e.rhoStar,
	}
}

// collapse is why an economy ended.
type collapse string

const (
	carriesOn     collapse = ""
	noProduction  collapse = "production ceased"
	noSavings     collapse = "the household's savings ran out"
	priceVanished collapse = "a price fell to nothing"
	priceExploded collapse = "a price exploded"
	moneyExploded collapse = "the amounts of money outgrew the arithmetic"
)

const (
	// nothing is the level at which production, savings or a price has vanished.
	nothing = 1e-10
	// mostMoney for each firm, in mean prices, is where a firm's sales are lost
	// in the rounding of its cash.
	mostMoney = 1 << 24
)

// step advances the economy and writes its outputs, unless it collapses.
func (e *economy) step(out *[len(outputs)]float64) collapse {
	policyRate := e.policyRate()
	e.Steps++
	key := keyed.Draw(e.key, e.Steps)
	expected := e.expect()

	c := &e.work.conditions
	*c = e.conditions(expected, noise{counter: uint32(key), salt: uint32(key >> 32)})
	firms := e.decide(c)
	if cause := firms.collapse(); cause != carriesOn {
		return cause
	}
	unit := float64(c.unit)
	e.Savings, e.Deposits, e.Money = e.Savings*unit, e.Deposits*unit, e.Money*unit
	e.MeanPrice, e.MeanWage, e.HighWage = firms.value/firms.production, firms.payroll/firms.production, float64(firms.highWage)
	e.Inflation, e.PreviousPrice = e.MeanPrice/(e.PreviousPrice*unit)-1, e.MeanPrice

	e.bank(policyRate, &firms)

	propensity := clamp(e.c0 * (1 + e.alphaC*(expected-e.MeanDepositRate)))
	budget := propensity * (firms.payroll + max(e.Savings, 0))
	e.work.market = market{
		budget:   single(budget / e.weigh(false, firms.lowPrice, -e.beta/e.MeanPrice)),
		loanRate: single(e.LoanRate), depositRate: single(e.DepositRate), dividendShare: float32(e.delta),
	}
	sales := e.settle(&e.work.market)
	e.Savings += sales.income

	demand := sales.demand + e.restart(key, &firms, sales.credit)

	*out = [...]float64{
		outUnemployment: 1 - e.Employment, outBankrupt: e.Bankrupt, outInflation: e.Inflation,
		outPropensity: propensity, outExpectedInflation: expected, outWage: e.MeanWage / e.MeanPrice,
		outLoanRate: e.LoanRate, outDepositRate: e.DepositRate, outPolicyRate: e.policyRate(),
		outSavings: e.Savings, outDeposits: e.Deposits, outLoans: firms.loans,
		outLeverage: firms.loans / (e.Savings + e.Deposits), outDemand: demand,
	}
	e.Deposits = sales.credit // restarts only move cash among the firms in credit
	return e.collapse(out)
}

func clamp(x float64) float64 { return min(max(x, 0), 1) }

// policyRate is the central bank's Taylor rule. It has nothing to go on before
// the first step.
func (e *economy) policyRate() float64 {
	if e.Steps == 0 {
		return e.rhoStar
	}
	return e.rhoStar + e.phiPi*(e.MeanInflation-e.piStar)
}

// expect updates the moving averages and returns expected inflation.
func (e *economy) expect() float64 {
	e.MeanInflation = e.omega*e.Inflation + (1-e.omega)*e.MeanInflation
	e.MeanLoanRate = e.omega*e.LoanRate + (1-e.omega)*e.MeanLoanRate
	e.MeanDepositRate = e.omega*e.DepositRate + (1-e.omega)*e.MeanDepositRate
	return e.tauT*e.piStar + e.tauR*e.MeanInflation
}

// conditions shares the unemployed among the firms by their wages, and gathers
// all else that the firms decide by.
func (e *economy) conditions(expected float64, n noise) conditions {
	unit := float64(float32(1 / e.MeanPrice)) // money is counted in last step's mean price
	unemployment, wageStep := 1-e.Employment, e.wageRatio*e.gammaP
	var choosiness float64
	if e.MeanWage > 0 {
		choosiness = e.beta / e.MeanWage
	}
	weights := e.weigh(true, float32(e.HighWage), choosiness)
	return conditions{
		unit: float32(unit), unitLessLevy: float32(unit * (1 - e.Levy)),
		debtLimit: single(-e.theta),
		gamma:     float32(min(max(e.alphaGamma*(e.MeanLoanRate-expected), e.gamma0)/unit, mostGamma)),
		loanRate:  single(e.LoanRate / unit), depositRate: single(e.DepositRate / unit),
		labour: single(unemployment * float64(e.firms) * (1 - e.Bankrupt) / weights),
		hire:   single(e.hireRatio * e.eta0), fire: single(e.eta0),
		meanPrice: float32(e.MeanPrice), priceStep: float32(e.gammaP),
		raise: single(wageStep * e.Employment), cut: single(wageStep * unemployment),
		priceDrift: single(unit * (1 + expected)), wageDrift: single(unit * max(1+e.wageFactor*expected, 0)),
		restart: float32(e.phi), noise: n,
	}
}

// bank sets the rates at which it neither gains nor loses, and pays the household.
func (e *economy) bank(policyRate float64, firms *decisions) {
	// Taking savings from the balance sheet keeps rounding errors from piling up
	// as new money, but would drown savings that are tiny beside its other items.
	if e.Savings > 1e-3*(e.Deposits+firms.loans) {
		e.Savings = e.Money - e.Deposits + firms.loans + firms.defaults
	}
	e.LoanRate, e.DepositRate = policyRate, 0
	if firms.loans > 0 {
		e.LoanRate += (1 - e.f) * firms.defaults / firms.loans
	}
	if funds := e.Savings + e.Deposits; funds > 0 {
		e.DepositRate = (e.LoanRate*firms.loans - firms.defaults) / funds
	}
	e.Savings *= 1 + e.DepositRate
}

// restart revives the firms that drew a restart, at the cost of those in credit,
// and returns the demand that they bring back. They take the mean price and
// wage, so both means stay as they are.
func (e *economy) restart(key uint64, firms *decisions, credit float64) (demand float64) {
	n := float64(e.firms)
	unemployment := max(1-firms.production/n, 0)
	price, wage := breakTie(float32(e.MeanPrice), keyed.Uniform(key, MaxFirms)), float32(e.MeanWage)
	var count, production float64
	for _, i := range e.restarts {
		if int(i) >= e.firms {
			continue
		}
		y := float32(unemployment * keyed.Uniform(key, uint64(i)))
		f := e.table.at(int(i))
		f.open(price, wage, y, wage*y) // its profit is already zero
		count, production, demand = count+1, production+float64(y), demand+float64(f.get(ofDemand))
	}
	e.Levy = 0
	if cost := e.MeanWage * production; cost > 0 {
		e.Levy, e.HighWage = cost/(credit+cost), max(e.HighWage, float64(wage))
	}
	e.Employment = clamp((firms.production + production) / n)
	e.Bankrupt = (n - firms.living - count) / n
	return demand
}

// breakTie decides whether the firms that restart in a step will find their price
// below, at or above the mean. In the authors' program rounding decides, for all
// of them together; counted there, the tie survives about one time in six and
// otherwise falls either way.
func breakTie(mean float32, chance float64) float32 {
	const survives = 1.0 / 6
	switch {
	case chance < survives:
		return mean
	case chance < (1+survives)/2:
		return math.Nextafter32(mean, 0)
	}
	return math.Nextafter32(mean, math.MaxFloat32)
}

func (d *decisions) collapse() collapse {
	switch {
	case d.production < nothing:
		return noProduction
	case d.lowPrice < nothing:
		return priceVanished
	case d.highPrice > 1/nothing:
		return priceExploded
	}
	return carriesOn
}

// collapse judges a finished step. Whatever overflowed in it shows in an output.
func (e *economy) collapse(out *[len(outputs)]float64) collapse {
	if e.Savings < nothing {
		return noSavings
	}
	total := e.MeanLoanRate + e.MeanDepositRate + e.HighWage
	for _, x := range out {
		total += x
	}
	if !stats.Finite(total) || !(e.Savings+e.Deposits < mostMoney*float64(e.firms)*e.MeanPrice) {
		return moneyExploded
	}
	return carriesOn
}
