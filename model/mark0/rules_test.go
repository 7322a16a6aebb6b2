package mark0

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/brink/brink/internal/keyed"
)

// This file states the model a second time, plainly and in double precision. The
// model is chaotic, so the two are compared over single steps from shared states.

type plainFirm struct {
	p, w, y, d, a, profit float64
	alive                 bool
}

type plainEconomy struct {
	parameters
	aggregates
	firm []plainFirm
	key  uint64
}

func plainCopy(e *economy) *plainEconomy {
	s := &plainEconomy{parameters: e.parameters, aggregates: e.aggregates, key: keyed.Draw(e.key, e.Steps+1)}
	s.MeanPrice = float64(float32(s.MeanPrice)) // so that both sides see the same ties
	for i := range e.firms {
		get := func(q quantity) float64 { return float64(e.table.at(i).get(q)) }
		f := plainFirm{get(ofPrice), get(ofWage), get(ofProduction), get(ofDemand), get(ofCash), get(ofProfit), get(ofPrice) != gone}
		f.a -= e.Levy * max(f.a, 0)
		s.firm = append(s.firm, f)
	}
	return s
}

// firmDraws repeats the kernel's hash.
func firmDraws(key uint64, i int) (price, wage float64) {
	hash := ((uint32(key) + uint32(i)*firmStride) ^ uint32(key>>32)) * mix1
	hash = (hash ^ hash>>15) * mix2
	return float64(hash>>8) / (1 << 24), float64(hash&0xffff) / 0xffff
}

func (s *plainEconomy) sum(of func(f plainFirm) float64) (total float64) {
	for _, f := range s.firm {
		if f.alive {
			total += of(f)
		}
	}
	return total
}

func (s *plainEconomy) takeMeans() {
	y := s.sum(func(f plainFirm) float64 { return f.y })
	s.MeanPrice = s.sum(func(f plainFirm) float64 { return f.p * f.y }) / y
	s.MeanWage = s.sum(func(f plainFirm) float64 { return f.w * f.y }) / y
	s.Employment = y / float64(s.firms)
}

func (s *plainEconomy) interest(a float64) float64 {
	return s.LoanRate*min(a, 0) + s.DepositRate*max(a, 0)
}

func (s *plainEconomy) changeUnit() {
	unit := s.MeanPrice
	for _, x := range []*float64{&s.Savings, &s.Money, &s.MeanWage, &s.PreviousPrice, &s.MeanPrice} {
		*x /= unit
	}
	for i := range s.firm {
		f := &s.firm[i]
		f.p, f.w, f.a = f.p/unit, f.w/unit, f.a/unit
	}
}

func (s *plainEconomy) decide(expected float64) (defaults float64) {
	gamma, u := max(s.alphaGamma*(s.MeanLoanRate-expected), s.gamma0), 1-s.Employment
	appeal := func(f plainFirm) float64 { return math.Exp(s.beta * f.w / s.MeanWage) }
	labour := u * float64(s.firms) * (1 - s.Bankrupt) / s.sum(appeal)
	for i := range s.firm {
		f := &s.firm[i]
		if !f.alive || f.a <= -s.theta*f.w*f.y {
			defaults -= f.a
			f.a, f.y, f.alive = 0, 0, false
			continue
		}
		var z float64
		if f.w*f.y > 0 {
			z = gamma * f.a / (f.w * f.y)
		}
		xiPrice, xiWage := firmDraws(s.key, i)
		if f.d > f.y {
			f.y += min(clamp(s.hireRatio*s.eta0*(1+z))*(f.d-f.y), labour*appeal(*f))
			if f.p < 1 {
				f.p *= 1 + s.gammaP*xiPrice
			}
			if f.profit > 0 && s.wageRatio*s.gammaP > 0 {
				f.w *= 1 + (1+z)*s.wageRatio*s.gammaP*xiWage*s.Employment
				f.w = min(f.w, (f.p*min(f.d, f.y)+s.interest(f.a))/f.y)
			}
		} else {
			f.y += clamp(s.eta0*(1-z)) * (f.d - f.y)
			if f.p > 1 {
				f.p *= 1 - s.gammaP*xiPrice
			}
			if f.profit < 0 {
				f.w *= 1 - (1-z)*s.wageRatio*s.gammaP*xiWage*u
			}
		}
		f.p, f.w = f.p*(1+expected), max(f.w, 0)*(1+s.wageFactor*expected)
	}
	return defaults
}

// trade takes a profit too small for single precision from the kernel, since its
// sign decides a dividend.
func (s *plainEconomy) trade(propensity float64, kernel *firmTable) {
	appeal := func(f plainFirm) float64 { return math.Exp(-s.beta * f.p / s.MeanPrice) }
	budget := propensity * (s.sum(func(f plainFirm) float64 { return f.w * f.y }) + s.Savings) / s.sum(appeal)
	for i := range s.firm {
		f := &s.firm[i]
		if !f.alive {
			continue
		}
		f.d = budget * appeal(*f) / f.p
		margin := f.p*min(f.y, f.d) - f.w*f.y
		if f.profit = margin + s.interest(f.a); math.Abs(f.profit) < 1e-5*f.y {
			f.profit = float64(kernel.at(i).get(ofProfit))
		}
		s.Savings -= margin
		if f.a += f.profit; f.a > 0 && f.profit > 0 {
			s.Savings += s.delta * f.a
			f.a -= s.delta * f.a
		}
	}
}

func (s *plainEconomy) restart() {
	var cost float64
	for i := range s.firm {
		if chance, _ := firmDraws(s.key, i); !s.firm[i].alive && chance < s.phi {
			y := max(1-s.Employment, 0) * keyed.Uniform(s.key, uint64(i))
			s.firm[i] = plainFirm{p: s.MeanPrice, w: s.MeanWage, y: y, d: s.firm[i].d, a: s.MeanWage * y, alive: true}
			cost += s.firm[i].a
		}
	}
	if credit := s.sum(func(f plainFirm) float64 { return max(f.a, 0) }); credit > 0 {
		for i := range s.firm {
			s.firm[i].a -= cost * max(s.firm[i].a, 0) / credit
		}
	}
}

func (s *plainEconomy) step(policyRate float64, kernel *firmTable) [len(outputs)]float64 {
	s.changeUnit()
	s.MeanInflation += s.omega * (s.Inflation - s.MeanInflation)
	s.MeanLoanRate += s.omega * (s.LoanRate - s.MeanLoanRate)
	s.MeanDepositRate += s.omega * (s.DepositRate - s.MeanDepositRate)
	expected := s.tauT*s.piStar + s.tauR*s.MeanInflation
	defaults := s.decide(expected)
	s.takeMeans()

	deposits := s.sum(func(f plainFirm) float64 { return max(f.a, 0) })
	loans := s.sum(func(f plainFirm) float64 { return max(-f.a, 0) })
	if s.LoanRate = policyRate; loans > 0 {
		s.LoanRate += (1 - s.f) * defaults / loans
	}
	s.DepositRate = (s.LoanRate*loans - defaults) / (s.Savings + deposits)
	s.Savings *= 1 + s.DepositRate

	propensity := clamp(s.c0 * (1 + s.alphaC*(expected-s.MeanDepositRate)))
	s.trade(propensity, kernel)
	s.restart()
	s.takeMeans()
	return [...]float64{
		1 - clamp(s.Employment), 1 - s.sum(func(plainFirm) float64 { return 1 })/float64(s.firms),
		s.MeanPrice/s.PreviousPrice - 1, propensity, s.LoanRate, s.DepositRate,
		s.rhoStar + s.phiPi*(s.MeanInflation-s.piStar), expected, s.MeanWage / s.MeanPrice,
		s.Savings, deposits, loans, loans / (s.Savings + deposits), s.sum(func(f plainFirm) float64 { return f.d }),
	}
}

func compareStep(e *economy, fatalf func(string, ...any)) (goesOn bool) {
	plain, policyRate := plainCopy(e), e.policyRate()
	var got [len(outputs)]float64
	if e.step(&got) != carriesOn || e.MeanWage == 0 || e.HighWage > 50*e.MeanWage {
		return false // the plain weights are not shifted, and would overflow
	}
	near := func(name string, got, want, scale float64) {
		if !(math.Abs(got-want) <= 1e-4*(scale+math.Abs(want))) {
			fatalf("step %d: %s is %v, want %v", e.Steps, name, got, want)
		}
	}
	for k, want := range plain.step(policyRate, &e.table) {
		near(outputs[k].Name, got[k], want, 0.1)
	}
	after := plainCopy(e)
	for i, f := range after.firm {
		want := plain.firm[i]
		if f.alive != want.alive {
			fatalf("step %d: firm %d is %+v, want %+v", e.Steps, i, f, want)
		}
		near("production", f.y, want.y, 0.1)
		near("demand", f.d, want.d, 0.1)
		near("cash", f.a, want.a, 1)
		if f.alive {
			near("price", f.p, want.p, 0)
			near("wage", f.w, want.w, 1)
		}
	}
	cash := after.sum(func(f plainFirm) float64 { return f.a })
	near("money", e.Savings+cash, e.Money, 0.1*(e.Savings+e.Deposits))
	return true
}

func TestStepsFollowThePlainRules(t *testing.T) {
	for _, set := range []string{
		"firms=15", "firms=16 theta=0.5", "firms=17 rho_star=0.05", "firms=530 theta=2.5 rho_star=0.15",
		"firms=300 theta=1.4 rho_star=0.001", "firms=100 r=0 alpha_gamma=0 theta=1", "firms=100 beta=0 phi=1 f=1 theta=0.3",
		"firms=100 phi_pi=1.5 pi_star=0.003 gamma_0=0.1 wage_factor=0.8", "firms=8300 theta=0.05",
	} {
		t.Run(set, func(t *testing.T) {
			e := newEconomy(newParameters(request(t, set, 1).Values), 1)
			e.found()
			for range min(300, 100_000/e.firms) {
				if !compareStep(e, t.Fatalf) {
					break
				}
			}
			if e.Steps < 10 {
				t.Errorf("only %d steps were compared", e.Steps)
			}
		})
	}
}

func TestStepsFollowThePlainRulesNearTheDefaults(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		values := request(t, "theta=1 rho_star=0.03 phi_pi=0.5 gamma_0=0.1 firms=40", 1).Values
		for i, p := range describeParameters()[:len(values)-1] {
			values[i] = min(values[i]*math.Exp(rapid.Float64Range(-0.5, 0.5).Draw(rt, p.Name)), p.Valid().Max)
		}
		e := newEconomy(newParameters(values), rapid.Uint64().Draw(rt, "seed"))
		e.found()
		for e.Steps < 40 && compareStep(e, rt.Fatalf) {
		}
	})
}
