package dsge

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/internal/suggest"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/model/dsge/internal/expr"
	"github.com/brink/brink/model/dsge/internal/syntax"
)

// calibration is a file's assignments as a program whose inputs are the base
// values: those that follow from no other. Replaying it keeps derived parameters,
// starting values and shock sizes in step with them.
type calibration struct {
	graph                                 *expr.Graph
	parameters, start, shockLevels, sizes []expr.Node
	correlations                          map[[2]int]expr.Node
	stages                                [][]expr.Node // as in the interpreter

	bases      []model.Parameter
	fileValues []float64 // of the bases, before any were set; as set where the file has none
	sizeNames  []string  // the bases that are shock sizes
	derived    []string
	undeclared []string // numbers that the model needs, which could be bases if asked for
	estimated  []string // filled in from estimated_params
	notes      []syntax.Note
}

// calibrated is a calibration at one set of base values.
type calibrated struct {
	parameters, start, shockLevels, sizes []float64
	correlation                           *mat.Dense
}

func (c *calibration) replay(bases []float64) calibrated {
	values := c.graph.Evaluate(nil, bases)
	n := max(len(c.sizes), 1)
	correlation := mat.NewDense(n, n, nil)
	for i := range n {
		correlation.Set(i, i, 1)
	}
	for pair, node := range c.correlations {
		if off := values[c.sizes[pair[0]]]*values[c.sizes[pair[1]]] == 0; off && math.Abs(values[node]) <= 1 {
			continue // a shock that is off puts no bound on the others' correlations
		}
		correlation.Set(pair[0], pair[1], values[node])
		correlation.Set(pair[1], pair[0], values[node])
	}
	return calibrated{pick(values, c.parameters), pick(values, c.start), pick(values, c.shockLevels), pick(values, c.sizes), correlation}
}

// earlier returns the calibrations at which the file has found a steady state on
// its way to the last one. They hold only shock levels and parameters.
func (c *calibration) earlier() (list []calibrated) {
	values := c.graph.Evaluate(nil, c.fileValues)
	last := slices.Concat(c.shockLevels, c.parameters)
	for _, stage := range c.stages {
		if !slices.Equal(stage, last) {
			shocks := len(c.shockLevels)
			list = append(list, calibrated{shockLevels: pick(values, stage[:shocks]), parameters: pick(values, stage[shocks:])})
		}
	}
	return list
}

func pick(values []float64, nodes []expr.Node) []float64 {
	list := make([]float64, len(nodes))
	for i, n := range nodes {
		list[i] = values[n]
	}
	return list
}

// A candidate is the assignment that gives a name its final value.
type candidate struct {
	model.Parameter
	node           expr.Node
	at             int
	kind           syntax.Kind // Shock for a shock's size
	constant, base bool
	// fileValue is NaN where the file gives none.
	fileValue float64
}

// calibrate chooses the base values. A name in set is one, whatever the file says.
func (in *interpreter) calibrate(eq *equations, opts Options) (*calibration, error) {
	g := in.graph
	c := &calibration{graph: g, parameters: in.parameters, start: in.start, shockLevels: in.shockLevels, stages: in.stages, correlations: map[[2]int]expr.Node{}}
	// Correlations stay as the file has them when a size is set or varied.
	for _, pair := range sortedPairs(in.covariances) {
		c.correlations[pair] = in.correlation(pair)
	}
	for _, size := range in.sizes {
		c.sizes = append(c.sizes, g.Alias(size))
	}
	estimates := in.estimates()
	candidates := in.candidates(c)
	if err := in.checkSet(opts, candidates); err != nil {
		return nil, err
	}
	in.chooseBases(c, candidates, opts, estimates)

	roots := slices.Concat(c.shockLevels, c.sizes, slices.Collect(maps.Values(c.correlations)))
	for i, used := range eq.usesParameter {
		if used {
			roots = append(roots, c.parameters[i])
		}
	}
	if in.file.SteadyState != nil {
		roots = append(roots, c.start...)
	}
	c.list(candidates, g.Needed(roots))
	in.checkGaps(g.Needed(append(roots, c.start...)))
	return c, c.checkVary(opts.Vary, candidates)
}

// checkVary explains why a name that the file does have cannot vary.
func (c *calibration) checkVary(vary []string, candidates []*candidate) error {
	for _, name := range vary {
		switch i := slices.IndexFunc(candidates, func(k *candidate) bool { return k.Name == name }); {
		case i < 0 && slices.Contains(c.derived, name):
			return computedInBlock(name)
		case i >= 0 && !candidates[i].base && !math.IsNaN(candidates[i].fileValue):
			return fmt.Errorf("%s follows from other parameters; vary those, or free it with --set %[1]s=%.6g", name, candidates[i].fileValue)
		}
	}
	return nil
}

func computedInBlock(name string) error {
	return fmt.Errorf("parameter %q is computed in steady_state_model; use the values that it follows from", name)
}

// estimates returns the starting values of parameters that are never assigned.
func (in *interpreter) estimates() map[string]expr.Node {
	estimates := map[string]expr.Node{}
	for _, a := range in.file.Estimated {
		if in.gaps[in.parameters[in.file.Symbols[a.Name].Index]].reason == neverAssigned {
			estimates[a.Name] = in.compile(a.Value, reading{interpreter: in, name: a.Name})
		}
	}
	return estimates
}

func (in *interpreter) candidates(c *calibration) (list []*candidate) {
	add := func(p model.Parameter, node expr.Node, at int, kind syntax.Kind) {
		// A name that is copied to itself, as after a load, is varied at the source.
		for source, _ := in.graph.Operands(node); in.assigned[source] == p.Name; source, _ = in.graph.Operands(node) {
			node = source
		}
		list = append(list, &candidate{Parameter: p, node: node, at: at, kind: kind})
	}
	for i, d := range in.file.Parameters {
		if in.assigned[in.parameters[i]] != "" { // else steady_state_model sets it
			add(model.Parameter{Name: d.Name, Meaning: d.LongName}, in.parameters[i], d.At, syntax.Parameter)
		} else {
			c.derived = append(c.derived, d.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(in.latest)) {
		if in.file.Symbols[name].Kind != syntax.Parameter {
			add(model.Parameter{Name: name, Meaning: "a number that the file assigns but does not declare"}, in.latest[name], 0, syntax.Undeclared)
		}
	}
	for i, d := range in.file.Shocks {
		name := sizeName(in.file, i)
		if _, taken := in.latest[name]; taken {
			name += "_"
		}
		add(model.Parameter{Name: name, Meaning: "standard deviation of " + cmp.Or(d.LongName, d.Name), Range: model.AtLeast(0), Fixed: true}, c.sizes[i], d.At, syntax.Shock)
	}
	return list
}

func (in *interpreter) checkSet(opts Options, candidates []*candidate) error {
	var known []string
	for _, c := range candidates {
		known = append(known, c.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(opts.Set)) {
		switch i, kind := slices.Index(known, name), in.file.Symbols[name].Kind; {
		case i >= 0:
			if err := candidates[i].Check(opts.Set[name]); err != nil {
				return err
			}
		case kind == syntax.Parameter:
			return computedInBlock(name)
		case kind == syntax.Shock:
			return fmt.Errorf("%q is a shock; to give it a size, set %s", name, sizeName(in.file, in.file.Symbols[name].Index))
		case !opts.SkipUnknown:
			return suggest.Unknown("parameter", name, known)
		}
	}
	return nil
}

// chooseBases walks the graph in order. A candidate is a base if it is given a
// value from outside, or is a number that follows from no other base. An
// undeclared number must also be asked for.
func (in *interpreter) chooseBases(c *calibration, candidates []*candidate, opts Options, estimates map[string]expr.Node) {
	values := in.graph.Evaluate(nil, nil)
	byNode := map[expr.Node]*candidate{}
	for _, k := range candidates {
		byNode[k.node] = k
	}
	follows := make([]bool, len(values)) // from a base or a gap
	for n := range expr.Node(len(values)) {
		a, b := in.graph.Operands(n)
		_, isGap := in.gaps[n]
		follows[n] = follows[a] || follows[b] || isGap
		k := byNode[n]
		if k == nil {
			continue
		}
		k.fileValue, k.base = values[n], !follows[n] && stats.Finite(values[n])
		if k.constant = k.base; k.kind == syntax.Undeclared && !slices.Contains(opts.Vary, k.Name) {
			k.base = false
		}
		value, isSet := opts.Set[k.Name]
		if estimate, ok := estimates[k.Name]; ok && !isSet && k.Check(values[estimate]) == nil {
			k.fileValue, k.base = values[estimate], true
			c.estimated = append(c.estimated, k.Name)
		}
		if k.Value = k.fileValue; isSet {
			if !k.base && !math.IsNaN(k.fileValue) && k.kind != syntax.Undeclared {
				c.notes = append(c.notes, syntax.Note{At: k.at, Text: k.Name + " is set, so it no longer follows the file's formula"})
			}
			k.Value, k.base = value, true
		}
		follows[n] = follows[n] || k.base
	}
}

// list makes inputs of the bases.
func (c *calibration) list(candidates []*candidate, needed []bool) {
	for _, k := range candidates {
		if !k.base {
			if k.constant && needed[k.node] {
				c.undeclared = append(c.undeclared, k.Name)
			}
			continue
		}
		if k.kind == syntax.Shock {
			c.sizeNames = append(c.sizeNames, k.Name)
		}
		if math.IsNaN(k.fileValue) {
			k.fileValue = k.Value
		}
		k.Fixed = k.Fixed || k.Value == 0 // it has no logarithm, and is often a switch
		c.graph.Free(k.node, len(c.bases))
		c.bases, c.fileValues = append(c.bases, k.Parameter), append(c.fileValues, k.fileValue)
	}
	values := c.graph.Evaluate(nil, c.fileValues)
	for _, k := range candidates {
		if !k.base && k.kind == syntax.Parameter && !math.IsNaN(values[k.node]) {
			c.derived = append(c.derived, k.Name)
		}
	}
}

// checkGaps refuses a file that needs a value which cannot be known.
func (in *interpreter) checkGaps(needed []bool) {
	var first *gap
	var names []string
	for _, n := range slices.Sorted(maps.Keys(in.gaps)) {
		g := in.gaps[n]
		if source, _ := in.graph.Operands(n); !needed[n] || source == expr.Zero { // unused, or freed
			continue
		}
		if first == nil {
			first = &g
		} else if g.settable && g.name != first.name && len(names) < 200 && !slices.Contains(names, g.name) {
			names = append(names, g.name)
		}
	}
	if first == nil {
		return
	}
	remedy := "write it out as arithmetic"
	if first.settable {
		remedy = fmt.Sprintf("assign it a number in the file, or use --set %s=VALUE", first.name)
	}
	if names != nil {
		remedy += ". Also missing: " + words.List(names)
	}
	in.text.Fail(first.at, "the model needs %s, but its value %s; %s", first.name, first.reason, remedy)
}
