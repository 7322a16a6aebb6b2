package syntax

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brink/brink/internal/suggest"
	"github.com/brink/brink/model/dsge/internal/macro"
)

// maxNames bounds the declarations of one kind.
const maxNames = 5000

type parser struct {
	text  *macro.Text
	file  *File
	token token // the next one, not yet taken
	last  token
	depth int // of the expression being read
	terms Terms

	matlab   bool
	control  []token     // the MATLAB if, for and while statements that are open
	homotopy []Statement // waiting for the next steady
	stopped  bool
	noted    map[string]bool
	assigned map[string]bool // by MATLAB
}

// Parse reads text up to its first stoch_simul.
func Parse(text *macro.Text) (file *File, err error) {
	defer macro.Catch(&err)
	p := &parser{text: text, noted: map[string]bool{}, assigned: map[string]bool{}, file: &File{Symbols: map[string]Symbol{}, Predetermined: map[string]bool{}}}
	for p.take(); p.token.kind != endToken && !p.stopped; {
		p.statement()
	}
	return p.file, nil
}

func (p *parser) take() token {
	p.last, p.token = p.token, p.peek()
	return p.last
}

func (p *parser) peek() token { return scan(p.text, p.token.end(), p.matlab) }

func (p *parser) accept(text string) bool {
	if !p.token.is(text) {
		return false
	}
	p.take()
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected(`"` + text + `"`)
	}
}

func (p *parser) name() token {
	if p.token.kind != nameToken {
		p.unexpected("a name")
	}
	return p.take()
}

// notScalar abandons the attempt to read a MATLAB statement as arithmetic.
type notScalar struct{}

func (p *parser) fail(at int, format string, args ...any) {
	if p.matlab {
		panic(notScalar{})
	}
	p.text.Fail(at, format, args...)
}

func (p *parser) unexpected(wanted string) {
	if p.token.kind == endToken {
		p.fail(p.last.end(), "expected %s, but the file ends", wanted)
	}
	hint := ""
	if wanted == `";"` && strings.Contains(p.text.Content[p.last.end():p.token.at], "\n") {
		hint = fmt.Sprintf("; is it missing at the end of line %d?", p.text.Position(p.last.at).Line)
	}
	p.fail(p.token.at, "expected %s, not %.40q%s", wanted, p.token.text, hint)
}

// note records a remark, once.
func (p *parser) note(at int, warning bool, text string) {
	if !p.noted[text] {
		p.noted[text] = true
		p.file.Notes = append(p.file.Notes, Note{at, text, warning})
	}
}

func (p *parser) add(s Statement) { p.file.Program = append(p.file.Program, s) }

func (p *parser) statement() {
	t := p.token
	if p.accept(";") {
		return
	}
	kind := p.file.Symbols[t.text].Kind
	if t.kind == nameToken && (kind == Undeclared || !p.peek().is("=")) && p.command() {
		return
	}
	switch {
	case kind == Undeclared:
		p.matlabLine()
	case p.peek().is("."): // name.prior(...) and the like, for estimation
		p.skipStatement()
	default:
		a := p.assignment()
		if kind != Parameter {
			p.fail(t.at, "%q is a %v, so it cannot be assigned here; give it a value in initval or steady_state_model", t.text, kind)
		}
		a.Target = Parameters | Workspace
		p.add(a)
	}
}

func (p *parser) assignment() Assignment {
	name := p.name()
	p.expect("=")
	a := Assignment{At: name.at, Name: name.text, Value: p.controlled(p.expression())}
	p.expect(";")
	return a
}

// controlled hides a value that is set under MATLAB's control flow.
func (p *parser) controlled(e *Expr) *Expr {
	if len(p.control) == 0 {
		return e
	}
	return &Expr{At: e.At, Form: Opaque, Text: fmt.Sprintf("is set inside a MATLAB %q", p.control[len(p.control)-1].text)}
}

// declarations reads the names after var, varexo or parameters.
func (p *parser) declarations(kind Kind, list *[]Declaration) {
	if p.token.is("(") {
		p.fail(p.token.at, "options of a declaration, such as a deflator or log, are not supported; write the model in stationary variables")
	}
	for !p.accept(";") {
		if p.token.kind != nameToken {
			p.unexpected(`a name or ";"`)
		}
		name := p.take()
		if slices.Contains([]string{"var", "varexo", "parameters", "model"}, name.text) {
			p.fail(name.at, "expected \";\" to end the declaration before %q", name.text)
		}
		d := Declaration{At: name.at, Name: name.text}
		if p.token.kind == texToken {
			p.take() // reports cannot typeset it
		}
		if p.accept("(") {
			d.LongName = p.tags(")")["long_name"]
		}
		p.accept(",")
		p.declare(kind, list, d)
	}
}

func (p *parser) declare(kind Kind, list *[]Declaration, d Declaration) {
	switch earlier := p.file.Symbols[d.Name].Kind; {
	case earlier == kind:
	case earlier != Undeclared:
		p.fail(d.At, "%q is already declared as a %v", d.Name, earlier)
	case len(*list) == maxNames:
		p.fail(d.At, "there are more than %d %vs, which is the limit", maxNames, kind)
	default:
		p.file.Symbols[d.Name] = Symbol{kind, len(*list)}
		*list = append(*list, d)
	}
}

// tags reads key='text' pairs and bare keys, and the closing bracket.
func (p *parser) tags(closer string) map[string]string {
	tags := map[string]string{}
	for more := true; more; more = p.accept(",") {
		key := strings.ToLower(p.name().text)
		if tags[key] = ""; p.accept("=") {
			if p.token.kind != stringToken {
				p.unexpected("text in quotes")
			}
			tags[key] = p.take().label()
		}
	}
	p.expect(closer)
	return tags
}

// declared reads a name that must be of one of the given kinds.
func (p *parser) declared(kinds ...Kind) Symbol {
	t := p.name()
	s := p.file.Symbols[t.text]
	if s.Kind == Undeclared {
		p.fail(t.at, "%s", p.file.Undeclared(t.text))
	}
	if !slices.Contains(kinds, s.Kind) {
		p.fail(t.at, "%q is a %v, but a %v is needed here", t.text, s.Kind, kinds[0])
	}
	return s
}

// Undeclared words the error for a name that the file does not declare.
func (f *File) Undeclared(name string) string {
	var known []string
	for _, d := range slices.Concat(f.Variables, f.Shocks, f.Parameters) {
		known = append(known, d.Name[:min(len(d.Name), 100)])
	}
	if near := suggest.Nearest(name[:min(len(name), 100)], known); near != "" {
		return fmt.Sprintf("%.100q is not declared; did you mean %q?", name, near)
	}
	return fmt.Sprintf("%.100q is not declared; add it to var, varexo or parameters", name)
}

// options reads any bracketed options without judging them, and maps each name
// to the first token of its value.
func (p *parser) options() map[string]string {
	options := map[string]string{}
	if !p.accept("(") {
		return options
	}
	for depth := 1; depth > 0; {
		if p.token.kind == endToken {
			p.unexpected(`")"`)
		}
		switch t := p.take(); {
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		case t.kind == nameToken && p.accept("="):
			options[strings.ToLower(t.text)] = p.token.text
		case t.kind == nameToken:
			options[strings.ToLower(t.text)] = ""
		}
	}
	return options
}

// structural keywords start the statements that the answer depends on.
var structural = words("varexo parameters predetermined_variables model steady_state_model initval shocks steady stoch_simul")

func (p *parser) atStructural() bool {
	return structural[strings.ToLower(p.token.text)] && p.file.Symbols[p.token.text].Kind == Undeclared
}

// skipStatement passes everything up to the next semicolon outside brackets. It
// does not let a missing ";" or "end;" swallow a statement that matters.
func (p *parser) skipStatement() {
	for first := p.token; !p.accept(";") && p.token.kind != endToken; {
		switch {
		case p.atStructural():
			p.unexpected(`";" or "end;"`)
		case p.file.Symbols[p.token.text].Kind == Parameter && p.token != first && p.peek().is("="):
			p.unexpected(`";"`)
		case p.token.is("("):
			p.options()
		default:
			p.take()
		}
	}
}
