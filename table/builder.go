package table

import (
	"math"
	"slices"
	"strconv"
)

// builder adds rows to a table.
type builder struct {
	*Table
	layout
	row       []float64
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
	b := &builder{Table: t, layout: l, row: make([]float64, l.width), levels: make([]map[string]int, l.width)}
	if opts.Decimal != "" {
		b.decimals.mark = opts.Decimal[0]
	}
	t.Header, t.Columns, t.blanks = l.names != nil, make([]Column, l.width), map[int]int{}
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
	if b.maxRows = MaxCells / l.width; opts.MaxRows > 0 {
		b.maxRows = min(b.maxRows, opts.MaxRows)
	}
	return b, nil
}

func (b *builder) add(l line) error {
	if !b.readPlainRow(l.text) {
		if isRow, err := b.readAnyLine(l); !isRow {
			return err
		}
	}
	if b.Rows == b.maxRows {
		return b.errorf(l.number, "%w: it has more than %d rows", ErrTooLarge, b.maxRows)
	}
	if b.Rows == 0 || l.number != b.lastLine+1 {
		b.jumps = append(b.jumps, jump{b.Rows, l.number})
	}
	for i, x := range b.row {
		c := &b.Columns[i]
		if b.Rows == cap(c.Values) && b.Rows < 1<<20 {
			c.Values = slices.Grow(c.Values, b.Rows+1) // append would copy far more often
		}
		c.Values = append(c.Values, x)
	}
	b.Rows, b.lastLine, b.Unterminated = b.Rows+1, l.number, l.unterminated
	return nil
}

// readPlainRow reads in one pass a row of bare numbers, which is nearly every row
// that a simulator prints.
func (b *builder) readPlainRow(text []byte) bool {
	if b.short != nil || b.footer != nil || b.decimals.mark == b.separator {
		return false
	}
	for i := range b.row {
		for len(text) > 0 && text[0] == ' ' {
			text = text[1:]
		}
		x, length := scanNumber(text, b.decimals.mark)
		if length == 0 || b.Columns[i].Kind != Number {
			return false
		}
		if b.row[i], text = x, text[length:]; len(text) > 0 {
			if text[0] != b.separator {
				return false
			}
			text = text[1:]
		}
	}
	return len(text) == 0
}

func (b *builder) readAnyLine(l line) (isRow bool, err error) {
	if isComment(l.text) {
		return false, nil
	}
	b.cells = splitCells(b.cells[:0], l.text, b.separator)
	used := filled(b.cells)
	if used == 0 {
		// As many empty cells as a row has are how programs write one that is all gaps.
		if b.Rows > 0 && len(b.cells) >= b.width {
			b.blanks[b.Rows]++
		}
		return false, nil
	}
	if b.short != nil {
		return false, b.errorf(b.short.line, "the row %q has fewer than the table's %d cells; keep a separator for each empty cell", b.short.text, b.width)
	}
	if isRow, err := b.checkShape(l, used); !isRow {
		return false, err
	}
	for i := range b.row {
		var ok bool
		if b.row[i], ok = parsePlain(b.cells[i], b.decimals.mark); !ok || b.Columns[i].Kind != Number {
			b.row[i] = b.readSlowly(i, l.number)
		}
	}
	if b.decimals.mark == 0 && b.decimals.stuck() {
		if err := b.decimals.finish(b.Table, b.separator); err != nil {
			return false, err
		}
	}
	if b.textBytes > MaxTextBytes {
		return false, b.errorf(l.number, "%w: it holds more than %d MB of words", ErrTooLarge, MaxTextBytes>>20)
	}
	return true, nil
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
	for i := range b.Columns {
		// Numbers under a faulty first cell must give its error, and not pass for labels.
		if c := &b.Columns[i]; areFaultyNumbers(c.Levels) {
			c.Kind, c.Levels, c.Values = Number, nil, slices.Repeat([]float64{math.NaN()}, b.Rows)
		}
	}
	return b.decimals.finish(b.Table, b.separator)
}

// areFaultyNumbers reports whether a column that began with a word holds nothing
// else but numbers, or more different numbers than labels could explain.
func areFaultyNumbers(levels []string) bool {
	numbers := 0
	for _, level := range levels {
		if readCell([]byte(level)).kind != Text {
			numbers++
		}
	}
	return len(levels) > 2 && numbers == len(levels)-1 || numbers > maxLevels && 10*numbers > len(levels)
}
