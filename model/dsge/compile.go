package dsge

import (
	"fmt"
	"strings"

	"github.com/brink/brink/model/dsge/internal/expr"
	"github.com/brink/brink/model/dsge/internal/macro"
	"github.com/brink/brink/model/dsge/internal/syntax"
)

// maxDepth bounds an expression with its # locals written out.
const maxDepth = 5000

// compiler turns expressions into nodes of a graph.
type compiler struct {
	text  *macro.Text
	graph *expr.Graph
	spent syntax.Terms // counted again, since a short file can shift or repeat its expressions without end
	depth int
}

// A scope gives meaning to what is not plain arithmetic.
type scope interface {
	// resolve handles a name, or a call that is no mathematical function here.
	resolve(e *syntax.Expr) (expr.Node, bool)
	// unknown handles what nothing else could; reason completes "its value ...".
	unknown(e *syntax.Expr, reason string) expr.Node
}

func (c *compiler) compile(e *syntax.Expr, in scope) expr.Node {
	c.spent.Spend(c.text, e.At, 1)
	if c.depth++; c.depth > maxDepth {
		c.text.Fail(e.At, "with its # locals written out, this expression nests more than %d deep", maxDepth)
	}
	defer func() { c.depth-- }()
	switch e.Form {
	case syntax.Number:
		return c.graph.Constant(e.Number)
	case syntax.Opaque:
		return in.unknown(e, e.Text)
	case syntax.Chain:
		n := c.compile(e.Args[0], in)
		for i, op := range e.Ops {
			n = c.graph.Apply(op, n, c.compile(e.Args[i+1], in))
		}
		return n
	}
	if n, ok := in.resolve(e); ok {
		return n
	}
	if n, ok := c.function(e, in); ok {
		return n
	}
	return in.unknown(e, fmt.Sprintf("comes from %.40s(...), which is not a function that brink knows", e.Text))
}

func (c *compiler) function(e *syntax.Expr, in scope) (expr.Node, bool) {
	g, name := c.graph, strings.ToLower(e.Text)
	argument := func(i int) expr.Node {
		if i == len(e.Args) {
			return expr.Zero
		}
		return c.compile(e.Args[i], in)
	}
	if op, ok := expr.Function(name, len(e.Args)); ok {
		return g.Apply(op, argument(0), argument(1)), true
	}
	if len(e.Args) != 3 {
		return 0, false
	}
	standard := func(x expr.Node) expr.Node { return g.Apply(expr.Div, g.Apply(expr.Sub, x, argument(1)), argument(2)) }
	switch name {
	case "normcdf":
		return g.Call(name, standard(argument(0))), true
	case "logncdf":
		return g.Call("normcdf", standard(g.Call("log", argument(0)))), true
	case "normpdf":
		return g.Apply(expr.Div, g.Call(name, standard(argument(0))), argument(2)), true
	case "norminv":
		return g.Apply(expr.Add, argument(1), g.Apply(expr.Mul, argument(2), g.Call(name, argument(0)))), true
	}
	return 0, false
}
