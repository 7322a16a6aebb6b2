package surrogate

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/internal/suggest"
	"github.com/brink/brink/model"
)

// Form is the kind of function that a surrogate is made of.
type Form string

// The forms. An SDE is a Polynomial or a Network, and a reduced model a Network or
// a Projection.
const (
	Polynomial Form = "polynomial"
	Network    Form = "network"    // feed-forward, with every weight trained
	Projection Form = "projection" // a network of random fixed neurons, with a fitted last layer
)

// SDESettings configure [LearnSDE]. With the zero value it chooses everything.
type SDESettings struct {
	// Coordinate is an output's name, [Combination] or [Diffusion].
	Coordinate string
	Lag        int // in samples
	Form       Form
	// Within bounds the first output where the equation is fitted. The zero Range
	// is wherever there are data.
	Within model.Range
	// Rough asks for a quick look: a cubic drift, with no intervals.
	Rough bool
	Seed  uint64
}

// SDEFit is a learnt equation with the evidence for it.
type SDEFit struct {
	SDE        SDE         `json:"equation"`
	Coordinate Candidate   `json:"coordinate"`
	Candidates []Candidate `json:"candidates"` // every coordinate that was tried
	Lag        float64     `json:"lag"`        // in units of time
	Form       Form        `json:"form"`
	// NetworkGain is by how many standard errors the networks beat the polynomials
	// on held-out data. They are used above 2. It is NaN if they were not tried.
	NetworkGain float64   `json:"network_gain"`
	Pairs       int       `json:"pairs"`
	Groups      int       `json:"groups"`
	Residuals   Residuals `json:"residuals"`

	replicas []SDE // from resampled groups
	variants []SDE // with rival drifts, the noise of an escape and twice the lag
	quieter  SDE   // without the share of σ² that memory may account for
	data     *samples
	separate pairs // those that do not overlap
	guide    *SDE
}

// Residuals describe what the equation leaves unexplained. For a true diffusion
// they are uncorrelated and normal, and all four numbers are near zero.
type Residuals struct {
	Autocorrelation float64 `json:"autocorrelation"` // between successive lags
	Error           float64 `json:"autocorrelation_se"`
	Skewness        float64 `json:"skewness"`
	Kurtosis        float64 `json:"excess_kurtosis"`
	// Quantiles are at the normal quantiles −3, −2.75 and so on to 3.
	Quantiles []float64 `json:"-"`
}

const replicas = 200

// LearnSDE finds the coordinate and the lag at which the paths are nearest to
// having no memory, and fits the drift and noise of that coordinate.
func LearnSDE(ctx context.Context, d Data, s SDESettings) (*SDEFit, error) {
	if err := d.check(); err != nil {
		return nil, err
	}
	if !slices.Contains([]Form{"", Polynomial, Network}, s.Form) {
		return nil, suggest.Unknown("form of an SDE", string(s.Form), []string{string(Polynomial), string(Network)})
	}
	if d.groups() < minGroups {
		return nil, fmt.Errorf("%w: %d independent groups of paths, and intervals need %d", ErrTooFewData, d.groups(), minGroups)
	}
	data := newSamples(d)
	candidates, c, err := data.chooseCoordinate(ctx, s)
	if err != nil {
		return nil, err
	}
	e := &estimator{SDE: c.frame, groups: d.groups(), pairs: data.pairs(c, c.lag, true)}
	fit := &SDEFit{Coordinate: c, Candidates: candidates, Lag: c.Lag, Pairs: e.pairs.count(), Groups: e.groups, data: data}
	if s.Rough {
		e.start(e.polynomial(4, 2), e.polynomial(2, 1))
		e.improve(2)
		fit.SDE, fit.Form = e.SDE, Polynomial
		return fit, e.check(c.Name)
	}
	if fit.separate = e.pairs; c.lag > 1 {
		fit.separate = data.pairs(c, c.lag, false)
	}
	rng := rand.New(rand.NewPCG(s.Seed, 4))
	if fit.Form, fit.NetworkGain, err = e.chooseForm(ctx, s.Form, fit.separate, rng); err != nil {
		return nil, err
	}
	plain := *e
	e.finish(c)
	if err := e.check(c.Name); err != nil {
		return nil, err
	}
	fit.SDE, fit.guide, fit.Residuals = e.SDE, e.guide, e.residuals(fit.separate)
	for range replicas {
		counts := make([]float64, e.groups)
		for range counts {
			counts[rng.IntN(e.groups)]++
		}
		fit.replicas = append(fit.replicas, e.resampled(func(g int) float64 { return counts[g] }))
	}
	fit.addVariants(e, plain)
	return fit, ctx.Err()
}

// addVariants lists equations that the data would allow as well, for errors that
// resampling cannot see. The plain estimator is e before the next order in the lag.
func (f *SDEFit) addVariants(e *estimator, plain estimator) {
	for _, drift := range e.rivals {
		rival := *e
		rival.Drift = drift
		rival.improve(1)
		f.variants = append(f.variants, rival.SDE)
	}
	c := f.Coordinate
	f.variants, f.quieter = append(f.variants, e.uphill(f.separate)), e.SDE
	f.quieter.LogVariance = e.LogVariance.plus(Function{Powers: []int{1}, Weights: []float64{-math.Log1p(c.noiseDoubt())}})
	if plain.pairs = f.data.pairs(c, 2*c.lag, true); plain.pairs.count() >= minPairs {
		plain.improve(2)
		plain.finish(c)
		f.variants = append(f.variants, plain.SDE)
	}
}

func (e *estimator) check(coordinate string) error {
	if !stats.Finite(floats.Sum(e.Drift.Weights) + floats.Sum(e.LogVariance.Weights)) {
		return fmt.Errorf("%w: %s takes too few distinct values to fit an equation", ErrTooFewData, coordinate)
	}
	return nil
}

// residuals tests pairs that do not overlap.
func (e *estimator) residuals(separate pairs) Residuals {
	r := make([]float64, 0, separate.count())
	var squares, cubes, fourths float64 // about zero, which the fit makes their mean
	e.each(separate, func(_ *batch, f *forecast, i int) {
		x := f.residual[i]
		r, squares, cubes, fourths = append(r, x), squares+x*x, cubes+x*x*x, fourths+x*x*x*x
	})
	n, memory := float64(len(r)), e.memory(separate)
	out := Residuals{Autocorrelation: memory.Autocorrelation, Error: memory.Error, Skewness: cubes / n / math.Pow(squares/n, 1.5), Kurtosis: fourths*n/(squares*squares) - 3}
	for x := -3.0; x <= 3; x += 0.25 {
		out.Quantiles = append(out.Quantiles, math.Floor(distuv.UnitNormal.CDF(x)*n))
	}
	stats.Ranked(r, floats.Min(r), floats.Max(r), out.Quantiles)
	return out
}

// Estimate is a quantity with its 95% interval.
type Estimate struct {
	Value, Low, High float64
	// Support is the share of resampled fits in which the quantity exists.
	Support float64
}

// Estimate evaluates a quantity of the equation, which is NaN where it does not
// exist. The interval joins the spread over resampled groups with the shifts from a richer
// and a plainer drift, from twice the lag, and from the errors in σ that the residuals imply.
func (f *SDEFit) Estimate(quantity func(*SDE) float64) Estimate {
	value := quantity(&f.SDE)
	var draws []float64
	for i := range f.replicas {
		if v := quantity(&f.replicas[i]); stats.Finite(v) {
			draws = append(draws, v)
		}
	}
	groups := float64(f.Groups)
	t := stats.Student(groups-1, 0.05)
	half := t * math.Sqrt(stat.Variance(draws, nil)*groups/(groups-1))
	for i := range f.variants {
		if v := quantity(&f.variants[i]); stats.Finite(v) {
			half = math.Hypot(half, v-value)
		}
	}
	if v := quantity(&f.quieter); stats.Finite(v) {
		half += math.Abs(v - value) // a bias, not a scatter
	}
	return Estimate{value, value - half, value + half, float64(len(draws)) / float64(len(f.replicas))}
}
