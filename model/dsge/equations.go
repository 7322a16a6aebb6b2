package dsge

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model/dsge/internal/expr"
	"github.com/brink/brink/model/dsge/internal/macro"
	"github.com/brink/brink/model/dsge/internal/solver"
	"github.com/brink/brink/model/dsge/internal/syntax"
)

// equations is the model block as one graph. Its inputs are the steady values of
// the variables, then of the shocks, then the parameters. Each dated variable is a
// mark on its steady value, so the same graph gives the static Jacobian (by
// inputs) and the dynamic one (by marks).
type equations struct {
	graph                    *expr.Graph
	static, dynamic          []row
	byVariable, byTerm       *expr.Jacobian
	uses                     []solver.Use // the entries of the dynamic Jacobian
	layout                   *solver.Layout
	usesParameter, usesShock []bool
}

// A row is an expression that equals zero.
type row struct {
	node   expr.Node
	number int
	source syntax.Equation
}

func (r row) describe(text *macro.Text) string {
	at := text.Position(r.source.At)
	if r.source.Name != "" {
		return fmt.Sprintf("equation %d (%q, %s:%d)", r.number, r.source.Name, at.File, at.Line)
	}
	return fmt.Sprintf("equation %d (%s:%d)", r.number, at.File, at.Line)
}

func nodes(rows []row) []expr.Node {
	list := make([]expr.Node, len(rows))
	for i, r := range rows {
		list[i] = r.node
	}
	return list
}

type equationBuilder struct {
	compiler
	file    *syntax.File
	current row

	locals   map[string]*syntax.Expr
	compiled map[shifted]expr.Node
	terms    []solver.Term
	columns  map[solver.Term]int
	// Each distinct EXPECTATION gets a variable and an equation, after the declared ones.
	expectations []row
	expectation  map[expr.Node]int
}

// shifted is an expression moved some periods forward.
type shifted struct {
	e     *syntax.Expr
	shift int
}

func compileEquations(text *macro.Text, file *syntax.File) *equations {
	b := &equationBuilder{
		compiler: compiler{text: text, graph: expr.NewGraph()}, file: file, locals: map[string]*syntax.Expr{},
		compiled: map[shifted]expr.Node{}, columns: map[solver.Term]int{}, expectation: map[expr.Node]int{},
	}
	eq := &equations{graph: b.graph}
	for _, source := range file.Equations {
		b.current = row{number: b.current.number, source: source}
		if source.Local != "" {
			b.defineLocal(source)
			continue
		}
		b.current.number++
		b.current.node = b.compile(source.Value, dated{b, 0})
		if !source.DynamicOnly {
			eq.static = append(eq.static, b.current)
		}
		if !source.StaticOnly {
			eq.dynamic = append(eq.dynamic, b.current)
		}
	}
	b.checkCounts(eq)
	eq.dynamic = append(eq.dynamic, b.expectations...)
	if err := b.differentiate(eq); err != nil {
		text.Fail(file.ModelAt, "%v", err)
	}
	b.checkUses(eq)
	return eq
}

func (b *equationBuilder) defineLocal(source syntax.Equation) {
	if kind := b.file.Symbols[source.Local].Kind; kind != syntax.Undeclared {
		b.text.Fail(source.At, "%q is a %v, so it cannot also be a # local; rename one of them", source.Local, kind)
	}
	if b.locals[source.Local] != nil {
		b.text.Fail(source.At, "the # local %q is defined twice", source.Local)
	}
	b.at(source.Value, 0) // before it has a name, so that it cannot refer to itself
	b.locals[source.Local] = source.Value
}

// at compiles a shared expression once for each shift.
func (b *equationBuilder) at(e *syntax.Expr, shift int) expr.Node {
	n, ok := b.compiled[shifted{e, shift}]
	if !ok {
		n = b.compile(e, dated{b, shift})
		b.compiled[shifted{e, shift}] = n
	}
	return n
}

func (b *equationBuilder) checkCounts(eq *equations) {
	n := len(b.file.Variables)
	if len(eq.static)+len(eq.dynamic) == 0 {
		b.text.Fail(b.file.ModelAt, "there are no equations before the first stoch_simul; a model file needs a block \"model; ... end;\"")
	}
	for _, rows := range [][]row{eq.dynamic, eq.static} {
		if len(rows) != n {
			b.text.Fail(b.file.ModelAt, "the model has %s for %s; it needs one for each", words.Count(len(rows), "equation"), words.Count(n, "variable"))
		}
	}
}

func (b *equationBuilder) differentiate(eq *equations) (err error) {
	if eq.byVariable, err = b.graph.ByInputs(nodes(eq.static), len(b.file.Variables)); err != nil {
		return err
	}
	if eq.byTerm, err = b.graph.ByMarks(nodes(eq.dynamic)); err != nil {
		return err
	}
	eq.byTerm.Pattern(func(row, column int) { eq.uses = append(eq.uses, solver.Use{Equation: row, Term: b.terms[column]}) })
	eq.layout, err = solver.NewLayout(len(eq.dynamic), len(b.file.Shocks), eq.uses)
	return err
}

func (b *equationBuilder) checkUses(eq *equations) {
	n, shocks := len(b.file.Variables), len(b.file.Shocks)
	used := make([]bool, n+shocks+len(b.file.Parameters))
	b.graph.Slots(nodes(slices.Concat(eq.static, eq.dynamic)), func(slot int) { used[slot] = true })
	if i := slices.Index(used[:n], false); i >= 0 {
		b.text.Fail(b.file.Variables[i].At, "the variable %q is in no equation; use it or remove it", b.file.Variables[i].Name)
	}
	eq.usesShock, eq.usesParameter = used[n:n+shocks], used[n+shocks:]
}

func (b *equationBuilder) mark(value expr.Node, t solver.Term) expr.Node {
	column, ok := b.columns[t]
	if !ok {
		column = len(b.terms)
		b.columns[t], b.terms = column, append(b.terms, t)
	}
	return b.graph.Mark(value, column)
}

// dated is the scope of the model block, moved some periods forward.
type dated struct {
	*equationBuilder
	shift int
}

func (d dated) unknown(e *syntax.Expr, reason string) expr.Node {
	if e.Form == syntax.Call && len(e.Args) == 1 {
		if _, isLag := e.Args[0].Integer(); isLag {
			d.text.Fail(e.At, "%s", d.file.Undeclared(e.Text))
		}
	}
	d.text.Fail(e.At, "this term is not supported in an equation: its value %s", reason)
	return 0
}

func (d dated) lag(e *syntax.Expr) int {
	if e.Form == syntax.Name {
		return d.shift
	}
	if len(e.Args) == 1 {
		if lag, ok := e.Args[0].Integer(); ok {
			return d.shift + lag
		}
	}
	d.text.Fail(e.At, "the lead or lag of %q must be a whole number, as in %s(-1); is a * missing?", e.Text, e.Text)
	return 0
}

func (d dated) resolve(e *syntax.Expr) (expr.Node, bool) {
	variables, shocks := len(d.file.Variables), len(d.file.Shocks)
	symbol := d.file.Symbols[e.Text]
	if _, isFunction := expr.Function(e.Text, len(e.Args)); isFunction {
		if _, isLag := e.Args[0].Integer(); !isLag {
			return 0, false
		}
	}
	switch local := d.locals[e.Text]; {
	case symbol.Kind == syntax.Variable:
		lag := d.lag(e)
		if d.file.Predetermined[e.Text] {
			lag--
		}
		return d.mark(d.graph.Input(symbol.Index), solver.Term{Index: symbol.Index, Lag: lag}), true
	case symbol.Kind == syntax.Shock:
		return d.mark(d.graph.Input(variables+symbol.Index), solver.Term{Shock: true, Index: symbol.Index, Lag: d.lag(e)}), true
	case symbol.Kind == syntax.Parameter:
		d.lag(e)
		return d.graph.Input(variables + shocks + symbol.Index), true
	case local != nil:
		return d.at(local, d.lag(e)), true
	case e.Form == syntax.Name:
		d.text.Fail(e.At, "%s", d.file.Undeclared(e.Text))
	}
	return d.operator(e)
}

func (d dated) operator(e *syntax.Expr) (expr.Node, bool) {
	switch name := strings.ToLower(e.Text); {
	case name == "steady_state" && len(e.Args) == 1:
		return d.graph.Mark(d.at(e.Args[0], d.shift), expr.Held), true
	case name == "diff" && len(e.Args) == 1:
		return d.graph.Apply(expr.Sub, d.at(e.Args[0], d.shift), d.at(e.Args[0], d.shift-1)), true
	case name == "expectation" && len(e.Args) == 2:
		formed, ok := e.Args[0].Integer()
		if !ok {
			return 0, false
		}
		// What was expected k periods ago is the k-th lag of what is expected now.
		ahead := d.at(e.Args[1], -formed)
		index, ok := d.expectation[ahead]
		if !ok {
			index = len(d.file.Variables) + len(d.expectations)
			d.expectation[ahead] = index
			definition := d.current
			definition.node = d.graph.Apply(expr.Sub, d.mark(ahead, solver.Term{Index: index}), ahead)
			d.expectations = append(d.expectations, definition)
		}
		return d.mark(ahead, solver.Term{Index: index, Lag: formed + d.shift}), true
	}
	return 0, false
}

// statics are the equations with every date alike, at one calibration.
type statics struct {
	*equations
	inputs, values []float64
}

func (eq *equations) at(c calibrated) *statics {
	return &statics{equations: eq, inputs: slices.Concat(c.start, c.shockLevels, c.parameters)}
}

// Residuals implements [solver.Equations].
func (s *statics) Residuals(x []float64) []float64 {
	copy(s.inputs, x)
	s.values = s.graph.Evaluate(s.values, s.inputs)
	residuals := make([]float64, len(x))
	for i, r := range s.static {
		residuals[i] = s.values[r.node]
	}
	return residuals
}

// Jacobian implements [solver.Equations].
func (s *statics) Jacobian() *mat.Dense {
	j := mat.NewDense(len(s.static), len(s.static), nil)
	s.byVariable.Each(s.values, j.Set)
	return j
}

// linearise returns the coefficient of each use at x.
func (s *statics) linearise(x []float64) []float64 {
	s.Residuals(x)
	coefficients := make([]float64, 0, len(s.uses))
	s.byTerm.Each(s.values, func(_, _ int, slope float64) { coefficients = append(coefficients, slope) })
	return coefficients
}
