package syntax

import (
	"strings"

	"github.com/brink/brink/model/dsge/internal/expr"
)

// block reads options, entries and "end;", after the block's keyword.
func (p *parser) block(entry func()) (options map[string]string) {
	keyword := p.last
	options = p.options()
	p.expect(";")
	for !p.accept("end") {
		if p.token.kind == endToken {
			p.fail(keyword.at, "this %s block is not closed; add \"end;\"", keyword.text)
		}
		if p.atStructural() && (p.peek().is(";") || p.token.is("stoch_simul")) {
			p.fail(p.token.at, "expected \"end;\" to close the %s block before %q", keyword.text, p.token.text)
		}
		if !p.accept(";") {
			entry()
		}
	}
	if p.token.kind != endToken {
		p.expect(";")
	}
	return options
}

func (p *parser) model() {
	p.file.ModelAt = p.last.at
	p.block(func() {
		var eq Equation
		for p.accept("[") {
			for key, text := range p.tags("]") {
				switch key {
				case "name":
					eq.Name = text
				case "endogenous":
					p.declare(Variable, &p.file.Variables, Declaration{At: p.last.at, Name: text})
				case "static":
					eq.StaticOnly = true
				case "dynamic":
					eq.DynamicOnly = true
				}
			}
		}
		if eq.At = p.token.at; p.accept("#") {
			eq.Local = p.name().text
			p.expect("=")
		}
		if eq.Value = p.expression(); eq.Local == "" && p.accept("=") {
			eq.Value = pair(expr.Sub, eq.Value, p.expression())
		}
		p.expect(";")
		p.file.Equations = append(p.file.Equations, eq)
	})
}

func (p *parser) steadyStateModel() {
	block := &p.file.SteadyState
	control := p.control // Dynare compiles the block apart from the MATLAB around it
	p.control = nil
	p.block(func() {
		if !p.accept("[") {
			*block = append(*block, p.assignment())
			return
		}
		for !p.accept("]") {
			name := p.name()
			*block = append(*block, Assignment{At: name.at, Name: name.text, Value: &Expr{At: name.at, Form: Opaque, Text: "comes from a MATLAB function"}})
			p.accept(",")
		}
		p.skipStatement()
	})
	p.control = control
}

func (p *parser) initval() {
	var block Initval
	p.block(func() {
		ahead := *p
		ahead.declared(Variable, Shock)
		block = append(block, p.assignment())
	})
	p.add(block)
}

// homotopyEntry reads "name, start, end" or "name, end". Only the end matters
// here; the next steady command brings it into force.
func (p *parser) homotopyEntry() {
	kind := p.declared(Parameter, Shock).Kind
	a := Assignment{At: p.last.at, Name: p.last.text, Target: Parameters}
	p.expect(",")
	if a.Value = p.expression(); p.accept(",") {
		a.Value = p.expression()
	}
	p.expect(";")
	if a.Value = p.controlled(a.Value); kind == Shock {
		p.homotopy = append(p.homotopy, Initval{a})
	} else {
		p.homotopy = append(p.homotopy, a)
	}
}

func (p *parser) shocks() {
	var block Shocks
	at := p.last.at
	options := p.block(func() {
		if entry, ok := p.shockEntry(); ok {
			block.Entries = append(block.Entries, entry)
		}
	})
	if _, block.Overwrite = options["overwrite"]; block.Overwrite && len(p.control) > 0 {
		p.add(Forget{at, ShockSizes, "is set inside MATLAB control flow"})
		return
	}
	p.add(block)
}

// shockEntry reads one entry and reports whether it bears on the solution.
func (p *parser) shockEntry() (ShockEntry, bool) {
	e := ShockEntry{At: p.token.at, Moment: Variance}
	correlation := p.accept("corr")
	if !correlation && !p.accept("var") {
		p.unexpected(`"var", "corr" or "end"`)
	}
	first := p.declared(Shock, Variable)
	second := first
	if correlation || p.token.is(",") {
		p.expect(",")
		if second, e.Moment = p.declared(first.Kind), Covariance; correlation {
			e.Moment = Correlation
		}
		if second == first {
			p.fail(p.last.at, "a covariance or correlation needs two different shocks")
		}
	}
	if e.Moment == Variance && p.accept(";") {
		if p.accept("periods") {
			p.skipStatement()
			p.expect("values")
			p.skipStatement()
			p.note(e.At, false, "skipped the periods and values of deterministic shocks")
			return e, false
		}
		p.expect("stderr")
		e.Moment = StdErr
	} else {
		p.expect("=")
	}
	e.First, e.Second, e.Value = first.Index, second.Index, p.controlled(p.expression())
	p.expect(";")
	if first.Kind == Variable {
		p.note(e.At, false, "skipped measurement errors")
	}
	return e, first.Kind == Shock
}

// estimatedParameter reads "name, initial, ..." or "name, shape, mean, ...", where
// bounds may come before the shape, and keeps the initial value or else the mean.
func (p *parser) estimatedParameter() {
	defer p.skipStatement()
	name := p.take()
	if p.file.Symbols[name.text].Kind != Parameter {
		return
	}
	var fields []*Expr
	for p.accept(",") {
		var field *Expr
		if !p.token.is(",") && !p.token.is(";") {
			field = p.expression()
		}
		if field != nil && field.Form == Name && strings.EqualFold(field.Text, "nan") {
			field = nil
		}
		fields = append(fields, field)
	}
	if value := startingValue(append(fields, nil, nil, nil, nil)); value != nil {
		p.file.Estimated = append(p.file.Estimated, Assignment{At: name.at, Name: name.text, Value: value})
	}
}

// startingValue is given the fields after the name, padded with four empty ones.
func startingValue(fields []*Expr) *Expr {
	for i, f := range fields {
		if f == nil || f.Form != Name || !strings.HasSuffix(strings.ToLower(f.Text), "_pdf") {
			continue
		}
		if i > 0 && fields[0] != nil {
			break
		}
		mean, low, high := fields[i+1], fields[i+3], fields[i+4]
		if mean == nil && low != nil && high != nil && strings.EqualFold(f.Text, "uniform_pdf") {
			return pair(expr.Div, pair(expr.Add, low, high), &Expr{Number: 2})
		}
		return mean
	}
	return fields[0]
}
