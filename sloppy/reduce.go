package sloppy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
)

// DefaultTolerance is the change that a reduction may leave, as a share of what
// a move of the same size along the stiffest direction makes, or of the output's
// whole size if that is less.
const DefaultTolerance = 0.05

const (
	aloneSeeds  = 4  // at each end of a spare parameter's range
	trialPoints = 12 // at first, with all spare parameters varied; then doubled
	trialLooks  = 3
)

var errSpent = errors.New("the budget ended before the runs could confirm it; raise --budget")

// ReduceSettings adjust a reduction. The zero value gives the defaults.
type ReduceSettings struct {
	Within    float64 // how far parameters are moved, in coordinates; zero means a factor 2
	Tolerance float64
	Budget    int // the most runs of the whole result, those already made included; zero for no bound
}

func (s ReduceSettings) check() error {
	if !(s.Tolerance >= 0 && s.Tolerance < 1) {
		return fmt.Errorf("the tolerance is %v; it must be above 0 and below 1", s.Tolerance)
	}
	if !(s.Within >= 0) || math.IsInf(s.Within, 0) {
		return fmt.Errorf("the size of the moves is %v; it must be a positive number", s.Within)
	}
	return nil
}

// Reduction is a smaller set of parameters that does what the varied ones do.
type Reduction struct {
	Fixed        []string      `json:"fixed"`        // have no effect
	Combinations []Combination `json:"combinations"` // matter only as a whole
	Separate     []string      `json:"separate"`     // matter on their own
	// Rejected looked spare at the point but proved not to be over the whole move.
	Rejected []Omission `json:"rejected"`

	// Confirmed means that runs bound Change below Tolerance. Otherwise the
	// reduction is only a proposal, and Doubt says why.
	Confirmed bool   `json:"confirmed"`
	Doubt     string `json:"doubt,omitempty"`
	// Change is the root mean square change of behaviour with every spare
	// parameter varied at once, as a share of Yardstick. ChangeHigh is the top
	// of its 95% interval.
	Change     float64 `json:"change"`
	ChangeHigh float64 `json:"change_high"`
	Points     int     `json:"points"` // behind Change

	Within float64 `json:"within"`
	// Yardstick is Within·√λ₁, but at most 1: near a boundary the slope is steep
	// enough to excuse any change.
	Yardstick float64 `json:"yardstick"`
	Tolerance float64 `json:"tolerance"`
	Runs      int     `json:"run_count"`
}

// reducer tests spare parameters on seeds that the Hessian did not use.
type reducer struct {
	observer
	*Reduction
	metric    metric
	allowance int // runs
	replicate int // the next unused
}

// Reduce looks for parameters that can be fixed or merged, in a result of
// [Behaviour], and tests them by runs.
func (res *Result) Reduce(ctx context.Context, r *runner.Runner, sp space.Space, settings ReduceSettings) error {
	if err := settings.check(); err != nil {
		return err
	}
	if res.Behaviour == nil {
		return errors.New("a reduction needs the behaviour loss")
	}
	res.Reduction = &Reduction{Within: cmp.Or(settings.Within, math.Ln2), Tolerance: cmp.Or(settings.Tolerance, DefaultTolerance)}
	if res.Behaviour.Stopped == StopWanders {
		res.Reduction.Doubt = "no output has a steady state"
		return nil
	}
	if res.Low == nil || res.Low[0] == 0 {
		res.Reduction.Doubt = "no direction has an effect that stands clear of 0, so there is nothing to compare with"
		return nil
	}
	sp.Axes = res.Axes
	red := reducer{
		observer: observer{runner: r, setup: res.Setup, space: sp}, Reduction: res.Reduction,
		metric:    metric{features: res.Behaviour.Features},
		allowance: cmp.Or(settings.Budget, math.MaxInt) - res.Runs, replicate: res.Setup.Seeds,
	}
	red.Yardstick = min(red.Within*math.Sqrt(res.Eigenvalues[0]), 1)
	// A whole number cannot always make the small move that would test its part in a combination.
	proposed := slices.DeleteFunc(res.spares(red.Tolerance*red.Yardstick/red.Within), func(s spare) bool { return sp.Axes[s.axis].Discrete && !s.idle() })
	spares, err := red.confirm(ctx, proposed)
	if errors.Is(err, errSpent) {
		red.Doubt = err.Error()
	} else if err != nil {
		return err
	}
	red.name(spares)
	red.Runs = red.runs
	res.Runs += red.runs
	return nil
}

// confirm tries each spare parameter alone and then all together, giving up the
// one with the largest effect for as long as that fails.
func (r *reducer) confirm(ctx context.Context, proposed []spare) ([]spare, error) {
	spares, err := r.tryAlone(ctx, proposed)
	if err != nil {
		return proposed, err
	}
	slices.SortStableFunc(spares, func(a, b spare) int { return cmp.Compare(a.effect, b.effect) })
	for len(spares) > 0 {
		refuted, err := r.tryTogether(ctx, spares)
		if err != nil || !refuted {
			return spares, err
		}
		r.reject(spares[len(spares)-1], "it matters when varied together with others")
		spares = spares[:len(spares)-1]
	}
	r.Change, r.ChangeHigh, r.Points = 0, 0, 0
	return nil, nil
}

func (r *reducer) reject(s spare, reason string) {
	r.Rejected = append(r.Rejected, Omission{Name: r.space.Axes[s.axis].Name, Reason: reason})
}

// moved gives the values with each spare moved by its share of Within, and the
// parameters that it imitates moved back to make up for it. Moves that would
// take those out of bounds, or further than Within, are shortened.
func (r *reducer) moved(spares []spare, shares []float64) []float64 {
	origin := r.space.Coordinates(r.setup.Values)
	for shrink := 1.0; ; shrink *= 0.8 {
		x := slices.Clone(origin)
		for i, s := range spares {
			a, distance := r.space.Axes[s.axis], shares[i]*r.Within
			if !s.idle() {
				distance *= shrink
			}
			x[s.axis] = a.Coordinate(a.Value(origin[s.axis] + distance))
			if a.Discrete && s.idle() { // a switch flips, however short the move
				before, after := a.Around(r.setup.Values[a.Index], math.Abs(distance))
				if x[s.axis] = a.Coordinate(after); distance < 0 {
					x[s.axis] = a.Coordinate(before)
				}
			}
			floats.AddScaled(x, origin[s.axis]-x[s.axis], s.like)
		}
		fits := true
		for i, a := range r.space.Axes {
			lo, hi := a.Bounds()
			fits = fits && lo <= x[i] && x[i] <= hi && (a.Discrete || math.Abs(x[i]-origin[i]) <= r.Within*(1+1e-9))
		}
		if fits || shrink < 1e-3 {
			return r.space.Values(x)
		}
	}
}

// compare runs each point and the centre on new seeds. It gives each point's
// changes of behaviour by seed, and the cause if a run there gave no statistics
// though the centre's did.
func (r *reducer) compare(ctx context.Context, groups [][][]float64, seeds int) (changes [][][]float64, causes []string, err error) {
	var reqs []model.Request
	for _, points := range groups {
		for range seeds {
			for _, values := range append([][]float64{r.setup.Values}, points...) {
				reqs = append(reqs, r.request(values, r.replicate))
			}
			r.replicate++
		}
	}
	if r.runs+len(reqs) > r.allowance {
		return nil, nil, errSpent
	}
	readings, err := r.read(ctx, reqs)
	if err != nil {
		return nil, nil, err
	}
	for _, points := range groups {
		first := len(changes)
		changes, causes = append(changes, make([][][]float64, len(points))...), append(causes, make([]string, len(points))...)
		for range seeds {
			centre := readings[0].profiles
			for i, to := range readings[1 : 1+len(points)] {
				if centre != nil && to.profiles == nil {
					causes[first+i] = to.cause()
				} else if centre != nil {
					changes[first+i] = append(changes[first+i], r.metric.change(centre, to.profiles, r.Yardstick))
				}
			}
			readings = readings[1+len(points):]
		}
	}
	return changes, causes, nil
}

// tryAlone keeps the spares that change little at both ends of their range.
func (r *reducer) tryAlone(ctx context.Context, proposed []spare) (kept []spare, err error) {
	var ends [][]float64
	for i := range proposed {
		ends = append(ends, r.moved(proposed[i:i+1], []float64{-1}), r.moved(proposed[i:i+1], []float64{1}))
	}
	if ends == nil {
		return nil, nil
	}
	changes, causes, err := r.compare(ctx, [][][]float64{ends}, aloneSeeds)
	if err != nil {
		return nil, err
	}
	for i, s := range proposed {
		for _, end := range changes[2*i : 2*i+2] {
			if len(end) >= minSeeds {
				squared, _ := squaredMean(end)
				s.effect = max(s.effect, squared)
			}
		}
		switch cause := cmp.Or(causes[2*i], causes[2*i+1]); {
		case cause != "":
			r.reject(s, fmt.Sprintf("moving it leads to %q", cause))
		case s.effect > square(r.Tolerance):
			r.reject(s, fmt.Sprintf("moving it changes behaviour by %s of the output's size", words.Percent(r.Yardstick*math.Sqrt(s.effect))))
		default:
			kept = append(kept, s)
		}
	}
	return kept, nil
}

// tryTogether varies all the spares at once, each by half to all of Within in
// either direction. The product of two seeds' changes at a point estimates its
// squared change free of noise.
func (r *reducer) tryTogether(ctx context.Context, spares []spare) (refuted bool, err error) {
	rng := rand.New(rand.NewPCG(r.setup.Seed, uint64(r.replicate)))
	var squares []float64
	for look := range trialLooks {
		groups := make([][][]float64, trialPoints<<max(look-1, 0))
		for g := range groups {
			shares := make([]float64, len(spares))
			for i := range shares {
				u := rng.Float64() - 0.5
				shares[i] = u + math.Copysign(0.5, u)
			}
			groups[g] = [][]float64{r.moved(spares, shares)}
		}
		changes, causes, err := r.compare(ctx, groups, 2)
		if err != nil || cmp.Or(causes...) != "" {
			return true, err
		}
		for _, pair := range changes {
			if len(pair) == 2 {
				squares = append(squares, floats.Dot(pair[0], pair[1]))
			}
		}
		if len(squares) < minSeeds {
			continue
		}
		mean, margin := stat.Mean(squares, nil), stats.Student(float64(len(squares)-1), miss/trialLooks)*standardError(squares)
		r.Change, r.ChangeHigh, r.Points = math.Sqrt(max(mean, 0)), math.Sqrt(max(mean, 0)+margin), len(squares)
		if r.Confirmed = r.ChangeHigh <= r.Tolerance; r.Confirmed || mean-margin > square(r.Tolerance) {
			return !r.Confirmed, nil
		}
	}
	if r.Change > r.Tolerance {
		return true, nil
	}
	r.Doubt = "the runs are too noisy to bound the change below the tolerance; longer runs or a larger --tolerance would help"
	return false, nil
}

// name sorts the parameters by what became of them.
func (r *reducer) name(spares []spare) {
	for i, a := range r.space.Axes {
		if at := slices.IndexFunc(spares, func(s spare) bool { return s.axis == i }); at >= 0 {
			if spares[at].idle() {
				r.Fixed = append(r.Fixed, a.Name)
			}
		} else if c := combinationOf(r.space.Axes, i, spares); len(c.Parameters) > 1 {
			r.Combinations = append(r.Combinations, c)
		} else {
			r.Separate = append(r.Separate, a.Name)
		}
	}
}
