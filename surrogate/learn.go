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
	// on held-out data. They are used above 2. It is NaN if the form was given.
	NetworkGain float64   `json:"network_gain"`
	Pairs       int       `json:"pairs"`
	Groups      int       `json:"groups"`
	Residuals   Residuals `json:"residuals"`

	replicas []SDE // from resampled groups
	variants []SDE // with twice the lag, and with rival drifts
	z        series
	guide    *Function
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
	candidates, best, err := chooseCoordinate(ctx, d, s)
	if err != nil {
		return nil, err
	}
	c := candidates[best]
	e := &estimator{SDE: c.frame, groups: d.groups(), pairs: d.pairs(c.z, c.frame, c.lag, true)}
	fit := &SDEFit{Coordinate: c, Candidates: candidates, Lag: c.Lag, Pairs: len(e.pairs), Groups: e.groups, z: c.z}
	if s.Rough {
		e.start(e.polynomial(4, 2), e.polynomial(2, 1))
		e.improve(2)
		fit.SDE, fit.Form = e.SDE, Polynomial
		return fit, e.check(c.Name)
	}
	rng := rand.New(rand.NewPCG(s.Seed, 4))
	if fit.Form, fit.NetworkGain, err = e.chooseForm(ctx, s.Form, rng); err != nil {
		return nil, err
	}
	longer := *e
	finish := func(e *estimator) {
		if slices.ContainsFunc(c.Memory, Memory.nearlyClean) { // the next order is that of a true diffusion
			e.correct()
		}
	}
	finish(e)
	if err := e.check(c.Name); err != nil {
		return nil, err
	}
	fit.SDE, fit.guide, fit.Residuals = e.SDE, e.guide, e.residuals(d.pairs(c.z, c.frame, c.lag, false))
	for range replicas {
		counts := make([]float64, e.groups)
		for range counts {
			counts[rng.IntN(e.groups)]++
		}
		fit.replicas = append(fit.replicas, e.resampled(func(g int) float64 { return counts[g] }))
	}
	if longer.pairs = d.pairs(c.z, c.frame, 2*c.lag, true); len(longer.pairs) >= minPairs {
		longer.improve(2)
		finish(&longer)
		fit.variants = append(fit.variants, longer.SDE)
	}
	for _, drift := range e.rivals {
		rival := *e
		rival.Drift = drift
		rival.improve(1)
		fit.variants = append(fit.variants, rival.SDE)
	}
	return fit, ctx.Err()
}

func (e *estimator) check(coordinate string) error {
	if !stats.Finite(floats.Sum(e.Drift.Weights) + floats.Sum(e.LogVariance.Weights)) {
		return fmt.Errorf("%w: %s takes too few distinct values to fit an equation", ErrTooFewData, coordinate)
	}
	return nil
}

// chooseForm fits the given form or, given none, polynomials unless networks
// predict held-out groups clearly better.
func (e *estimator) chooseForm(ctx context.Context, form Form, rng *rand.Rand) (_ Form, gain float64, err error) {
	e.choosePolynomials()
	if gain = math.NaN(); form == "" {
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

// networkGain holds out each quarter of the groups in turn, until enough pairs have
// been predicted.
func (e *estimator) networkGain(ctx context.Context, rng *rand.Rand) (float64, error) {
	const quarters, enough = 4, 5000
	ofPolynomials, ofNetworks := make([]float64, e.groups), make([]float64, e.groups)
	for quarter, predicted := int32(0), 0; quarter < quarters && predicted < enough; quarter++ {
		trial := estimator{SDE: e.SDE, groups: e.groups}
		var held []pair
		for _, q := range e.pairs {
			if q.group%quarters == quarter {
				held = append(held, q)
			} else {
				trial.pairs = append(trial.pairs, q)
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
		predicted += len(held)
	}
	unused := func(loss float64) bool { return loss == 0 }
	// As among the polynomials, the one group that most tests extrapolation does not count.
	lonely := floats.MaxIdx(floats.SubTo(make([]float64, e.groups), ofPolynomials, ofNetworks))
	ofPolynomials[lonely], ofNetworks[lonely] = 0, 0
	return advantage(slices.DeleteFunc(ofNetworks, unused), slices.DeleteFunc(ofPolynomials, unused)), nil
}

// residuals tests pairs that do not overlap.
func (e *estimator) residuals(pairs []pair) Residuals {
	r := make([]float64, len(pairs))
	for i, q := range pairs {
		r[i], _ = e.residual(q)
	}
	out := Residuals{Skewness: stat.Skew(r, nil), Kurtosis: stat.ExKurtosis(r, nil)}
	out.Autocorrelation, out.Error = autocorrelation(pairs, r)
	slices.Sort(r)
	for x := -3.0; x <= 3; x += 0.25 {
		out.Quantiles = append(out.Quantiles, stat.Quantile(distuv.UnitNormal.CDF(x), stat.Empirical, r, nil))
	}
	return out
}

// autocorrelation is that of the residuals of successive pairs, with its standard error.
func autocorrelation(pairs []pair, r []float64) (rho, se float64) {
	var products, squares, spread float64
	for i, q := range pairs {
		if q.follows {
			product := r[i] * r[i-1]
			products, squares, spread = products+product, squares+(r[i]*r[i]+r[i-1]*r[i-1])/2, spread+product*product
		}
	}
	return products / squares, math.Sqrt(spread) / squares
}

// Estimate is a quantity with its 95% interval.
type Estimate struct {
	Value, Low, High float64
	// Support is the share of resampled fits in which the quantity exists.
	Support float64
}

// Estimate evaluates a quantity of the equation, which is NaN where it does not
// exist. The interval joins the spread over resampled groups with the shifts that
// twice the lag and a richer or a plainer drift would cause.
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
	return Estimate{value, value - half, value + half, float64(len(draws)) / float64(len(f.replicas))}
}

// Values gives the coordinate at each time of each path of the data.
func (f *SDEFit) Values() [][]float64 { return f.z }

// Bin is the mean drift and noise of the data in one stretch of the coordinate,
// moved along the fitted equation to one value of the parameter.
type Bin struct{ Z, Drift, DriftError, Sigma float64 }

// Bins summarise d, the data of the fit, for drawing beside the equation at p.
func (f *SDEFit) Bins(d Data, p float64) []Bin {
	const count = 24
	var sums [count]struct{ n, z, r, squares, spread float64 }
	e := estimator{SDE: f.SDE, guide: f.guide}
	for _, q := range d.pairs(f.z, f.SDE, f.Coordinate.lag, false) {
		r, logVariance := e.residual(q)
		s := &sums[min(int((q.z+1)/2*count), count-1)]
		s.n, s.z, s.r, s.squares, s.spread = s.n+1, s.z+q.z, s.r+r, s.squares+r*r, s.spread+math.Exp(logVariance/2)/q.h
	}
	var bins []Bin
	for _, s := range sums {
		if s.n >= 10 {
			z, perResidual := Along(f.SDE.State, (s.z/s.n+1)/2), f.SDE.halfWidth()*s.spread/s.n
			size := math.Sqrt(s.squares / s.n)
			bins = append(bins, Bin{z, f.SDE.Mu(z, p) + perResidual*s.r/s.n, perResidual * size / math.Sqrt(s.n), f.SDE.Sigma(z, p) * size})
		}
	}
	return bins
}
