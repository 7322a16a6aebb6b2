package coarse

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/continuation"
	"github.com/brink/brink/model"
)

const (
	maxLevels   = 80
	levelRounds = 8
	levelBursts = 24 // in a round
	minHealing  = 2
)

// march follows a branch beyond an edge, in steps of one slow output. Near a
// fold the branch is a function of that output, though not of the parameter.
type march struct {
	*analysis
	edge       *edge
	coordinate int
	direction  float64 // in which the coordinate advances
	heading    float64 // in which the parameter advances, until the next fold
	response   float64 // sign of the parameter's effect on the drift
	least      float64 // height of the first window, and the least of any

	libraries     []library
	liftError     float64 // how far healing moves the coordinate from its lifted value
	needed        int     // the shortest healing that has not been seen to matter
	fired, failed int

	levels []level
	recent []burst // of the last level, which the next one overlaps
}

// level is a steady state that the march found.
type level struct {
	aim
	healed  int       // steps that were left out
	err     float64   // of p
	rate    jackknife // growth per step
	outputs []float64
	stable  bool
	kind    continuation.Kind
}

func (l level) mayGrow() bool { return l.kind != "" || l.rate.value() > -2*l.rate.err() }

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
	for _, l := range m.levels {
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
	if len(a.Folds) == known && (!through || slices.ContainsFunc(m.levels, level.mayGrow)) {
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
		a.doubt("%s between %s = %.4g and %.4g, but bursts located no fold there. It may be another kind of transition, or need more than one slow variable. Less noise (a larger system), longer runs or other outputs may help.", what, a.Parameter, lo, hi)
	}
}

// newMarch chooses the coordinate: the slowest of the outputs that move on the
// way to the edge and on to where the state lands. Earlier outputs win near-ties.
func (a *analysis) newMarch(e *edge) (m *march, first aim, ok bool) {
	best := 0.0
	for k := range a.setup.Outputs {
		moved := e.brink.mean[k] - e.anchor.mean[k]
		score := e.anchor.slowness(k) + e.brink.slowness(k)
		if math.Abs(moved) < a.noise(e.anchor, e.brink, k)/4 {
			score /= 100
		}
		if e.landing != nil {
			across := e.landing.mean[k] - e.brink.mean[k]
			if across*moved < 0 {
				score /= 10
			}
			moved = math.Copysign(moved, across)
		}
		if score > 1.5*best && math.Abs(moved) > 1e-4*a.span(k) && !a.isLoose(k) {
			best, m = score, &march{analysis: a, edge: e, coordinate: k, direction: math.Copysign(1, moved), heading: e.heading, needed: minHealing}
		}
	}
	if m == nil {
		return nil, aim{}, false
	}
	k := m.coordinate
	moved, apart := math.Abs(e.brink.mean[k]-e.anchor.mean[k]), math.Abs(e.brink.p-e.anchor.p)
	m.response, m.least = m.direction*m.heading, 2*moved
	if e.landing != nil {
		m.least = min(m.least, math.Abs(e.landing.mean[k]-e.anchor.mean[k])/4)
	}
	m.least = max(m.least, 4*e.anchor.sd[k])
	first = aim{y: e.anchor.mean[k], height: m.least, p: e.anchor.p, slope: m.response * 2 * apart / m.least, dither: apart}
	first.healing = max(minHealing, int(e.anchor.responseTime(k)/4))
	return m, first, true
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

// goal is the coordinate at which the march has no more to add. On the unstable
// branch that is short of the opposite fold, which has scales of its own.
func (m *march) goal(l level) float64 {
	switch e, unstable := m.edge, m.heading != m.edge.heading; {
	case unstable && e.met != nil:
		return e.met.Outputs[m.setup.Outputs[m.coordinate]]
	case unstable && e.opposite() != nil:
		return e.opposite().brink.mean[m.coordinate] - m.direction*l.height
	case e.onto != nil:
		return e.facing().mean[m.coordinate]
	}
	return m.direction * math.Inf(1)
}

// run finds level after level, and locates each fold that it passes.
func (m *march) run(ctx context.Context, t aim) (continuation.End, error) {
	peak := 0 // the level that has come furthest since the last fold
	for range maxLevels {
		l, ok, err := m.solve(ctx, t)
		if err != nil || !ok {
			return NotFollowed, err
		}
		l.stable = m.heading == m.edge.heading
		if m.levels = append(m.levels, l); m.heading*(l.p-m.levels[peak].p) > 0 {
			peak = len(m.levels) - 1
		}
		if m.turned(m.levels[peak], l) {
			fold, ok, err := m.addFold(ctx, peak)
			if err != nil || !ok {
				m.levels = m.levels[:min(peak, len(m.levels))]
				return NotFollowed, err
			}
			if !m.Range.Contains(m.levels[fold].p) {
				m.levels = m.levels[:fold]
				return continuation.EndOfRange, nil
			}
			m.heading, peak = -m.heading, len(m.levels)-1
			if m.levels[peak].kind == "" {
				l = m.levels[peak]
			}
		}
		switch goal := m.goal(l); {
		case math.Abs(l.p-m.clamp(l.p)) > 2*l.err:
			return continuation.EndOfRange, nil
		case m.direction*(l.y-goal) > -0.4*l.height:
			m.levels = slices.DeleteFunc(m.levels, func(l level) bool { return l.kind == "" && m.direction*(l.y-goal) >= 0 })
			return Merges, nil
		case m.flat():
			return Flat, nil
		}
		t = m.next(l)
		m.forget(m.levels[peak].y - 3*m.direction*m.levels[peak].height)
	}
	return continuation.TooLong, nil
}

// flat reports whether the parameter has stopped changing, as along an asymptote.
func (m *march) flat() bool {
	const stretch = 8 // levels
	if len(m.levels) < stretch {
		return false
	}
	now := last(m.levels)
	return !slices.ContainsFunc(m.levels[len(m.levels)-stretch:], func(l level) bool {
		return math.Abs(l.p-now.p) > 2*math.Hypot(l.err, now.err)+m.width()/200
	})
}

// turned reports whether the branch has clearly come back from its peak.
func (m *march) turned(peak, now level) bool {
	back := m.heading * (peak.p - now.p)
	if peak.kind != "" || (now.rate.value() > 0) != now.stable { // stability must have changed too
		return false
	}
	return back > 3*math.Hypot(peak.err, now.err) || back > math.Hypot(peak.err, now.err) && now.rate.exceeds(3, 0)
}

// forget frees the snapshots behind y, but leaves each library its last.
func (m *march) forget(y float64) {
	for i := range m.libraries {
		keep := m.libraries[i].nearest(y).values[m.coordinate]
		m.libraries[i].drop(func(at float64) bool { return m.direction*(at-keep) < 0 })
	}
}

// next aims half a window on. Windows grow where the branch is straight.
func (m *march) next(l level) aim {
	t := l.aim
	t.healing = max(t.healing, m.needed)
	if math.Abs(t.bend)*t.height < 0.3*math.Abs(t.slope) {
		t.height *= 1.25
	} else {
		t.height *= 0.8
	}
	t.height = max(min(t.height, m.width()/(5*math.Abs(t.slope))), m.least)
	dy := m.direction * t.height / 2
	t.y, t.p, t.slope = l.y+dy, l.branch(l.y+dy), l.slope+l.bend*dy
	return t
}

// solve finds the parameter value at which the coordinate does not drift at the
// aim's level: Newton's method, with each derivative from an ensemble of bursts.
func (m *march) solve(ctx context.Context, t aim) (l level, ok bool, err error) {
	earlier := m.recent
	m.recent = nil
	for round := range levelRounds {
		fresh, err := m.fire(ctx, t, levelBursts*(1+round/3), true)
		if err != nil {
			return l, false, err
		}
		m.recent = append(m.recent, fresh...)
		bursts, w, groups := slices.Concat(earlier, m.recent), t.window(), m.groups(16)
		healing := max(m.needed, t.healing/2) // levels need less care than folds
		sums := w.moments(bursts, healing, levelTerms, groups)
		f := sums.fit(levelTerms, groups)
		if sums.bursts < levelBursts/2 || f[0] == nil {
			continue
		}
		m.retime(&t, f[0])
		if response := f.coefficient(2); !response.exceeds(3, 0) || response.value()*m.response < 0 {
			continue
		}
		balance := func(d drift) float64 { return w.p + w.breadth*d.balance(0) }
		p := f.measure(balance)
		later := w.moments(bursts, 2*healing, levelTerms, groups).fit(levelTerms, groups).measure(balance)
		unhealed := p.minus(later).exceeds(3.5, 0.05*w.breadth)
		if unhealed {
			m.needed = min(2*healing, m.longestHealing())
			t.healing = max(t.healing, m.needed)
		}
		m.adjust(&t, w, f[0])

		total := sums.total()
		centred := math.Abs(total.At(0, 1)/total.At(0, 0)) < 0.3
		if q := f[0].balance(0); unhealed || !centred || math.Abs(q) > 1 {
			continue
		}
		l = level{aim: t, healed: healing, err: p.err(), rate: f.coefficient(1)}
		for k := range m.setup.Outputs {
			l.outputs = append(l.outputs, regress(total, levelTerms, levelTerms+1+k).at(0, f[0].balance(0)))
		}
		if ok = l.err < m.width()/25; l.err < min(0.2*w.breadth, m.width()/80) {
			break
		}
	}
	// Beyond this growth, hardly a burst stays until it has healed.
	return l, ok && l.rate.value()*float64(l.healing) < 2.5, nil
}

func (m *march) longestHealing() int { return max(m.setup.Steps/2, 64) }

// retime makes a burst about as long as the slow motion takes to cross the window.
func (m *march) retime(t *aim, d drift) {
	now, slow := float64(t.healing), 1/math.Hypot(d[1], d[3])
	t.healing = max(m.needed, min(int(clamp(slow/healings, now/2, 2*now)), m.longestHealing()))
}

// adjust moves the aim to where the drift d vanishes.
func (m *march) adjust(t *aim, w window, d drift) {
	perU := w.breadth / w.height
	t.p = w.p + w.breadth*clamp(d.balance(0), -3, 3)
	t.slope, t.bend = -perU*d[1]/d[2], -perU/w.height*d[3]/d[2]
	t.redither(d[1], d[2]/w.breadth, m.width()/8)
}

// addFold locates the fold near the level at peak and puts it among the levels.
// It returns its place there.
func (m *march) addFold(ctx context.Context, peak int) (after int, ok bool, err error) {
	top := m.levels[peak]
	fold, estimate, ok, err := m.locate(ctx, top.aim)
	if err != nil || !ok {
		return 0, false, err
	}
	if err := m.reheal(ctx); err != nil || len(m.levels) < 2 {
		return 0, false, err
	}
	after = slices.IndexFunc(m.levels, func(l level) bool { return m.direction*(l.y-fold.y) > 0 })
	if after < 0 {
		after = len(m.levels)
	}
	i := min(max(after, 1), len(m.levels)-1)
	a, b := m.levels[i-1], m.levels[i]
	outputs := floats.SubTo(make([]float64, len(a.outputs)), b.outputs, a.outputs)
	floats.AddScaledTo(outputs, a.outputs, (fold.y-a.y)/(b.y-a.y), outputs)
	for i := after; i < len(m.levels); i++ {
		m.levels[i].stable = !top.stable
	}
	m.levels = slices.Insert(m.levels, after, level{aim: fold, err: estimate.Error, outputs: outputs, kind: continuation.Fold})
	if m.Range.Contains(fold.p) {
		m.report(fold.p, m.named(outputs), estimate)
	}
	return after, true, nil
}

// reheal solves again the levels that had less healing than is now known to be
// needed, and drops those that cannot be.
func (m *march) reheal(ctx context.Context) error {
	var kept []level
	for _, old := range m.levels {
		l, ok := old, true
		if old.kind == "" && old.healed < m.needed {
			old.healing, m.recent = max(old.healing, m.needed), nil
			var err error
			if l, ok, err = m.solve(ctx, old.aim); err != nil {
				return err
			}
		}
		if l.stable = old.stable; ok {
			kept = append(kept, l)
		}
	}
	m.levels = kept
	return nil
}

func (m *march) steadyAt(l level) continuation.Steady {
	s := continuation.Steady{Parameter: l.p, Outputs: m.named(l.outputs), Stable: l.stable, Kind: l.kind, Error: l.err}
	if l.kind == "" {
		s.Growth = math.Log(max(math.Abs(1+l.rate.value()), 1e-300)) / m.model.StepLength(m.setup.Values)
	}
	return s
}
