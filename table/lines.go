package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns r as UTF-8. An empty name means UTF-8, or UTF-16 with a byte
// order mark; reading other bytes then fails with [encoding.ErrInvalidUTF8].
func Decode(r io.Reader, name string) (io.Reader, error) {
	return decode(r, name, encoding.UTF8Validator)
}

func decode(r io.Reader, name string, decoder transform.Transformer) (io.Reader, error) {
	if name != "" {
		named, err := htmlindex.Get(name)
		if err != nil {
			return nil, fmt.Errorf("unknown encoding %q; give a name such as windows-1252, latin2, shift_jis or utf-16le", name)
		}
		decoder = named.NewDecoder()
	}
	return transform.NewReader(r, unicode.BOMOverride(decoder)), nil
}

// line is one line of the source, or several if a quoted cell spans them.
type line struct {
	text         []byte
	number       int
	unterminated bool
}

// lineReader yields lines whichever way they end. A line's text lasts until the next.
type lineReader struct {
	scanner      *bufio.Scanner
	number       int
	unterminated bool
	joined       []byte
	err          error
	// shortcut, if set, takes whole lines from the start of the text, the first of which
	// has the given number. It is offered none that lie inside a quoted cell.
	shortcut func(text []byte, number int) (length, lines int)
	quoted   bool
	searched int // bytes of the next line that are known not to end it
}

func newLineReader(r io.Reader) *lineReader {
	lines := &lineReader{scanner: bufio.NewScanner(r)}
	lines.scanner.Buffer(make([]byte, 8<<10), maxLineBytes)
	lines.scanner.Split(lines.split)
	return lines
}

func (r *lineReader) split(data []byte, atEOF bool) (advance int, token []byte, err error) {
	var taken, lines int
	if r.shortcut != nil && !r.quoted && r.searched == 0 {
		taken, lines = r.shortcut(data, r.number)
		r.number += lines
	}
	if advance, token = r.cutLine(data[taken:], atEOF); advance > 0 {
		r.searched = 0
	}
	return taken + advance, token, nil
}

func (r *lineReader) cutLine(data []byte, atEOF bool) (advance int, token []byte) {
	// A short window keeps the search for "\n" from crossing all of a file that has only "\r".
	for start := r.searched; start < len(data); start += 512 {
		r.searched = start
		window := data[start:min(start+512, len(data))]
		feed := bytes.IndexByte(window, '\n')
		if feed >= 0 {
			window = window[:feed]
		}
		if i := bytes.IndexByte(window, '\r'); i >= 0 {
			rest := bytes.TrimLeft(data[start+i:], "\r")
			switch {
			case len(rest) == 0 && !atEOF:
				return 0, nil
			case len(rest) > 0 && rest[0] == '\n': // Python on Windows can write "\r\r\n"
				return len(data) - len(rest) + 1, data[:start+i]
			}
			return start + i + 1, data[:start+i]
		}
		if feed >= 0 {
			return start + feed + 1, data[:start+feed]
		}
	}
	if atEOF && len(data) > 0 {
		r.unterminated = true
		return len(data), data
	}
	return 0, nil
}

// next returns false at the end of the source, or with r.err set.
func (r *lineReader) next() (line, bool) {
	if r.err != nil || !r.scan() {
		return line{}, false
	}
	l := line{text: r.scanner.Bytes(), number: r.number}
	if bytes.IndexByte(l.text, '"') >= 0 && !isComment(l.text) && endsInQuotes(l.text, false) {
		r.joined, r.quoted = append(r.joined[:0], l.text...), true
		for open := true; open; open = endsInQuotes(r.scanner.Bytes(), true) {
			if len(r.joined) > maxLineBytes || !r.scan() {
				if r.err == nil {
					r.number, r.err = l.number, fmt.Errorf("a quotation mark is never closed; close it, unless %w", ErrTruncated)
				}
				return line{}, false
			}
			r.joined = append(append(r.joined, ' '), r.scanner.Bytes()...)
		}
		l.text, r.quoted = r.joined, false
	}
	l.unterminated = r.unterminated
	return l, true
}

func (r *lineReader) scan() bool {
	r.number++
	more := r.scanner.Scan()
	err := r.scanner.Err()
	switch text := r.scanner.Bytes(); {
	case errors.Is(err, bufio.ErrTooLong):
		r.err = fmt.Errorf("%w: a line is longer than %d MB", ErrTooLarge, maxLineBytes>>20)
	case err != nil && (!more || r.unterminated):
		r.err = err
	case !utf8.Valid(text):
		r.err = errors.New("the text is not UTF-8; name its encoding, as in --encoding windows-1252, or save a spreadsheet as CSV")
	case bytes.IndexByte(text, 0) >= 0:
		r.err = errors.New("this is not text; save a spreadsheet as CSV, or name the encoding, as in --encoding utf-16le")
	default:
		return more
	}
	return false
}

// endsInQuotes reports whether text ends inside a quoted cell. A mark in the
// middle of a cell, as in 5", opens nothing.
func endsInQuotes(text []byte, open bool) bool {
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] != '"':
		case !open:
			open = i == 0 || bytes.IndexByte(separators, text[i-1]) >= 0
		case i+1 < len(text) && text[i+1] == '"':
			i++
		default:
			open = false
		}
	}
	return open
}

// isComment spares a spreadsheet's "#N/A", "#DIV/0!" and "#NUM!", which are cells.
func isComment(text []byte) bool {
	text = trim(text)
	if len(text) == 0 || text[0] != '#' {
		return false
	}
	for _, fault := range []string{"#N/A", "#DIV/0!", "#NUM!", "#VALUE!", "#REF!", "#NAME?"} {
		if bytes.HasPrefix(text, []byte(fault)) {
			return false
		}
	}
	return true
}
