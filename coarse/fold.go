package coarse

import (
	"context"
	"math"
	"slices"

	"github.com/brink/brink/continuation"
	"github.com/brink/brink/internal/memory"
	"github.com/brink/brink/internal/stats"
)

// Estimate is the evidence for one equation-free fold. Lengths of time are in steps.
type Estimate struct {
	Coordinate string  `json:"coordinate"` // the output that served as the slow variable
	Window     float64 `json:"window"`     // the distance in it either side of the fold that was used
	Healing    int     `json:"healing_steps"`
	BurstSteps int     `json:"burst_steps"`
	Bursts     int     `json:"bursts"`
	Systems    int     `json:"systems"`
	// Error is the standard error, which includes differences between systems.
	Error float64 `json:"standard_error"`
	// Allowance is how far more healing and a richer drift move the fold, beyond
	// their noise. It is added to each side of the interval.
	Allowance float64 `json:"allowance"`
	HalfWidth float64 `json:"half_width"`
	// Ladder shows the fold under other healing times.
	Ladder []Rung `json:"ladder"`
}

// Rung is the fold as the same bursts give it under one healing time.
type Rung struct {
	Healing   int     `json:"healing_steps"`
	Parameter float64 `json:"parameter"`
	Error     float64 `json:"standard_error"`
}

// significant is the number of standard errors at which a change of method counts
// as having moved the fold. It is high because every round looks again.
const significant = 3

// clearBend is the number of standard errors at which the drift counts as bent.
const clearBend = 4

// quietWindow is how many times the noise a window must be to count as quiet.
const quietWindow = 16

// foldGroups is about how many parts the jackknife of a fold has.
const foldGroups = 64

// reading is what a set of bursts says about a fold.
type reading struct {
	sums  moments
	drift fit
	fold  jackknife
	bend  jackknife // of the drift across the window
	// How the fold moves with half the healing, twice the healing and a richer drift.
	sooner, later, richer jackknife
}

func (m *march) foldIn(w window, f fit) jackknife {
	return f.measure(func(d drift) float64 { _, q := d.fold(m.heading); return w.p + w.breadth*q })
}

func (m *march) foldAfter(w window, bursts []burst, healing int) jackknife {
	groups := m.groups(foldGroups)
	return m.foldIn(w, w.moments(bursts, healing, foldTerms, groups).fit(foldTerms, groups))
}

func (m *march) read(w window, bursts []burst, healing int) reading {
	groups := m.groups(foldGroups)
	sums := w.moments(bursts, healing, allTerms, groups)
	f := sums.fit(foldTerms, groups)
	r := reading{sums: sums, drift: f, fold: m.foldIn(w, f)}
	r.bend = f.measure(func(d drift) float64 { return d.at(0.5, 0) + d.at(-0.5, 0) - 2*d.at(0, 0) })
	if r.fold.known() {
		r.sooner = r.fold.minus(m.foldAfter(w, bursts, healing/2))
		r.later = r.fold.minus(m.foldAfter(w, bursts, 2*healing))
		r.richer = r.fold.minus(m.foldIn(w, sums.fit(allTerms, groups)))
	}
	return r
}

func (r reading) allowance() float64 { return math.Hypot(r.later.excess(), r.richer.excess()) }

// margin is the half-width of a 95% interval. It takes the quantile for 96%,
// since stopping at the first narrow interval favours those that are too narrow.
func margin(j jackknife) float64 {
	return stats.Student(float64(len(j)-2), 0.04) * j.err()
}

// located is a fold with the drift that gave it.
type located struct {
	aim
	Estimate
	window window
	drift  fit
}

// locate adds bursts about a fold until its interval is narrow enough or the
// budget is spent. It doubles the healing time while that moves the fold, and
// narrows the window while a richer drift does. It widens one in which noise hides the bend.
func (m *march) locate(ctx context.Context, t aim) (fold located, ok bool, err error) {
	tolerance, failed, first := m.Settings.Tolerance, m.failed, t.height
	var bursts []burst
	spent, explore := 0, true
	t.healing = max(t.healing, 2*minHealing)
	for n := MinBudget / 2; n > 0; n = min(n, m.Settings.Budget-spent, roomFor(t.healing)-len(bursts)) {
		fresh, err := m.fire(ctx, t, n, explore)
		if err != nil {
			return fold, false, err
		}
		for i := range fresh {
			fresh[i].outputs = nil
		}
		bursts, spent = append(bursts, fresh...), spent+n
		w := t.window()
		r := m.read(w, bursts, t.healing)
		n, explore = len(bursts), true
		if !r.fold.known() || !r.bend.exceeds(clearBend, 0) { // noise alone makes shallow bumps
			switch {
			case len(bursts) < MinBudget:
			case m.quiet(t.height) && t.height > quietWindow*straying(bursts, t.healing):
				if t.height > first/2 {
					t.height, t.dither, bursts, n, ok = 0.6*t.height, t.dither/2, nil, MinBudget/2, false
				}
			case !ok && m.outOfReach(r.bend, len(bursts), spent):
				t.height = max(t.height, min(1.5*t.height, 3*first, m.widestWindow()))
			}
			continue
		}
		offCentre := math.Abs(m.centre(&t, w, r.drift[0])) > 0.3
		unhealed := r.sooner.exceeds(significant, tolerance/2) || r.later.exceeds(significant, tolerance/8)
		curved := r.richer.exceeds(significant, tolerance/4) // which can also look like a want of healing
		if unhealed && !curved && m.Settings.Budget-spent >= MinBudget/2 && t.healing < m.longestHealing() {
			t.healing, bursts, n, ok = 2*t.healing, nil, MinBudget/2, false
			continue
		}
		fold = located{t, m.estimate(w, r, t.healing, len(bursts)), w, r.drift}
		ok = !r.later.exceeds(significant, tolerance) // or it is still moving, with no way to heal for longer
		// Differences between systems do not shrink with more bursts.
		excess := (margin(r.fold) + r.allowance()) / max(tolerance, fold.HalfWidth/3)
		switch {
		case curved || t.height > first/4 && m.roomToShrink(w, r, bursts, t.healing):
			if t.height *= 0.7; m.quiet(t.height) { // motion in a smaller window is slower
				t.healing = min(t.healing*5/4, m.longestHealing())
			}
			m.centre(&t, w, r.drift[0])
			n = max(n/3, MinBudget/2)
		case offCentre || len(bursts) < MinBudget || !r.richer.known():
		case excess > 1:
			n, explore = int(float64(n)*clamp(excess*excess-1, 0.15, 1)), false
		default:
			n = 0
		}
	}
	// Bursts that fail are lost to the estimate, which then favours the survivors.
	if ok = ok && m.failed-failed <= spent/20; ok {
		fold.Ladder = m.ladder(fold.window, bursts, fold.Healing)
	}
	return fold, ok, nil
}

// roomFor is the number of bursts that fit in the usual memory, with their requests.
func roomFor(healing int) int { return max(memory.UsualNumbers/(healings*healing+60), MinBudget) }

// quiet reports whether a window is so far above the noise that, if a fit fails
// in it, the polynomial is to blame.
func (m *march) quiet(height float64) bool {
	return height > quietWindow*m.edge.anchor.sd[m.coordinate]
}

// straying is about how far noise carries a burst in one healing time. Near a fold
// that can be many times the spread on the stable branch.
func straying(bursts []burst, healing int) float64 {
	var kinks []float64
	for _, b := range bursts {
		for t := healing; t+2 < len(b.y); t++ {
			kinks = append(kinks, math.Abs(b.y[t]-2*b.y[t+1]+b.y[t+2]))
		}
	}
	if kinks == nil {
		return 0
	}
	slices.Sort(kinks)
	return kinks[len(kinks)/2] * math.Sqrt(float64(healing)) // the median is 0.95 of one step's noise
}

// outOfReach reports whether a bend seen in n bursts is unlikely to become clear
// within a quarter of the budget that is left.
func (m *march) outOfReach(bend jackknife, n, spent int) bool {
	gain := math.Sqrt(1 + float64(m.Settings.Budget-spent)/float64(4*n))
	return !bend.exceeds(clearBend/gain, 0)
}

// widestWindow keeps a fold's window clear of the branch on which the state lands.
func (m *march) widestWindow() float64 {
	if e := m.edge; e.landing != nil {
		return math.Abs(e.landing.mean[m.coordinate]-e.brink.mean[m.coordinate]) / 3
	}
	return math.Inf(1)
}

// roomToShrink reports whether a precise reading shows any sign of bias in a
// quiet window, where a smaller one costs little.
func (m *march) roomToShrink(w window, r reading, bursts []burst, healing int) bool {
	if !m.quiet(w.height) || r.fold.err() > m.Settings.Tolerance/2 {
		return false
	}
	w.height *= 0.6
	inner := r.fold.minus(m.foldAfter(w, bursts, healing))
	return !(max(math.Abs(r.richer.value()), math.Abs(inner.value())) < m.Settings.Tolerance/4)
}

// centre aims at the fold of the drift d, and returns where that lies in the window.
func (m *march) centre(t *aim, w window, d drift) (u float64) {
	const h = 0.25
	u, q := d.fold(m.heading)
	t.y, t.p, t.slope = w.y+w.height*u, w.p+w.breadth*q, 0
	t.bend = w.breadth * (d.balance(u+h) + d.balance(u-h) - 2*q) / (2 * h * h * w.height * w.height)
	t.redither(0, (d.at(u, q+1)-d.at(u, q))/w.breadth*w.height/t.height, m.widestDither())
	// With less spread the response is lost among the other terms. With more, any
	// curvature in the parameter biases the fold.
	depth := math.Abs(t.bend) * t.height * t.height
	t.dither = min(clamp(t.dither, 0.2*depth, 0.5*depth), m.widestDither())
	return u
}

func (m *march) estimate(w window, r reading, healing, bursts int) Estimate {
	e := Estimate{
		Coordinate: m.setup.Outputs[m.coordinate], Window: w.height,
		Healing: healing, BurstSteps: healings*healing + 1, Bursts: bursts, Systems: len(m.libraries),
		Error: r.fold.err(), Allowance: r.allowance(), HalfWidth: margin(r.fold) + r.allowance(),
	}
	if e.Systems > 1 {
		const unlike = 1.4 // times the error within systems, which 8 like ones exceed once in 20
		switch between := m.foldIn(w, r.sums.fit(foldTerms, e.Systems)); {
		case between.known() && (m.Systems > 0 || between.err() > unlike*e.Error):
			e.Error, e.HalfWidth = between.err(), margin(between)+e.Allowance
		case m.Systems == 0:
			e.Systems = 1
		}
	}
	e.HalfWidth = max(e.HalfWidth, m.Settings.Tolerance/2) // biases below this were let pass
	return e
}

// ladder reads the fold under a range of healing times. It also finds the
// shortest that is as good as the rest to a branch's accuracy, which then serves
// the march: there bursts are shorter, and their errors less diluted.
func (m *march) ladder(w window, bursts []burst, healing int) (rungs []Rung) {
	fitted := func(bursts []burst, steps int) fit {
		return w.moments(bursts, steps, levelTerms, m.groups(foldGroups)).fit(levelTerms, m.groups(foldGroups))
	}
	healed := fitted(bursts, healing)
	allowed := math.Abs(healed.coefficient(2).value()) / w.breadth * m.width() / 200 // in the drift
	m.needed = minHealing
	for _, steps := range []int{healing / 16, healing / 8, healing / 4, healing / 2, healing, 2 * healing} {
		if steps == 0 {
			continue
		}
		if fold := m.foldAfter(w, bursts, steps); fold.known() {
			rungs = append(rungs, Rung{Healing: steps, Parameter: fold.value(), Error: fold.err()})
		}
		if steps >= healing {
			continue
		}
		short := slices.Clone(bursts)
		for i, b := range short {
			short[i].y = b.y[:min(len(b.y), 2*steps+1)]
		}
		if fitted(short, steps).coefficient(0).minus(healed.coefficient(0)).exceeds(significant, allowed) {
			m.needed = min(2*steps, healing)
		}
	}
	return rungs
}

func (m *march) report(p float64, outputs map[string]float64, e Estimate) {
	if !m.Range.Contains(p) {
		if math.Abs(p-m.Range.Clamp(p)) < e.HalfWidth {
			m.doubt("There is a fold at %s = %.4g ± %.2g, too near the end of the range to say on which side. Widen the range.", m.Parameter, p, e.HalfWidth)
		}
		return
	}
	m.Folds = append(m.Folds, continuation.Bifurcation{Kind: continuation.Fold, Parameter: p, Low: p - e.HalfWidth, High: p + e.HalfWidth, Outputs: outputs})
	m.Estimates = append(m.Estimates, e)
	if e.HalfWidth > m.Settings.Tolerance {
		remedy := "A larger budget would narrow it."
		if e.Systems > 1 {
			remedy = "More seeds would narrow it, since it includes the differences between systems."
		}
		m.note("The interval of the fold at %.4g is wider than the tolerance of ±%.2g. %s", p, m.Settings.Tolerance, remedy)
	}
}
