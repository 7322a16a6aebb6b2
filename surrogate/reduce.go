package surrogate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/internal/dense"
	"github.com/brink/brink/internal/network"
	"github.com/brink/brink/internal/regress"
	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/manifold"
	"github.com/brink/brink/model"
)

// ReducedSettings configure [LearnReduced].
type ReducedSettings struct {
	Kind Kind // KindMap or KindField
	Form Form // Projection, the default, or for a field Network
	// Within bounds the first output at the start of the steps that are learnt. The
	// zero Range is wherever there are data.
	Within model.Range
	Seed   uint64
}

// ReducedFit is a reduced model with the evidence for it.
type ReducedFit struct {
	Model *Reduced
	// Refits each leave out a different share of the groups, and draw their own
	// network. A small training error proves nothing about a fold; their agreement does.
	Refits []*Reduced
	// Relevance is how often each input was found to matter, by [manifold.Relevance].
	Relevance []Term

	steps []transition
}

// transition is one step of the data, or the mean of several.
type transition struct {
	state, change []float64
	p, y, weight  float64
	group         int
}

const (
	// vectorComponents describe a density well enough, and further ones are mostly noise.
	vectorComponents = 4
	maxComponents    = 12
	refits           = 6
)

// LearnReduced learns how a few principal components of the vector and the outputs
// change over one step. The noise of the simulator keeps stirring the fast
// components, which is what lets their decay be learnt.
func LearnReduced(ctx context.Context, d Data, s ReducedSettings) (*ReducedFit, error) {
	s.Form, s.Within = cmp.Or(s.Form, Projection), cmp.Or(s.Within, d.output(0).span(0))
	if err := cmp.Or(d.check(), s.Check(d.Vector)); err != nil {
		return nil, err
	}
	frame := Reduced{Kind: s.Kind, Form: s.Form, Parameter: d.ParameterRange(), Vector: d.Vector}
	restrict, spread, err := d.restriction(s.Kind)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrTooFewData, err)
	}
	fit := &ReducedFit{steps: d.transitions(&frame, restrict, len(spread), s.Within)}
	if len(fit.steps) < 10*minPairs || d.groups() < minGroups {
		return nil, fmt.Errorf("%w: a %s needs %d steps in %d groups", ErrTooFewData, s.Kind, 10*minPairs, minGroups)
	}
	learner, names := learnMap, []string(nil)
	if frame.Sites, names = mapSite(spread); s.Kind == KindField {
		learner = learnField
		frame.Sites, names = fieldSites(&frame)
	}
	rng := rand.New(rand.NewPCG(s.Seed, 9))
	var kept []transition
	for left := -1; left < refits; left++ {
		kept = slices.DeleteFunc(append(kept[:0], fit.steps...), func(t transition) bool { return t.group%refits == left })
		r := frame
		r.Sites = slices.Clone(frame.Sites)
		if err := cmp.Or(learner(ctx, &r, kept, rng), ctx.Err()); err != nil {
			return nil, err
		}
		fit.Refits = append(fit.Refits, &r)
	}
	fit.Model, fit.Refits = fit.Refits[0], fit.Refits[1:]
	fit.Relevance = relevance(&frame, averaged(fit.steps, &frame), append(names, d.Parameter), s.Seed)
	return fit, nil
}

// Check returns an error unless the settings suit a source with the given vector.
func (s ReducedSettings) Check(vector model.Output) error {
	switch form := cmp.Or(s.Form, Projection); {
	case s.Kind != KindMap && s.Kind != KindField:
		return fmt.Errorf("the kind is %q; it must be %s, %s or %s", s.Kind, KindSDE, KindMap, KindField)
	case s.Kind == KindMap && form != Projection:
		return fmt.Errorf("the form of a map is %s, not %q", Projection, form)
	case form != Projection && form != Network:
		return fmt.Errorf("the form of a field is %s or %s, not %q", Projection, Network, form)
	case s.Kind == KindField && !vector.Over.Bounded():
		return fmt.Errorf("a field needs a model that reports a density over an interval; learn a %s or an %s instead", KindMap, KindSDE)
	}
	return nil
}

// restriction returns the function from a sample to its state, and the components'
// spreads. A field's state is that of the vector alone. A map's includes the outputs,
// which may hold what the vector does not.
func (d Data) restriction(kind Kind) (restrict func(p Path, t int) []float64, spread []float64, err error) {
	var ofVector manifold.Components
	if d.Vector.Name != "" {
		if ofVector, err = manifold.Principal(d.profiles(5000), vectorComponents); err != nil {
			return nil, nil, err
		}
	}
	if kind == KindField {
		return func(p Path, t int) []float64 { return ofVector.Scores(d.profile(p.Vectors[t])) }, ofVector.Spread, nil
	}
	var spans []model.Range
	for k := range min(len(d.Outputs), MaxOutputs) {
		spans = append(spans, d.output(k).span(0.01))
	}
	joined := func(p Path, t int) (x []float64) {
		for k, span := range spans {
			x = append(x, unit(span, p.Outputs[k][t]))
		}
		if ofVector.Axes != nil {
			for k, score := range ofVector.Scores(d.profile(p.Vectors[t])) {
				x = append(x, score*ofVector.Spread[k]/ofVector.Spread[0])
			}
		}
		return x
	}
	var sample [][]float64
	for _, p := range d.Paths {
		for t := 0; t < len(p.Time); t += 7 {
			if x := joined(p, t); stats.Finite(floats.Sum(x)) {
				sample = append(sample, x)
			}
		}
	}
	all, err := manifold.Principal(sample, maxComponents)
	return func(p Path, t int) []float64 { return all.Scores(joined(p, t)) }, all.Spread, err
}

// transitions lists the steps of the data, and fills in r's box and its read-outs.
func (d Data) transitions(r *Reduced, restrict func(Path, int) []float64, size int, within model.Range) (steps []transition) {
	if size == 0 || len(d.Paths) == 0 {
		return nil
	}
	step, observed := d.Step(), len(d.Outputs)
	if d.Vector.Name != "" {
		observed += len(d.Paths[0].Vectors[0])
	}
	readout, seen := regress.New(size+1, observed), []float64(nil)
	r.Box, steps = make([]model.Range, size), make([]transition, 0, d.Size())
	for _, p := range d.Paths {
		next := restrict(p, 0)
		for t := 0; t+1 < len(p.Time); t++ {
			state := next
			next = restrict(p, t+1)
			change := floats.SubTo(make([]float64, size), next, state)
			if !within.Contains(p.Outputs[0][t]) || !stats.Finite(floats.Sum(change)+p.parameter(t)) || math.Abs(p.Time[t+1]-p.Time[t]-step) > 0.01*step {
				continue
			}
			steps, seen = append(steps, transition{state, change, p.parameter(t), p.Outputs[0][t], 1, p.Group}), seen[:0]
			for _, y := range p.Outputs {
				seen = append(seen, y[t])
			}
			if d.Vector.Name != "" {
				seen = append(seen, p.Vectors[t]...)
			}
			readout.Add(append(state[:size:size], 1), seen, 1)
			for k, x := range state {
				r.Box[k] = model.Between(min(r.Box[k].Min, x), max(r.Box[k].Max, x))
			}
		}
	}
	rows := readout.Solve(1e-12)
	r.Readout, r.Shape = rows[:len(d.Outputs)], rows[len(d.Outputs):]
	return steps
}

// mapSite feeds the network each component in proportion to its spread, so that its
// curvature is spent on the slow one.
func mapSite(spread []float64) ([]Site, []string) {
	var site Site
	var names []string
	for k, s := range spread {
		row := make([]float64, len(spread)+1)
		row[k] = s / spread[0]
		site.Inputs, names = append(site.Inputs, row), append(names, fmt.Sprint("component ", k+1))
	}
	return []Site{site}, names
}

// A random projection's weights are small, which makes it a smooth, nearly polynomial
// basis, and its ridge is just enough to make the fit unique.
const (
	mapNeurons, fieldNeurons = 48, 32
	projectionReach          = 0.3
	projectionRidge          = 1e-8
)

func learnMap(_ context.Context, r *Reduced, steps []transition, rng *rand.Rand) error {
	site := &r.Sites[0]
	var centres [][]float64
	for range mapNeurons {
		t := steps[rng.IntN(len(steps))]
		centres = append(centres, r.inputs(*site, t.state, t.p))
	}
	r.Network = network.Random(centres, mapNeurons, projectionReach, rng)
	site.Weights = r.lastLayer(*site, steps)
	return nil
}

// lastLayer fits each component's change to the features of a site.
func (r *Reduced) lastLayer(site Site, steps []transition) [][]float64 {
	size, inputs := len(r.Box), len(site.Inputs)+1
	sums, work := regress.New(1+inputs+r.Network.Width(), size), dense.Columns(r.Network.Neurons())
	state, change, x := append(dense.Columns(size), dense.Ones), dense.Columns(size), dense.Columns(inputs)
	for part := range slices.Chunk(steps, dense.Height) {
		var weight dense.Column
		for i, t := range part {
			for k := range size {
				state[k][i], change[k][i] = t.state[k], t.change[k]
			}
			x[inputs-1][i], weight[i] = unit(r.Parameter, t.p), t.weight
		}
		for l, weights := range site.Inputs {
			x[l].Mix(weights, state...)
		}
		sums.AddColumns(slices.Concat([]*dense.Column{dense.Ones}, x, r.Network.FeatureColumns(work, x...), change), &weight)
	}
	return sums.Solve(projectionRidge)
}

// averaged replaces the steps that start close together by their mean. That takes
// most of the noise out of the targets, and leaves a few thousand of them.
func averaged(steps []transition, r *Reduced) (means []transition) {
	index := map[[5]int]int{}
	for _, t := range steps {
		key := [5]int{int(math.Floor(3 * unit(r.Parameter, t.p))), int(math.Floor(4 * t.state[0]))}
		for k, x := range t.state[1:min(len(t.state), 4)] {
			key[k+2] = int(max(-1, min(math.Round(x), 1)))
		}
		i, ok := index[key]
		if !ok {
			i, index[key] = len(means), len(means)
			means = append(means, transition{state: make([]float64, len(t.state)), change: make([]float64, len(t.state))})
		}
		m := &means[i]
		floats.Add(m.state, t.state)
		floats.Add(m.change, t.change)
		m.p, m.weight = m.p+t.p, m.weight+1
	}
	for i, m := range means {
		floats.Scale(1/m.weight, m.state)
		floats.Scale(1/m.weight, m.change)
		means[i].p /= m.weight
	}
	return means
}

// relevance asks which inputs the flux of a field, or the change of a map's first
// component, depends on. It only informs: near a slow manifold the inputs are functions
// of one another, and dropping those that a fit can do without spoils the stability.
func relevance(r *Reduced, means []transition, names []string, seed uint64) (terms []Term) {
	var inputs [][]float64
	var targets []float64
	means = wellAveraged(means)
	for j, site := range r.Sites {
		for _, t := range means {
			target := t.change[0]
			if r.Kind == KindField {
				target = floats.Dot(r.massSlopes(j), t.change)
			}
			inputs, targets = append(inputs, r.inputs(site, t.state, t.p)), append(targets, target)
		}
	}
	frequency, err := manifold.Relevance(inputs, targets, manifold.RelevanceSettings{Points: 200, Seed: seed})
	for l := 0; err == nil && l < len(frequency) && names[l] != ""; l++ {
		terms = append(terms, Term{names[l], frequency[l]})
	}
	return terms
}

// wellAveraged keeps the means of more steps than the median one.
func wellAveraged(means []transition) []transition {
	sorted := slices.SortedStableFunc(slices.Values(means), func(a, b transition) int { return cmp.Compare(a.weight, b.weight) })
	return sorted[len(sorted)/2:]
}

// StateNear is the mean state of the hundredth of the data whose first output is nearest to y.
func (f *ReducedFit) StateNear(y float64) []float64 {
	distances := make([]float64, len(f.steps))
	for i, t := range f.steps {
		distances[i] = math.Abs(t.y - y)
	}
	state, count, near := make([]float64, len(f.Model.Box)), 0.0, stats.Quantile(distances, 0.01)
	for i, t := range f.steps {
		if distances[i] <= near {
			floats.Add(state, t.state)
			count++
		}
	}
	floats.Scale(1/count, state)
	return state
}
