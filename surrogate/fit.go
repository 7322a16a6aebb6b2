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

// estimator fits an SDE whose drift and log variance are linear in their weights,
// by weighted least squares for the one and Fisher scoring for the other.
type estimator struct {
	SDE
	pairs  []pair
	groups int
	// guide is a drift fitted by the plain Euler–Maruyama likelihood. Once it is set, the
	// mean and variance of a pair carry their next order in the lag, which removes a bias
	// of about h·|μ′|/2 from both. Taking that order from the drift under way would
	// feed its wiggles back into it.
	guide *Function
	// rivals are drifts that might as well have been chosen: a richer one, and the best plainer one.
	rivals []Function
	// The normal equations of the last pass, by group.
	drift, noise []*regress.Sums
}

// expect gives the mean and variance of a pair's change. The mean is
// gain·μ + offset, and the variance is scale·σ².
func (e *estimator) expect(q pair) (mu, gain, offset, logVariance, scale float64) {
	mu, logVariance = e.Drift.at(q.z, q.p), max(-200, min(e.LogVariance.at(q.z, q.p), 200))
	if e.guide == nil {
		return mu, q.h, 0, logVariance, q.h
	}
	_, slope, curvature := e.guide.shape(q.z, q.p)
	stretch, spread := max(-0.8, min(q.h*slope, 1)), math.Sqrt(q.h*math.Exp(logVariance))
	offset = spread * max(-0.2, min(q.h*spread*curvature/4, 0.2)) // an expansion that large no longer holds
	gain = growth(math.Log1p(stretch))
	return mu, q.h * gain, offset, logVariance, q.h * gain * (1 + stretch/2)
}

// correct goes on from a plain fit to the next order in the lag.
func (e *estimator) correct() {
	plain := e.Drift
	e.guide = &plain
	e.improve(2)
}

// residual is a pair's surprise in standard deviations, with the log of its variance.
func (e *estimator) residual(q pair) (r, logVariance float64) {
	mu, gain, offset, logVariance, scale := e.expect(q)
	logVariance += math.Log(scale)
	return (q.dz - gain*mu - offset) * math.Exp(-logVariance/2), logVariance
}

// sum gathers the normal equations about the present weights. A cautious pass
// bounds each pair's pull on the variance, for a start that may be far off.
func (e *estimator) sum(cautious bool) {
	e.drift, e.noise = make([]*regress.Sums, e.groups), make([]*regress.Sums, e.groups)
	for g := range e.groups {
		e.drift[g], e.noise[g] = regress.New(e.Drift.size(), 1), regress.New(e.LogVariance.size(), 1)
	}
	var row []float64
	for _, q := range e.pairs {
		mu, gain, offset, logVariance, scale := e.expect(q)
		variance := scale * math.Exp(logVariance)
		row = e.Drift.features(row, q.z, q.p)
		e.drift[q.group].Add(row, []float64{(q.dz - offset) / gain}, gain*gain/variance)
		miss := q.dz - gain*mu - offset
		score := min(miss*miss/variance-1, 200)
		if cautious {
			score = math.Log(score+1.02) + 1 // near zero on average for normal errors of the right size
		}
		row = e.LogVariance.features(row, q.z, q.p)
		e.noise[q.group].Add(row, []float64{logVariance + score}, 1)
	}
}

// start sets the given features, with no drift and even noise.
func (e *estimator) start(drift, noise Function) {
	drift.Weights, noise.Weights = make([]float64, drift.size()), make([]float64, noise.size())
	for _, q := range e.pairs {
		noise.Weights[0] += q.dz * q.dz / q.h / float64(len(e.pairs))
	}
	noise.Weights[0] = math.Log(noise.Weights[0])
	e.Drift, e.LogVariance = drift, noise
	e.sum(true)
	e.solve()
}

// improve makes the given number of passes.
func (e *estimator) improve(passes int) {
	for range passes {
		e.sum(false)
		e.solve()
	}
}

func (e *estimator) solve() { e.SDE = e.resampled(func(int) float64 { return 1 }) }

// resampled solves the last pass's equations with each group counted as given.
func (e *estimator) resampled(count func(group int) float64) SDE {
	s := e.SDE
	s.Drift.Weights = regress.Combine(e.drift, count).Solve(s.Drift.ridge())[0]
	s.LogVariance.Weights = regress.Combine(e.noise, count).Solve(s.LogVariance.ridge())[0]
	return s
}

// ridge tames a network's neurons, which are nearly collinear.
func (f *Function) ridge() float64 {
	if f.Network != nil {
		return 1e-6
	}
	return 1e-12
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

// within lists where f's monomials stand among those of a wider polynomial.
func (f *Function) within(wider Function) (places []int) {
	start := 0
	for j, count := range f.Powers {
		for i := range count {
			places = append(places, start+i)
		}
		start += wider.Powers[j]
	}
	return places
}

// richer has one more power of z and of p than f, with the same values.
func (f *Function) richer() Function {
	r := Function{Powers: slices.Clone(f.Powers)}
	if r.Powers[0]++; len(r.Powers) == 2 {
		r.Powers = append(r.Powers, 1)
	}
	r.Weights = make([]float64, r.size())
	for i, place := range f.within(r) {
		r.Weights[place] = f.Weights[i]
	}
	return r
}

// maxTrainingSteps is five passes over 100,000 pairs.
const maxTrainingSteps = 2000

// trainNetworks fits two networks, for the drift and for the log variance, by the
// Euler–Maruyama likelihood.
func (e *estimator) trainNetworks(ctx context.Context, rng *rand.Rand) error {
	inputs, changes, times := make([][]float64, len(e.pairs)), make([]float32, len(e.pairs)), make([]float32, len(e.pairs))
	var size, time float64
	for _, q := range e.pairs {
		size, time = size+q.dz*q.dz/float64(len(e.pairs)), time+q.h/float64(len(e.pairs))
	}
	size = math.Sqrt(size)
	for i, q := range e.pairs {
		inputs[i], changes[i], times[i] = []float64{2 * q.z, 2 * q.p}, float32(q.dz/size), float32(q.h/time)
	}
	nets := []*network.Trainee{network.NewTrainee(2, []int{32, 32}, rng), network.NewTrainee(2, []int{32, 32}, rng)}
	err := network.Train(ctx, nets, inputs, func(i int, out, slopes []float32) {
		miss, precision := changes[i]-times[i]*out[0], float32(math.Exp(float64(-out[1])))
		slopes[0], slopes[1] = -2*miss*precision, 1-miss*miss*precision/times[i]
	}, min(300+len(e.pairs)/50, maxTrainingSteps), rng)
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
func (e *estimator) addLosses(byGroup []float64, pairs []pair) {
	for _, q := range pairs {
		r, logVariance := e.residual(q)
		byGroup[q.group] += r*r + logVariance
	}
}
