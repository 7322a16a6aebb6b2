package explore

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/brink/brink/internal/memory"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/regime"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
)

const (
	// mostAtOnce bounds the requests that are held, far above the number of jobs.
	mostAtOnce = 1 << 14
	// mostFailures is how many runs keep the evidence of a crash, which can take kilobytes.
	mostFailures = 100
)

// search is the state that every method shares: the runs so far.
type search struct {
	Result
	runner *runner.Runner
	model  model.Description
	space  space.Space
	rng    *rand.Rand

	gallery  gallery
	failures int
	normals  map[string]fitted // by regime
	tally    tally
}

func newSearch(r *runner.Runner, setup model.Setup, settings Settings) (*search, error) {
	newSpace := space.NewBox
	if settings.Method == Walk {
		newSpace = space.New
	}
	sp, err := newSpace(r.Describe(), setup.Values, settings.Space)
	return &search{
		Result: Result{Settings: settings, Axes: sp.Axes, Setup: setup},
		runner: r, model: r.Describe(), space: sp, normals: map[string]fitted{},
		rng: rand.New(rand.NewPCG(setup.Seed, 0x6578706c6f7265)),
	}, err
}

// checkRoom returns an error unless so many runs fit in memory, with their coordinates
// and the traits and regressions that are made of them.
func checkRoom(d model.Description, setup model.Setup, axes, runs int) error {
	const perAxis, perOutput = 3, 5
	size := regime.Size(d, setup) + perAxis*(axes+4) + perOutput*len(setup.Outputs)
	return memory.Check(runs*size, words.Count(runs, "run"), "runs, outputs or parameters")
}

// reserve makes room for the runs to come, or refuses them.
func (s *search) reserve(runs int) error {
	if err := checkRoom(s.model, s.Setup, len(s.Axes), runs); err != nil {
		return err
	}
	s.runner.Expect(runs)
	s.Runs, s.Coordinates = make([]regime.Observation, 0, runs), make([][]float64, 0, runs)
	return nil
}

// pointsLeft is how many more points the budget covers.
func (s *search) pointsLeft() int { return (s.Budget - len(s.Runs)) / s.Setup.Seeds }

// visit runs the model at each point, given as parameter values. Every run has
// a seed of its own, so that no one noise path colours the whole search.
func (s *search) visit(ctx context.Context, points [][]float64) error {
	for done, all := 0, len(points)*s.Setup.Seeds; done < all; {
		first := len(s.Runs)
		reqs := make([]model.Request, min(all-done, mostAtOnce))
		if first < openingRuns {
			reqs = reqs[:min(len(reqs), openingRuns-first)]
		}
		for i := range reqs {
			reqs[i] = s.model.Request(s.Setup, points[(done+i)/s.Setup.Seeds], first+i)
			reqs[i].KeepSeries = true
		}
		seen, err := runner.Map(ctx, s.runner, reqs, func(i int, run model.Run) regime.Observation {
			return s.observe(first+i, reqs[i], run)
		})
		if err != nil {
			return err
		}
		s.add(seen...)
		done += len(reqs)
	}
	return nil
}

// observe is safe for concurrent use.
func (s *search) observe(place int, req model.Request, run model.Run) regime.Observation {
	o := regime.Observe(s.model, s.Setup, req, run)
	s.gallery.offer(place, &o, run.Series, len(s.Setup.Outputs))
	return o
}

func (s *search) add(seen ...regime.Observation) {
	for _, o := range seen {
		if o.Failure != nil {
			if s.failures++; s.failures > mostFailures {
				o.Failure = nil
			}
		}
		s.Runs, s.Coordinates = append(s.Runs, o), append(s.Coordinates, s.space.Coordinates(o.Values))
	}
	s.gallery.calibrate(s.Runs)
}

// endSearch fixes the regimes. Later runs hug their boundaries, and would blur them.
func (s *search) endSearch() {
	if s.Set == nil {
		s.Set, s.SearchRuns = regime.Find(s.model, s.Setup, s.Runs), len(s.Runs)
	}
}

// home is the regime that most runs at the user's own values are in, or "".
func (s *search) home() string {
	var names []string
	for i := range s.Runs {
		if slices.Equal(s.Runs[i].Values, s.Setup.Values) {
			names = append(names, s.Set.Name(&s.Runs[i]))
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

func (s *search) result() *Result {
	s.endSearch()
	s.Home = s.home()
	kept := s.gallery.byRun()
	for _, r := range s.Set.Label(s.Runs, func(run int) bool { return kept[run] != nil }) {
		s.Regimes = append(s.Regimes, Regime{Regime: r, Sketches: kept[r.Example]})
	}
	if s.Method == Walk {
		s.labelWalks()
	} else { // a walk's runs lie along a line, and cannot tell parameters apart
		s.explain()
	}
	s.locateRegimes()
	res := s.Result
	return &res
}
