package result

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"math"
	"strconv"
	"strings"

	"github.com/brink/brink/model"
)

// Table is a tidy table. Its rows are produced as they are written, so a long
// one need not be held in memory.
type Table struct {
	Name    string // of the file, without ".csv"
	Columns []string
	Rows    func(add func(cells ...any))
}

// File returns the table as a CSV file.
func (t Table) File() File { return File{Name: t.Name + ".csv", Write: t.WriteCSV} }

// WriteCSV writes the table with a header. Numbers keep every digit, and an
// unknown one is an empty cell.
func (t Table) WriteCSV(w io.Writer) error {
	out := bufio.NewWriter(w) // it keeps its first error for Flush
	add := func(cells ...any) {
		row := out.AvailableBuffer()
		for i, c := range cells {
			if i > 0 {
				row = append(row, ',')
			}
			row = appendCell(row, c)
		}
		_, _ = out.Write(append(row, '\n'))
	}
	header := make([]any, len(t.Columns))
	for i, name := range t.Columns {
		header[i] = name
	}
	add(header...)
	t.Rows(add)
	return out.Flush()
}

// appendCell spares numbers the string and the search for quotes of encoding/csv,
// which would double the time for a long table.
func appendCell(row []byte, v any) []byte {
	switch v := v.(type) {
	case nil:
		return row
	case float64:
		if math.IsNaN(v) {
			return row
		}
		return strconv.AppendFloat(row, v, 'g', -1, 64)
	case int:
		return strconv.AppendInt(row, int64(v), 10)
	}
	text := fmt.Sprint(v)
	if text != "" && strings.ContainsRune("=+-@\t\r", rune(text[0])) {
		text = "'" + text // or a spreadsheet would run it as a formula
	}
	if strings.ContainsAny(text, ",\"\r\n") || strings.HasPrefix(text, " ") {
		text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return append(row, text...)
}

// Runs is the table of runs, one row each, with the given parameters and outputs.
func Runs(runs iter.Seq[model.Record], parameters, outputs []string) Table {
	columns := append([]string{"run", "seed", "outcome", "detail", "regime"}, parameters...)
	for _, name := range outputs {
		columns = append(columns, name+"_mean", name+"_sd")
	}
	return Table{Name: "runs", Columns: columns, Rows: func(add func(...any)) {
		n := 0
		for run := range runs {
			n++
			row := []any{n, run.Seed, run.Outcome, run.Detail, run.Regime}
			for _, name := range parameters {
				row = append(row, run.Parameters[name])
			}
			for _, name := range outputs {
				if mean, ok := run.Mean[name]; ok {
					row = append(row, mean, run.SD[name])
				} else {
					row = append(row, nil, nil)
				}
			}
			add(row...)
		}
	}}
}
