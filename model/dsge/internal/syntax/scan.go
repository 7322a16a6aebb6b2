package syntax

import (
	"strings"
	"unicode/utf8"

	"github.com/brink/brink/model/dsge/internal/macro"
)

type tokenKind int

const (
	endToken tokenKind = iota // of the file, or of a MATLAB line
	nameToken
	numberToken
	stringToken // with its quotes
	texToken    // with its dollars
	symbolToken
)

type token struct {
	kind tokenKind
	at   int
	text string
}

func (t token) end() int { return t.at + len(t.text) }

// is compares with a symbol or keyword. Keywords ignore case.
func (t token) is(text string) bool {
	return len(t.text) == len(text) && strings.EqualFold(t.text, text)
}

// label is the text between a token's quotes.
func (t token) label() string { return strings.ToValidUTF8(t.text[1:len(t.text)-1], "\uFFFD") }

// scan returns the first token at or after offset. In MATLAB a line's end is a
// token, and a quote straight after a value is a transpose.
func scan(text *macro.Text, offset int, matlab bool) token {
	at := skipBlanks(text, offset, matlab)
	rest := text.Content[at:]
	take := func(kind tokenKind, n int) token { return token{kind, at, rest[:n]} }
	if rest == "" || rest[0] == '\n' {
		return take(endToken, 0)
	}
	switch c := rest[0]; {
	case isLetter(c):
		return take(nameToken, span(rest, 0, isWordByte))
	case isDigit(c) || c == '.' && len(rest) > 1 && isDigit(rest[1]):
		return take(numberToken, numberLength(rest))
	case c == '\'' && matlab && at > 0 && endsValue(text.Content[at-1]):
	case c == '\'' || c == '"':
		n := span(rest, 1, func(b byte) bool { return b != c && (b != '\n' || !matlab) })
		if n < len(rest) && rest[n] == c {
			return take(stringToken, n+1)
		}
	case c == '$' && !matlab:
		if n := strings.IndexByte(rest[1:], c); n >= 0 {
			return take(texToken, n+2)
		}
	case len(rest) > 1 && rest[1] == '=' && strings.IndexByte("<>=!~", c) >= 0:
		return take(symbolToken, 2)
	case matlab && c == '.' && len(rest) > 1 && strings.IndexByte("*/^", rest[1]) >= 0:
		return token{symbolToken, at + 1, rest[1:2]} // the same operator, on scalars
	}
	_, n := utf8.DecodeRuneInString(rest)
	return take(symbolToken, n)
}

// skipBlanks passes spaces, comments and MATLAB's "..." continuation.
func skipBlanks(text *macro.Text, at int, matlab bool) int {
	s := text.Content
	lineEnd := func() int { return span(s, at, func(b byte) bool { return b != '\n' }) }
	for at < len(s) {
		switch c, rest := s[at], s[at:]; {
		case c == '\n' && matlab:
			return at
		case c == ' ' || '\t' <= c && c <= '\r':
			at++
		case strings.HasPrefix(rest, "\u00a0"): // a space pasted from a document
			at += len("\u00a0")
		case c == '%' || strings.HasPrefix(rest, "//") || c == '#' && matlab: // the last is Octave's
			at = lineEnd()
		case strings.HasPrefix(rest, "..."):
			at = min(lineEnd()+1, len(s))
		case strings.HasPrefix(rest, "/*"):
			n := strings.Index(rest[2:], "*/")
			if n < 0 {
				text.Fail(at, "this comment is not closed; add */")
			}
			at += n + 4
		default:
			return at
		}
	}
	return at
}

func numberLength(s string) int {
	n := span(s, 0, isDigit)
	if n < len(s) && s[n] == '.' && !strings.HasPrefix(s[n:], "...") {
		n = span(s, n+1, isDigit)
	}
	if n+1 < len(s) && strings.IndexByte("eEdD", s[n]) >= 0 {
		digits := n + 1
		if s[digits] == '+' || s[digits] == '-' {
			digits++
		}
		if end := span(s, digits, isDigit); end > digits {
			return end
		}
	}
	return n
}

func span(s string, from int, in func(byte) bool) int {
	for from < len(s) && in(s[from]) {
		from++
	}
	return from
}

func isLetter(c byte) bool   { return c == '_' || 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isWordByte(c byte) bool { return isLetter(c) || isDigit(c) }
func endsValue(c byte) bool  { return isWordByte(c) || strings.IndexByte(")]}.", c) >= 0 }
