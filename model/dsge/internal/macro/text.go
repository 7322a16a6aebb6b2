package macro

import (
	"fmt"
	"sort"
	"strings"
	"unicode/utf8"
)

// Position is a place in one of the user's files. Lines and columns count from 1.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

// Error is a fault at a known place in a model file.
type Error struct {
	Position
	Message string
}

func (e *Error) Error() string { return e.String() + ": " + e.Message }

type file struct{ name, text string }

// place is a position whose line has not been counted yet.
type place struct {
	file   *file
	offset int
}

func (p place) plus(n int) place { return place{p.file, p.offset + n} }

func (p place) position() Position {
	before := p.file.text[:min(p.offset, len(p.file.text))]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return Position{p.file.name, strings.Count(before, "\n") + 1, utf8.RuneCountInString(line) + 1}
}

// fail abandons the expansion; [Catch] turns it into an error.
func (p place) fail(format string, args ...any) {
	panic(&Error{p.position(), fmt.Sprintf(format, args...)})
}

// A span says where the expanded text from start onwards came from.
type span struct {
	start    int
	from     place
	computed bool // the value of @{...}, all of which is blamed on its opening
}

// Text is a model with its macros expanded. It remembers the origin of each byte.
type Text struct {
	Content string
	spans   []span
}

// Position traces an offset in Content back through includes and macros.
func (t *Text) Position(offset int) Position {
	s := t.spans[sort.Search(len(t.spans), func(i int) bool { return t.spans[i].start > offset })-1]
	if s.computed {
		return s.from.position()
	}
	return s.from.plus(offset - s.start).position()
}

// Fail abandons the reading of the text with an [Error] at offset. It spares
// recursive readers an error result at every level. The reader's entry point
// must defer [Catch].
func (t *Text) Fail(offset int, format string, args ...any) {
	panic(&Error{t.Position(offset), fmt.Sprintf(format, args...)})
}

// Catch, when deferred, stores the error of a [Text.Fail] in err.
func Catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case *Error:
		*err = r
	default:
		panic(r)
	}
}
