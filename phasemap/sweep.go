package phasemap

import (
	"context"
	"math"
	"slices"

	"github.com/brink/brink/model"
	"github.com/brink/brink/regime"
	"github.com/brink/brink/space"
)

const (
	minSweepPoints = 5
	maxSweepPoints = 40
)

// Sweep goes up and down one line of the map, each run starting from the state
// in which the last one ended.
type Sweep struct {
	Axis   int            `json:"axis"` // that is swept: 0 or 1
	At     float64        `json:"at"`   // on the other axis
	Places []float64      `json:"places"`
	Up     []model.Record `json:"up"` // by place
	Down   []model.Record `json:"down"`
	// Hysteresis marks the places where the two ways are in different regimes,
	// and are again when those runs are repeated with other seeds.
	Hysteresis []bool `json:"hysteresis"`

	legs [2][]leg // up and down, by place
}

// leg is one run of a sweep.
type leg struct {
	request model.Request
	seen    []regime.Observation // the run, then its repeat
}

// Place is the position on the map of the sweep's ith point.
func (s Sweep) Place(i int) (x, y float64) {
	if s.Axis == 0 {
		return s.Places[i], s.At
	}
	return s.At, s.Places[i]
}

// sweep looks for hysteresis along each axis, within the given number of runs.
// A saved state may not fit a system of another size, so planes with a
// whole-number parameter are not swept.
func (m *mapper) sweep(ctx context.Context, points, runs int) error {
	if !m.model.Restarts || points < minSweepPoints || slices.ContainsFunc(m.space.Axes, func(a space.Axis) bool { return a.Discrete }) {
		return nil
	}
	cells, _ := m.classify()
	for axis, a := range m.Axes {
		s := Sweep{Axis: axis, At: m.richestLine(cells, axis)}
		for i := range points {
			s.Places = append(s.Places, a.allowed(float64(i)/float64(points-1)))
			for way := range s.legs {
				s.legs[way] = append(s.legs[way], leg{request: m.request(s.Place(i))})
			}
		}
		m.Sweeps, runs = append(m.Sweeps, s), runs-2*points
	}
	err := m.runner.Parallel(ctx, 2*len(m.Sweeps), func(ctx context.Context, i int) error {
		return m.follow(ctx, m.Sweeps[i/2].legs[i%2], i%2 == 1)
	})
	if err != nil {
		return err
	}
	return m.repeatDisagreements(ctx, runs)
}

// richestLine is the place on the other axis at which a line along this one has
// the most even mixture of regimes, and among equals is nearest the middle.
func (m *mapper) richestLine(cells []int, axis int) float64 {
	stride := [2]int{1, m.side}
	best, highest := 0.0, math.Inf(-1)
	for line := range m.side {
		counts := make([]float64, m.regimes)
		for i := range m.side {
			counts[cells[line*stride[1-axis]+i*stride[axis]]]++
		}
		u := (float64(line) + 0.5) / float64(m.side)
		score := -math.Abs(u-0.5) / 100
		for _, count := range counts {
			score += math.Sqrt(count)
		}
		if score > highest {
			best, highest = u, score
		}
	}
	return m.Axes[1-axis].allowed(best)
}

// follow runs legs one after another. After a run that leaves no state, such as
// a collapse, the next starts afresh.
func (m *mapper) follow(ctx context.Context, legs []leg, backwards bool) error {
	var state []byte
	for i := range legs {
		l := &legs[i]
		if backwards {
			l = &legs[len(legs)-1-i]
		}
		l.request.Start, l.request.KeepState, l.request.Structure = state, true, m.Setup.Seed+1
		run, err := m.runLeg(ctx, l)
		if err != nil {
			return err
		}
		if state = nil; run.Outcome == model.OK {
			state = run.State
		}
	}
	return nil
}

func (m *mapper) runLeg(ctx context.Context, l *leg) (model.Run, error) {
	run, err := m.runner.Run(ctx, l.request)
	if err == nil {
		l.seen = append(l.seen, regime.Observe(m.model, m.Setup, l.request, run))
	}
	return run, err
}

// repeatDisagreements runs again, from the same states with other seeds, the
// legs at which the two ways differ, since near a boundary they may do so by chance.
func (m *mapper) repeatDisagreements(ctx context.Context, runs int) error {
	var again []*leg
	for _, s := range m.Sweeps {
		for i := range s.Places {
			up, down := &s.legs[0][i], &s.legs[1][i]
			// A collapse that the sudden step brought on is no second stable state.
			lasted := up.seen[0].Outcome == model.OK && down.seen[0].Outcome == model.OK
			if lasted && m.set.Name(&up.seen[0]) != m.set.Name(&down.seen[0]) && len(again)+2 <= runs {
				again = append(again, up, down)
				up.request.Seed, down.request.Seed = m.request(s.Place(i)).Seed, m.request(s.Place(i)).Seed
			}
		}
	}
	return m.runner.Parallel(ctx, len(again), func(ctx context.Context, i int) error {
		_, err := m.runLeg(ctx, again[i])
		return err
	})
}

// judge names the sweep's runs and lets go of their states.
func (s *Sweep) judge(set *regime.Set) {
	read := func(l leg) (rec model.Record, repeated bool) {
		rec = l.seen[0].Record()
		rec.Regime = set.Name(&l.seen[0])
		return rec, len(l.seen) > 1 && set.Name(&l.seen[1]) == rec.Regime
	}
	for i := range s.Places {
		up, upRepeated := read(s.legs[0][i])
		down, downRepeated := read(s.legs[1][i])
		s.Up, s.Down = append(s.Up, up), append(s.Down, down)
		s.Hysteresis = append(s.Hysteresis, up.Regime != down.Regime && upRepeated && downRepeated)
	}
	s.legs = [2][]leg{}
}
