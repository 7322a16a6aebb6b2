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

// fewestForDrivers is the runs that a regime, and the rest, must each have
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
	n, p := res.SearchRuns, len(res.Axes)
	if p == 0 || n < p+2*fewestForDrivers {
		return
	}
	design := ridge.New(res.Coordinates[:n], 1e-6)
	// One parameter in twenty analyses passes this by chance, however many there are.
	threshold := stats.Student(float64(n-p-1), 0.05/float64(p))
	for i := range res.Regimes {
		r := &res.Regimes[i]
		inside := make([]float64, n)
		for j := range inside {
			inside[j] = indicator(res.Runs[j].Regime == r.Name)
		}
		if count := int(floats.Sum(inside)); min(count, n-count) < fewestForDrivers {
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

	places, columns := traits(res.Runs[:n])
	rows := make([][]float64, len(places))
	for j, i := range places {
		rows[j] = res.Coordinates[i]
	}
	res.Stiff = sloppy.Regress(space.Space{Axes: res.Axes}.Names(), rows, columns)
}
