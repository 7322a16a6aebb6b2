package tipping

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/brink/brink/continuation"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/surrogate"
)

// Limits on the memory that a coordinate may show. Momentum above the first means
// that a slow variable is missing. Memory of either sign above the second spoils σ²,
// which stands in the exponent of a waiting time.
const maxMomentum, maxMemory = 0.5, 0.15

// maxMisfit is the momentum above which a fold that no run was seen to jump at is not believed.
const maxMisfit = 0.05

// minSupport is the share of resampled fits that must have a feature for it to be reported.
const minSupport = 0.9

// minVisits is the number of independent stretches of data that must reach a stable state.
const minVisits = 3

// minPull is the [surrogate.SDEFit.Pull] that a stable state needs. A fit to a random
// walk finds states too, where the walk happened to linger, but seldom with this much.
const minPull = 20

// learn fits the equation to the data, and says in Why if it cannot be used.
func (res *Result) learn(ctx context.Context, settings surrogate.SDESettings, source string) (err error) {
	res.Fit, err = surrogate.LearnSDE(ctx, res.Data, settings)
	if errors.Is(err, surrogate.ErrTooFewData) {
		if res.Why = fmt.Sprintf("there are %v; a longer record would help", err); res.Budget > 0 {
			res.Why = fmt.Sprintf("there are %v; raise --budget or --steps", err)
		}
		return nil
	} else if err != nil {
		return err
	}
	c, s := res.Fit.Coordinate, &res.Fit.SDE
	if c.Momentum() > maxMomentum {
		res.Why = fmt.Sprintf("one dimension is not enough: the changes of %s keep their direction from one lag to the next, as in an oscillator or under a hidden slow variable; add outputs that show the rest of the state", res.Output)
		return nil
	}
	if c.Unexplained() > maxMemory {
		res.Notes = append(res.Notes, fmt.Sprintf("%s has memory at every lag (the residuals have autocorrelation %s), from errors of measurement or a hidden variable. "+
			"The noise and the size of the drift are then unsure, and a hidden variable also shifts the states.", res.Output, words.Digits(res.Fit.Residuals.Autocorrelation, 2)))
	}
	if res.straight = nil; c.Name == surrogate.Curved && s.Parameter.Bounded() {
		settings.Coordinate, settings.Form, settings.Lag = surrogate.Combination, surrogate.Polynomial, int(math.Round(c.Lag/res.Data.Step()))
		if plain, err := surrogate.LearnSDE(ctx, res.Data, settings); err == nil {
			res.straight = &plain.SDE
		}
	}
	step, _ := strconv.ParseFloat(strconv.FormatFloat(res.Data.Step(), 'g', 10, 64), 64) // a difference of times has rounding errors
	m := &surrogate.Model{
		Source: source, Outputs: []string{res.Output}, Step: step, SDE: s,
		Value: surrogate.Along(s.Parameter, 0.5), Start: []float64{surrogate.Along(s.State, 0.5)},
	}
	if c.Name != res.Output {
		m.Coordinate, m.Terms = c.Name, c.Terms
	}
	if i := slices.IndexFunc(s.Steady(m.Value), func(state surrogate.Steady) bool { return state.Stable }); i >= 0 {
		m.Start[0] = s.Steady(m.Value)[i].Z
	}
	if res.Learnt = m; !s.Parameter.Bounded() {
		return nil
	}
	m.Parameter = res.Parameter
	res.Diagram, err = continuation.OfModel(ctx, m, m.Describe().Setup(), res.Parameter, s.Parameter)
	if errors.Is(err, continuation.ErrNoSteadyState) {
		return nil
	}
	return err
}

// describe learns from data that were not placed about any one jump, and lists every
// fold, state and passage between states that they support.
func (res *Result) describe(ctx context.Context, s Settings, source string) error {
	if err := res.learn(ctx, s.Fit, source); err != nil || res.Why != "" {
		return err
	}
	sde := &res.Fit.SDE
	// Data that keep to one branch are easily fitted with a fold that is not there. The
	// misfit then shows as residuals that keep their sign.
	if res.Parameter != "" && len(res.Diagram.Folds) > 0 && res.Fit.Coordinate.Momentum() > maxMisfit {
		res.withdraw("no fold is resolved: the equation misses part of the drift, which may change too sharply or depend on a hidden variable; try a narrower range")
		return nil
	}
	for _, f := range res.Diagram.Folds {
		res.addFold(f.Outputs[res.Output], f.Parameter)
	}
	at := s.At
	if res.Parameter == "" {
		at = []float64{0}
	} else if len(res.Folds) == 0 {
		res.Why = fmt.Sprintf("there is no fold for %s %v: no stable state of %s ends there", res.Parameter, rounded(res.Range), res.Output)
		if len(res.Diagram.Folds) > 0 {
			res.Why = "no fold is resolved: the equation has one, but the resampled fits do not agree on it; more data would tell"
		}
	}
	for _, p := range at {
		if !sde.Parameter.Contains(p) {
			res.Escapes = append(res.Escapes, unresolved(p, fmt.Sprintf("the data have %s %v only", res.Parameter, rounded(sde.Parameter))))
			continue
		}
		for _, pass := range s.passages(res.Output, p, res.addStates(p)) {
			e, err := res.escape(ctx, pass, s.Fit.Seed)
			if err != nil {
				return err
			}
			res.Escapes = append(res.Escapes, e)
		}
	}
	if res.Parameter == "" && !slices.ContainsFunc(res.States, func(s State) bool { return s.Stable }) {
		res.Why = fmt.Sprintf("the data show no stable state of %s: it may wander or follow a trend; a longer record would tell", res.Output)
	}
	return nil
}

func rounded(r model.Range) string {
	return fmt.Sprintf("from %s to %s", words.Digits(r.Min, 5), words.Digits(r.Max, 5))
}

// passages lead from each stable state to its neighbours, or to the user's thresholds.
func (s Settings) passages(output string, p float64, states []State) (passes []surrogate.Passage) {
	var wells []float64
	for _, state := range states {
		if state.Stable {
			wells = append(wells, state.Value)
		}
	}
	starts := wells
	if from, ok := s.From[output]; ok {
		starts = []float64{from}
	}
	for _, start := range starts {
		for _, t := range s.Thresholds {
			if !t.Met(start) {
				passes = append(passes, surrogate.Passage{Parameter: p, Start: start, Exit: t.Level})
			}
		}
		above, isWell := slices.BinarySearch(wells, start)
		neighbours := []int{above - 1, above}
		if isWell {
			neighbours[1]++
		}
		for _, i := range neighbours {
			if len(s.Thresholds) == 0 && i >= 0 && i < len(wells) {
				passes = append(passes, surrogate.Passage{Parameter: p, Start: start, Exit: wells[i]})
			}
		}
	}
	return passes
}

// addFold reports the fold near a guess, if the resampled fits support it.
func (res *Result) addFold(z, p float64) bool {
	e := res.Fit.Estimate(func(s *surrogate.SDE) float64 {
		if _, at, ok := s.Fold(z, p); ok {
			return at
		}
		return math.NaN()
	})
	if math.IsNaN(e.Value) || e.Support < minSupport || e.High-e.Low > (res.Range.Max-res.Range.Min)/4 {
		return false
	}
	// Noise adds drift to a curved coordinate, which moves its fold from that of the system without noise.
	if res.straight != nil {
		if _, at, ok := res.straight.Fold(z, p); ok {
			e.Low, e.High = e.Low+min(at-e.Value, 0), e.High+max(at-e.Value, 0)
		}
	}
	res.Folds = append(res.Folds, continuation.Bifurcation{Kind: continuation.Fold, Parameter: e.Value, Low: e.Low, High: e.High, Outputs: map[string]float64{res.Output: z}})
	return true
}

// addStates reports the steady states at p that the resampled fits support, and notes the rest.
func (res *Result) addStates(p float64) (added []State) {
	sde := &res.Fit.SDE
	all := sde.Steady(p)
	nearest := func(states []surrogate.Steady, to surrogate.Steady) (z float64) {
		z = math.Inf(1)
		for _, s := range states {
			if s.Stable == to.Stable && math.Abs(s.Z-to.Z) < math.Abs(z-to.Z) {
				z = s.Z
			}
		}
		return z
	}
	held := make([]*State, len(all))
	for i, state := range all {
		// A resampled fit has the state if the two are each other's nearest.
		e := res.Fit.Estimate(func(s *surrogate.SDE) float64 {
			z := nearest(s.Steady(p), state)
			if nearest(all, surrogate.Steady{Z: z, Stable: state.Stable}) != state.Z {
				return math.NaN()
			}
			return z
		})
		doubt := fmt.Sprintf("only %s of the resampled fits have it", words.Percent(e.Support))
		if state.Stable && res.Fit.Visits(state.Z) < minVisits {
			doubt = "the data go there only once or twice, so it cannot be told from a passing change"
		} else if state.Stable && res.Jump == nil && res.Fit.Pull(basinOf(all, i)) < minPull {
			doubt = "the data return to it too seldom to be told from a random walk"
		} else if e.Support >= minSupport {
			held[i] = &State{p, e.Value, e.Low, e.High, state.Stable, sde.Slope(state.Z, p), e.Support}
		}
		if state.Stable && held[i] == nil {
			res.Notes = append(res.Notes, fmt.Sprintf("A stable state near %s = %s is not resolved: %s.", res.Output, words.Digits(state.Z, 3), doubt))
		}
	}
	for i, state := range held {
		// A barrier stands or falls with the states beside it.
		if state != nil && (state.Stable || !slices.Contains(held[max(i-1, 0):min(i+2, len(held))], nil)) {
			added = append(added, *state)
		}
	}
	res.States = append(res.States, added...)
	return added
}

// basinOf is the stretch between the neighbours of state i.
func basinOf(states []surrogate.Steady, i int) model.Range {
	basin := model.Between(math.Inf(-1), math.Inf(1))
	if i > 0 {
		basin.Min = states[i-1].Z
	}
	if i+1 < len(states) {
		basin.Max = states[i+1].Z
	}
	return basin
}
