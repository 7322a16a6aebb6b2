package macro

import "strings"

// A statement is a directive or a stretch of text, ready to run.
type statement func(*expander)

// fileParser turns a file into statements.
type fileParser struct {
	next  place // the start of the next line
	depth int
}

// A directive is a line that starts with @#, read up to the end of its name.
type directive struct {
	name string // empty at the end of the file
	at   place
	rest *exprParser
}

func parseFile(f *file) []statement {
	p := &fileParser{next: place{file: f}}
	if strings.Count(f.text, "\n")+strings.Count(f.text, "@{") > maxSteps/4 {
		p.next.fail("this file has more than %d lines and macros, which is the limit", maxSteps/4)
	}
	body, closer := p.body()
	if closer.name != "" {
		closer.at.fail("@#%s has no @#if or @#for before it", closer.name)
	}
	return body
}

// body reads up to the directive that closes or continues the enclosing one.
func (p *fileParser) body() (body []statement, closer directive) {
	if p.depth++; p.depth > maxNesting {
		p.next.fail("the macros nest more than %d deep", maxNesting)
	}
	defer func() { p.depth-- }()
	for text := p.next.file.text; p.next.offset < len(text); {
		line, _, _ := strings.Cut(text[p.next.offset:], "\n")
		trimmed := strings.TrimLeft(line, " \t")
		if !strings.HasPrefix(trimmed, "@#") {
			body = append(body, textLine(p.next, line)...)
			p.next.offset += len(line) + 1
			continue
		}
		at := p.next.plus(len(line) - len(trimmed))
		rest := newExprParser(at.plus(len("@#")))
		d := directive{strings.ToLower(rest.name()), at, rest}
		switch d.name {
		case "elseif", "else", "endif", "endfor":
			return body, d
		}
		body = append(body, p.directive(d))
	}
	return body, directive{}
}

func textLine(at place, line string) (parts []statement) {
	literal := func(text string, from place) {
		parts = append(parts, func(x *expander) { x.emit(text, from, false) })
	}
	for {
		i := strings.Index(line, "@{")
		if i < 0 {
			literal(line+"\n", at)
			return parts
		}
		literal(line[:i], at)
		open := at.plus(i)
		p := newExprParser(open.plus(len("@{")))
		e := p.expression()
		used := p.at.offset + 1 - at.offset
		if p.token != "}" || used > len(line) {
			p.unexpected(`"}"`)
		}
		parts = append(parts, func(x *expander) { x.emit(x.format(open, e(x)), open, true) })
		line, at = line[used:], at.plus(used)
	}
}

// endLine checks that the directive is over and moves to the next line.
func (p *fileParser) endLine(d directive) {
	d.rest.accept(";")
	if d.rest.token != "" {
		d.rest.unexpected("the end of the line")
	}
	p.skipLine(d)
}

func (p *fileParser) skipLine(d directive) {
	rest, _, _ := strings.Cut(d.at.file.text[d.rest.at.offset:], "\n")
	p.next = d.rest.at.plus(len(rest) + 1)
}

func (p *fileParser) directive(d directive) statement {
	switch d.name {
	case "define":
		return p.define(d)
	case "if", "ifdef", "ifndef":
		return p.conditional(d)
	case "for":
		return p.loop(d)
	case "echo", "echomacrovars", "line":
		p.skipLine(d)
		return func(x *expander) { x.spend(d.at, 1) }
	case "include", "includepath", "error":
	default:
		d.at.fail("unknown macro directive @#%s", d.name)
	}
	argument := d.rest.expression()
	p.endLine(d)
	return func(x *expander) {
		switch text := x.format(d.at, argument(x)); d.name {
		case "include":
			x.include(d.at, text)
		case "includepath":
			x.folders = append(x.folders, resolve(x.folders[0], text))
		default:
			d.at.fail("the file stops itself with @#error: %s", text)
		}
	}
}

func (p *fileParser) define(d directive) statement {
	name := d.rest.name()
	if d.rest.accept("(") {
		f := function{parameters: d.rest.names(")")}
		d.rest.expect("=")
		f.body = d.rest.expression()
		p.endLine(d)
		return func(x *expander) { x.spend(d.at, 1); x.functions[name] = f }
	}
	e := constant(d.at, true)
	if d.rest.accept("=") {
		e = d.rest.expression()
	}
	p.endLine(d)
	return func(x *expander) { x.variables[name] = e(x) }
}

func (p *fileParser) conditional(open directive) statement {
	type branch struct {
		test expression
		body []statement
	}
	var branches []branch
	for d := open; ; {
		b := branch{test: condition(d)}
		p.endLine(d)
		wasElse := d.name == "else"
		b.body, d = p.body()
		branches = append(branches, b)
		if d.name == "endif" {
			p.skipLine(d)
			break
		}
		if wasElse || d.name != "else" && d.name != "elseif" {
			open.at.fail("this @#%s is not closed; add @#endif", open.name)
		}
	}
	return func(x *expander) {
		for _, b := range branches {
			if truth(open.at, b.test(x)) {
				x.run(b.body)
				return
			}
		}
	}
}

func condition(d directive) expression {
	switch d.name {
	case "else":
		return constant(d.at, true)
	case "ifdef", "ifndef":
		name := d.rest.name()
		return func(x *expander) value { return x.defined(d.at, name) == (d.name == "ifdef") }
	}
	return d.rest.expression()
}

func (p *fileParser) loop(d directive) statement {
	each := d.rest.iteration()
	p.endLine(d)
	body, closer := p.body()
	if closer.name != "endfor" {
		d.at.fail("this @#for is not closed; add @#endfor")
	}
	p.skipLine(closer)
	return func(x *expander) { each(x, func(value) { x.run(body) }) }
}
