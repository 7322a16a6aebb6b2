package dsge

import (
	"maps"
	"math"
	"slices"

	"github.com/brink/brink/model/dsge/internal/expr"
	"github.com/brink/brink/model/dsge/internal/macro"
	"github.com/brink/brink/model/dsge/internal/syntax"
)

// interpreter runs a file's statements on symbols instead of numbers. What it
// leaves is a graph of how each final value follows from the assignments.
type interpreter struct {
	compiler
	file *syntax.File

	parameters, start, shockLevels, sizes []expr.Node
	covariances, stated                   map[[2]int]expr.Node // the second holds what corr entries gave
	stages                                [][]expr.Node        // the shock levels and parameters at each steady since initval
	workspace                             map[string]expr.Node
	solved                                []bool // the variable holds a numerical steady state
	forgotten                             *syntax.Forget

	assigned map[expr.Node]string // each assignment is an alias, with this name
	latest   map[string]expr.Node // the last one of each name in the workspace
	gaps     map[expr.Node]gap
}

// A gap is a value that cannot be known. It does harm only if it is needed.
type gap struct {
	at       int
	name     string
	reason   string // completes "its value ..."
	settable bool
}

const neverAssigned = "is never assigned, or not before it is used"

func interpret(text *macro.Text, file *syntax.File) *interpreter {
	in := &interpreter{
		compiler: compiler{text: text, graph: expr.NewGraph()}, file: file,
		start: make([]expr.Node, len(file.Variables)), solved: make([]bool, len(file.Variables)),
		shockLevels: make([]expr.Node, len(file.Shocks)), sizes: make([]expr.Node, len(file.Shocks)),
		covariances: map[[2]int]expr.Node{}, stated: map[[2]int]expr.Node{}, workspace: map[string]expr.Node{},
		assigned: map[expr.Node]string{}, latest: map[string]expr.Node{}, gaps: map[expr.Node]gap{},
	}
	for _, p := range file.Parameters {
		in.parameters = append(in.parameters, in.missing(gap{p.At, p.Name, neverAssigned, true}))
	}
	for _, statement := range file.Program {
		switch s := statement.(type) {
		case syntax.Assignment:
			in.assign(s)
		case syntax.Initval:
			in.initval(s)
		case syntax.Shocks:
			in.shocks(s)
		case syntax.Steady:
			in.steady(s.Solves)
		case syntax.Forget:
			in.forget(s)
		}
	}
	in.steady(false)
	return in
}

func (in *interpreter) missing(g gap) expr.Node {
	in.spent.Spend(in.text, g.at, 1)
	n := in.graph.Alias(in.graph.Constant(math.NaN()))
	if in.gaps[n] = g; g.settable {
		in.assigned[n] = g.name
	}
	return n
}

func (in *interpreter) assign(a syntax.Assignment) {
	n := in.graph.Alias(in.compile(a.Value, reading{interpreter: in, name: a.Name, settable: true, matlab: a.MATLAB}))
	if in.assigned[n] = a.Name; a.Target&syntax.Workspace != 0 {
		in.workspace[a.Name], in.latest[a.Name] = n, n
	}
	if a.Target&syntax.Parameters != 0 {
		in.parameters[in.file.Symbols[a.Name].Index] = n
	}
}

func (in *interpreter) initval(block syntax.Initval) {
	clear(in.solved) // a guess may as well be built on earlier guesses
	in.stages = nil
	for _, a := range block {
		n := in.compile(a.Value, reading{interpreter: in, name: a.Name})
		if s := in.file.Symbols[a.Name]; s.Kind == syntax.Variable {
			in.start[s.Index] = n
		} else {
			in.shockLevels[s.Index] = n
		}
	}
}

func (in *interpreter) steady(solves bool) {
	if in.file.SteadyState == nil && solves {
		in.spent.Spend(in.text, in.file.ModelAt, (len(in.solved)+len(in.shockLevels)+len(in.parameters))/4)
		in.stages = append(in.stages, slices.Concat(in.shockLevels, in.parameters))
		in.solved = slices.Repeat([]bool{true}, len(in.solved))
	}
	temporaries := map[string]expr.Node{}
	for _, a := range in.file.SteadyState {
		n := in.compile(a.Value, reading{interpreter: in, name: a.Name, temporaries: temporaries})
		switch s := in.file.Symbols[a.Name]; s.Kind {
		case syntax.Variable:
			in.start[s.Index] = n
		case syntax.Parameter:
			in.parameters[s.Index] = in.graph.Alias(n)
		case syntax.Shock:
			in.text.Fail(a.At, "steady_state_model cannot set the shock %q; give it a value in initval", a.Name)
		default:
			temporaries[a.Name] = n
		}
	}
}

// sizeName is the parameter that holds the standard deviation of a shock.
func sizeName(file *syntax.File, shock int) string {
	name := "stderr_" + file.Shocks[shock].Name
	for file.Symbols[name].Kind != syntax.Undeclared {
		name += "_"
	}
	return name
}

// shocks applies correlations last, to the sizes that the block leaves.
func (in *interpreter) shocks(block syntax.Shocks) {
	if block.Overwrite {
		clear(in.sizes)
		clear(in.covariances)
		clear(in.stated)
	}
	g := in.graph
	correlations := map[[2]int]expr.Node{}
	for _, e := range block.Entries {
		pair := [2]int{max(e.First, e.Second), min(e.First, e.Second)}
		scope := reading{interpreter: in, name: sizeName(in.file, e.First), settable: true}
		if e.First != e.Second {
			scope = reading{interpreter: in, name: "a covariance of " + in.file.Shocks[e.First].Name}
		}
		switch n := in.compile(e.Value, scope); e.Moment {
		case syntax.StdErr:
			in.sizes[e.First] = g.Call("abs", n)
		case syntax.Variance:
			in.sizes[e.First] = g.Call("sqrt", n)
		case syntax.Covariance:
			in.covariances[pair] = n
		case syntax.Correlation:
			correlations[pair] = n
		}
	}
	for _, pair := range sortedPairs(correlations) {
		in.stated[pair] = correlations[pair]
		in.covariances[pair] = g.Apply(expr.Mul, in.stated[pair], in.sizeProduct(pair))
	}
}

func (in *interpreter) sizeProduct(pair [2]int) expr.Node {
	return in.graph.Apply(expr.Mul, in.sizes[pair[0]], in.sizes[pair[1]])
}

// correlation prefers a corr entry that still holds, since a size of 0 would lose it.
func (in *interpreter) correlation(pair [2]int) expr.Node {
	product := in.sizeProduct(pair)
	if stated, ok := in.stated[pair]; ok && in.covariances[pair] == in.graph.Apply(expr.Mul, stated, product) {
		return stated
	}
	return in.graph.Apply(expr.Ratio, in.covariances[pair], product)
}

func sortedPairs(m map[[2]int]expr.Node) [][2]int {
	return slices.SortedFunc(maps.Keys(m), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) })
}

func (in *interpreter) forget(f syntax.Forget) {
	if f.Target&syntax.Workspace != 0 {
		in.workspace, in.forgotten = map[string]expr.Node{}, &f
	}
	lose := func(target syntax.Target, values []expr.Node, name func(i int) string) {
		for i := 0; f.Target&target != 0 && i < len(values); i++ {
			values[i] = in.missing(gap{f.At, name(i), f.Reason, target != syntax.StartingValues})
		}
	}
	lose(syntax.Parameters, in.parameters, func(i int) string { return in.file.Parameters[i].Name })
	lose(syntax.ShockSizes, in.sizes, func(i int) string { return sizeName(in.file, i) })
	lose(syntax.StartingValues, in.start, func(i int) string { return in.file.Variables[i].Name })
}

// reading is the scope of the right side of an assignment to name.
type reading struct {
	*interpreter
	name             string
	settable, matlab bool
	temporaries      map[string]expr.Node // only in steady_state_model, which cannot see the workspace
}

var matlabConstants = map[string]float64{"pi": math.Pi, "eps": 0x1p-52, "true": 1, "false": 0, "NaN": math.NaN(), "nan": math.NaN()}

func (r reading) unknown(e *syntax.Expr, reason string) expr.Node {
	n := r.missing(gap{e.At, r.name, reason, r.settable})
	delete(r.assigned, n) // it may be only a part of the name's value
	return n
}

func (r reading) resolve(e *syntax.Expr) (expr.Node, bool) {
	symbol := r.file.Symbols[e.Text]
	if r.matlab {
		symbol = syntax.Symbol{}
	}
	if e.Form == syntax.Call {
		if _, shadowed := r.workspace[e.Text]; shadowed && r.temporaries == nil && symbol.Kind == syntax.Undeclared {
			return r.unknown(e, "is an element of the MATLAB array "+e.Text), true
		}
		return 0, false
	}
	switch symbol.Kind {
	case syntax.Parameter:
		return r.parameters[symbol.Index], true
	case syntax.Shock:
		return r.shockLevels[symbol.Index], true
	case syntax.Variable:
		if r.solved[symbol.Index] {
			return r.unknown(e, "uses the steady state of "+e.Text+", which is found numerically"), true
		}
		return r.start[symbol.Index], true
	}
	return r.undeclared(e), true
}

func (r reading) undeclared(e *syntax.Expr) expr.Node {
	known := r.workspace
	if r.temporaries != nil {
		known = r.temporaries
	}
	if n, ok := known[e.Text]; ok {
		return n
	}
	if v, ok := matlabConstants[e.Text]; ok {
		return r.graph.Constant(v)
	}
	if r.temporaries != nil {
		r.text.Fail(e.At, "%s", r.file.Undeclared(e.Text))
	}
	g := gap{e.At, e.Text, neverAssigned, true}
	if r.forgotten != nil {
		g.at, g.reason = r.forgotten.At, r.forgotten.Reason
	}
	n := r.missing(g)
	r.workspace[e.Text], r.latest[e.Text] = n, n
	return n
}
