package macro

import (
	"regexp"
	"strings"
)

// exprParser reads the tokens and expressions of one directive or @{...}.
type exprParser struct {
	token string // empty at the end of the line
	at    place  // of the token
	depth int
}

func newExprParser(at place) *exprParser {
	p := &exprParser{at: at}
	p.advance()
	return p
}

// nextToken skips blanks and the \\ that continues a line, and captures a
// comment, name, number, string or operator.
var nextToken = regexp.MustCompile(`^(?:[ \t]|\\\\[ \t]*(?://.*)?\n)*(//|[A-Za-z_]\w*|(?:\d+\.?\d*|\.\d+)(?:[eEdD][-+]?\d+)?|"[^"\n]*"|[=!<>]=|&&|\|\||.|)`)

func (p *exprParser) advance() {
	p.at.offset += len(p.token)
	rest := p.at.file.text[p.at.offset:]
	m := nextToken.FindStringSubmatchIndex(rest)
	p.at.offset += m[2]
	if p.token = rest[m[2]:m[3]]; p.token == "//" || p.token == "%" {
		p.token = ""
	}
}

func (p *exprParser) accept(token string) bool {
	if !strings.EqualFold(p.token, token) {
		return false
	}
	p.advance()
	return true
}

func (p *exprParser) expect(token string) {
	if !p.accept(token) {
		p.unexpected(`"` + token + `"`)
	}
}

func (p *exprParser) unexpected(wanted string) {
	if p.token == "" {
		p.at.fail("expected %s in this macro, but the line ends", wanted)
	}
	p.at.fail("expected %s in this macro, not %.40q", wanted, p.token)
}

func (p *exprParser) atName() bool {
	return p.token != "" && (p.token[0] == '_' || 'a' <= p.token[0]|0x20 && p.token[0]|0x20 <= 'z')
}

func (p *exprParser) name() string {
	name := p.token
	if !p.atName() {
		p.unexpected("a name")
	}
	p.advance()
	return name
}

// list reads items separated by commas, and the closing bracket.
func (p *exprParser) list(closer string, item func()) {
	for !p.accept(closer) {
		if item(); p.token != closer && !p.accept(",") {
			p.unexpected(`"," or "` + closer + `"`)
		}
	}
}

func (p *exprParser) names(closer string) (names []string) {
	p.list(closer, func() { names = append(names, p.name()) })
	return names
}
