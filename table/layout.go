package table

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

// runNumber heads the first column of a NetLogo BehaviorSpace table.
const runNumber = "[run number]"

// layout is how a table is arranged, as its first lines show.
type layout struct {
	separator byte
	width     int
	first     int      // the index in the sample of the first row
	numbered  bool     // the first column holds numbers, so words there are not a row's label
	names     [][]byte // nil without a header
	title     *line    // the line above the rows, if it is not a header
}

// sampled is a line of the sample, split at one separator.
type sampled struct {
	index int
	cells [][]byte
	kinds []Kind // Number for dates and switches too
}

func (s sampled) count(kind Kind) (n int) {
	for _, k := range s.kinds {
		if k == kind {
			n++
		}
	}
	return n
}

func splitSample(sample []line, index int, separator byte) sampled {
	s := sampled{index: index, cells: splitCells(nil, sample[index].text, separator)}
	s.kinds = make([]Kind, len(s.cells))
	for i, cell := range s.cells {
		s.kinds[i] = readCell(cell).kind
		if s.kinds[i] == Switch || s.kinds[i] == Text && isDate(string(cell)) {
			s.kinds[i] = Number
		}
	}
	return s
}

func hasCells(l line) bool { return len(bytes.Trim(l.text, " \t,;|\"")) > 0 && !isComment(l.text) }

func occurs(separator byte, text []byte) bool {
	return bytes.IndexByte(text, separator) >= 0 || separator == ' ' && bytes.IndexByte(text, '\t') >= 0
}

// findLayout works out the layout from the start of a table.
func findLayout(sample []line, opts Options) (layout, *Error) {
	if l, ok := behaviorSpaceLayout(sample); ok {
		return l, nil
	}
	var l layout
	var rows []sampled
	best := 0.0
	for i, separator := range separators {
		if i > 0 && !slices.ContainsFunc(sample, func(l line) bool { return occurs(separator, l.text) }) {
			continue // every line would be one cell, as it is for any other that is absent
		}
		candidates, score := likelyRows(sample, separator)
		if score > best || score == best && score > 0 && len(candidates[0].cells) > l.width {
			best, rows, l = score, candidates, layout{separator: separator, width: len(candidates[0].cells)}
		}
	}
	if rows == nil {
		return l, nothingFound(sample)
	}
	l.findHeader(sample, rows, len(opts.Names) == 0)
	if l.separator == ',' && l.width == 2 && couldBeOneColumn(sample, l) {
		if opts.Decimal == "," {
			l = layout{separator: ';', width: 1}
			l.findHeader(sample, []sampled{splitSample(sample, rows[0].index, ';')}, false)
			return l, nil
		}
		if opts.Decimal == "" && len(opts.Names) < 2 && l.title != nil && !bytes.Contains(l.title.text, []byte(",")) {
			return l, &Error{Line: sample[l.first].number, Err: errors.New(
				`this could be two columns, or one with a decimal comma; name both columns in the header, or give --decimal ","`)}
		}
	}
	for l.width > max(len(l.names), 1) && !slices.ContainsFunc(rows, func(s sampled) bool { return filled(s.cells) >= l.width }) {
		l.width-- // every row ends with a separator
	}
	return l, nil
}

func behaviorSpaceLayout(sample []line) (layout, bool) {
	for i, l := range sample {
		if text := bytes.TrimLeft(l.text, `" `); bytes.HasPrefix(text, []byte(runNumber)) {
			rest := bytes.TrimLeft(text[len(runNumber):], `" `)
			if len(rest) > 0 && bytes.IndexByte(separators, rest[0]) >= 0 {
				names := splitCells(nil, l.text, rest[0])
				return layout{separator: rest[0], width: filled(names), first: i + 1, numbered: true, names: names[:filled(names)]}, true
			}
		}
	}
	return layout{}, false
}

// likelyRows splits the last lines of the sample at separator and returns those of
// the width that holds most numbers. The score counts them, each by the square of
// its share of numbers, so that rows outweigh chatter such as "rate = 3".
func likelyRows(sample []line, separator byte) (rows []sampled, score float64) {
	byWidth, scores := map[int][]sampled{}, map[int]float64{}
	var last []int
	for i := len(sample) - 1; i >= 0 && len(last) < sampleRows; i-- {
		if hasCells(sample[i]) {
			last = append(last, i)
		}
	}
	for _, i := range slices.Backward(last) {
		s := splitSample(sample, i, separator)
		if s.count(Number) == 0 && s.count(Text) > 0 {
			continue
		}
		width := len(s.cells)
		if width == 1 && bytes.ContainsAny(s.cells[0], ", ") && !isDate(string(s.cells[0])) && sample[i].text[0] != '"' {
			continue // "1,5" and "1 500" are more likely two cells than one
		}
		share := 1 - float64(s.count(Text))/float64(width)
		byWidth[width] = append(byWidth[width], s)
		if scores[width] += share * share; scores[width] > score {
			rows, score = byWidth[width], scores[width]
		}
	}
	return rows, score
}

// findHeader sets where the rows start and what the columns are called.
func (l *layout) findHeader(sample []line, rows []sampled, inComment bool) {
	numeric := make([]bool, l.width)
	for c := range numeric {
		votes := 0
		for _, row := range rows {
			votes += [...]int{Number: 1, Text: -1}[row.kinds[c]]
		}
		numeric[c] = votes >= 0
	}
	l.numbered = !slices.ContainsFunc(rows, func(s sampled) bool { return isDate(string(s.cells[0])) }) &&
		numeric[0] && slices.ContainsFunc(rows, func(s sampled) bool { return s.kinds[0] == Number })
	var above []sampled
	for i := range sample {
		if !hasCells(sample[i]) {
			continue
		}
		s := splitSample(sample, i, l.separator)
		if l.first = i; l.isRow(s, numeric) && (above == nil || !areUnits(s.cells)) {
			break
		}
		above = append(above, s)
	}
	// Whatever stands between the header and the first clean row is a faulty row,
	// which reading will report.
	header := slices.IndexFunc(above, func(s sampled) bool { return len(s.cells) == l.width && s.count(Text) == l.width })
	for len(above) > 0 && l.isFaultyRow(above[len(above)-1], header >= 0) {
		l.first, above = above[len(above)-1].index, above[:len(above)-1]
	}
	if n := len(above); n > 1 && len(above[n-2].cells) == l.width && areUnits(above[n-1].cells) {
		above = above[:n-1]
	}
	if len(above) > 0 {
		l.title = &sample[above[len(above)-1].index]
		l.names = l.namesIn(l.title.text, sample[l.first].text)
	}
	if l.names == nil && inComment && l.first > 0 && isComment(sample[l.first-1].text) {
		// NumPy and gnuplot put the header in a comment.
		l.names = l.namesIn(bytes.TrimLeft(sample[l.first-1].text, "# "), sample[l.first].text)
	}
	if l.names != nil {
		l.title = nil
	}
}

func (l *layout) isRow(s sampled, numeric []bool) bool {
	if len(s.cells) != l.width || s.count(Text) == l.width {
		return false
	}
	for c, kind := range s.kinds {
		if kind == Text && numeric[c] {
			return false
		}
	}
	// Words beside gaps are a title that a spreadsheet has padded.
	return s.count(Number) > 0 || s.count(Text) == 0
}

// isFaultyRow tells a row with a bad or missing cell from a header or a title.
func (l *layout) isFaultyRow(s sampled, underHeader bool) bool {
	fraction := func(cell []byte) bool { return readCell(cell).mark != 0 } // years may head columns
	if len(s.cells) == l.width && 2*s.count(Text) <= l.width && slices.ContainsFunc(s.cells, fraction) {
		return true
	}
	if s.kinds[0] == Text && s.count(Text) > s.count(Number) || s.count(Number) == 0 {
		return false
	}
	return underHeader && l.separator != ' ' || s.kinds[0] == Number
}

var (
	wideGap = regexp.MustCompile(`\s{2,}|\t`)
	unit    = regexp.MustCompile(`^(\(.*\)|\[.*\]|-?)$`)
)

func areUnits(cells [][]byte) bool {
	return !slices.ContainsFunc(cells, func(cell []byte) bool { return !unit.Match(cell) })
}

// namesIn returns the names in text, or nil unless they fit the row below.
func (l *layout) namesIn(text, row []byte) [][]byte {
	names := splitCells(nil, text, l.separator)
	switch used := filled(splitCells(nil, row, l.separator)); {
	case len(names) >= used && filled(names) <= l.width && (filled(names) > 1 || used == 1):
		return names[:min(filled(names), l.width)]
	case len(names) == l.width-1 && bytes.HasPrefix(text, []byte{'"'}) && row[0] == '"': // R leaves out the name of its row labels
		return append([][]byte{nil}, names...)
	case l.separator == ' ': // aligned columns, whose names may hold single spaces
		if names = bytes.Split(wideGap.ReplaceAll(trim(text), []byte{'\t'}), []byte{'\t'}); len(names) == l.width {
			return names
		}
	case len(names) == 1 && l.separator == '\t':
		if names = bytes.Fields(text); len(names) == l.width {
			return names
		}
	}
	return nil
}

func couldBeOneColumn(sample []line, l layout) bool {
	return !slices.ContainsFunc(sample[l.first:], func(row line) bool { return hasCells(row) && readCell(trim(row.text)).kind == Text })
}

func nothingFound(sample []line) *Error {
	i := slices.IndexFunc(sample, hasCells)
	if i < 0 {
		return &Error{Err: ErrEmpty}
	}
	return &Error{Err: fmt.Errorf("%w; the text begins %q", ErrEmpty, quote(0, sample[i].text).text)}
}
