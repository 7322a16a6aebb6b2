package explore

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/internal/ridge"
	"github.com/brink/brink/internal/sobol"
	"github.com/brink/brink/regime"
)

const (
	// comparedRuns bounds the runs that each is compared with, so that the cost
	// of learning grows only in proportion to the runs.
	comparedRuns = 256
	neighbours   = 3 // whose mean distance is a run's novelty
)

// guide proposes points in the cube from −1 to 1. It sees runs' behaviour and
// outcomes, and never the names that rules give them.
type guide struct {
	rng        *rand.Rand
	even       *sobol.Sequence
	dimensions int
	proposed   int

	positions [][]float64
	traits    [][]float64 // by run; nil for one without statistics
	outcomes  []string
	slopes    [][]float64 // of each trait, and of failing, along the axes
	ranked    []int       // runs with statistics, the most novel first
}

const Schedule = "pnpbcnpbe"

// propose returns the next point, in the unit cube. The moves take turns, since
// which one pays depends on the model.
func (g *guide) propose() []float64 {
	move := Schedule[g.proposed%len(Schedule)]
	if len(g.ranked) < 3 || len(g.slopes) == 0 {
		move = "ccce"[g.proposed%4]
	}
	g.proposed++
	var x []float64
	switch move {
	case 'e':
		return g.even.Next()
	case 'c':
		x = g.corner()
	case 'p':
		x = g.push()
	case 'n':
		x = g.vary()
	case 'b':
		x = g.bridge()
	}
	for j := range x {
		x[j] = (min(max(x[j], -1), 1) + 1) / 2
	}
	return x
}

// learn takes in all runs so far.
func (g *guide) learn(positions [][]float64, observations []regime.Observation) {
	places, columns := traits(observations)
	g.positions, g.traits, g.slopes, g.outcomes = positions, make([][]float64, len(positions)), nil, nil
	failed := make([]float64, len(positions))
	for i, o := range observations {
		g.outcomes = append(g.outcomes, string(o.Outcome))
		if o.Profiles == nil {
			failed[i] = 1
		}
	}
	var measured [][]float64
	for row, i := range places {
		measured = append(measured, positions[i])
		g.traits[i] = make([]float64, len(columns))
		for c, column := range columns {
			g.traits[i][c] = column[row]
		}
	}
	if len(columns) > 0 {
		design := ridge.New(measured, Penalty*float64(g.dimensions))
		for _, column := range columns {
			g.slopes = append(g.slopes, design.Fit(column).Slopes)
		}
	}
	g.rank(places)
}

const Penalty = 0.3

// rank orders runs by how far their traits are from those of the nearest others.
func (g *guide) rank(places []int) {
	others := slices.Clone(places)
	g.rng.Shuffle(len(others), func(a, b int) { others[a], others[b] = others[b], others[a] })
	others = others[:min(len(others), comparedRuns)]
	novelty := make([]float64, len(g.positions))
	for _, i := range places {
		nearest := [neighbours]float64{}
		floats.AddConst(math.MaxFloat32, nearest[:])
		for _, j := range others {
			if d := squaredDistance(g.traits[i], g.traits[j]); j != i && d < nearest[neighbours-1] {
				nearest[neighbours-1] = d
				slices.Sort(nearest[:])
			}
		}
		for _, d := range nearest {
			novelty[i] += math.Sqrt(d)
		}
	}
	g.ranked = slices.SortedStableFunc(slices.Values(places), func(a, b int) int { return cmp.Compare(novelty[b], novelty[a]) })
}

func squaredDistance(a, b []float64) float64 {
	sum := 0.0
	for i, v := range a {
		sum += (v - b[i]) * (v - b[i])
	}
	return sum
}

// novel draws a run, the nth most novel with a chance that falls like 1/n.
func (g *guide) novel() int {
	pool := max(3, len(g.ranked)/4)
	return g.ranked[int(math.Pow(float64(pool+1), g.rng.Float64()))-1]
}

// corner is a point at the edge of the box in every parameter, or nearly. Any
// combination of parameters varies three times as much over corners as inside.
func (g *guide) corner() []float64 {
	x := make([]float64, g.dimensions)
	for j := range x {
		x[j] = g.rng.NormFloat64() * g.reach()
	}
	return x
}

// reach scales noise so that in many dimensions most coordinates hit an edge,
// while in few the same corners are not run again and again.
func (g *guide) reach() float64 { return math.Sqrt(float64(g.dimensions)) * Reach }

const Reach = 0.8

// push goes far along a random combination of the learnt stiff directions, and
// leaves the parameters that they hardly involve to chance.
func (g *guide) push() []float64 {
	direction := make([]float64, g.dimensions)
	for _, slopes := range g.slopes {
		w := g.rng.NormFloat64()
		floats.AddScaled(direction, w*math.Abs(w), slopes)
	}
	x := g.corner()
	if norm := floats.Norm(direction, 2); norm > 0 {
		floats.AddScaled(x, Push*(0.3+g.rng.Float64())*g.reach()*math.Sqrt(float64(g.dimensions))/norm, direction)
	}
	return x
}

const Push = 1.5
const Vary = 0.6

// vary moves at random from a novel run.
func (g *guide) vary() []float64 {
	x := slices.Clone(g.positions[g.novel()])
	size := Vary * math.Exp(g.rng.NormFloat64()/2)
	for j := range x {
		x[j] = Out*x[j] + size*g.rng.NormFloat64()
	}
	return x
}

const Out = 1.2

// bridge goes between a novel run and one nearby that behaves differently, since
// thin regimes lie between broad ones.
func (g *guide) bridge() []float64 {
	from := g.novel()
	to, steepest := from, 0.0
	for range Partners {
		j := g.rng.IntN(len(g.positions))
		change := Fail // a failed run is as unlike as runs get
		if g.traits[j] != nil {
			change = math.Sqrt(squaredDistance(g.traits[from], g.traits[j]))
		}
		if gap := squaredDistance(g.positions[from], g.positions[j]); gap > 0 && change/math.Sqrt(gap) > steepest {
			to, steepest = j, change/math.Sqrt(gap)
		}
	}
	x := slices.Clone(g.positions[from])
	share := 0.25 + 0.5*g.rng.Float64()
	for j := range x {
		x[j] += share * (g.positions[to][j] - x[j])
	}
	return x
}

const Partners = 8
const Fail = 0.5
