package mark0

import (
	"slices"

	"github.com/brink/brink/internal/lanes"
	"github.com/brink/brink/model"
)

// kernelVersion changes with every edit that changes a path.
const kernelVersion = "3"

func describe() model.Description {
	return model.Description{
		Name:       "mark0",
		Summary:    "Mark-0, an agent-based economy of firms, a household and a bank",
		Version:    kernelVersion + " " + lanes.Arithmetic(),
		Parameters: describeParameters(),
		Outputs:    slices.Clone(outputs[:]),
		Rules: []model.Rule{
			phase("FE", "full employment", model.Mean, model.Below(0.1)),
			phase("FU", "full unemployment", model.Mean, model.Above(0.9)),
			phase("EC", "endogenous crises", model.SD, model.Above(0.1)),
			{Name: "RU", Meaning: "residual unemployment"},
		},
		Steps:    5000,
		BurnIn:   2000,
		Restarts: true,
	}
}

func phase(name, meaning string, of model.Statistic, in model.Range) model.Rule {
	return model.Rule{Name: name, Meaning: meaning, When: []model.Condition{{Statistic: of, Output: "unemployment", In: in}}}
}

// describeParameters gives a Unit, of about the size at which it starts to
// matter, to each parameter that may be zero and has no upper bound.
func describeParameters() []model.Parameter {
	positive, nonNegative, share := model.Above(0), model.AtLeast(0), model.Between(0, 1)
	return []model.Parameter{
		{Name: "R", Value: 2, Range: positive, Meaning: "hiring speed over firing speed"},
		{Name: "eta_0", Value: 0.1, Range: positive, Meaning: "firing speed"},
		{Name: "alpha_gamma", Value: 50, Range: nonNegative, Unit: 50, Meaning: "effect of the real loan rate on how much firms heed their debt"},
		{Name: "gamma_p", Value: 0.1, Range: share, Meaning: "largest relative price change in a step"},
		{Name: "r", Value: 1, Range: nonNegative, Unit: 1, Meaning: "wage flexibility over price flexibility"},
		{Name: "rho_star", Value: 0.005, Range: nonNegative, Unit: 0.01, Meaning: "base interest rate"},
		{Name: "theta", Value: 2, Range: positive, Meaning: "debt, in payrolls, at which a firm fails"},
		{Name: "f", Value: 0.5, Range: share, Meaning: "depositors' share of the cost of defaults"},
		{Name: "c_0", Value: 0.5, Range: share, Meaning: "base propensity to consume"},
		{Name: "delta", Value: 0.02, Range: share, Meaning: "share of its cash that a profitable firm pays out"},
		{Name: "beta", Value: 2, Range: nonNegative, Unit: 2, Meaning: "how strongly buyers seek low prices and workers high wages"},
		{Name: "tau_r", Value: 0.5, Range: nonNegative, Unit: 1, Meaning: "weight of past inflation in expected inflation"},
		{Name: "phi", Value: 0.1, Range: share, Meaning: "a failed firm's chance of restarting in a step"},
		{Name: "omega", Value: 0.2, Range: share, Meaning: "weight of the latest step in moving averages"},

		{Name: "alpha_c", Value: 4, Range: nonNegative, Unit: 4, Fixed: true, Meaning: "effect of the real deposit rate on consumption"},
		{Name: "gamma_0", Value: 0, Range: nonNegative, Unit: 1, Fixed: true, Meaning: "the least that firms heed their debt"},
		{Name: "wage_factor", Value: 1, Range: nonNegative, Unit: 1, Fixed: true, Meaning: "share of expected inflation passed on to wages"},
		{Name: "phi_pi", Value: 0, Range: nonNegative, Unit: 1, Fixed: true, Meaning: "the central bank's response to inflation; 0 for no central bank"},
		{Name: "pi_star", Value: 0.002, Unit: 0.01, Fixed: true, Meaning: "the central bank's inflation target"},
		{Name: "tau_t", Value: 0.5, Range: nonNegative, Unit: 1, Fixed: true, Meaning: "weight of the target in expected inflation"},
		{Name: "y_0", Value: 0.5, Range: model.Between(0.01, 0.99), Fixed: true, Meaning: "each firm's production at the start"},
		{Name: "firms", Value: 5000, Range: model.Between(1, MaxFirms), Type: model.Integer, Fixed: true, Meaning: "number of firms"},
	}
}

// parameters holds a request's values under the names of the description.
type parameters struct {
	hireRatio, eta0, alphaGamma, gammaP, wageRatio, rhoStar, theta float64
	f, c0, delta, beta, tauR, phi, omega                           float64
	alphaC, gamma0, wageFactor, phiPi, piStar, tauT, y0            float64
	firms                                                          int
}

func newParameters(v []float64) parameters {
	p := parameters{
		hireRatio: v[0], eta0: v[1], alphaGamma: v[2], gammaP: v[3], wageRatio: v[4], rhoStar: v[5], theta: v[6],
		f: v[7], c0: v[8], delta: v[9], beta: v[10], tauR: v[11], phi: v[12], omega: v[13],
		alphaC: v[14], gamma0: v[15], wageFactor: v[16], phiPi: v[17], piStar: v[18], tauT: v[19], y0: v[20],
		firms: int(v[21]),
	}
	if p.phiPi == 0 { // without a central bank there is no target
		p.piStar, p.tauT = 0, 0
	}
	return p
}

const (
	outUnemployment = iota
	outBankrupt
	outInflation
	outPropensity
	outLoanRate
	outDepositRate
	outPolicyRate
	outExpectedInflation
	outWage
	outSavings
	outDeposits
	outLoans
	outLeverage
	outDemand
)

var outputs = [...]model.Output{
	outUnemployment:      {Name: "unemployment", Meaning: "share of the workforce without a job"},
	outBankrupt:          {Name: "bankrupt", Secondary: true, Meaning: "share of firms that have failed and not restarted"},
	outInflation:         {Name: "inflation", Secondary: true, Meaning: "relative change of the mean price in a step"},
	outPropensity:        {Name: "propensity", Secondary: true, Meaning: "share of wages and savings that the household tries to spend"},
	outLoanRate:          {Name: "loan_rate", Secondary: true, Meaning: "interest on loans"},
	outDepositRate:       {Name: "deposit_rate", Secondary: true, Meaning: "interest on deposits"},
	outPolicyRate:        {Name: "policy_rate", Secondary: true, Meaning: "the central bank's rate"},
	outExpectedInflation: {Name: "expected_inflation", Secondary: true, Meaning: "inflation that firms and the household expect"},
	outWage:              {Name: "wage", Secondary: true, Meaning: "mean wage over mean price"},
	outSavings:           {Name: "savings", Secondary: true, Meaning: "the household's savings"},
	outDeposits:          {Name: "deposits", Secondary: true, Meaning: "total cash of the firms in credit"},
	outLoans:             {Name: "loans", Secondary: true, Meaning: "total debt of the firms in debt"},
	outLeverage:          {Name: "leverage", Secondary: true, Meaning: "loans over savings and deposits"},
	outDemand:            {Name: "demand", Secondary: true, Meaning: "total demand for the goods of living firms"},
}
