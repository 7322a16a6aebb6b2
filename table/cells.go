package table

import "bytes"

// separators are tried in this order. A space stands for any run of spaces and tabs.
var separators = []byte{'\t', ';', ',', '|', ' '}

func isBlank(b byte) bool { return b == ' ' || b == '\t' }

func trim(text []byte) []byte {
	if n := len(text); n > 0 && text[0]-'!' < 0x5f && text[n-1]-'!' < 0x5f {
		return text // both ends are printable ASCII
	}
	return bytes.TrimSpace(text)
}

// splitCells appends the cells of text to cells, trimmed and without their
// quotation marks. It stops one cell past maxColumns.
func splitCells(cells [][]byte, text []byte, separator byte) [][]byte {
	if separator == ' ' {
		text = trim(text)
	}
	for i := 0; len(cells) <= maxColumns; i++ {
		for i < len(text) && (text[i] == ' ' || text[i] == '\t' && separator != '\t') {
			i++
		}
		start, closing := i, -1
		if i < len(text) && text[i] == '"' {
			closing = closingQuote(text, i)
			i = max(i, closing)
		}
		if separator == ' ' {
			for i < len(text) && !isBlank(text[i]) {
				i++
			}
		} else {
			for i < len(text) && text[i] != separator {
				i++
			}
		}
		cell := trim(text[start:i])
		if closing >= 0 && start+len(cell)-1 == closing {
			cell = unquote(cell)
		}
		if cells = append(cells, cell); i >= len(text) {
			break
		}
	}
	return cells
}

// closingQuote finds the mark that closes the one at opening, or returns -1.
func closingQuote(text []byte, opening int) int {
	for i := opening + 1; i < len(text); i++ {
		if text[i] == '"' {
			if i++; i == len(text) || text[i] != '"' {
				return i - 1
			}
		}
	}
	return -1
}

func unquote(cell []byte) []byte {
	cell = trim(cell[1 : len(cell)-1])
	if bytes.IndexByte(cell, '"') >= 0 {
		return bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
	}
	return cell
}

// filled is the number of cells up to the last one that is not empty.
func filled(cells [][]byte) int {
	n := len(cells)
	for n > 0 && len(cells[n-1]) == 0 {
		n--
	}
	return n
}
