package table

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
)

// The layout is judged from the start of the source: up to sampleRows lines that
// look like rows, and whatever stands above them.
const (
	sampleRows  = 16
	sampleLines = 2000
	sampleBytes = 2 * MaxLineBytes
)

// ReadFile reads the table in the named file.
func ReadFile(path string, opts Options) (*Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	if opts.Name == "" {
		opts.Name = path
	}
	return Read(file, opts)
}

// Read reads a table from r, in memory that grows only with the cells it keeps.
// Titles, lines that start with #, empty rows and words after the last row are
// left out. A fault in the source is an [*Error], at which reading stops.
func Read(r io.Reader, opts Options) (*Table, error) {
	if opts.Decimal != "" && opts.Decimal != "." && opts.Decimal != "," {
		return nil, fmt.Errorf(`the decimal mark is %q; it must be "." or ","`, opts.Decimal)
	}
	text, err := Decode(r, opts.Encoding)
	if err != nil {
		return nil, err
	}
	t := &Table{Name: opts.Name}
	lines := newLineReader(text)
	sample := takeSample(lines)
	if lines.err != nil {
		return nil, t.errorf(lines.number, "%w", lines.err)
	}
	found, fault := findLayout(sample, opts)
	if fault != nil {
		fault.Name = opts.Name
		return nil, fault
	}
	b, err := newBuilder(t, found, opts)
	if err != nil {
		return nil, err
	}
	for _, l := range sample[found.first:] {
		if err := b.add(l); err != nil {
			return nil, err
		}
	}
	for l, ok := lines.next(); ok; l, ok = lines.next() {
		if err := b.add(l); err != nil {
			return nil, err
		}
	}
	if lines.err != nil {
		return nil, t.errorf(lines.number, "%w", lines.err)
	}
	if err := b.finish(); err != nil {
		return nil, err
	}
	return t, nil
}

func takeSample(lines *lineReader) (sample []line) {
	for rows, size := 0, 0; rows < sampleRows && len(sample) < sampleLines && size < sampleBytes; {
		l, ok := lines.next()
		if !ok {
			break
		}
		l.text = bytes.Clone(l.text)
		sample, size = append(sample, l), size+len(l.text)
		if hasCells(l) && mostlyDigits(l.text) {
			rows++
		}
	}
	return sample
}

func mostlyDigits(text []byte) bool {
	balance := 0
	for _, b := range text {
		if b-'0' <= 9 {
			balance++
		} else if b >= 'A' && b != '|' {
			balance--
		}
	}
	return balance > 0
}

// builder adds rows to a table.
type builder struct {
	*Table
	layout
	kept      []int // the columns that are parsed
	maxRows   int
	cells     [][]byte
	levels    []map[string]int // by column
	textBytes int
	lastLine  int
	short     *excerpt // a row with too few cells, which is a cut if nothing follows
	footer    *excerpt // a line of words, which is harmless if no row follows
	decimals  decimals
}

func newBuilder(t *Table, l layout, opts Options) (*builder, error) {
	if l.width > MaxColumns {
		return nil, t.errorf(0, "%w: it has more than %d columns", ErrTooLarge, MaxColumns)
	}
	b := &builder{Table: t, layout: l, levels: make([]map[string]int, l.width)}
	if opts.Decimal != "" {
		b.decimals.mark = opts.Decimal[0]
	}
	t.Header, t.Columns = l.names != nil, make([]Column, l.width)
	if l.title != nil {
		t.title = *quote(l.title.number, l.title.text)
	}
	for i := range t.Columns {
		switch c := &t.Columns[i]; {
		case i < len(l.names) && len(l.names[i]) > 0:
			c.Name = string(l.names[i])
		case !t.Header && i < len(opts.Names) && opts.Names[i] != "":
			c.Name = opts.Names[i]
		default:
			c.Name = strconv.Itoa(i + 1)
		}
	}
	wanted := make([]bool, l.width)
	for _, name := range opts.Only {
		i, err := t.index(name)
		if err != nil {
			return nil, err
		}
		wanted[i] = true
	}
	for i := range wanted {
		if wanted[i] || len(opts.Only) == 0 {
			b.kept = append(b.kept, i)
		}
	}
	if b.maxRows = MaxCells / len(b.kept); opts.MaxRows > 0 {
		b.maxRows = min(b.maxRows, opts.MaxRows)
	}
	return b, nil
}

func (b *builder) add(l line) error {
	if isComment(l.text) {
		return nil
	}
	b.cells = splitCells(b.cells[:0], l.text, b.separator)
	used := filled(b.cells)
	if used == 0 {
		if n := len(b.breaks); b.Rows > 0 && (n == 0 || b.breaks[n-1] != b.Rows) {
			b.breaks = append(b.breaks, b.Rows)
		}
		return nil
	}
	if b.short != nil {
		return b.errorf(b.short.line, "the row %q has fewer than the table's %d cells; keep a separator for each empty cell", b.short.text, b.width)
	}
	if isRow, err := b.checkShape(l, used); !isRow {
		return err
	}
	if b.Rows == b.maxRows {
		return b.errorf(l.number, "%w: it has more than %d rows", ErrTooLarge, b.maxRows)
	}
	if b.Rows == 0 || l.number != b.lastLine+1 {
		b.jumps = append(b.jumps, jump{b.Rows, l.number})
	}
	for _, i := range b.kept {
		c := &b.Columns[i]
		x, ok := parsePlain(b.cells[i], b.decimals.mark)
		if !ok || c.Kind != Number {
			x = b.readSlowly(i, l.number)
		}
		c.Values = append(c.Values, x)
	}
	if b.textBytes > MaxTextBytes {
		return b.errorf(l.number, "%w: it holds more than %d MB of words", ErrTooLarge, MaxTextBytes>>20)
	}
	b.Rows, b.lastLine, b.Unterminated = b.Rows+1, l.number, l.unterminated
	return nil
}

// checkShape reports whether the line just split is a row of the table. A line of
// words is not, and is a fault only if more rows follow.
func (b *builder) checkShape(l line, used int) (isRow bool, err error) {
	fits := len(b.cells) >= b.width && used <= b.width
	first := b.cells[0]
	words := len(first) > 0 && first[0]-'0' > 9 && readCell(first).kind == Text
	switch {
	case words && b.Rows > 0 && (used == 1 && b.width > 1 || b.numbered && !fits) && !isDate(string(first)):
		if b.footer == nil {
			b.footer = quote(l.number, l.text)
		}
		return false, nil
	case b.footer != nil:
		return false, b.errorf(b.footer.line, "%q stands between rows of the table; remove it, or start it with #", b.footer.text)
	case words && b.numbered:
		return false, b.errorf(l.number, "%q in column %q is not a number; mend the cell, or remove the row if it is a total or a second header",
			quote(0, first).text, b.Columns[0].Name)
	case used > b.width:
		return false, b.errorf(l.number, "the row has %d cells, but the table has %d columns; put quotation marks around a cell that holds a separator", used, b.width)
	case !fits:
		b.short = quote(l.number, l.text)
	}
	return fits, nil
}

// readSlowly reads a cell that is not a plain number in a column of numbers.
func (b *builder) readSlowly(column, lineNumber int) float64 {
	c, cell := &b.Columns[column], b.cells[column]
	if level, ok := b.levels[column][string(cell)]; ok {
		return float64(level)
	}
	r := readCell(cell)
	if r.kind == Empty && (c.Kind != Text || len(cell) == 0) {
		return r.value
	}
	if c.Kind == Empty || c.Kind == Switch && r.kind == Number {
		c.Kind = r.kind
	}
	if c.Kind != Text && r.kind != Text {
		if x, ok := b.decimals.settle(r, place{column, b.Rows}, b.separator); ok {
			return x
		}
	}
	if c.unread == nil {
		c.unread = quote(lineNumber, cell)
	}
	if c.Kind != Text {
		return math.NaN()
	}
	if b.levels[column] == nil {
		b.levels[column] = map[string]int{}
	}
	const overhead = 64 // of a string in a slice and a map
	b.textBytes += len(cell) + overhead
	c.Levels = append(c.Levels, string(cell))
	b.levels[column][c.Levels[len(c.Levels)-1]] = len(c.Levels) - 1
	return float64(len(c.Levels) - 1)
}

func (b *builder) finish() error {
	switch {
	case b.short != nil:
		return b.errorf(b.short.line, "%w: %q has fewer than the table's %d cells", ErrTruncated, b.short.text, b.width)
	case b.Rows == 0:
		return b.errorf(0, "%w below the header", ErrEmpty)
	}
	return b.decimals.finish(b.Table, b.separator)
}
