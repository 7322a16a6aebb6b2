package syntax

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/brink/brink/model/dsge/internal/expr"
	"github.com/brink/brink/model/dsge/internal/macro"
)

// maxNesting bounds brackets and signs in one expression.
const maxNesting = 500

// maxTerms bounds the numbers, names, signs and brackets in a file's expressions.
// Each takes up to 400 bytes by the time it is compiled.
const maxTerms = 1_000_000

// Terms counts towards that limit.
type Terms int

// Spend counts n more terms, and fails at the given place if that is too many.
func (t *Terms) Spend(text *macro.Text, at, n int) {
	if *t += Terms(n); *t > maxTerms {
		text.Fail(at, "the model has more than %d terms, which is the limit", maxTerms)
	}
}

// levels lists the binary operators from the loosest to the tightest. MATLAB
// ranks all comparisons alike; chained ones are refused, so the two agree.
var levels = [][]string{{"==", "!=", "~=", "<", ">", "<=", ">="}, {"+", "-"}, {"*", "/"}}

func (p *parser) expression() *Expr { return p.binary(0) }

func (p *parser) binary(level int) *Expr {
	if level == len(levels) {
		return p.signed(p.power)
	}
	e := p.binary(level + 1)
	for chained := false; p.token.kind == symbolToken && slices.Contains(levels[level], p.token.text); chained = true {
		if !chained {
			e = &Expr{At: e.At, Form: Chain, Args: []*Expr{e}}
		} else if level == 0 {
			p.fail(p.token.at, "comparisons cannot be chained; add brackets")
		}
		op, _ := expr.Operator(strings.Replace(p.take().text, "~", "!", 1))
		e.Ops, e.Args = append(e.Ops, op), append(e.Args, p.binary(level+1))
	}
	return e
}

func pair(op expr.Op, a, b *Expr) *Expr {
	return &Expr{At: a.At, Form: Chain, Args: []*Expr{a, b}, Ops: []expr.Op{op}}
}

// signed reads any signs and then an operand.
func (p *parser) signed(operand func() *Expr) *Expr {
	at := p.token.at
	p.terms.Spend(p.text, at, 1)
	if p.depth++; p.depth > maxNesting {
		p.fail(at, "this expression nests more than %d deep", maxNesting)
	}
	defer func() { p.depth-- }()
	switch {
	case p.accept("-"):
		return pair(expr.Sub, &Expr{At: at}, p.signed(operand))
	case p.accept("+"):
		return p.signed(operand)
	}
	return operand()
}

// power binds tighter than a sign on its left, so -2^2 is -4.
func (p *parser) power() *Expr {
	e := p.primary()
	if !p.accept("^") {
		return e
	}
	e = pair(expr.Pow, e, p.signed(p.primary))
	for p.token.is("^") {
		if !p.matlab {
			p.fail(p.token.at, "a^b^c is ambiguous; write (a^b)^c or a^(b^c)")
		}
		p.take()
		e.Ops, e.Args = append(e.Ops, expr.Pow), append(e.Args, p.signed(p.primary))
	}
	return e
}

func (p *parser) primary() *Expr {
	switch t := p.token; {
	case t.kind == numberToken:
		// The scanner has checked the form, and overflow gives infinity, as in MATLAB.
		v, _ := strconv.ParseFloat(strings.Replace(strings.ToLower(p.take().text), "d", "e", 1), 64)
		return &Expr{At: t.at, Number: v}
	case t.kind == nameToken:
		return p.reference()
	case t.kind == stringToken:
		p.take()
		return &Expr{At: t.at, Form: Opaque, Text: "is text"}
	case p.accept("("):
		e := p.expression()
		p.expect(")")
		return e
	}
	p.unexpected("a number, a name or \"(\"")
	return nil
}

// reference reads a name with its arguments or fields.
func (p *parser) reference() *Expr {
	t := p.take()
	e := &Expr{At: t.at, Form: Name, Text: t.text}
	declared := p.file.Symbols[t.text].Kind != Undeclared
	if !declared && t.is("inf") {
		return &Expr{At: t.at, Number: math.Inf(1)}
	}
	for !declared && p.accept(".") {
		p.name()
		e.Form, e.Text = Opaque, "is read from the MATLAB structure "+t.text
	}
	if !p.token.is("(") {
		return e
	}
	if e.Args = p.arguments(); e.Form == Name {
		e.Form = Call
	}
	if !declared && t.is("expectation") {
		e.Args = append(e.Args, p.arguments()...)
	}
	return e
}

func (p *parser) arguments() (list []*Expr) {
	p.expect("(")
	for more := !p.token.is(")"); more; more = p.accept(",") {
		list = append(list, p.expression())
	}
	p.expect(")")
	return list
}
