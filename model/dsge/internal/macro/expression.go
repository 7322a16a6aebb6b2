package macro

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// An expression is parsed once and evaluated each time its line runs.
type expression func(*expander) value

// A function is one that the file defines.
type function struct {
	parameters []string
	body       expression
}

// levels lists the binary operators from the loosest to the tightest.
var levels = [][]string{{"||"}, {"&&"}, {"==", "!="}, {"<", ">", "<=", ">="}, {"in"}, {":"}, {"|"}, {"&"}, {"+", "-"}, {"*", "/"}}

func constant(at place, v value) expression {
	return func(x *expander) value { x.spend(at, 1); return v }
}

func (p *exprParser) expression() expression { return p.binary(0) }

func (p *exprParser) binary(level int) expression {
	if level == len(levels) {
		return p.unary()
	}
	at := p.at
	first := p.binary(level + 1)
	var operators []string
	var rest []expression
	for slices.Contains(levels[level], p.token) {
		operators = append(operators, p.token)
		p.advance()
		rest = append(rest, p.binary(level+1))
	}
	switch {
	case len(rest) == 0:
		return first
	case operators[0] == ":":
		bounds := append([]expression{first}, rest...)
		return func(x *expander) value { return x.sequence(at, x.all(bounds)) }
	}
	return func(x *expander) value {
		v := first(x)
		for i, op := range operators {
			if op != "&&" && op != "||" {
				v = x.operate(at, op, v, rest[i](x))
			} else if v = truth(at, v); v == (op == "&&") {
				v = truth(at, rest[i](x))
			}
		}
		return v
	}
}

func (p *exprParser) unary() expression {
	at, op := p.at, p.token
	if p.depth++; p.depth > maxNesting {
		at.fail("this macro nests more than %d deep", maxNesting)
	}
	defer func() { p.depth-- }()
	if p.accept("!") {
		operand := p.unary()
		return func(x *expander) value { x.spend(at, 1); return !truth(at, operand(x)) }
	}
	if p.accept("-") || p.accept("+") {
		operand := p.unary()
		return func(x *expander) value { return x.operate(at, op, 0.0, operand(x)) }
	}
	e := p.primary()
	if p.accept("[") {
		indexed, indices := e, p.expressions("]")
		e = func(x *expander) value { return x.index(at, indexed(x), x.all(indices)) }
	}
	if !p.accept("^") {
		return e
	}
	exponent := p.unary()
	return func(x *expander) value { return x.operate(at, "^", e(x), exponent(x)) }
}

func (p *exprParser) expressions(closer string) (list []expression) {
	p.list(closer, func() { list = append(list, p.expression()) })
	return list
}

func (x *expander) all(list []expression) []value {
	values := make([]value, len(list))
	for i, e := range list {
		values[i] = e(x)
	}
	return values
}

func (p *exprParser) primary() expression {
	at, token := p.at, p.token
	switch {
	case p.accept("true"), p.accept("false"):
		return constant(at, strings.EqualFold(token, "true"))
	case p.accept("("):
		return p.parenthesis(at)
	case p.accept("["):
		return p.array(at)
	case p.atName():
		return p.reference()
	case len(token) > 1 && token[0] == '"':
		p.advance()
		return constant(at, token[1:len(token)-1])
	}
	number, err := strconv.ParseFloat(strings.Replace(strings.ToLower(token), "d", "e", 1), 64)
	if err != nil {
		p.unexpected("a value")
	}
	p.advance()
	return constant(at, number)
}

// parenthesis reads a cast, a tuple or a bracketed expression.
func (p *exprParser) parenthesis(at place) expression {
	if kind := p.token; slices.Contains([]string{"bool", "real", "string", "tuple", "array"}, kind) {
		p.advance()
		p.expect(")")
		operand := p.unary()
		return func(x *expander) value { return x.cast(at, kind, operand(x)) }
	}
	items := p.expressions(")")
	if len(items) == 1 {
		return items[0]
	}
	return func(x *expander) value { x.spend(at, 1); return tuple(x.all(items)) }
}

// array reads a list, [e for v in a when c] or [v in a when c].
func (p *exprParser) array(at place) expression {
	if p.accept("]") {
		return constant(at, array{})
	}
	var each iteration
	var element expression
	if p.atIteration() {
		each = p.iteration()
	} else if element = p.expression(); p.accept("for") {
		each = p.iteration()
	} else {
		if p.token != "]" {
			p.expect(",")
		}
		items := append([]expression{element}, p.expressions("]")...)
		return func(x *expander) value { x.spend(at, 1); return array(x.all(items)) }
	}
	p.expect("]")
	return func(x *expander) value {
		kept := array{}
		each(x, func(v value) {
			if element != nil {
				v = element(x)
			}
			kept = append(kept, v)
		})
		return kept
	}
}

// atIteration looks ahead for "v in" or "(v, w) in".
func (p *exprParser) atIteration() bool {
	ahead := *p
	if ahead.accept("(") {
		for ahead.atName() || ahead.token == "," {
			ahead.advance()
		}
		return ahead.accept(")") && ahead.accept("in")
	}
	ahead.advance()
	return p.atName() && ahead.accept("in")
}

// An iteration binds its variables to each element in turn and calls visit.
type iteration func(x *expander, visit func(value))

func (p *exprParser) iteration() iteration {
	at := p.at
	var names []string
	if p.accept("(") {
		names = p.names(")")
	} else {
		names = []string{p.name()}
	}
	p.expect("in")
	over, when := p.expression(), constant(at, true)
	if p.accept("when") {
		when = p.expression()
	}
	return func(x *expander, visit func(value)) {
		for _, element := range as[array](at, over(x)) {
			parts := tuple{element}
			if len(names) != 1 {
				parts = as[tuple](at, element)
			}
			if x.bind(at, names, parts); truth(at, when(x)) {
				visit(element)
			}
		}
	}
}

func (x *expander) bind(at place, names []string, values []value) {
	if x.spend(at, len(names)); len(names) != len(values) {
		at.fail("expected %d values here, not %d", len(names), len(values))
	}
	for i, name := range names {
		x.variables[name] = values[i]
	}
}

// reference reads a variable or a call.
func (p *exprParser) reference() expression {
	at := p.at
	name := p.name()
	if !p.accept("(") {
		return func(x *expander) value {
			v, ok := x.variables[name]
			if x.spend(at, 1); !ok {
				at.fail("the macro variable %q has no value; give it one with @#define", name)
			}
			return v
		}
	}
	if name == "defined" {
		asked := p.name()
		p.expect(")")
		return func(x *expander) value { return x.defined(at, asked) }
	}
	arguments := p.expressions(")")
	return func(x *expander) value { return x.call(at, name, x.all(arguments)) }
}

func (x *expander) defined(at place, name string) bool {
	x.spend(at, 1)
	return x.variables[name] != nil || x.functions[name].body != nil
}

func (x *expander) call(at place, name string, arguments []value) value {
	f, ok := x.functions[name]
	if !ok {
		return x.builtin(at, strings.ToLower(name), arguments)
	}
	x.enter(at)
	x.spend(at, len(x.variables)/8)
	outer := x.variables
	x.variables = maps.Clone(outer)
	x.bind(at, f.parameters, arguments)
	v := f.body(x)
	x.variables = outer
	x.leave()
	return v
}
