package explore

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/internal/ridge"
	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/regime"
)

// Nearest is the run of a regime that is closest to the user's values. The regime
// may come closer somewhere that was not run.
type Nearest struct {
	Run        int                `json:"run"`        // its place among the runs, from 0
	Distance   float64            `json:"distance"`   // in coordinates
	Parameters map[string]float64 `json:"parameters"` // those that vary
}

// NearestOther is the regime that comes closest to the user's values, besides
// their own and any others named, or nil if there is none.
func (res *Result) NearestOther(except ...string) *Regime {
	var closest *Regime
	for i, r := range res.Regimes {
		if r.Nearest != nil && !slices.Contains(except, r.Name) && (closest == nil || r.Nearest.Distance < closest.Nearest.Distance) {
			closest = &res.Regimes[i]
		}
	}
	return closest
}

// approachShare is how many of a budget's points measure distances. A small
// budget all goes to the search.
func approachShare(points int) int {
	const searchFirst, most = 60, 400
	return min(max(points-searchFirst, 0)/4, most)
}

// tally is what nearestRuns has found among the first runs, so that it reads each only once.
type tally struct {
	set     *regime.Set
	runs    int
	names   []string
	closest map[string]int
}

// nearestRuns gives, for each regime in order of discovery, its run closest to the origin.
func (s *search) nearestRuns() (names []string, closest map[string]int) {
	t := &s.tally
	if t.set != s.Set {
		*t = tally{set: s.Set, closest: map[string]int{}}
	}
	for ; t.runs < len(s.Runs); t.runs++ {
		name := s.Set.Name(&s.Runs[t.runs])
		best, seen := t.closest[name]
		if !seen {
			t.names = append(t.names, name)
		}
		if !seen || floats.Norm(s.Coordinates[t.runs], 2) < floats.Norm(s.Coordinates[best], 2) {
			t.closest[name] = t.runs
		}
	}
	return slices.Clone(t.names), t.closest
}

func (s *search) locateRegimes() {
	_, closest := s.nearestRuns()
	for i := range s.Regimes {
		if r := &s.Regimes[i]; r.Name != s.Home {
			run := closest[r.Name]
			r.Nearest = &Nearest{run, floats.Norm(s.Coordinates[run], 2), s.space.Named(s.Runs[run].Values)}
		}
	}
}

// approach pulls each regime's nearest run towards the user's values, by turns
// straight in, along the regime's edge, and by putting parameters back. The
// straight pull grows bolder after a hit and more careful after a miss.
func (s *search) approach(ctx context.Context) error {
	// One run cannot show that the user's values have only one regime.
	const moreAtHome = 4
	if s.Setup.Seeds == 1 && !s.model.Deterministic && s.pointsLeft() >= 5*moreAtHome {
		if err := s.visit(ctx, slices.Repeat([][]float64{s.Setup.Values}, moreAtHome)); err != nil {
			return err
		}
	}
	home, boldness := s.home(), map[string]float64{}
	for s.pointsLeft() > 0 {
		names, closest := s.nearestRuns()
		names = slices.DeleteFunc(names, func(name string) bool { return name == home })
		if len(names) == 0 {
			// With nothing to approach, the search goes on, and may yet add a regime.
			s.Set = nil
			return s.fill(ctx)
		}
		var points [][]float64
		for _, name := range names {
			x := slices.Clone(s.Coordinates[closest[name]])
			boldness[name] = cmp.Or(boldness[name], 0.2)
			floats.Scale(1-boldness[name], x)
			points = append(points, s.space.Values(x))
		}
		for i := 0; i < 2*len(names) || len(points)*s.Setup.Seeds < s.Batch; i++ {
			name := names[i%len(names)]
			if i/len(names)%2 == 0 {
				points = append(points, s.space.Values(s.slide(name, closest[name])))
			} else {
				points = append(points, s.space.Values(s.reset(closest[name])))
			}
		}
		first := len(s.Runs)
		if err := s.visit(ctx, points[:min(len(points), s.pointsLeft())]); err != nil {
			return err
		}
		for i, name := range names {
			if run := first + i*s.Setup.Seeds; run < len(s.Runs) && s.Set.Name(&s.Runs[run]) == name {
				boldness[name] = min(1.3*boldness[name], 0.5)
			} else {
				boldness[name] = max(boldness[name]/2, 0.02)
			}
		}
	}
	return nil
}

// reset puts some parameters of a run back to the user's values, or half way. It
// needs no estimate of the edge, and gives the runs that correct a poor one.
func (s *search) reset(run int) []float64 {
	x := slices.Clone(s.Coordinates[run])
	kept := 0.5 * float64(s.rng.IntN(2))
	for _, j := range s.rng.Perm(len(x))[:(len(x)+2)/3] {
		x[j] *= kept
	}
	return x
}

// slide moves from a run of a regime along its edge, taken as flat, towards the
// edge's point that is nearest the origin. Each coordinate goes its own share of
// the way, since the edge's normal is known only roughly.
func (s *search) slide(name string, run int) []float64 {
	x, normal := slices.Clone(s.Coordinates[run]), slices.Clone(s.normal(name, run))
	// Its smaller components are often just noise, and without them the answer reads better too.
	slight := 0.6 * s.rng.Float64() * floats.Norm(normal, math.Inf(1))
	for j, component := range normal {
		if math.Abs(component) < slight {
			normal[j] = 0
		}
	}
	square := floats.Dot(normal, normal)
	if square == 0 {
		return x
	}
	height, reach := floats.Dot(x, normal)/square, s.rng.Float64()
	for j := range x {
		x[j] += min(2*reach*s.rng.Float64(), 1) * (height*normal[j] - x[j])
	}
	floats.AddScaled(x, height-floats.Dot(x, normal)/square, normal)
	return x
}

// normal is the direction in which a regime grows more likely, among the runs near one of its own.
func (s *search) normal(name string, run int) []float64 {
	// With hundreds of parameters a fit is slow, and a few more runs hardly change it.
	if last, ok := s.normals[name]; ok && len(s.Runs)-last.runs < len(s.Axes)/25 {
		return last.slopes
	}
	distances := make([]float64, len(s.Coordinates))
	for i, x := range s.Coordinates {
		distances[i] = stats.SquaredDistance(x, s.Coordinates[run])
	}
	var rows [][]float64
	var inside []float64
	for _, i := range smallest(distances, 10*len(s.Axes)+20) {
		rows, inside = append(rows, s.Coordinates[i]), append(inside, indicator(s.Set.Name(&s.Runs[i]) == name))
	}
	s.normals[name] = fitted{ridge.New(rows, float64(len(s.Axes))).Fit(inside).Slopes, len(s.Runs)}
	return s.normals[name].slopes
}

// fitted is a regression, and how many runs there were when it was made.
type fitted struct {
	slopes []float64
	runs   int
}

// smallest gives the places of the n least values, in order, with ties by place.
func smallest(values []float64, n int) (places []int) {
	for i, v := range values {
		if len(places) == n && v >= values[places[n-1]] {
			continue
		}
		at := sort.Search(len(places), func(k int) bool { return values[places[k]] > v })
		places = slices.Insert(places[:min(len(places), n-1)], at, i)
	}
	return places
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
