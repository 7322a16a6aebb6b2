package coarse

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/continuation"
)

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
		response := f.coefficient(2)
		if len(m.levels) == 0 && response.exceeds(3, 0) { // bursts see this better than a noisy survey
			m.direction = m.heading * math.Copysign(1, response.value())
		}
		if !response.exceeds(3, 0) || response.value()*m.direction*m.edge.heading < 0 {
			if !response.exceeds(2, 0) { // too faint to see through the noise
				t.dither = min(2*t.dither, m.widestDither())
			}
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
		if ok = l.err < max(m.width()/25, 0.2*w.breadth); l.err < clamp(m.width()/80, 0.05*w.breadth, 0.2*w.breadth) {
			break
		}
	}
	return l, ok, nil
}

func (m *march) widestDither() float64 { return (m.reach.Max - m.reach.Min) / 3 }

func (a *analysis) longestHealing() int { return max(a.setup.Steps/2, 64) }

// retime makes a burst about as long as the slow motion takes to cross the window.
func (m *march) retime(t *aim, d drift) {
	now, slow := float64(t.healing), 1/math.Hypot(d[1], d[3])
	t.healing = max(m.needed, min(int(clamp(slow/healings, now/2, 2*now)), m.slowest))
}

// adjust moves the aim to where the drift d vanishes.
func (m *march) adjust(t *aim, w window, d drift) {
	perU := w.breadth / w.height
	t.p = w.p + w.breadth*clamp(d.balance(0), -3, 3)
	t.slope, t.bend = -perU*d[1]/d[2], -perU/w.height*d[3]/d[2]
	t.redither(d[1], d[2]/w.breadth, m.widestDither())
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

// outputsAt interpolates between the levels, of which there must be two.
func (m *march) outputsAt(y float64) []float64 {
	i := 1
	for i < len(m.levels)-1 && m.direction*(m.levels[i].y-y) < 0 {
		i++
	}
	a, b := m.levels[i-1], m.levels[i]
	outputs := floats.SubTo(make([]float64, len(a.outputs)), b.outputs, a.outputs)
	return floats.AddScaledTo(outputs, a.outputs, (y-a.y)/(b.y-a.y), outputs)
}

// polished returns the levels, with those near a fold read instead from the
// fold's own drift, which rests on far more bursts.
func (m *march) polished() []level {
	levels := slices.Clone(m.levels)
	for i, f := range m.folds {
		if len(m.levels) < 2 {
			break
		}
		radius := 0.7 * f.window.height
		for j, other := range m.folds {
			if j != i {
				radius = min(radius, math.Abs(other.y-f.y)/2)
			}
		}
		levels = slices.DeleteFunc(levels, func(l level) bool { return l.kind == "" && math.Abs(l.y-f.y) < radius })
		for _, step := range []float64{-0.8, -0.6, -0.4, -0.2, 0.2, 0.4, 0.6, 0.8} {
			l, ok := f.levelAt(f.y + m.direction*step*radius)
			if ok && (l.y-m.levels[0].y)*(l.y-last(m.levels).y) < 0 {
				l.outputs, l.stable = m.outputsAt(l.y), (step < 0) == (i%2 == 0)
				levels = append(levels, l)
			}
		}
	}
	slices.SortFunc(levels, func(a, b level) int { return cmp.Compare(m.direction*a.y, m.direction*b.y) })
	return levels
}

func (f located) levelAt(y float64) (l level, ok bool) {
	const h = 1e-3
	u := (y - f.window.y) / f.window.height
	q := f.drift.measure(func(d drift) float64 { return d.balance(u) })
	l = level{aim: aim{y: y, p: f.window.p + f.window.breadth*q.value()}, err: f.window.breadth * q.err()}
	l.rate = f.drift.measure(func(d drift) float64 { return (d.at(u+h, q.value()) - d.at(u-h, q.value())) / (2 * h) })
	return l, q.known()
}

func (m *march) steadyAt(l level) continuation.Steady {
	s := continuation.Steady{Parameter: l.p, Outputs: m.named(l.outputs), Stable: l.stable, Kind: l.kind, Error: l.err}
	if l.kind == "" {
		s.Growth = math.Log(max(math.Abs(1+l.rate.value()), 1e-300)) / m.model.StepLength(m.setup.Values)
	}
	return s
}
