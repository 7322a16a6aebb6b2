package coarse

import (
	"context"
	"slices"

	"github.com/brink/brink/continuation"
	"github.com/brink/brink/model"
)

// cross marches on from an edge and returns the piece of branch that it covers.
func (a *analysis) cross(ctx context.Context, e *edge) (curve continuation.Curve, err error) {
	curve = continuation.Curve{Points: []continuation.Steady{a.steady(e.anchor)}, Ends: [2]continuation.End{Jumps, NotFollowed}}
	m, first, ok := a.newMarch(e)
	if !ok {
		a.explain(e, NotFollowed)
		return curve, nil
	}
	if err := m.stock(ctx, e, first.height); err != nil {
		return curve, err
	}
	known := len(a.Folds)
	if curve.Ends[1], err = m.run(ctx, first); err != nil {
		return curve, err
	}
	for _, l := range m.polished() {
		if m.direction*(l.y-first.y) > 0 && a.Range.Contains(l.p) {
			curve.Points = append(curve.Points, m.steadyAt(l))
		}
	}
	through := curve.Ends[1] == Merges && m.heading == e.heading
	switch {
	case through:
		curve.Points = append(curve.Points, a.steady(e.facing()))
	case curve.Ends[1] == Merges && e.met != nil:
		curve.Points = append(curve.Points, *e.met)
	}
	if opposite := e.opposite(); opposite != nil && (through || len(a.Folds) > known) {
		opposite.crossed, opposite.met = m.heading == e.heading, &curve.Points[len(curve.Points)-1]
	}
	// A branch that is surely stable all the way across is merely steep.
	steep := through && len(m.levels) > 2 && !slices.ContainsFunc(m.levels, level.mayGrow)
	if len(a.Folds) == known && !steep {
		a.explain(e, curve.Ends[1])
	}
	return curve, nil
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
		a.note("%s between %s = %.4g and %.4g, but the branch itself runs to the end of the range: noise tips it early. A wider range may hold the fold.", what, a.Parameter, lo, hi)
	case Merges:
		a.doubt("The state changes steeply between %s = %.4g and %.4g, but the branch was not seen to turn back. A narrower range would show whether it does.", a.Parameter, lo, hi)
	default:
		a.doubt("%s between %s = %.4g and %.4g, but bursts located no fold there. It may be another kind of transition, or need more than one slow variable. A larger budget, less noise (a larger system), longer runs or other outputs may help.", what, a.Parameter, lo, hi)
	}
}

// facing is the stage at which a march from e should meet the sheet that it jumps onto.
func (e *edge) facing() *stage {
	stages := e.onto.trusted()
	if len(stages) == 0 {
		return e.landing
	}
	if e.heading > 0 {
		return stages[0]
	}
	return last(stages)
}

// opposite is the edge by which the state would jump back, if there is one.
func (e *edge) opposite() *edge {
	if e.onto == nil {
		return nil
	}
	return e.onto.edges[int(1-e.heading)/2]
}
