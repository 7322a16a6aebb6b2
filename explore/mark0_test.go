package explore_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/explore"
	"github.com/brink/brink/model"
	"github.com/brink/brink/model/mark0"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
)

// box is ±within in each of Mark-0's 14 log parameters.
type box struct{ theta, rhoStar, within float64 }

func (b box) String() string {
	return fmt.Sprintf("theta=%v,rho_star=%v,within=%v", b.theta, b.rhoStar, b.within)
}

// tuningBoxes were used while the search was designed, and freshBoxes were drawn afterwards.
var (
	tuningBoxes = []box{{1, 0.03, 0.3}, {0.5, 0.002, 0.4}, {2.5, 0.01, 0.3}, {1, 0.03, 1}}
	freshBoxes  = []box{{0.92, 0.0059, 0.3}, {0.93, 0.008, 0.3}, {3.06, 0.0392, 0.3}}
)

const (
	studySeeds = 9
	giveUpAt   = 600 // runs
)

func (b box) setup(seed uint64) model.Setup {
	d := mark0.New().Describe()
	setup := d.Setup()
	setup.Seed = seed
	for name, value := range map[string]float64{"theta": b.theta, "rho_star": b.rhoStar, "firms": 2000} {
		if err := d.Set(&setup, name, value); err != nil {
			panic(err)
		}
	}
	return setup
}

func watchPhases() watched {
	m := mark0.New()
	d := m.Describe()
	return watched{Model: m, wanted: len(d.Rules), label: func(req model.Request, run model.Run) string {
		if run.Outcome != model.OK {
			return ""
		}
		mean, sd := stat.PopMeanStdDev(run.Series[0][req.BurnIn:], nil)
		run.Mean, run.SD = []float64{mean}, []float64{sd}
		return d.Record(req, run).Regime
	}}
}

// patternSpace is the baseline of Chérel, Cottineau and Reuillon (2015): it breeds
// from the runs whose cell in a grid of behaviours has been hit least.
const patternSpace explore.Method = "pattern-space"

// runsUntilAllPhases gives the count for each study seed, in order of size.
func (b box) runsUntilAllPhases(method explore.Method) []int {
	var counts []int
	for seed := uint64(1); seed <= studySeeds; seed++ {
		setup := b.setup(seed)
		if method == patternSpace {
			counts = append(counts, b.patternSpaceSearch(setup))
			continue
		}
		if method == explore.Walk {
			setup.Seeds = 2 // at the paper's 20, its first step alone would pass the limit
		}
		counts = append(counts, runsUntilAll(watchPhases(), setup, explore.Settings{Method: method, Budget: giveUpAt, Space: space.Choice{Within: b.within}}))
	}
	slices.Sort(counts)
	return counts
}

func (b box) patternSpaceSearch(setup model.Setup) int {
	const opening, cellsPerUnit = 10, 20
	w := watchPhases()
	d, r := w.Describe(), runner.New(&w, runner.Options{Jobs: 1})
	sp, _ := space.NewBox(d, setup.Values, space.Choice{Within: b.within})
	rng := rand.New(rand.NewPCG(setup.Seed, 7))
	type cell struct {
		at    [2]int
		hits  int
		point []float64
	}
	var cells []cell
	rare := func() []float64 {
		return slices.MinFunc([]cell{cells[rng.IntN(len(cells))], cells[rng.IntN(len(cells))], cells[rng.IntN(len(cells))]},
			func(a, b cell) int { return a.hits - b.hits }).point
	}
	for n := range giveUpAt {
		u := make([]float64, len(sp.Axes))
		for j := range u {
			u[j] = rng.Float64()
		}
		if n >= opening && len(cells) > 0 && rng.Float64() > 0.1 {
			parents := [2][]float64{rare(), rare()}
			for j := range u {
				u[j] = min(max(parents[rng.IntN(2)][j]+0.2*rng.NormFloat64(), 0), 1)
			}
		}
		run, err := r.Run(context.Background(), d.Request(setup, sp.Across(u), n))
		if err != nil {
			return w.runs
		}
		if run.Outcome == model.OK {
			at := [2]int{int(cellsPerUnit * run.Mean[0]), int(cellsPerUnit * run.SD[0])}
			if i := slices.IndexFunc(cells, func(c cell) bool { return c.at == at }); i >= 0 {
				cells[i] = cell{at, cells[i].hits + 1, u}
			} else {
				cells = append(cells, cell{at, 1, u})
			}
		}
	}
	return giveUpAt + 1
}

func BenchmarkRunsUntilAllPhases(b *testing.B) {
	for _, where := range slices.Concat(tuningBoxes, freshBoxes) {
		for _, method := range []explore.Method{explore.Guided, explore.Sobol, patternSpace, explore.Walk} {
			b.Run(fmt.Sprint(where, "/", method), func(b *testing.B) {
				for b.Loop() {
					counts := where.runsUntilAllPhases(method)
					b.ReportMetric(float64(median(counts)), "median-runs")
					b.Log(counts)
				}
			})
		}
	}
}

// timed adds up the time spent in a model, which is run one job at a time.
type timed struct {
	model.Model
	spent time.Duration
}

func (m *timed) Run(ctx context.Context, req model.Request) (model.Run, error) {
	defer func(start time.Time) { m.spent += time.Since(start) }(time.Now())
	return m.Model.Run(ctx, req)
}

func BenchmarkOwnCostOfTheSearch(b *testing.B) {
	where := tuningBoxes[0]
	for _, budget := range []int{400, 5000} {
		b.Run(fmt.Sprint(budget, "-runs"), func(b *testing.B) {
			m := &timed{Model: mark0.New()}
			for b.Loop() {
				settings := explore.Settings{Budget: budget, Space: space.Choice{Within: where.within}}
				if _, err := explore.Run(context.Background(), runner.New(m, runner.Options{Jobs: 1}), where.setup(1), settings); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(100*float64(b.Elapsed()-m.spent)/float64(m.spent), "%-of-simulation")
		})
	}
}
