package explore

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/internal/ridge"
	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/sloppy"
	"github.com/brink/brink/space"
)

// fewestForDrivers is the points that a regime, and the rest, must each have
// before anything is said of what leads to it.
const fewestForDrivers = 4

// Driver is a parameter that leads to a regime.
type Driver struct {
	Parameter string `json:"parameter"`
	// Slope is the rise in the chance of the regime for one unit of the
	// parameter's coordinate, with the others held, among the runs made.
	Slope  float64 `json:"slope"`
	Error  float64 `json:"error"`  // its standard error
	Higher bool    `json:"higher"` // a higher value leads to the regime
}

// explain regresses the regimes and the behaviour of the search's runs on the parameters.
func (res *Result) explain() {
	if len(res.Axes) == 0 {
		return
	}
	res.findDrivers(res.pointsOf(res.Coordinates[:res.SearchRuns]))

	places, columns := traits(res.Runs[:res.SearchRuns])
	rows := make([][]float64, len(places))
	for j, i := range places {
		rows[j] = res.Coordinates[i]
	}
	at := res.pointsOf(rows)
	for c := range columns {
		columns[c] = at.average(columns[c])
	}
	res.Stiff = sloppy.Regress(space.Space{Axes: res.Axes}.Names(), at.rows, columns)
}

func (res *Result) findDrivers(at points) {
	n, p := len(at.rows), len(res.Axes)
	if n < p+2*fewestForDrivers {
		return
	}
	// This share of regimes gets a driver by chance, however many parameters there are.
	// The points of a guided search are related, which makes the test about twice as lax.
	chance := 0.05
	if res.Method == Guided {
		chance /= 4
	}
	design, threshold := ridge.New(at.rows, 1e-6), stats.Student(float64(n-p-1), chance/float64(p))
	for i := range res.Regimes {
		r := &res.Regimes[i]
		inside := make([]float64, res.SearchRuns)
		for j := range inside {
			inside[j] = indicator(res.Runs[j].Regime == r.Name)
		}
		inside = at.average(inside)
		if sum := floats.Sum(inside); min(sum, float64(n)-sum) < fewestForDrivers {
			continue
		}
		fit := design.Fit(inside)
		for j, err := range design.StandardErrors(fit) {
			if a, slope := res.Axes[j], fit.Slopes[j]; math.Abs(slope) > threshold*err {
				r.Drivers = append(r.Drivers, Driver{a.Name, slope, err, (slope > 0) == (a.Coordinate(a.Max) > a.Coordinate(a.Min))})
			}
		}
		slices.SortStableFunc(r.Drivers, func(a, b Driver) int { return cmp.Compare(math.Abs(b.Slope)/b.Error, math.Abs(a.Slope)/a.Error) })
	}
}

// points are the units of a regression. Runs at one point share what a straight line
// misses there, so as separate units they would make any slope look certain.
type points struct {
	rows  [][]float64
	byRun []int
}

// pointsOf gathers runs by their coordinates. The few points of a table's grid would
// leave nothing to judge a slope by, and hold no chance patterns, so those runs stay apart.
func (res *Result) pointsOf(runs [][]float64) points {
	const fewOnAGrid = 20
	at := points{byRun: make([]int, len(runs))}
	order := make([]int, len(runs))
	for i := range order {
		order[i], at.byRun[i] = i, i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(slices.Compare(runs[a], runs[b]), a-b) })
	distinct := len(runs)
	for i := 1; i < len(order); i++ {
		if slices.Equal(runs[order[i]], runs[order[i-1]]) {
			at.byRun[order[i]], distinct = at.byRun[order[i-1]], distinct-1 // the first run there, for now
		}
	}
	apart := res.Method == Data && distinct < fewOnAGrid
	for i, first := range at.byRun {
		if first == i || apart {
			at.byRun[i], at.rows = len(at.rows), append(at.rows, runs[i])
		} else {
			at.byRun[i] = at.byRun[first]
		}
	}
	return at
}

// average turns a value for each run into one for each point.
func (at points) average(values []float64) []float64 {
	if len(at.rows) == len(values) {
		return values
	}
	sums, counts := make([]float64, len(at.rows)), make([]float64, len(at.rows))
	for run, point := range at.byRun {
		sums[point] += values[run]
		counts[point]++
	}
	floats.Div(sums, counts)
	return sums
}
