package surrogate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/internal/dense"
	"github.com/brink/brink/internal/regress"
)

// estimator fits an SDE whose drift and log variance are linear in their weights,
// by weighted least squares for the one and Fisher scoring for the other.
type estimator struct {
	SDE
	pairs  pairs
	groups int
	// guide is an equation fitted by the plain Euler–Maruyama likelihood. Once it is set, the
	// mean and variance of a pair carry their next order in the lag, which removes a bias
	// of about h·|μ′|/2 from both. Taking that order from the drift under way would
	// feed its wiggles back into it.
	guide *SDE
	// rivals are drifts that might as well have been chosen: a richer one, and the best plainer one.
	rivals []Function
	// The normal equations of the last pass, by group.
	drift, noise []*regress.Sums
}

// forecast is what an equation says of a batch of pairs. The mean of a change is
// gain·μ + offset.
type forecast struct {
	mu, logVariance dense.Column
	// Derivatives in z of the guide's drift and log variance; zero without one.
	slope, curvature, noiseSlope, noiseCurvature dense.Column
	residual, variance                           dense.Column // the surprise in standard deviations, and its variance
	// The next fit is to these values of μ, with these weights, and of ln σ².
	drift, weight, noise dense.Column
}

// forecast fills in f for a batch. A cautious one bounds each pair's pull on the
// variance, for a start that may be far off.
func (e *estimator) forecast(f *forecast, b *batch, cautious bool) {
	e.Drift.over(&f.mu, &b.z, &b.p)
	e.LogVariance.over(&f.logVariance, &b.z, &b.p)
	if e.guide != nil {
		e.guide.Drift.shapeOver(&f.slope, &f.curvature, &b.z, &b.p)
		e.guide.LogVariance.shapeOver(&f.noiseSlope, &f.noiseCurvature, &b.z, &b.p)
	}
	weigh(f, b, cautious)
}

// finish goes on from a plain fit to the next order in the lag, which holds only for a
// true diffusion.
func (e *estimator) finish(c Candidate) {
	if plain := e.SDE; slices.ContainsFunc(c.Memory, Memory.nearlyClean) {
		e.guide = &plain
		e.improve(2)
	}
}

// each visits every pair, with what the equation says of its batch.
func (e *estimator) each(pairs pairs, visit func(b *batch, f *forecast, i int)) {
	f := new(forecast)
	for _, b := range pairs {
		e.forecast(f, b, false)
		for i := range b.n {
			visit(b, f, i)
		}
	}
}

// sum gathers the normal equations about the present weights.
func (e *estimator) sum(cautious bool) {
	e.drift, e.noise = make([]*regress.Sums, e.groups), make([]*regress.Sums, e.groups)
	for g := range e.groups {
		e.drift[g], e.noise[g] = regress.New(e.Drift.size(), 1), regress.New(e.LogVariance.size(), 1)
	}
	f, forDrift, forNoise := new(forecast), e.Drift.work(), e.LogVariance.work()
	var columns []*dense.Column
	for _, b := range e.pairs {
		e.forecast(f, b, cautious)
		columns = append(e.Drift.features(columns, forDrift, &b.z, &b.p), &f.drift)
		e.drift[b.group].AddColumns(columns, &f.weight)
		columns = append(e.LogVariance.features(columns, forNoise, &b.z, &b.p), &f.noise)
		e.noise[b.group].AddColumns(columns, dense.First(b.n))
	}
}

// start fits the given features from no drift and even noise.
func (e *estimator) start(drift, noise Function) {
	drift.Weights, noise.Weights = make([]float64, drift.size()), make([]float64, noise.size())
	var squares, time float64
	for _, b := range e.pairs {
		squares, time = squares+floats.Dot(b.dz[:b.n], b.dz[:b.n]), time+floats.Sum(b.h[:b.n])
	}
	noise.Weights[0] = math.Log(squares / time)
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
