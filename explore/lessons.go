package explore

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/internal/ridge"
	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/regime"
)

const (
	// comparedRuns bounds the runs that each is compared with, so that the cost
	// of learning grows only in proportion to the runs.
	comparedRuns = 200
	neighbours   = 3
	// finestGap is the share of the cube's diagonal below which a cliff is not halved again.
	finestGap = 1.0 / 400
	// failureDifference is how unlike a failed run is to any other, in units of traits.
	failureDifference = 0.25
)

// lessons are what the runs so far teach. They rest on behaviour and on whether
// runs ended well, and never on the names that rules give.
type lessons struct {
	positions [][]float64 // of each run, in the cube from −1 to 1
	traits    [][]float64 // by run; nil for one without statistics
	novelty   []float64   // by run: the distance of its traits from the nearest others'
	slopes    [][]float64 // of each trait along the axes: the stiff directions
	surprise  []float64   // the direction in which runs grow more novel
	cliffs    []cliff     // the most promising first

	lasted   []float64 // by run: the steps before it failed; 0 if it did not
	risk     []float64 // slopes of the chance of failing
	baseRisk float64   // that chance at the centre
}

// cliff is a pair of neighbouring runs that behave differently.
type cliff struct {
	from, to int
	promise  float64
}

func learn(positions [][]float64, observations []regime.Observation, rng *rand.Rand) *lessons {
	n, dimensions := len(positions), len(positions[0])
	l := &lessons{positions: positions, traits: make([][]float64, n), novelty: make([]float64, n), surprise: make([]float64, dimensions)}
	places, columns := traits(observations)
	for row, i := range places {
		l.traits[i] = make([]float64, len(columns))
		for c, column := range columns {
			l.traits[i][c] = column[row]
		}
	}
	l.lasted = make([]float64, n)
	for i, o := range observations {
		if o.Profiles == nil {
			l.lasted[i] = float64(o.Steps)
		}
	}
	l.findNovelty(places, rng)
	l.findCliffs(rng)

	// The penalty lets directions be learnt from fewer runs than there are parameters.
	penalty := 0.3 * float64(dimensions)
	if len(columns) > 0 {
		var measured [][]float64
		var logNovelty []float64
		for _, i := range places {
			measured, logNovelty = append(measured, positions[i]), append(logNovelty, math.Log(l.novelty[i]+0.01))
		}
		design := ridge.New(measured, penalty)
		for _, column := range columns {
			l.slopes = append(l.slopes, design.Fit(column).Slopes)
		}
		l.surprise = design.Fit(logNovelty).Slopes
	}
	if len(places) < n {
		failed, along := make([]float64, n), make([]float64, n)
		for i := range failed {
			failed[i] = indicator(l.traits[i] == nil)
		}
		l.risk = ridge.New(positions, penalty).Fit(failed).Slopes
		for i, x := range positions {
			along[i] = floats.Dot(x, l.risk)
		}
		l.baseRisk = stat.Mean(failed, nil) - stat.Mean(along, nil)
	}
	return l
}

// failing is roughly the chance that a run at x does not end well.
func (l *lessons) failing(x []float64) float64 {
	if l.risk == nil {
		return 0
	}
	return l.baseRisk + floats.Dot(x, l.risk)
}

type neighbour struct {
	run     int
	squared float64 // distance
}

// withNeighbour adds a run to the few closest, which are kept in order, if it is one of them.
func withNeighbour(near []neighbour, run int, squared float64) []neighbour {
	at := len(near)
	for at > 0 && near[at-1].squared > squared {
		at--
	}
	if at == neighbours {
		return near
	}
	return slices.Insert(near[:min(len(near), neighbours-1)], at, neighbour{run, squared})
}

// findNovelty searches outwards along the first trait, until that alone rules out a neighbour.
func (l *lessons) findNovelty(places []int, rng *rand.Rand) {
	others := slices.Clone(places)
	rng.Shuffle(len(others), func(a, b int) { others[a], others[b] = others[b], others[a] })
	if len(places) == 0 || len(l.traits[places[0]]) == 0 {
		return
	}
	others = others[:min(len(others), comparedRuns)]
	byFirst := func(a, b int) int { return cmp.Compare(l.traits[a][0], l.traits[b][0]) }
	slices.SortFunc(others, byFirst)
	var near []neighbour
	for _, i := range places {
		near = near[:0]
		middle, _ := slices.BinarySearchFunc(others, i, byFirst)
		for side, step := range [2]int{1, -1} {
			for k := middle - side; 0 <= k && k < len(others); k += step {
				here, there := l.traits[i], l.traits[others[k]]
				if gap := here[0] - there[0]; len(near) == neighbours && gap*gap >= near[neighbours-1].squared {
					break
				}
				if others[k] != i {
					near = withNeighbour(near, others[k], stats.SquaredDistance(here, there))
				}
			}
		}
		for _, other := range near {
			l.novelty[i] += math.Sqrt(other.squared) / neighbours
		}
	}
}

// findCliffs ranks pairs of neighbours by their difference over the root of their
// distance. Halving a pair then raises the rank of a jump and lowers that of a slope.
func (l *lessons) findCliffs(rng *rand.Rand) {
	runs := rng.Perm(len(l.positions))
	runs = runs[:min(len(runs), comparedRuns)]
	finest := finestGap * finestGap * 4 * float64(len(l.positions[0]))
	var near []neighbour
	for _, i := range runs {
		near = near[:0]
		for _, j := range runs {
			if j != i {
				near = withNeighbour(near, j, stats.SquaredDistance(l.positions[i], l.positions[j]))
			}
		}
		for rank, other := range near {
			between := slices.ContainsFunc(near[:rank], func(k neighbour) bool {
				return k.squared+stats.SquaredDistance(l.positions[k.run], l.positions[other.run]) <= other.squared
			})
			if !between && other.squared > finest {
				l.cliffs = append(l.cliffs, cliff{min(i, other.run), max(i, other.run), l.difference(i, other.run) / math.Pow(other.squared, 0.25)})
			}
		}
	}
	slices.SortStableFunc(l.cliffs, func(a, b cliff) int { return cmp.Compare(b.promise, a.promise) })
	l.cliffs = slices.Compact(l.cliffs)
}

// difference is how unlike two runs are.
func (l *lessons) difference(i, j int) float64 {
	if a, b := l.traits[i], l.traits[j]; a != nil && b != nil {
		return math.Sqrt(stats.SquaredDistance(a, b))
	}
	return failureDifference * indicator((l.traits[i] == nil) != (l.traits[j] == nil))
}
