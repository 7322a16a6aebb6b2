package coarse

import (
	"context"
	"math"
	"slices"

	"github.com/brink/brink/continuation"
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
	slowest    int     // the longest healing that a level may choose for itself
	least      float64 // height of the first window, and the least of any

	libraries               []library
	liftError               float64 // how far healing moves the coordinate from its lifted value
	needed                  int     // the shortest healing that has not been seen to matter
	fired, failed, retreats int

	levels []level
	folds  []located
	recent []burst // of the last level, which the next one overlaps
}

// newMarch prepares to march from an edge along output k, with windows of the
// given size relative to the usual.
func (a *analysis) newMarch(e *edge, k int, size float64) (m *march, first aim) {
	m = &march{analysis: a, edge: e, coordinate: k, heading: e.heading, needed: minHealing, slowest: a.longestHealing()}
	change, _ := a.trend(e, k)
	if e.landing != nil {
		change = e.landing.mean[k] - e.brink.mean[k]
	}
	m.direction = math.Copysign(1, change)
	moved, apart := math.Abs(e.brink.mean[k]-e.anchor.mean[k]), math.Abs(e.To-e.anchor.p)
	m.least = 2 * moved
	if e.landing != nil {
		m.least = min(m.least, math.Abs(e.landing.mean[k]-e.anchor.mean[k])/4)
	}
	m.least = max(size*m.least, 4*e.anchor.sd[k], negligible*a.span(k))
	first = aim{y: e.anchor.mean[k], height: m.least, p: e.anchor.p, slope: m.direction * m.heading * 2 * size * apart / m.least, dither: size * apart}
	first.healing = max(minHealing, int(e.anchor.responseTime(k)/4))
	return m, first
}

// goal is the coordinate at which the march has no more to add. On the unstable
// branch that is short of the opposite fold, which has scales of its own.
func (m *march) goal(l level) float64 {
	switch e, unstable := m.edge, m.heading != m.edge.heading; {
	case unstable && e.met != nil:
		return e.met.Outputs[m.setup.Outputs[m.coordinate]]
	case unstable && m.opposite() != nil:
		return m.opposite().brink.mean[m.coordinate] - m.direction*l.height
	case m.facing() != nil:
		return m.facing().mean[m.coordinate]
	}
	return m.direction * math.Inf(1)
}

// run finds level after level, and locates each fold that it passes.
func (m *march) run(ctx context.Context, t aim) (continuation.End, error) {
	peak := 0 // the level that has come furthest since the last fold
	for range maxLevels {
		l, ok, err := m.solve(ctx, t)
		if err == nil && !ok && m.retreat(&t) {
			continue
		}
		// Beyond this growth, hardly a burst stays until it has healed.
		ok = ok && l.rate.value()*float64(l.healing) < 2.5
		if err != nil || !ok && len(m.levels) == 0 {
			return NotFollowed, err
		}
		if ok {
			l.stable = m.heading == m.edge.heading
			if m.levels = append(m.levels, l); m.heading*(l.p-m.levels[peak].p) > 0 {
				peak = len(m.levels) - 1
			}
		}
		if m.turned(m.levels[peak], last(m.levels), !ok) {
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
		case !ok:
			return NotFollowed, nil
		case m.heading*(l.p-m.Range.Clamp(l.p)) > significant*l.err:
			if m.folds == nil && l.err > m.width()/10 { // too vague to rule a fold out
				return NotFollowed, nil
			}
			return continuation.EndOfRange, nil
		case m.direction*(l.y-goal) > -0.4*l.height:
			m.levels = slices.DeleteFunc(m.levels, func(l level) bool { return l.kind == "" && m.direction*(l.y-goal) >= 0 })
			return Merges, nil
		case m.folds != nil && m.isRemote(l):
			return Remote, nil
		case m.flat():
			return Flat, nil
		}
		t = m.next(l)
		m.forget(m.levels[peak].y - 3*m.direction*m.levels[peak].height)
	}
	return continuation.TooLong, nil
}

// retreat aims a shorter step with a smaller window after a failure, and reports
// whether noise leaves room for that.
func (m *march) retreat(t *aim) bool {
	const most = 3
	if m.retreats++; m.retreats > most || t.height/2 < 4*m.edge.anchor.sd[m.coordinate] {
		return false
	}
	m.recent, m.least = nil, min(m.least, t.height/2)
	if t.height, t.dither = t.height/2, t.dither/2; len(m.levels) > 0 {
		from := last(m.levels)
		t.y, t.bend = from.y+m.direction*t.height/2, 0
		t.p, t.slope = from.p+from.slope*(t.y-from.y), from.slope
	}
	return true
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

// turned reports whether the branch has clearly come back from its peak. If the
// march can go no further, any change of stability is worth a closer look.
func (m *march) turned(peak, now level, stuck bool) bool {
	back := m.heading * (peak.p - now.p)
	if peak.kind != "" || now.kind != "" || (now.rate.value() > 0) != now.stable { // stability must have changed too
		return false
	}
	return stuck || back > 3*math.Hypot(peak.err, now.err) || back > math.Hypot(peak.err, now.err) && now.rate.exceeds(3, 0)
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

// addFold locates the fold near the level at peak and puts it among the levels.
// It returns its place there.
func (m *march) addFold(ctx context.Context, peak int) (after int, ok bool, err error) {
	top := m.levels[peak]
	fold, ok, err := m.locate(ctx, top.aim)
	if ok {
		m.slowest = min(m.slowest, 4*fold.Healing)
		err = m.reheal(ctx)
	}
	if err != nil || !ok || len(m.levels) < 2 {
		if m.folds != nil && m.opposite() == nil { // otherwise a jump speaks for it
			m.doubt("The unstable branch seems to turn back near %s = %.4g, but bursts located no fold there. A larger budget may help.", m.Parameter, top.p)
		}
		return 0, false, err
	}
	after = slices.IndexFunc(m.levels, func(l level) bool { return m.direction*(l.y-fold.y) > 0 })
	if after < 0 {
		after = len(m.levels)
	}
	outputs := m.outputsAt(fold.y)
	for i := after; i < len(m.levels); i++ {
		m.levels[i].stable = !top.stable
	}
	m.levels = slices.Insert(m.levels, after, level{aim: fold.aim, err: fold.Error, outputs: outputs, kind: continuation.Fold})
	m.report(fold.p, m.named(outputs), fold.Estimate)
	m.folds = append(m.folds, fold)
	return after, true, nil
}
