package result

import (
	"encoding/csv"
	"fmt"
	"io"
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
	out := csv.NewWriter(w)
	row := make([]string, len(t.Columns))
	for i, name := range t.Columns {
		row[i] = cell(name)
	}
	_ = out.Write(row) // the writer keeps its first error for Error
	t.Rows(func(cells ...any) {
		row = row[:0]
		for _, c := range cells {
			row = append(row, cell(c))
		}
		_ = out.Write(row)
	})
	out.Flush()
	return out.Error()
}

func cell(v any) string {
	switch v := v.(type) {
	case nil:
		return ""
	case float64:
		if math.IsNaN(v) {
			return ""
		}
		return strconv.FormatFloat(v, 'g', -1, 64)
	case int:
		return strconv.Itoa(v)
	}
	text := fmt.Sprint(v)
	if text != "" && strings.ContainsRune("=+-@\t\r", rune(text[0])) {
		return "'" + text // or a spreadsheet would run it as a formula
	}
	return text
}

// Runs is the table of runs, one row each, with the given parameters and outputs.
func Runs(runs []model.Record, parameters, outputs []string) Table {
	columns := append([]string{"run", "seed", "outcome", "detail", "regime"}, parameters...)
	for _, name := range outputs {
		columns = append(columns, name+"_mean", name+"_sd")
	}
	return Table{Name: "runs", Columns: columns, Rows: func(add func(...any)) {
		for i, run := range runs {
			row := []any{i + 1, run.Seed, run.Outcome, run.Detail, run.Regime}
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
