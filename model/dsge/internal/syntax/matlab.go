package syntax

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// MATLAB is never run. Scalar assignments are read as arithmetic. Of any other
// statement the parser records what it could have changed, so that no stale
// value is used.

var (
	opensControl  = words("if for parfor while switch try function")
	closesControl = words("end endif endfor endwhile endswitch end_try_catch endfunction")
	// harmless statements show, save or arrange things, and change no value.
	harmless = words(`else elseif case otherwise catch break continue close clc clf cla home warning addpath rmpath path cd
		mkdir delete copyfile movefile save diary format more echo pause tic toc global pkg dbstop beep profile assert
		disp display fprintf sprintf printf fclose fflush skipline dyntable table rng rand randn set_dynare_seed
		figure plot subplot title xlabel ylabel legend hold grid axis xlim ylim set print saveas drawnow bar hist
		who whos isnan find dynare_version writetable writematrix xlswrite csvwrite dlmwrite`)
	// evaluators run text as code, wherever they stand in a statement.
	evaluators = words("eval evalc evalin assignin feval run")
)

const everything = Workspace | Parameters | ShockSizes

// matlabLine reads from the next token to the end of its line.
func (p *parser) matlabLine() {
	p.matlab = true
	for p.token = scan(p.text, p.token.at, true); p.token.kind != endToken && !p.stopped; {
		if p.accept(";") || p.accept(",") || p.scalarStatement() {
			continue
		}
		p.otherStatement(p.statementTokens())
	}
	p.matlab = false
	p.token = scan(p.text, p.token.at, false)
}

func (p *parser) verbatim() {
	at := p.last.at
	p.expect(";")
	for !p.stopped && (!p.token.is("end") || !p.peek().is(";")) {
		if p.token.kind == endToken {
			p.fail(at, "this verbatim block is not closed; add \"end;\"")
		}
		p.matlabLine()
	}
	p.take()
}

// scalarStatement reads name = scalar or set_param_value('name', scalar), or
// reads nothing and returns false.
func (p *parser) scalarStatement() (ok bool) {
	start := p.token
	defer func() {
		if r := recover(); r == (notScalar{}) {
			p.token = start
		} else if r != nil {
			panic(r)
		}
	}()
	a := Assignment{At: start.at, Name: start.text, Target: Workspace, MATLAB: true}
	if p.accept("set_param_value") {
		p.expect("(")
		if p.token.kind != stringToken {
			p.unexpected("a name in quotes")
		}
		a.Name, a.Target = p.take().label(), Parameters|Workspace
		p.expect(",")
		a.Value = p.expression()
		p.expect(")")
	} else if start.kind == nameToken && start.text != "M_" && p.peek().is("=") {
		p.take()
		p.take()
		a.Value = p.expression()
	}
	if a.Value == nil || p.token.kind != endToken && !p.token.is(";") && !p.token.is(",") || evaluates(a.Value) {
		p.unexpected("the end of the statement")
	}
	p.assignFromMATLAB(a)
	return true
}

func evaluates(e *Expr) bool {
	return e.Form == Call && evaluators[e.Text] || slices.ContainsFunc(e.Args, evaluates)
}

func (p *parser) assignFromMATLAB(a Assignment) {
	isParameter := p.file.Symbols[a.Name].Kind == Parameter
	if a.Target&Parameters != 0 && !isParameter {
		p.text.Fail(a.At, "set_param_value needs a parameter, and %q is not one", a.Name)
	}
	if a.Target == Workspace && isParameter {
		p.note(a.At, true, fmt.Sprintf("this line is MATLAB, so as in Dynare it leaves the parameter %q unchanged; put the assignment on a line of its own", a.Name))
	}
	a.Value = p.controlled(a.Value)
	p.assigned[a.Name] = true
	p.add(a)
}

// statementTokens takes one statement. Square and curly brackets carry it over
// the ends of lines.
func (p *parser) statementTokens() (tokens []token) {
	round, square := 0, 0
	for {
		switch t := p.token; {
		case t.kind == endToken && square > 0:
			if p.token = scan(p.text, min(t.at+1, len(p.text.Content)), true); t.at == len(p.text.Content) {
				p.text.Fail(tokens[0].at, "a bracket in this MATLAB statement is not closed")
			}
			continue
		case t.kind == endToken, round+square <= 0 && (t.is(";") || t.is(",")):
			return tokens
		case t.is("("):
			round++
		case t.is(")"):
			round--
		case t.is("["), t.is("{"):
			square++
		case t.is("]"), t.is("}"):
			square--
		}
		tokens = append(tokens, p.take())
		if first := tokens[0].text; first == "else" || first == "try" || first == "otherwise" {
			return tokens // another statement may follow with no separator
		}
	}
}

func (p *parser) otherStatement(tokens []token) {
	first := tokens[0]
	equals := assignmentSign(tokens)
	forget := func(target Target, reason string) { p.add(Forget{first.at, target, reason}) }
	switch {
	case slices.ContainsFunc(tokens, func(t token) bool { return evaluators[t.text] && p.file.Symbols[t.text].Kind == Undeclared }):
		forget(everything, "may be changed by MATLAB code that is built from text")
	case first.text == "set_param_value" && len(tokens) > 3 && tokens[2].kind == stringToken && tokens[3].is(","):
		p.hide(first.at, tokens[2].label(), Parameters|Workspace)
	case opensControl[first.text]:
		p.control = append(p.control, first)
		p.hideAssigned(tokens[1:])
		if len(tokens) > 1 && tokens[len(tokens)-1].is("end") {
			p.control = p.control[:len(p.control)-1]
		}
	case closesControl[first.text]:
		p.control = p.control[:max(len(p.control)-1, 0)]
	case first.text == "elseif" || first.text == "case":
		p.hideAssigned(tokens[1:])
	case first.text == "error" && len(p.control) == 0:
		p.text.Fail(first.at, "the file stops itself here with a MATLAB error")
	case first.text == "return" && len(p.control) == 0:
		p.note(first.at, true, "the file is read only as far as this return")
		p.stopped = true
	case equals >= 0 && first.kind != nameToken && !first.is("[") && !first.is("!"):
		p.text.Fail(first.at, "a statement cannot start with %+.40q; remove it, or make the line a comment", first.text)
	case equals > 0:
		p.otherAssignment(tokens[:equals], tokens[len(tokens)-1])
	case first.text == "load":
		if forget(Workspace, "may come from this load"); slices.ContainsFunc(tokens, func(t token) bool { return t.text == "M_" }) {
			forget(everything, "may come from this load")
		}
		p.note(first.at, true, "load is not run")
	case first.text == "clear" || first.text == "clearvars":
		p.clear(tokens)
	case harmless[first.text] || first.text == "error" || first.text == "return" || first.kind != nameToken:
		p.note(first.at, false, "skipped MATLAB that changes no value")
	default:
		p.add(p.unknownCode(tokens))
	}
}

// assignmentSign finds the "=" outside brackets, or the end of Octave's ++ or --.
func assignmentSign(tokens []token) int {
	depth := 0
	for i, t := range tokens {
		switch {
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		case t.is("=") && depth == 0, i == 2 && len(tokens) == 3 && (t.is("+") || t.is("-")) && tokens[1].text == t.text:
			return i
		}
	}
	return -1
}

// unknownCode handles a statement that shows a value, or calls a script or function.
func (p *parser) unknownCode(tokens []token) Forget {
	first := tokens[0]
	shown := len(tokens) > 1 && tokens[1].kind == symbolToken && !tokens[1].is("(") || strings.HasSuffix(first.text, "_")
	if shown || p.assigned[first.text] || p.file.Symbols[first.text].Kind != Undeclared {
		return Forget{}
	}
	for keyword := range structural {
		if len(keyword) > 5 && len(first.text) <= len(keyword)+1 && levenshtein.ComputeDistance(strings.ToLower(first.text), keyword) == 1 {
			p.text.Fail(first.at, "%q is not a Dynare command; did you mean %q?", first.text, keyword)
		}
	}
	p.note(first.at, true, fmt.Sprintf("%.40q is not a Dynare command, and MATLAB is not run", first.text))
	return Forget{first.at, everything, fmt.Sprintf("may be changed by the MATLAB call %.40q", first.text)}
}

func (p *parser) clear(tokens []token) {
	if len(tokens) == 1 || slices.ContainsFunc(tokens, func(t token) bool { return t.kind != nameToken || t.is("all") }) {
		p.add(Forget{tokens[0].at, Workspace, "is cleared here"})
		return
	}
	for _, t := range tokens[1:] {
		p.add(Assignment{At: t.at, Name: t.text, Target: Workspace, Value: &Expr{At: t.at, Form: Opaque, Text: "is cleared here"}})
	}
}

func (p *parser) hide(at int, name string, target Target) {
	p.assignFromMATLAB(Assignment{At: at, Name: name, Target: target, Value: &Expr{At: at, Form: Opaque, Text: "comes from MATLAB code other than scalar arithmetic"}})
}

// hideAssigned handles what follows a control keyword: a loop's variable, or a
// statement with no separator before it.
func (p *parser) hideAssigned(tokens []token) {
	lastEquals := len(tokens) - 1
	for lastEquals > 0 && !tokens[lastEquals].is("=") {
		lastEquals--
	}
	for i, t := range tokens {
		switch {
		case t.text == "set_param_value" || t.text == "load" || t.text == "M_" && i < lastEquals && i > 2:
			p.add(Forget{t.at, everything, "may be changed inside MATLAB control flow"})
		case i > 0 && t.is("=") && tokens[i-1].kind == nameToken:
			p.hide(t.at, tokens[i-1].text, Workspace)
		}
	}
}

// otherAssignment is given the left side and the last token of an assignment that is not scalar.
func (p *parser) otherAssignment(left []token, value token) {
	for i, t := range left {
		if t.kind != nameToken || i > 0 && (!left[0].is("[") || left[i-1].is(".")) {
			continue
		}
		field := ""
		if i+2 < len(left) && left[i+1].is(".") {
			field = left[i+2].text
		}
		target := map[string]Target{
			"M_.": Parameters | ShockSizes, "M_.params": Parameters, "M_.Sigma_e": ShockSizes, "Sigma_e.": ShockSizes,
			"oo_.steady_state": StartingValues, "oo_.exo_steady_state": StartingValues,
		}[t.text+"."+field]
		switch {
		case target != 0:
			p.add(Forget{t.at, target, "is written directly by MATLAB code"})
		case t.text == "options_" && words(answerChangingOptions)[field]:
			p.ignoreOption(t.at, field)
		case t.text == "options_" && (field == "diffuse_filter" || left[len(left)-1].is("nocheck")) && value.text != "0" && value.text != "false":
			p.trustSteadyState(t.at)
		case t.text == "options_":
			p.note(t.at, false, "skipped MATLAB that changes no value")
		default:
			p.hide(t.at, t.text, Workspace)
		}
	}
}
