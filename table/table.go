// Package table reads tables as simulators print them and as people save them.
//
// [Read] finds the separator, the header and the decimal mark by itself. Where a
// table could mean two things, it returns an error that names the choice.
// [Table.Sweep] groups a long table into runs, and [Table.Series] takes measured
// series from one.
package table

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/brink/brink/internal/suggest"
)

// Limits on a table, far above real use.
const (
	maxCells     = 20_000_000 // of 8 bytes each
	maxRows      = 4_000_000  // grouping them takes some 200 bytes each
	maxRuns      = 1_000_000
	maxColumns   = 100_000
	maxLineBytes = 4 << 20
	maxTextBytes = 128 << 20 // of distinct cells that are not numbers
)

// Causes that an error from [Read] may wrap.
var (
	ErrEmpty     = errors.New("no table of numbers was found")
	ErrTruncated = errors.New("the last row is cut short")
	ErrTooLarge  = errors.New("the table is too large")
)

// Options say how to read a table. The zero value suits most.
type Options struct {
	Name     string // the source, as errors should call it
	Encoding string // such as "windows-1252"; empty is UTF-8, or UTF-16 with a byte order mark
	Decimal  string // "." or ","; empty works it out from the numbers
	// Names are given to the first columns of a table that has no header.
	// Columns without a name are called "1", "2" and so on.
	Names   []string
	MaxRows int // more rows give ErrTooLarge; zero leaves the usual limits
	Rows    int // the number expected, which saves growing the columns
	// Keep, if set, picks the columns that are wanted. The others have only a Name.
	Keep func(name string) bool
	// Enough, if set, is shown the table each time that it has doubled, and ends the
	// reading by returning true.
	Enough func(*Table) bool
}

// Table is a set of columns of equal length.
type Table struct {
	Name    string
	Columns []Column
	Rows    int
	Header  bool // the table named its columns itself
	// Unterminated is set when no line break follows the last row. Editors save
	// files so, but from a program it can mean that the last number is cut short.
	Unterminated bool

	title  excerpt     // the line above a table without a header
	jumps  []jump      // rows that do not stand on the line after the row before
	blanks map[int]int // how many rows of empty cells stand before a row
}

// Kind is what a column holds.
type Kind int

// The kinds of column.
const (
	Empty  Kind = iota // nothing but gaps
	Number             // numbers
	Switch             // true and false, as 1 and 0
	Text               // words or dates, as indices into Levels
)

// Column is one column of a table.
type Column struct {
	Name   string
	Kind   Kind
	Values []float64 // one per row; NaN is a gap
	Levels []string  // the distinct cells of a Text column, in order of appearance

	unread  *excerpt // the first cell that is not a number
	dropped bool
	asWords *Column // faulty numbers, such as AR(1) and AR(2), that are few enough to be labels
}

// excerpt is a piece of the source, kept for a message.
type excerpt struct {
	line int
	text string
}

func quote(line int, text []byte) *excerpt {
	const longest = 60
	if len(text) > longest {
		return &excerpt{line, strings.ToValidUTF8(string(text[:longest]), "") + "…"}
	}
	return &excerpt{line, string(text)}
}

type jump struct{ row, line int }

// Names lists the columns.
func (t *Table) Names() []string {
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return names
}

// Column finds a column by its name, else by its name in another letter case,
// else by its position from 1.
func (t *Table) Column(name string) (*Column, error) {
	i, err := t.index(name)
	if err != nil {
		return nil, err
	}
	return &t.Columns[i], nil
}

func (t *Table) index(name string) (int, error) {
	for _, same := range []func(Column) bool{
		func(c Column) bool { return c.Name == name },
		func(c Column) bool { return strings.EqualFold(c.Name, name) },
	} {
		if i := slices.IndexFunc(t.Columns, same); i >= 0 {
			if j := slices.IndexFunc(t.Columns[i+1:], same); j >= 0 {
				return 0, t.errorf(0, "columns %d and %d are both called %q; rename one, or give its position", i+1, i+j+2, name)
			}
			return i, nil
		}
	}
	if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= len(t.Columns) {
		return n - 1, nil
	}
	switch {
	case t.Header:
		return 0, t.errorf(0, "%w", suggest.Unknown("column", name, t.Names()))
	case t.title.line > 0:
		return 0, t.errorf(t.title.line, "there is no column %q: %q is not a header, as it does not have the %d cells of the rows below it",
			name, t.title.text, len(t.Columns))
	}
	return 0, t.errorf(0, "the table has no header: %w", suggest.Unknown("column", name, t.Names()))
}

// Numbers returns the values of one of the table's columns, with NaN for gaps. Its
// error points at the first cell that is not a number.
func (t *Table) Numbers(c *Column) ([]float64, error) {
	if c.unread != nil {
		return nil, t.errorf(c.unread.line, "%q in column %q is not a number; %s, or leave it empty for a gap", c.unread.text, c.Name, mend(c.unread.text))
	}
	return c.Values, nil
}

// Line is the line of the source, from 1, on which a row stands.
func (t *Table) Line(row int) int {
	i := sort.Search(len(t.jumps), func(i int) bool { return t.jumps[i].row > row })
	if i == 0 {
		return 0
	}
	return t.jumps[i-1].line + row - t.jumps[i-1].row
}

// Error is a fault in a table.
type Error struct {
	Name string
	Line int // from 1; zero when the fault has no one place
	Err  error
}

func (e *Error) Error() string {
	switch {
	case e.Name != "" && e.Line > 0:
		return fmt.Sprintf("%s:%d: %v", e.Name, e.Line, e.Err)
	case e.Name != "":
		return fmt.Sprintf("%s: %v", e.Name, e.Err)
	case e.Line > 0:
		return fmt.Sprintf("line %d: %v", e.Line, e.Err)
	}
	return e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

func (t *Table) errorf(line int, format string, args ...any) error {
	return &Error{Name: t.Name, Line: line, Err: fmt.Errorf(format, args...)}
}
