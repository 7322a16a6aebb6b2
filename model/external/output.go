package external

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/table"
)

// isTimeColumn reports whether a column of this name counts the steps, and so is
// no output unless it is listed as one. "T" is more often a temperature.
func isTimeColumn(name string) bool {
	return name == "t" || slices.Contains([]string{"step", "[step]", "time", "tick", "ticks"}, strings.ToLower(name))
}

// asSettings respells the reader's advice, which names flags, as keys of a study file.
var asSettings = strings.NewReplacer("--decimal ", "decimal = ", "--encoding windows-1252", `encoding = "windows-1252"`, "--encoding utf-16le", `encoding = "utf-16le"`)

func (c *command) readOutputFile(scratch string, limit int, req model.Request) (seriesList, error) {
	path := filepath.Join(scratch, c.spec.OutputFile)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, c.notWritten(scratch)
	} else if info.Size() > int64(limit) {
		return nil, floodError{limit}
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return c.readTable(file, req)
}

// readTable gives one value per step for each column that req asks for, or for each
// column of numbers if it names none. With errStopMet, it has read only as far as needed.
func (c *command) readTable(source io.Reader, req model.Request) (seriesList, error) {
	opts := table.Options{Name: cmp.Or(c.spec.OutputFile, "standard output"), Encoding: c.spec.Encoding, Decimal: c.spec.Decimal, Names: c.spec.Columns}
	if opts.MaxRows = req.Steps + 1; !c.takesSteps {
		opts.MaxRows = max(req.Steps, longestOwnLength) + 1
	}
	wanted := req.Outputs
	if len(wanted) == 0 {
		wanted = c.spec.Description.OutputNames()
	}
	if len(wanted) > 0 {
		isWanted := make(map[string]bool, len(wanted))
		for _, name := range wanted {
			isWanted[name] = true
		}
		opts.Keep = func(name string) bool { return isWanted[name] || isTimeColumn(name) }
	}
	var stopped seriesList
	if len(req.Stop) > 0 {
		opts.Enough = func(t *table.Table) bool { stopped = c.untilStop(t, req); return stopped != nil }
	} else if len(req.Outputs) > 0 {
		opts.Rows = req.Steps + 1
	}
	t, err := table.Read(source, opts)
	switch {
	case stopped != nil:
		return stopped, errStopMet
	case errors.Is(err, table.ErrTooLarge) && c.takesSteps:
		return nil, fmt.Errorf("%w; brink needs one row for each of the %d steps", err, req.Steps)
	case errors.Is(err, table.ErrTooLarge):
		return nil, fmt.Errorf("%w; if it is meant to be so long, give its length as steps under [settings]", err)
	case err != nil:
		return nil, errors.New(asSettings.Replace(err.Error()))
	case t.Unterminated && t.Rows < req.Steps && c.takesSteps && c.spec.EarlyEnd == "":
		return nil, fmt.Errorf("%s breaks off in row %d of %d", t.Name, t.Rows, req.Steps)
	}
	from := 0
	if c.takesSteps && t.Rows == req.Steps+1 {
		from = 1
		c.printsStart.Store(true)
	}
	return c.pickSeries(t, req, from)
}

// pickSeries takes the steps that req asks for, from the given row on. A column that
// was not kept has no values.
func (c *command) pickSeries(t *table.Table, req model.Request, from int) (seriesList, error) {
	var series seriesList
	seen, timed := map[string]bool{}, false
	for i := range t.Columns {
		col := &t.Columns[i]
		unnamed := !t.Header && len(c.spec.Columns) > 0 && (i >= len(c.spec.Columns) || c.spec.Columns[i] == "")
		if unnamed || col.Kind == table.Text && !slices.Contains(req.Outputs, col.Name) {
			continue
		}
		if col.Values == nil {
			series = append(series, column{name: col.Name})
			continue
		}
		if seen[col.Name] {
			return nil, fmt.Errorf("%s has two columns called %q; rename one", t.Name, col.Name)
		}
		seen[col.Name] = true
		values, err := t.Numbers(col)
		if err != nil {
			return nil, err
		}
		if !timed && isTimeColumn(col.Name) && !slices.Contains(c.spec.Description.OutputNames(), col.Name) {
			if timed = true; len(t.Columns) > 1 {
				if err := checkEven(t, col); err != nil {
					return nil, err
				}
				continue
			}
		}
		if values = values[from:]; len(values) > req.Steps {
			values = slices.Clone(values[:req.Steps]) // and let the rest go
		}
		series = append(series, column{col.Name, values})
	}
	if len(req.Outputs) == 0 {
		series = slices.DeleteFunc(series, func(c column) bool { return c.values == nil })
	}
	return series, nil
}

func (c *command) notWritten(scratch string) error {
	entries, _ := os.ReadDir(scratch)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return fmt.Errorf("it did not write %s; its folder holds %s", c.spec.OutputFile, cmp.Or(shorten(words.List(names)), "nothing"))
}

// checkEven refuses a table with gaps or repeats in time, whose rows are not steps.
func checkEven(t *table.Table, time *table.Column) error {
	v := time.Values
	for row := 1; row < len(v); row++ {
		step := v[1] - v[0]
		slack := 0.5 * step // times are rounded when printed
		if step != math.Round(step) {
			slack = max(slack, 1e-5*math.Abs(v[row])) // often to six digits
		}
		if step > 0 && math.Abs(v[row]-v[row-1]-step) <= slack {
			continue
		}
		return fmt.Errorf("%s:%d: %q goes from %v to %v, but brink needs one row per step, evenly spaced; if the column is not time, list it under [outputs]",
			t.Name, t.Line(row), time.Name, v[row-1], v[row])
	}
	return nil
}
