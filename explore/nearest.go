package explore

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/internal/ridge"
)

// Nearest is the run of a regime that is closest to the user's values. The regime
// may come closer somewhere that was not run.
type Nearest struct {
	Run        int                `json:"run"`        // its place among the runs, from 0
	Distance   float64            `json:"distance"`   // in coordinates
	Parameters map[string]float64 `json:"parameters"` // those that vary
}

// approachShare is how many of a budget's points measure distances. A small
// budget all goes to the search.
func approachShare(points int) int {
	const searchFirst, most = 60, 400
	return min(max(points-searchFirst, 0)/4, most)
}

// nearestRuns gives, for each regime in order of discovery, its run closest to the origin.
func (s *search) nearestRuns() (names []string, nearest map[string]int) {
	nearest = map[string]int{}
	for i, o := range s.observations {
		name := s.regimes.Name(o)
		best, seen := nearest[name]
		if !seen {
			names = append(names, name)
		}
		if !seen || floats.Norm(s.Coordinates[i], 2) < floats.Norm(s.Coordinates[best], 2) {
			nearest[name] = i
		}
	}
	return names, nearest
}

func (s *search) locateRegimes() {
	_, nearest := s.nearestRuns()
	for i := range s.Regimes {
		if r := &s.Regimes[i]; r.Name != s.Home {
			run := nearest[r.Name]
			r.Nearest = &Nearest{run, floats.Norm(s.Coordinates[run], 2), s.space.Named(s.requests[run].Values)}
		}
	}
}

// approach pulls each regime's nearest run towards the user's values. It tries
// straight in, and turned towards the direction that best tells the regime from
// the runs about it; it grows bolder with each gain and more careful with each miss.
func (s *search) approach(ctx context.Context) error {
	home, boldness := s.home(), map[string]float64{}
	for s.pointsLeft() > 0 {
		names, before := s.nearestRuns()
		names = slices.DeleteFunc(names, func(name string) bool { return name == home })
		if len(names) == 0 {
			return s.fill(ctx) // nothing to approach, so look on
		}
		var points [][]float64
		for try := 0; try < 2 || len(points)*s.Setup.Seeds < s.Batch; try++ {
			for _, name := range names {
				if boldness[name] == 0 {
					boldness[name] = 0.3
				}
				points = append(points, s.space.Values(s.closer(name, before[name], boldness[name], try > 0)))
			}
		}
		if err := s.visit(ctx, points[:min(len(points), s.pointsLeft())]); err != nil {
			return err
		}
		_, after := s.nearestRuns()
		for _, name := range names {
			if after[name] != before[name] {
				boldness[name] = min(1.3*boldness[name], 0.5)
			} else {
				boldness[name] = max(0.55*boldness[name], 0.01)
			}
		}
	}
	return nil
}

// closer proposes a point nearer the origin than the given run of a regime.
func (s *search) closer(name string, run int, boldness float64, turned bool) []float64 {
	x := slices.Clone(s.Coordinates[run])
	distance := floats.Norm(x, 2)
	if turned && distance > 0 {
		normal := s.normal(name, run)
		if norm := floats.Norm(normal, 2); norm > 0 {
			floats.AddScaled(x, (0.2+1.5*s.rng.Float64())*math.Sqrt(boldness)*distance/norm, normal)
		}
		for j := range x {
			x[j] += s.rng.NormFloat64() * 0.3 * boldness * distance / math.Sqrt(float64(len(x)))
		}
		floats.Scale(distance/floats.Norm(x, 2), x)
	}
	floats.Scale(1-boldness*(0.5+s.rng.Float64()), x)
	return x
}

// normal is the direction in which a regime grows more likely, among the runs near one of its own.
func (s *search) normal(name string, run int) []float64 {
	distances := make([]float64, len(s.Coordinates))
	for i, x := range s.Coordinates {
		distances[i] = squaredDistance(x, s.Coordinates[run])
	}
	order := make([]int, len(distances))
	floats.ArgsortStable(distances, order)
	var rows [][]float64
	var inside []float64
	for _, i := range order[:min(len(order), 10*len(s.Axes)+20)] {
		rows, inside = append(rows, s.Coordinates[i]), append(inside, indicator(s.regimes.Name(s.observations[i]) == name))
	}
	return ridge.New(rows, float64(len(s.Axes))).Fit(inside).Slopes
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
