package explore

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/internal/fading"
	"github.com/brink/brink/internal/sobol"
	"github.com/brink/brink/regime"
)

// move is a way to choose the next point.
type move int

const (
	even   move = iota // a Sobol point, so that no part of the box is ruled out
	corner             // a random corner
	push               // a corner far along the stiff directions
	bridge             // between two neighbours that behave differently
	vary               // about the most novel run
	rescue             // about the failed run that lasted longest
)

// Moves take turns, since which one pays depends on the model. The first points
// look for the regimes that are common, and so keep away from failures. After
// them, what is left is rare, and often lies beside failures.
var (
	earlyMoves = []move{push, push, bridge, push, push, bridge, push, corner}
	lateMoves  = []move{push, rescue, bridge, push, rescue, vary, push, rescue, bridge, push, vary, even}
)

const (
	earlyPoints = 32
	tooRisky    = 0.55 // a chance of failing that early points avoid
	redrawn     = 0.3  // share of a run's coordinates that its variations draw afresh
)

// guide proposes points in the cube from −1 to 1.
type guide struct {
	*lessons       // nil until there are runs to learn from
	rng            *rand.Rand
	sobol          *sobol.Sequence
	dimensions     int
	proposed       int
	varied         map[int]int // by run: the points proposed about it
	novel, lasting parents
	bridged        int // cliffs taken since the last lessons
}

func newGuide(dimensions int, rng *rand.Rand) *guide {
	return &guide{rng: rng, sobol: sobol.New(dimensions, rng), dimensions: dimensions, varied: map[int]int{}}
}

// learn takes in the runs so far, which lie at the given positions.
func (g *guide) learn(positions [][]float64, runs []regime.Observation) {
	g.lessons = nil // and its memory
	g.lessons, g.bridged = learn(positions, runs, g.rng), 0
	g.novel, g.lasting = newParents(g.novelty), newParents(g.lasted)
}

func (g *guide) early() bool { return g.proposed <= earlyPoints }

func (g *guide) nextMove() move {
	defer func() { g.proposed++ }()
	if g.lessons == nil {
		return corner
	}
	moves := lateMoves
	if g.early() {
		moves = earlyMoves
	}
	m := moves[g.proposed%len(moves)]
	if m == rescue && g.lasting.queue.Top() == 0 {
		m = bridge
	}
	if m == bridge && len(g.cliffs) == 0 {
		m = even
	}
	return m
}

// propose returns the next point, in the unit cube.
func (g *guide) propose() []float64 {
	var x []float64
	switch g.nextMove() {
	case even:
		return g.sobol.Next()
	case corner:
		x = g.survivable(g.corner)
	case push:
		x = g.survivable(g.push)
	case bridge:
		x = g.bridge()
	case vary:
		x = g.vary(g.novel)
	case rescue:
		x = g.vary(g.lasting)
	}
	for j := range x {
		x[j] = (x[j] + 1) / 2
	}
	return x
}

// survivable draws an early point again, and then nearer the centre, while it is likely to fail.
func (g *guide) survivable(draw func() []float64) []float64 {
	x := draw()
	for try := 0; try < 3 && g.early() && g.lessons != nil && g.failing(x) > tooRisky; try++ {
		if x = draw(); try > 0 {
			floats.Scale(0.6, x)
		}
	}
	return x
}

func (g *guide) noise() []float64 {
	x := make([]float64, g.dimensions)
	for j := range x {
		x[j] = g.rng.NormFloat64()
	}
	return x
}

// toEdges stretches x so that in many dimensions nearly every coordinate is at an
// edge, where any combination of parameters varies three times as much as inside.
// In few dimensions it stretches less, or the same corners would come again and again.
func (g *guide) toEdges(x []float64) []float64 {
	floats.Scale(max(0.7, float64(g.dimensions)/2), x)
	return clip(x)
}

func clip(x []float64) []float64 {
	for j := range x {
		x[j] = min(max(x[j], -1), 1)
	}
	return x
}

func (g *guide) corner() []float64 { return g.toEdges(g.noise()) }

// push follows a random combination of the stiff directions, mostly led by one
// trait. Parameters that the direction hardly involves are left to chance, since
// one that is sloppy here may be what opens another regime.
func (g *guide) push() []float64 {
	direction := make([]float64, g.dimensions)
	for _, slopes := range g.slopes {
		w := g.rng.NormFloat64()
		floats.AddScaled(direction, w*math.Abs(w), slopes)
	}
	strength := 0.3 + g.rng.Float64()
	if !g.early() {
		strength *= 2 // the directions are better known by now
	} else if floats.Dot(direction, g.surprise) < 0 && g.rng.Float64() < 0.3 {
		strength = -strength
	}
	x := g.noise()
	if norm := floats.Norm(direction, 2); norm > 0 {
		floats.AddScaled(x, strength*math.Sqrt(float64(g.dimensions))/norm, direction)
	}
	return g.toEdges(x)
}

// bridge halves a cliff, since thin regimes lie between broad ones.
func (g *guide) bridge() []float64 {
	c := g.cliffs[g.bridged%len(g.cliffs)]
	g.bridged++
	x, share := slices.Clone(g.positions[c.from]), 0.4+0.2*g.rng.Float64()
	for j := range x {
		x[j] += share * (g.positions[c.to][j] - x[j])
	}
	return x
}

// parents are the runs to vary, by one kind of merit.
type parents struct {
	merits []float64
	queue  fading.Queue
}

func newParents(merits []float64) parents { return parents{merits, fading.New(merits)} }

// vary changes part of the run of most merit. A run's merit fades as it is used.
func (g *guide) vary(among parents) []float64 {
	parent := among.queue.Best(func(run int) float64 { return among.merits[run] / math.Sqrt(1+float64(g.varied[run])/3) })
	g.varied[parent]++
	x, fresh := slices.Clone(g.positions[parent]), g.corner()
	for j := range x {
		if x[j] += 0.3 * g.rng.NormFloat64() / math.Sqrt(float64(g.dimensions)); g.rng.Float64() < redrawn {
			x[j] = fresh[j]
		}
	}
	return clip(x)
}
