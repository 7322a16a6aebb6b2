package surrogate

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/internal/network"
	"github.com/brink/brink/internal/regress"
)

// chooseForm fits the given form or, given none, polynomials unless networks
// predict held-out groups clearly better. They can only if the polynomials misfit
// the pairs that do not overlap.
func (e *estimator) chooseForm(ctx context.Context, form Form, separate pairs, rng *rand.Rand) (_ Form, gain float64, err error) {
	e.choosePolynomials()
	if gain = math.NaN(); form == "" && e.misfit(separate) > maxMisfit {
		if gain, err = e.networkGain(ctx, rng); err != nil {
			return "", 0, err
		}
	}
	if form != Network && !(gain > 2) {
		return Polynomial, gain, nil
	}
	if err := e.trainNetworks(ctx, rng); err != nil {
		return "", 0, err
	}
	e.rivals = nil
	e.improve(2) // fitting the last layers again lets them be resampled
	return Network, gain, nil
}

// maxMisfit is exceeded by chance in under 1% of fits.
const maxMisfit = 3

// misfit is by how many standard errors the χ² of the residuals, and of their squares,
// exceeds chance in the cells of a grid over the data.
func (e *estimator) misfit(separate pairs) float64 {
	const inZ, inP = 32, 3
	var cells [inZ * inP]struct{ n, sum, excess float64 }
	var n, spread float64
	e.each(separate, func(b *batch, f *forecast, i int) {
		c, r := &cells[bin(b.z[i], inZ)*inP+bin(b.p[i], inP)], f.residual[i]
		c.n, c.sum, c.excess = c.n+1, c.sum+r, c.excess+r*r-1
		n, spread = n+1, spread+(r*r-1)*(r*r-1)
	})
	chi, freedom := 0.0, -float64(e.Drift.size()+e.LogVariance.size())
	for _, c := range cells {
		if c.n >= 10 {
			chi, freedom = chi+(c.sum*c.sum+c.excess*c.excess*n/spread)/c.n, freedom+2
		}
	}
	return (chi - freedom) / math.Sqrt(2*freedom)
}

// bin is which of count equal parts of −1 to 1 holds x.
func bin(x float64, count int) int { return max(0, min(int((x+1)/2*float64(count)), count-1)) }

// networkGain holds out each quarter of the groups in turn, until enough pairs have
// been predicted.
func (e *estimator) networkGain(ctx context.Context, rng *rand.Rand) (float64, error) {
	const quarters, enough = 4, 5000
	ofPolynomials, ofNetworks := make([]float64, e.groups), make([]float64, e.groups)
	for quarter, predicted := 0, 0; quarter < quarters && predicted < enough; quarter++ {
		trial := estimator{SDE: e.SDE, groups: e.groups}
		var held pairs
		for _, b := range e.pairs {
			if b.group%quarters == quarter {
				held = append(held, b)
			} else {
				trial.pairs = append(trial.pairs, b)
			}
		}
		if len(trial.pairs) == 0 {
			continue
		}
		trial.improve(2)
		trial.addLosses(ofPolynomials, held)
		if err := trial.trainNetworks(ctx, rng); err != nil {
			return 0, err
		}
		trial.addLosses(ofNetworks, held)
		predicted += held.count()
	}
	unused := func(loss float64) bool { return loss == 0 }
	// As among the polynomials, the one group that most tests extrapolation does not count.
	lonely := floats.MaxIdx(floats.SubTo(make([]float64, e.groups), ofPolynomials, ofNetworks))
	ofPolynomials[lonely], ofNetworks[lonely] = 0, 0
	return advantage(slices.DeleteFunc(ofNetworks, unused), slices.DeleteFunc(ofPolynomials, unused)), nil
}

// The widest polynomials considered, as a Function's Powers.
var (
	widestDrift = []int{8, 4, 2}
	widestNoise = []int{5, 2}
)

// polynomial has the given powers, less those of p if the data have no parameter.
func (e *estimator) polynomial(powers ...int) Function {
	if !e.Parameter.Bounded() {
		powers = powers[:1]
	}
	return Function{Powers: powers}
}

// choosePolynomials fits the polynomials that predict left-out groups best. The
// drift is at least cubic: a fold needs a parabola, and a barrier is seldom symmetric.
func (e *estimator) choosePolynomials() {
	e.start(e.polynomial(widestDrift...), e.polynomial(widestNoise...))
	e.improve(2)
	var drifts, noises []Function
	for count := 4; count <= widestDrift[0]; count++ {
		for _, inP := range [][]int{{2}, {2, 1}, {3, 1}, {4, 2}} {
			drifts = append(drifts, e.polynomial(append([]int{count}, inP...)...))
		}
	}
	for count := 2; count <= widestNoise[0]; count++ {
		noises = append(noises, e.polynomial(count, 1), e.polynomial(count, 2))
	}
	drifts = ranked(e.Drift, e.drift, drifts)
	e.Drift, e.LogVariance = drifts[0], ranked(e.LogVariance, e.noise, noises)[0]
	e.rivals = []Function{e.Drift.richer()}
	if i := slices.IndexFunc(drifts, func(f Function) bool { return f.size() < e.Drift.size() }); i >= 0 {
		e.rivals = append(e.rivals, drifts[i])
	}
	e.improve(1)
}

// termCost is how much each term must lower the held-out χ². Without it, the best of
// many candidates is often a rich one that was lucky.
const termCost = 2

// ranked fits the candidates, and orders them from the least leave-one-group-out error.
// The sums are those of widest, which holds them all.
func ranked(widest Function, sums []*regress.Sums, candidates []Function) (fitted []Function) {
	errs, totals := make([][]float64, len(candidates)), make([]float64, len(candidates))
	lonely, widestGap := 0, 0.0
	for left, held := range sums {
		rest := regress.Combine(sums, func(g int) float64 { return min(1, math.Abs(float64(g-left))) })
		for c, f := range candidates {
			errs[c] = append(errs[c], held.Residual(0, rest.SolveWith(f.within(widest), f.ridge())[0]))
			if gap := errs[c][left] - errs[0][left]; gap > widestGap {
				lonely, widestGap = left, gap
			}
		}
	}
	// A group that alone reaches some states tests extrapolation, which no fit is used for.
	for c := range errs {
		errs[c] = slices.Delete(errs[c], lonely, lonely+1)
		totals[c] = floats.Sum(errs[c]) + termCost*float64(candidates[c].size())
	}
	order := make([]int, len(candidates))
	floats.ArgsortStable(totals, order)
	all := regress.Total(sums)
	for _, c := range order {
		f := candidates[c]
		weights := all.SolveWith(f.within(widest), f.ridge())[0]
		for _, i := range f.within(widest) {
			f.Weights = append(f.Weights, weights[i])
		}
		fitted = append(fitted, f)
	}
	return fitted
}

// advantage is how many standard errors the losses a lie below their partners b.
func advantage(a, b []float64) float64 {
	mean, sd := stat.MeanStdDev(floats.SubTo(make([]float64, len(a)), b, a), nil)
	return mean / stat.StdErr(sd, float64(len(a)))
}

// richer has one more power of z and of p than f, with the same values.
func (f *Function) richer() Function {
	zero := Function{Powers: slices.Clone(f.Powers)}
	if zero.Powers[0]++; len(zero.Powers) == 2 {
		zero.Powers = append(zero.Powers, 1)
	}
	zero.Weights = make([]float64, zero.size())
	return f.plus(zero)
}

// maxTrainingSteps is five passes over 100,000 pairs.
const maxTrainingSteps = 2000

// trainNetworks fits two networks, for the drift and for the log variance, by the
// Euler–Maruyama likelihood.
func (e *estimator) trainNetworks(ctx context.Context, rng *rand.Rand) error {
	var size, time float64
	n := e.pairs.count()
	for _, b := range e.pairs {
		size, time = size+floats.Dot(b.dz[:b.n], b.dz[:b.n])/float64(n), time+floats.Sum(b.h[:b.n])/float64(n)
	}
	size = math.Sqrt(size)
	inputs, changes, times := make([]float32, 0, 2*n), make([]float32, 0, n), make([]float32, 0, n)
	for _, b := range e.pairs {
		for i := range b.n {
			inputs = append(inputs, float32(2*b.z[i]), float32(2*b.p[i]))
			changes, times = append(changes, float32(b.dz[i]/size)), append(times, float32(b.h[i]/time))
		}
	}
	nets := []*network.Trainee{network.NewTrainee(2, []int{32, 32}, rng), network.NewTrainee(2, []int{32, 32}, rng)}
	err := network.Train(ctx, nets, inputs, func(i int, out, slopes []float32) {
		miss, precision := changes[i]-times[i]*out[0], float32(math.Exp(float64(-out[1])))
		slopes[0], slopes[1] = -2*miss*precision, 1-miss*miss*precision/times[i]
	}, min(300+n/50, maxTrainingSteps), rng)
	e.Drift, e.LogVariance = asFunction(nets[0], size/time, 0), asFunction(nets[1], 1, math.Log(size*size/time))
	return err
}

// asFunction is factor times the output, plus shift, of a network whose inputs were doubled.
func asFunction(net *network.Trainee, factor, shift float64) Function {
	hidden, output := net.Result()
	for _, neuron := range hidden[0] {
		floats.Scale(2, neuron[:2])
	}
	floats.Scale(factor, output)
	bias := len(output) - 1
	return Function{Powers: []int{1}, Network: hidden, Weights: append([]float64{output[bias] + shift}, output[:bias]...)}
}

// addLosses adds the Euler–Maruyama loss of each pair to its group's.
func (e *estimator) addLosses(byGroup []float64, pairs pairs) {
	e.each(pairs, func(b *batch, f *forecast, i int) {
		byGroup[b.group] += f.residual[i]*f.residual[i] + math.Log(f.variance[i])
	})
}
