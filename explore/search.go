package explore

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/brink/brink/model"
	"github.com/brink/brink/regime"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
)

// maxKeptSamples bounds the series held for showing examples: 64 MB. An example
// beyond it is run again.
const maxKeptSamples = 8 << 20

// search is the state that every method shares: the runs so far.
type search struct {
	Result
	runner *runner.Runner
	model  model.Description
	space  space.Space
	rng    *rand.Rand

	requests     []model.Request
	observations []regime.Observation
	series       map[int][][]float64
	keptSamples  int
	tally        tally
}

func newSearch(r *runner.Runner, setup model.Setup, settings Settings) (*search, error) {
	newSpace := space.NewBox
	if settings.Method == Walk {
		newSpace = space.New
	}
	sp, err := newSpace(r.Describe(), setup.Values, settings.Space)
	return &search{
		Result: Result{Settings: settings, Axes: sp.Axes, Setup: setup},
		runner: r, model: r.Describe(), space: sp,
		rng:    rand.New(rand.NewPCG(setup.Seed, 0x6578706c6f7265)),
		series: map[int][][]float64{},
	}, err
}

// pointsLeft is how many more points the budget covers.
func (s *search) pointsLeft() int { return (s.Budget - len(s.requests)) / s.Setup.Seeds }

// visit runs the model at each point, given as parameter values. Every run has
// a seed of its own, so that no one noise path colours the whole search.
func (s *search) visit(ctx context.Context, points [][]float64) error {
	var reqs []model.Request
	for _, values := range points {
		for range s.Setup.Seeds {
			req := s.model.Request(s.Setup, values, len(s.requests)+len(reqs))
			req.KeepSeries = true
			reqs = append(reqs, req)
		}
	}
	type seen struct {
		regime.Observation
		series [][]float64
	}
	room := (maxKeptSamples - s.keptSamples) / (s.Setup.Steps * len(s.Setup.Outputs))
	runs, err := runner.Map(ctx, s.runner, reqs, func(i int, run model.Run) seen {
		kept := seen{Observation: regime.Observe(s.model, s.Setup, reqs[i], run)}
		if i < room {
			kept.series = run.Series
		}
		return kept
	})
	for i, run := range runs {
		s.add(reqs[i], run.Observation, run.series)
	}
	return err
}

func (s *search) add(req model.Request, o regime.Observation, series [][]float64) {
	if size := s.Setup.Steps * len(s.Setup.Outputs); series != nil && s.keptSamples+size <= maxKeptSamples {
		s.series[len(s.requests)] = series
		s.keptSamples += size
	}
	s.requests, s.observations = append(s.requests, req), append(s.observations, o)
	s.Coordinates = append(s.Coordinates, s.space.Coordinates(req.Values))
}

// endSearch fixes the regimes. Later runs hug their boundaries, and would blur them.
func (s *search) endSearch() {
	if s.Set == nil {
		s.Set, s.SearchRuns = regime.Find(s.model, s.Setup, s.observations), len(s.observations)
	}
}

// home is the regime that most runs at the user's own values are in, or "".
func (s *search) home() string {
	var names []string
	for i, req := range s.requests {
		if slices.Equal(req.Values, s.Setup.Values) {
			names = append(names, s.Set.Name(s.observations[i]))
		}
	}
	return commonest(names)
}

func commonest(names []string) string {
	best, counts := "", map[string]int{}
	for _, name := range names {
		if counts[name]++; counts[name] > counts[best] {
			best = name
		}
	}
	return best
}

func (s *search) result(ctx context.Context) (*Result, error) {
	s.endSearch()
	s.Home = s.home()
	s.describe(s.Set, s.observations)
	if s.Method != Walk { // a walk's runs lie along a line, and cannot tell parameters apart
		s.explain(s.observations[:s.SearchRuns])
	}
	s.locateRegimes()

	shown := map[int]*[][]float64{}
	for i := range s.Regimes {
		shown[s.Regimes[i].Example] = &s.Regimes[i].Series
	}
	var missing []model.Request
	var places []int
	for i := range s.requests {
		if shown[i] == nil {
			continue
		}
		if *shown[i] = s.series[i]; s.series[i] == nil && s.observations[i].Steps > 0 {
			missing, places = append(missing, s.requests[i]), append(places, i)
		}
	}
	runs, err := s.runner.All(ctx, missing)
	if err != nil {
		return nil, err
	}
	for j, run := range runs {
		*shown[places[j]] = run.Series
	}
	res := s.Result
	return &res, nil
}

// describe labels the runs and lists their regimes.
func (res *Result) describe(set *regime.Set, observations []regime.Observation) {
	for _, o := range observations {
		o.Regime = set.Name(o)
		res.Runs = append(res.Runs, o.Record)
	}
	for _, r := range set.Describe(observations) {
		res.Regimes = append(res.Regimes, Regime{Regime: r})
	}
	for _, trail := range res.Walks {
		for i := range trail.Points {
			p := &trail.Points[i]
			var names []string
			for _, run := range res.Runs[p.FirstRun : p.FirstRun+res.Setup.Seeds] {
				names = append(names, run.Regime)
			}
			p.Regime = commonest(names)
		}
	}
}
