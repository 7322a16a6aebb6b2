package tipping

import (
	"math"
	"slices"

	"github.com/brink/brink/model"
	"github.com/brink/brink/surrogate"
)

// window is where bursts are placed.
type window struct {
	far, near float64 // of the parameter: well before the fold, and just past it
	// Of the output: below the stable state at far, that state, and a point of no return.
	floor, well, reach float64
}

// Barriers, in units of the noise, that set the window's far end. The usual one makes
// waits some thousands of relaxation times long. The window grows to take in the
// user's values, up to a barrier at which nothing would ever be seen to escape.
const usualBarrier, highestBarrier = 8, 30

// stop is far enough past reach that few pairs are cut short.
func (w window) stop() float64 { return w.reach + 0.2*(w.reach-w.well) }

func (w window) fitted() model.Range { return between(w.floor, w.reach) }

// firstWindow takes the branch to be a parabola, on which the barrier lies as far
// past the fold as the stable state lies before it.
func (b *sampler) firstWindow() window {
	width, k := (b.Range.Max-b.Range.Min)/16, b.output
	here, noise := b.safe.level[k], min(b.safe.sd[k], 2*b.behind.sd[k])
	var fall float64
	if back := math.Abs(b.safe.p - b.behind.p); back > 0 {
		fall = max(0, b.upward*(here-b.behind.level[k])) * math.Sqrt(width/back)
	}
	w := window{far: b.Range.Clamp(b.safe.p - b.forward*width), near: b.Range.Clamp(b.tipped.p + b.forward*width/3)}
	w.well = here - b.upward*fall
	w.floor, w.reach = w.well-b.upward*(fall+6*noise), b.beforeLanding(here+b.upward*(1.5*fall+6*noise))
	return w
}

// beforeLanding keeps a level short of the state to which the model jumps.
func (b *sampler) beforeLanding(level float64) float64 {
	if limit := b.across(0.8); b.past(level, limit) {
		return limit
	}
	return level
}

// basin is the stable state that tips and the barrier in its way, each NaN if the
// equation has none at that value.
type basin struct{ well, top float64 }

func (b basin) gap() float64 { return b.top - b.well }

func (e *edge) basin(s *surrogate.SDE, p float64) basin {
	states, found := s.Steady(p), basin{math.NaN(), math.NaN()}
	if e.upward < 0 {
		slices.Reverse(states)
	}
	i := slices.IndexFunc(states, func(state surrogate.Steady) bool { return state.Stable })
	if i < 0 || e.past(states[i].Z, e.across(0.6)) {
		return found
	}
	if found.well = states[i].Z; i+1 < len(states) {
		found.top = states[i+1].Z
	}
	return found
}

func barrier(s *surrogate.SDE, b basin, p float64) float64 {
	z := make([]float64, 50)
	for i := range z {
		z[i] = surrogate.Along(between(b.well, b.top), float64(i)/49)
	}
	return slices.Max(s.Potential(z, p))
}

// basinEnds gives the first and last values on the way to the jump at which the
// equation has a barrier, on a grid. A state that appears after the first has ended is
// another, and often only a wiggle of the fit where few runs went.
func (e *edge) basinEnds(s *surrogate.SDE) (first, last float64, ok bool) {
	for i := range 41 {
		p := surrogate.Along(s.Parameter, 0.5+e.forward*(float64(i)/40-0.5))
		if b := e.basin(s, p); ok && math.IsNaN(b.well) {
			break
		} else if math.IsNaN(b.top) {
			continue
		}
		if last = p; !ok {
			first, ok = p, true
		}
	}
	return first, last, ok
}

// fold is the end of the branch that tips.
func (e *edge) fold(s *surrogate.SDE) (z, p float64, ok bool) {
	_, last, ok := e.basinEnds(s)
	if !ok {
		return 0, 0, false
	}
	b := e.basin(s, last)
	return s.Fold((b.well+b.top)/2, last)
}

// adapt places the window by a pilot fit. Near a fold at distance d, the barrier
// grows as d^(3/2) and the gap between the states as d^(1/2).
func (b *sampler) adapt(pilot *surrogate.SDEFit) {
	s, width := &pilot.SDE, math.Abs(b.near-b.far)
	first, last, ok := b.basinEnds(s)
	if !ok {
		b.widen(s)
		return
	}
	fold := last
	if _, p, ok := b.fold(s); ok {
		fold = p
	} else if !math.IsNaN(b.basin(s, s.Parameter.Clamp(b.near)).top) {
		// The state outlasts the window, and its gap to the barrier closes as a parabola does.
		before, after := b.basin(s, first).gap(), b.basin(s, last).gap()
		beyond := math.Abs(last-first) * after * after / max(before*before-after*after, after*after/2)
		fold = b.near + b.forward*max(beyond, width/4)
	}
	known, seen := b.basin(s, first), max(math.Abs(fold-first), width/40)
	height := barrier(s, known, first)
	distanceFor := func(barrier float64) float64 { return seen * math.Pow(barrier/height, 2./3) }
	distance := distanceFor(usualBarrier)
	for _, p := range b.At {
		if wanted := 1.1 * b.forward * (fold - p); wanted < distanceFor(highestBarrier) {
			distance = max(distance, wanted)
		}
	}
	far := b.Range.Clamp(fold - b.forward*max(width/6, min(distance, 3*width)))
	distance = math.Abs(fold - far)
	b.far, b.near = far, b.Range.Clamp(fold+0.3*b.forward*distance)

	ratio := math.Sqrt(distance / seen)
	gap, middle := ratio*known.gap(), (known.top+known.well)/2
	b.well, b.reach = middle-gap/2, middle+gap*1.1*max(1, math.Cbrt(usualBarrier/(height*ratio*ratio*ratio)))
	if at := b.basin(s, s.Parameter.Clamp(far)); s.Parameter.Contains(far) && !math.IsNaN(at.well) {
		b.well = at.well
	}
	b.reach = b.beforeLanding(b.reach)
	rate := -s.Slope(known.well, first) * ratio
	b.floor = b.well - b.upward*(math.Abs(gap)/4+5*s.Sigma(known.well, first)/math.Sqrt(2*rate))
	b.setLength(max(1.5/rate, 8*pilot.Lag) / b.step)
}

// widen looks further when a pilot fit has no barrier anywhere.
func (b *sampler) widen(s *surrogate.SDE) {
	width := b.near - b.far
	if !math.IsNaN(b.basin(s, s.Parameter.Clamp(b.near)).well) {
		b.near = b.Range.Clamp(b.near + width/2)
	}
	if math.IsNaN(b.basin(s, s.Parameter.Clamp(b.far)).well) {
		b.far, b.floor = b.Range.Clamp(b.far-width), b.floor-(b.reach-b.floor)/2
	} else {
		b.reach = b.beforeLanding(b.reach + (b.reach-b.well)/2)
	}
}
