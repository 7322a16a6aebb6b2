package table

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/brink/brink/internal/words"
)

// builder adds rows to a table.
type builder struct {
	*Table
	layout
	opts      Options
	row       []float64
	kept      []int // the columns that are not dropped
	room      int   // rows that the columns can take without growing
	nextLook  int   // rows at which to ask whether there are enough
	cells     [][]byte
	levels    []map[string]int // by column
	leading   map[int]string   // by column: the word for a gap, such as "none", that is all it has held
	textBytes int
	lastLine  int
	short     *excerpt // a row with too few cells, which is a cut if nothing follows
	footer    *excerpt // a line of words, which is harmless if no row follows
	decimals  decimals
}

func newBuilder(t *Table, l layout, opts Options) (*builder, error) {
	if l.width > maxColumns {
		return nil, t.errorf(0, "%w: it has more than %d columns", ErrTooLarge, maxColumns)
	}
	b := &builder{Table: t, layout: l, opts: opts, row: make([]float64, l.width), levels: make([]map[string]int, l.width), leading: map[int]string{}, nextLook: math.MaxInt}
	if opts.Decimal != "" {
		b.decimals.mark = opts.Decimal[0]
	}
	if opts.Enough != nil {
		b.nextLook = 4 * sampleRows
	}
	t.Header, t.Columns, t.blanks = l.names != nil, make([]Column, l.width), map[int]int{}
	if l.title != nil {
		t.title = *quote(l.title.number, l.title.text)
	}
	for i := range t.Columns {
		c := &t.Columns[i]
		switch {
		case i < len(l.names) && len(l.names[i]) > 0:
			c.Name = string(l.names[i])
		case !t.Header && i < len(opts.Names) && opts.Names[i] != "":
			c.Name = opts.Names[i]
		default:
			c.Name = strconv.Itoa(i + 1)
		}
		if c.dropped = opts.Keep != nil && !opts.Keep(c.Name); !c.dropped {
			b.kept = append(b.kept, i)
		}
	}
	// One row is spare, for the starting state that many simulators print.
	b.opts.MaxRows = min(cmp.Or(opts.MaxRows, maxRows), maxCells/max(len(b.kept), 1)+min(opts.MaxRows, 1))
	return b, nil
}

func (b *builder) add(l line) error {
	if rest, ok := b.readPlainRow(l.text); !ok || len(rest) > 0 {
		if isRow, err := b.readAnyLine(l); !isRow {
			return err
		}
	}
	if b.Rows == b.opts.MaxRows {
		return b.errorf(l.number, "%w: it has more than %d rows of %s", ErrTooLarge, b.Rows, words.Count(b.width, "column"))
	}
	if b.Rows == b.room {
		b.room = min(max(2*b.room, b.opts.Rows, sampleRows), b.opts.MaxRows)
		for _, i := range b.kept {
			b.Columns[i].Values = append(make([]float64, 0, b.room), b.Columns[i].Values...)
		}
	}
	b.keepRow(l.number)
	b.Unterminated = l.unterminated
	return nil
}

func (b *builder) keepRow(lineNumber int) {
	if b.Rows == 0 || lineNumber != b.lastLine+1 {
		b.jumps = append(b.jumps, jump{b.Rows, lineNumber})
	}
	for _, i := range b.kept {
		c := &b.Columns[i]
		c.Values = append(c.Values, b.row[i])
	}
	b.Rows, b.lastLine = b.Rows+1, lineNumber
}

// addPlainRows takes rows of bare numbers, which are nearly all that a simulator
// prints, without first looking for the ends of their lines. It leaves to add any row
// that needs more room or a look at the table.
func (b *builder) addPlainRows(text []byte, lineNumber int) (length, rows int) {
	for most := min(b.room, b.nextLook-1); b.Rows < most; rows++ {
		rest, ok := b.readPlainRow(text[length:])
		if len(rest) > 0 && rest[0] == '\r' {
			rest = rest[1:]
		}
		if !ok || len(rest) == 0 || rest[0] != '\n' {
			break
		}
		b.keepRow(lineNumber + rows)
		length = len(text) - len(rest) + 1
	}
	return length, rows
}

// readPlainRow reads a row of bare numbers from the start of text.
func (b *builder) readPlainRow(text []byte) (rest []byte, ok bool) {
	if b.short != nil || b.footer != nil || b.decimals.mark == b.separator {
		return nil, false
	}
	for i := range b.row {
		for len(text) > 0 && text[0] == ' ' {
			text = text[1:]
		}
		x, length := scanNumber(text, b.decimals.mark)
		if length == 0 || b.Columns[i].Kind != Number {
			return nil, false
		}
		b.row[i], text = x, text[length:]
		if len(text) > 0 && text[0] == b.separator {
			text = text[1:]
		} else if i < len(b.row)-1 {
			return nil, false
		}
	}
	return text, true
}

// hasEnough looks at fixed sizes, so where reading ends does not depend on timing.
func (b *builder) hasEnough() bool {
	if b.Rows < b.nextLook {
		return false
	}
	b.nextLook *= 2
	return b.decimals.finish(b.Table, b.separator) == nil && b.opts.Enough(b.Table)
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
	if b.textBytes > maxTextBytes {
		return false, b.errorf(l.number, "%w: it holds more than %d MB of words", ErrTooLarge, maxTextBytes>>20)
	}
	return true, nil
}

// checkShape reports whether the line just split is a row of the table. A line of
// words is not, and is a fault only if more rows follow.
func (b *builder) checkShape(l line, used int) (isRow bool, err error) {
	fits := len(b.cells) >= b.width && used <= b.width
	first := b.cells[0]
	wordy := len(first) > 0 && first[0]-'0' > 9 && readCell(first).kind == Text
	switch {
	case wordy && b.Rows > 0 && (used == 1 && b.width > 1 || b.numbered && !fits) && !isDate(string(first)):
		if b.footer == nil {
			b.footer = quote(l.number, l.text)
		}
		return false, nil
	case b.footer != nil:
		return false, b.errorf(b.footer.line, "%q stands between rows of the table; remove it, or start it with #", b.footer.text)
	case wordy && b.numbered:
		return false, b.errorf(l.number, "%q in column %q is not a number; %s, or remove the row if it is a total or a second header",
			quote(0, first).text, b.Columns[0].Name, mend(string(first)))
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
		if b.Rows == 0 {
			b.leading[column] = string(cell)
		} else if c.Kind == Empty && b.leading[column] != string(cell) {
			delete(b.leading, column)
		}
		return r.value
	}
	if c.Kind == Empty && r.kind == Text && b.leading[column] != "" && !c.dropped {
		b.addLevel(column, b.leading[column]) // among words it is a word, wherever it stands
		clear(c.Values)
	}
	if c.Kind == Empty || c.Kind == Switch && r.kind == Number {
		c.Kind = r.kind
	}
	if c.Kind != Text && r.kind != Text {
		if x, ok := b.decimals.settle(r, twoWayCell{column, b.Rows, r.value}, b.separator); ok {
			return x
		}
	}
	if c.unread == nil {
		c.unread = quote(lineNumber, cell)
	}
	if c.Kind != Text || c.dropped {
		return math.NaN()
	}
	return b.addLevel(column, string(cell))
}

func (b *builder) addLevel(column int, word string) float64 {
	c := &b.Columns[column]
	if b.levels[column] == nil {
		b.levels[column] = map[string]int{}
	}
	const overhead = 64 // of a string in a slice and a map
	b.textBytes += len(word) + overhead
	b.levels[column][word], c.Levels = len(c.Levels), append(c.Levels, word)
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
		if c := &b.Columns[i]; c.Kind == Text && areFaultyNumbers(c) {
			if len(c.Levels) <= maxLevels {
				c.asWords = new(*c)
			}
			c.Kind, c.Levels, c.Values = Number, nil, slices.Repeat([]float64{math.NaN()}, b.Rows)
		}
	}
	return b.decimals.finish(b.Table, b.separator)
}
