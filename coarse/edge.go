package coarse

import (
	"context"
	"math"
	"slices"

	"github.com/brink/brink/continuation"
	"github.com/brink/brink/model"
)

// cross marches on from an edge and returns the piece of branch that it covers.
// If that leads nowhere, it tries smaller windows and then the next best coordinate.
func (a *analysis) cross(ctx context.Context, e *edge) (curve continuation.Curve, err error) {
	curve.Ends[1] = NotFollowed
	ranked := a.coordinates(e)
	for _, try := range []struct {
		rank int
		size float64
	}{{0, 1}, {0, 0.35}, {1, 1}} {
		if try.rank >= len(ranked) || try.rank > 0 && curve.Ends[1] != NotFollowed {
			break
		}
		m, first := a.newMarch(e, ranked[try.rank], try.size)
		if try.size < 1 && !m.quiet(first.height/try.size) {
			continue
		}
		var explained bool
		if curve, explained, err = m.cross(ctx, first); explained || err != nil {
			return curve, err
		}
	}
	a.explain(e, curve.Ends[1])
	return curve, nil
}

// coordinates ranks the outputs for a march: the slowest first, among those that
// move one way up to the edge and on to where the state lands. Earlier outputs
// win near-ties.
func (a *analysis) coordinates(e *edge) (ranked []int) {
	scores := make([]float64, len(a.setup.Outputs))
	for k := range scores {
		moved, evident := a.trend(e, k)
		scores[k] = slowness(e.anchor.series[k]) + slowness(e.brink.series[k])
		if evident && moved*(e.brink.mean[k]-last(e.approach).mean[k]) < 0 {
			scores[k] /= 10
		}
		if e.landing != nil {
			across := e.landing.mean[k] - e.brink.mean[k]
			if evident && across*moved < 0 {
				scores[k] /= 10
			}
			moved, evident = across, math.Abs(across) > a.noise(e.brink, e.landing, k)
		}
		if !evident {
			scores[k] /= 100
		}
		if scores[k] > 0 && math.Abs(moved) > 1e-4*a.span(k) && !a.isLoose(k) {
			place := slices.IndexFunc(ranked, func(other int) bool { return scores[k] > 1.5*scores[other] })
			if place < 0 {
				place = len(ranked)
			}
			ranked = slices.Insert(ranked, place, k)
		}
	}
	return ranked
}

// cross makes the march, and reports whether that accounts for the jump.
func (m *march) cross(ctx context.Context, first aim) (curve continuation.Curve, explained bool, err error) {
	a, e := m.analysis, m.edge
	curve = continuation.Curve{Points: []continuation.Steady{a.steady(e.anchor)}, Ends: [2]continuation.End{Jumps, NotFollowed}}
	if err := m.stock(ctx, e, first.height); err != nil {
		return curve, false, err
	}
	known := len(a.Folds)
	if curve.Ends[1], err = m.run(ctx, first); err != nil {
		return curve, false, err
	}
	for _, l := range m.polished() {
		if m.direction*(l.y-first.y) > 0 && a.Range.Contains(l.p) {
			curve.Points = append(curve.Points, m.steadyAt(l))
		}
	}
	through := curve.Ends[1] == Merges && m.heading == e.heading
	switch {
	case through:
		curve.Points = append(curve.Points, a.steady(m.facing()))
	case curve.Ends[1] == Merges && e.met != nil:
		curve.Points = append(curve.Points, *e.met)
	}
	if opposite := m.opposite(); opposite != nil && (through || len(a.Folds) > known) {
		opposite.crossed, opposite.met = m.heading == e.heading, &curve.Points[len(curve.Points)-1]
	}
	// A branch that is surely stable all the way across is merely steep.
	steep := len(m.levels) > 2 && !slices.ContainsFunc(m.levels, level.mayGrow)
	return curve, through && (steep || m.slight()) || len(a.Folds) > known, nil
}

// slight reports whether the jump was no larger than an ordinary step of the sweep may be.
func (m *march) slight() bool {
	e, k := m.edge, m.coordinate
	return e.landing != nil && math.Abs(e.landing.mean[k]-e.brink.mean[k]) < 2*m.span(k)/intervals
}

// explain says what is known of a jump at which no fold was found.
func (a *analysis) explain(e *edge, end continuation.End) {
	what := "The state jumps"
	if e.Outcome != model.OK {
		what = "Runs end in " + string(e.Outcome)
	} else if e.landing == nil {
		what = "Runs stop settling"
	}
	lo, hi := min(e.From, e.To), max(e.From, e.To)
	switch end {
	case continuation.EndOfRange:
		a.note("%s between %s = %.4g and %.4g, but the branch itself goes on to the end of the range, so noise seems to tip it early. A wider range may hold a fold.", what, a.Parameter, lo, hi)
	case Merges:
		a.doubt("The state changes steeply between %s = %.4g and %.4g, but the branch was not seen to turn back. A narrower range would show whether it does.", a.Parameter, lo, hi)
	default:
		a.doubt("%s between %s = %.4g and %.4g, but bursts located no fold there. It may be another kind of transition, or need more than one slow variable. A larger budget, less noise (a larger system), longer runs or other outputs may help.", what, a.Parameter, lo, hi)
	}
}

// facing is the stable stage at which the march should end, if there is one.
func (m *march) facing() *stage {
	e := m.edge
	if opposite := m.opposite(); opposite != nil {
		return opposite.anchor
	}
	if e.onto == nil {
		return nil
	}
	switch stages := e.onto.trusted(); {
	case len(stages) == 0:
		return e.landing
	case e.heading > 0:
		return stages[0]
	default:
		return last(stages)
	}
}

// opposite is the edge at the far end of the unstable branch: the nearest ahead
// that faces back. The state may have jumped right over its sheet.
func (m *march) opposite() (nearest *edge) {
	e := m.edge
	ahead := func(s *stage) float64 { return m.direction * (s.mean[m.coordinate] - e.brink.mean[m.coordinate]) }
	for _, sh := range m.sheets {
		other := sh.edges[int(1-e.heading)/2]
		if other == nil || ahead(other.brink) <= 0 || slices.Contains(sh.edges[:], e) {
			continue
		}
		overlaps := e.heading*(e.brink.p-other.brink.p) > -m.width()/intervals
		between := sh == e.onto || overlaps && (e.landing == nil || ahead(other.brink) < ahead(e.landing))
		if between && (nearest == nil || ahead(other.brink) < ahead(nearest.brink)) {
			nearest = other
		}
	}
	return nearest
}
