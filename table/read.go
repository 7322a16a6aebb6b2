package table

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/transform"
)

// The layout is judged from the start of the source: up to sampleRows lines that
// look like rows, and whatever stands above them.
const (
	sampleRows  = 16
	sampleLines = 2000
	sampleBytes = 2 * maxLineBytes
)

// readBytes is what a pipe holds. The decoder alone would ask for a sixteenth at a time.
const readBytes = 64 << 10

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
	// Lines of bare numbers are UTF-8 as they stand, and the line reader checks the others.
	text, err := decode(bufio.NewReaderSize(r, readBytes), opts.Encoding, transform.Nop)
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
	lines.shortcut = b.addPlainRows
	for l, ok := lines.next(); ok; l, ok = lines.next() {
		if err := b.add(l); err != nil {
			return nil, err
		}
		if b.hasEnough() {
			break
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
