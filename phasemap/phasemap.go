// Package phasemap draws a phase diagram: which regime a model is in across a
// plane of its parameters.
//
// It starts from a coarse grid and then runs the model where a classifier is
// unsure, so that most runs fall near the boundaries. Seeds are never averaged:
// each run has its own regime.
package phasemap

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/brink/brink/behaviour"
	"github.com/brink/brink/internal/memory"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/regime"
	"github.com/brink/brink/runner"
)

// DefaultBudget is the runs of a map with one seed at each point.
const DefaultBudget = 600

// MaxBudget limits a map, whose finest lattice has 57,600 cells.
const MaxBudget = 20_000

const (
	minPoints       = 16
	sketchedOutputs = 3
	sketchedPoints  = 100_000 // over all runs, though each keeps enough to show its shape
	extraSeeds      = 2       // at a point that is run again
)

// Settings adjust a map. The zero value gives the defaults.
type Settings struct {
	// Budget is the most runs to make. Zero means DefaultBudget for each seed,
	// and what Stiff takes.
	Budget int
	// Stiff, if not zero, finds the stiff directions at Stiff × Stiff places.
	Stiff int
}

// mapper holds a map while it is made.
type mapper struct {
	runner *runner.Runner
	model  model.Description
	*Result
	*lattice

	left         int // runs
	replicates   int // used so far; every run has its own seed
	sketchPoints int
	set          *regime.Set
	inland       []int // the points that were not chosen for lying on a boundary
	grouped      int   // how many of them set has seen
	onGrid       int   // runs on the first, even grid
}

// Make maps the plane. Each point gets setup.Seeds runs. If that is zero it gets
// one, and points whose neighbours are in other regimes get two more.
func Make(ctx context.Context, r *runner.Runner, setup model.Setup, plane Plane, settings Settings) (*Result, error) {
	m, err := newMapper(r, setup, plane, settings)
	if err != nil {
		return nil, err
	}
	r.Expect(m.Budget)
	total, rechecks := m.left, 0
	if setup.Seeds == 0 && !m.model.Deterministic {
		rechecks = total / 10
	}
	if err := m.visit(ctx, m.withYours(m.spread(total/4/m.Setup.Seeds))); err != nil {
		return nil, err
	}
	// Sweeps wait until the boundaries are roughly known, and leave the rest to refine them.
	if err := m.refine(ctx, total*2/5); err != nil {
		return nil, err
	}
	if err := m.sweep(ctx, min(total/40, maxSweepPoints), m.left-rechecks); err != nil {
		return nil, err
	}
	if err := m.refine(ctx, rechecks); err != nil {
		return nil, err
	}
	if rechecks > 0 {
		if err := m.run(ctx, m.suspect(rechecks/extraSeeds), extraSeeds); err != nil {
			return nil, err
		}
	}
	m.RunCount = total - m.left
	m.finish()
	if err := m.addStiffness(ctx, settings.Stiff); err != nil {
		return nil, err
	}
	return m.Result, nil
}

func newMapper(r *runner.Runner, setup model.Setup, plane Plane, settings Settings) (*mapper, error) {
	d := r.Describe()
	if err := cmp.Or(d.Check(setup), checkStiff(plane, settings.Stiff)); err != nil {
		return nil, err
	}
	if setup.Seeds == 0 || d.Deterministic {
		setup.Seeds = 1
	}
	overlay := stiffCost(settings.Stiff)
	budget := cmp.Or(settings.Budget, min(DefaultBudget*setup.Seeds+overlay, MaxBudget))
	if least := minPoints*setup.Seeds + overlay; budget < least || budget > MaxBudget {
		return nil, fmt.Errorf("a budget of %d runs is out of range: this map needs at least %d, and the limit is %d", budget, least, MaxBudget)
	}
	// Runs are copied for grouping, and each has a sketch.
	const besides = 500
	if err := memory.Check(budget*(regime.Size(d, setup)+besides), words.Count(budget, "run"), "runs or outputs"); err != nil {
		return nil, err
	}
	m := &mapper{runner: r, model: d, Result: &Result{Plane: plane, Budget: budget, Setup: setup}, left: budget - overlay}
	side := 120
	if m.left/setup.Seeds > 1500 {
		side = 240
	}
	m.lattice = newLattice(plane.Axes, side, !d.Deterministic)
	m.Batch = max(16/setup.Seeds, m.left/setup.Seeds/40, 1)
	m.sketchPoints = min(max(sketchedPoints/(m.left*min(len(setup.Outputs), sketchedOutputs)), 60), 600)
	return m, nil
}

// withYours puts the user's own values first among spots, if they lie on the map,
// so that what is said of them comes from a run.
func (m *mapper) withYours(spots []spot) []spot {
	var yours spot
	for i, a := range m.Axes {
		if a.Yours < a.Min || a.Yours > a.Max {
			return spots
		}
		yours[i] = a.Share(a.Yours)
	}
	return append([]spot{yours}, slices.DeleteFunc(spots, func(at spot) bool { return at == yours })...)
}

// refine adds points until only the given number of runs is left, or every cell has one.
func (m *mapper) refine(ctx context.Context, keep int) error {
	for {
		spots := m.unsure(min(m.Batch, (m.left-keep)/m.Setup.Seeds))
		if len(spots) == 0 {
			return nil
		}
		if err := m.visit(ctx, spots); err != nil {
			return err
		}
	}
}

// visit makes a point of each spot.
func (m *mapper) visit(ctx context.Context, spots []spot) error {
	var points []int
	for _, at := range spots {
		points = append(points, len(m.Points))
		if m.set == nil || m.unanimous(at) {
			m.inland = append(m.inland, len(m.Points))
		}
		m.Points = append(m.Points, Point{X: m.Axes[0].allowed(at[0]), Y: m.Axes[1].allowed(at[1])})
	}
	m.add(spots)
	return m.run(ctx, points, m.Setup.Seeds)
}

func (m *mapper) request(x, y float64) model.Request {
	req := m.model.Request(m.Setup, m.Values(x, y), m.replicates)
	req.KeepSeries = true
	m.replicates++
	m.left--
	return req
}

// run adds seeds to points.
func (m *mapper) run(ctx context.Context, points []int, seeds int) error {
	var reqs []model.Request
	for _, p := range points {
		for range seeds {
			m.Points[p].Runs = append(m.Points[p].Runs, len(m.Runs)+len(reqs))
			reqs = append(reqs, m.request(m.Points[p].X, m.Points[p].Y))
		}
	}
	sketches := make([][]behaviour.Sketch, len(reqs))
	observations, err := runner.Map(ctx, m.runner, reqs, func(i int, run model.Run) regime.Observation {
		for _, series := range run.Series[:min(len(run.Series), len(m.Setup.Outputs), sketchedOutputs)] {
			sketches[i] = append(sketches[i], behaviour.SketchOf(series, m.sketchPoints))
		}
		return regime.Observe(m.model, m.Setup, reqs[i], run)
	})
	if err != nil {
		return err
	}
	m.Runs, m.Sketches = append(m.Runs, observations...), append(m.Sketches, sketches...)
	// Among many points, a few more seldom show anything new.
	if many := 500; m.grouped < many || len(m.inland) > m.grouped*5/4 {
		m.regroup()
	}
	m.relabel()
	return nil
}

// relabel gives the lattice every run's regime, and returns the regimes' names.
func (m *mapper) relabel() (names []string) {
	m.labels = make([][]int, len(m.Points))
	for p, point := range m.Points {
		for _, run := range point.Runs {
			name := m.set.Name(&m.Runs[run])
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
			m.labels[p] = append(m.labels[p], slices.Index(names, name))
		}
	}
	m.regimes = len(names)
	return names
}

// regroup finds the groups among inland points only: the others crowd along
// boundaries, and the crowds would pass for regimes. A new grouping may add
// behaviour that was not seen before, but not move boundaries that runs have refined.
func (m *mapper) regroup() {
	if m.grouped == len(m.inland) {
		return
	}
	var sample []regime.Observation
	for _, p := range m.inland {
		for _, run := range m.Points[p].Runs[:m.Setup.Seeds] {
			sample = append(sample, m.Runs[run])
		}
	}
	found := regime.Find(m.model, m.Setup, sample)
	if m.grouped = len(m.inland); m.set == nil {
		m.set, m.onGrid = found, len(sample)
	} else if sortAlike(m.set, found, sample[:m.onGrid]) {
		m.set = found
	}
}

func sortAlike(a, b *regime.Set, observations []regime.Observation) bool {
	inA, inB, inBoth := map[string]bool{}, map[string]bool{}, map[[2]string]bool{}
	for i := range observations {
		names := [2]string{a.Name(&observations[i]), b.Name(&observations[i])}
		inA[names[0]], inB[names[1]], inBoth[names] = true, true, true
	}
	return len(inA) == len(inBoth) && len(inB) == len(inBoth)
}
