package table

import (
	"math"
	"slices"

	"github.com/brink/brink/internal/words"
)

// runRows are a sweep's rows, run by run.
type runRows struct {
	keys   []*Column // that tell runs apart, besides the parameters
	clock  *Column   // nil if there is none
	times  []float64 // by row
	groups [][]int
}

// findRuns groups rows into runs. Given lists the columns that the user has named.
func (t *Table) findRuns(opts SweepOptions, parameters, given []*Column) (r runRows, err error) {
	if r.keys, err = t.runColumns(opts.Run); err != nil {
		return r, err
	}
	if r.clock, err = t.timeColumn(opts.Time, slices.Concat(given, r.keys, t.timeLikeSettings(r.keys))); err != nil {
		return r, err
	}
	r.keys = slices.DeleteFunc(r.keys, func(c *Column) bool { return c == r.clock })
	keys := slices.Concat(r.keys, parameters)
	if r.clock == nil {
		if r.groups, err = t.groupUntimed(r.keys, parameters, opts.Run != ""); err != nil {
			return r, err
		}
		r.clock = t.counter(r.groups, slices.Concat(given, keys))
	}
	if r.clock != nil {
		if r.times, _, err = t.times(r.clock, ""); err == nil {
			r.groups, err = t.group(keys, r.times, r.clock.Name)
		}
	}
	return r, err
}

// timeLikeSettings are the columns that only have the name of a time: "T", which is
// more often a temperature, and any that stands still in each run, such as "steps".
func (t *Table) timeLikeSettings(keys []*Column) []*Column {
	candidates := t.named(timeNames[1:]...)
	var groups [][]int
	if len(keys) > 0 && len(candidates) > 0 {
		groups, _ = t.groupByKeys(keys) // a fault is reported when the runs are grouped
	}
	return slices.DeleteFunc(candidates, func(c *Column) bool {
		return c.Name != "T" && (groups == nil || len(groups) == t.Rows || changesWithin(c, groups))
	})
}

func changesWithin(c *Column, groups [][]int) bool {
	return slices.ContainsFunc(groups, func(rows []int) bool {
		first := math.NaN()
		for _, row := range rows {
			if x := c.Values[row]; math.IsNaN(first) {
				first = x
			} else if x != first && !math.IsNaN(x) {
				return true
			}
		}
		return false
	})
}

// groupUntimed groups a table that has no column of time, and refuses one whose
// rows could be either runs or steps. Chosen says that the user named the key.
func (t *Table) groupUntimed(keys, parameters []*Column, chosen bool) ([][]int, error) {
	all := slices.Concat(keys, parameters)
	groups, err := t.groupByKeys(all)
	if err != nil {
		return nil, err
	}
	for i, c := range keys {
		if !chosen && simplified(c.Name) == "iteration" {
			if merged, _ := t.groupByKeys(slices.Delete(slices.Clone(all), i, i+1)); len(merged) < len(groups) {
				return nil, t.errorf(0, "column %q could count steps or runs; give --time-column %[2]s or --run-column %[2]s", c.Name, words.Shell(c.Name))
			}
		}
	}
	numbered := len(keys) > 0 && (chosen || slices.Contains(runNames, simplified(keys[0].Name)))
	for _, rows := range groups {
		switch last := rows[len(rows)-1]; {
		case numbered && !chosen && last-rows[0] >= len(rows):
			return nil, t.errorf(t.Line(last), "the row has the same %q as line %d, with other runs between and no column of time; "+
				"if runs are numbered afresh at each point, name the parameters with --vary, or else give --time-column", keys[0].Name, t.Line(rows[0]))
		case !numbered && len(keys) > 0 && len(parameters) > 0 && len(rows) > 1:
			return nil, t.errorf(t.Line(rows[1]), "the row has the same %q and parameters as line %d; "+
				"if both are steps of one run, give --time-column, or else name every parameter with --vary", keys[0].Name, t.Line(rows[0]))
		}
	}
	if !numbered { // a row is a run
		if t.Rows > maxRuns {
			return nil, t.tooManyRuns()
		}
		groups = make([][]int, t.Rows)
		for row := range groups {
			groups[row] = []int{row}
		}
	}
	return groups, nil
}

// counter finds a column that counts the rows of every run, from 0 or from 1.
func (t *Table) counter(groups [][]int, taken []*Column) *Column {
	for i := range t.Columns {
		c := &t.Columns[i]
		counts := c.Kind == Number && len(groups) < t.Rows && !slices.Contains(taken, c) && (c.Values[0] == 0 || c.Values[0] == 1)
		for _, rows := range groups {
			for n := 0; n < len(rows) && counts; n++ {
				counts = c.Values[rows[n]] == c.Values[0]+float64(n)
			}
		}
		if counts {
			return c
		}
	}
	return nil
}
