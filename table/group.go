package table

import (
	"cmp"
	"encoding/binary"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/brink/brink/internal/memory"
	"github.com/brink/brink/internal/stats"
)

// Usual names of columns, as simplified spells them. Earlier names of time win.
var (
	timeNames = []string{"[step]", "datetime", "timestamp", "date", "time", "step", "steps", "tick", "ticks", "timestep", "t", "period", "generation", "year", "day", "age"}
	runNames  = []string{"[runnumber]", "runnumber", "run", "runid", "sim", "simid", "simulation", "trial"}
	seedNames = []string{"seed", "randomseed", "rng"}
	// Replicates tell runs apart, but may repeat from one point of a sweep to the next.
	replicateNames = []string{"replicate", "replication", "repetition", "rep", "iteration"}

	decoration = regexp.MustCompile(`\s*\(.*\)$|[\s_.-]`)
	pastWords  = regexp.MustCompile(`(?i)(^|[^a-z])((yr|ka?|kyr|cal)?bp|b2k|ago)([^a-z]|$)`)
)

// simplified drops a name's case, spacing and unit: "Run_ID" and "Time (s)" give "runid" and "time".
func simplified(name string) string { return decoration.ReplaceAllString(strings.ToLower(name), "") }

// named lists the columns that have one of the names, in the names' order.
func (t *Table) named(names ...string) (found []*Column) {
	for i := range t.Columns {
		if c := &t.Columns[i]; c.Kind != Empty && slices.Contains(names, simplified(c.Name)) {
			found = append(found, c)
		}
	}
	slices.SortStableFunc(found, func(a, b *Column) int {
		return slices.Index(names, simplified(a.Name)) - slices.Index(names, simplified(b.Name))
	})
	return found
}

func (t *Table) columns(names []string) ([]*Column, error) {
	columns := make([]*Column, len(names))
	for i, name := range names {
		var err error
		if columns[i], err = t.Column(name); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// runColumns are those that tell one run from another: the one named, or else the usual ones.
func (t *Table) runColumns(name string) ([]*Column, error) {
	if name != "" {
		return t.columns([]string{name})
	}
	if numbered := t.named(runNames[0]); numbered != nil {
		return numbered, nil
	}
	return t.named(slices.Concat(runNames, seedNames, replicateNames)...), nil
}

// timeColumn returns the column named, or else one that looks like time, or nil.
func (t *Table) timeColumn(name string, taken []*Column) (*Column, error) {
	if name != "" {
		return t.Column(name)
	}
	candidates := t.named(timeNames...)
	for i := range t.Columns {
		if c := &t.Columns[i]; c.Kind == Text && isDate(c.Levels[0]) || c.Kind == Number && pastWords.MatchString(c.Name) {
			candidates = append(candidates, c)
		}
	}
	for _, c := range candidates {
		// "steps" or "T" may be a setting, and "date" the day that the table was made.
		if !slices.Contains(taken, c) && (!isConstant(c.Values) || c.Name == timeNames[0]) {
			return c, nil
		}
	}
	return nil, nil
}

func isConstant(values []float64) bool {
	return !slices.ContainsFunc(values, func(x float64) bool { return cmp.Compare(x, values[0]) != 0 })
}

// times reads a time column. Dates come as seconds since 1970.
func (t *Table) times(c *Column, dateOrder string) (times []float64, dated bool, err error) {
	if dated = c.Kind == Text; dated {
		times, err = t.dates(c, dateOrder)
	} else if times, err = t.Numbers(c); err == nil && strings.Contains(simplified(c.Name), "date") {
		if seconds := packedDates(times); seconds != nil {
			return seconds, true, nil
		}
	}
	if row := slices.IndexFunc(times, stats.NotFinite); row >= 0 {
		return nil, false, t.errorf(t.Line(row), "the row has no time in column %q; fill it in or remove the row", c.Name)
	}
	return times, dated, err
}

// group returns the rows of each run in order of time, which may be nil. Rows belong
// together if they agree in every key, until their time starts again.
func (t *Table) group(keys []*Column, times []float64, timeName string) ([][]int, error) {
	groups, err := t.groupByKeys(keys)
	if times == nil || err != nil {
		return groups, err
	}
	var runs [][]int
	for _, rows := range groups {
		sorted := slices.Clone(rows)
		slices.SortStableFunc(sorted, func(a, b int) int { return cmp.Compare(times[a], times[b]) })
		repeat := 1
		for repeat < len(sorted) && times[sorted[repeat]] != times[sorted[repeat-1]] {
			repeat++
		}
		if repeat == len(sorted) {
			runs = append(runs, sorted)
		} else if pieces := splitAtRestarts(rows, times); pieces != nil {
			runs = append(runs, pieces...)
		} else {
			return nil, t.errorf(t.Line(sorted[repeat]), "the row has the same %q as line %d; keep one row for each time, or name the column that tells runs apart",
				timeName, t.Line(sorted[repeat-1]))
		}
	}
	if len(runs) > maxRuns {
		return nil, t.tooManyRuns()
	}
	slices.SortStableFunc(runs, func(a, b []int) int { return slices.Min(a) - slices.Min(b) })
	return runs, nil
}

func (t *Table) tooManyRuns() error {
	return t.errorf(0, "%w: it has more than %d runs", ErrTooLarge, maxRuns)
}

// checkRoom returns an error unless the table fits in memory beside a copy, run by run.
func (t *Table) checkRoom(runs int) error {
	const perRun, perSeries = 20, 5
	if err := memory.Check(len(t.Columns)*(2*t.Rows+perSeries*runs)+perRun*runs, "its runs", "rows or columns"); err != nil {
		return t.errorf(0, "%w", err)
	}
	return nil
}

func (t *Table) groupByKeys(keys []*Column) (groups [][]int, err error) {
	for _, c := range keys {
		if c.Kind != Text {
			if _, err := t.Numbers(c); err != nil {
				return nil, err
			}
		}
		if row := slices.IndexFunc(c.Values, math.IsNaN); row >= 0 && !isConstant(c.Values) {
			return nil, t.errorf(t.Line(row), "the row has no %q, which tells runs apart; fill it in", c.Name)
		}
	}
	seen, key := map[string]int{}, []byte{}
	for row := range t.Rows {
		key = key[:0]
		for _, c := range keys {
			key = binary.LittleEndian.AppendUint64(key, math.Float64bits(c.Values[row]))
		}
		g, ok := seen[string(key)]
		if !ok {
			if len(groups) == maxRuns {
				return nil, t.tooManyRuns()
			}
			g, seen[string(key)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[g] = append(groups[g], row)
	}
	return groups, nil
}

// splitAtRestarts cuts rows where time returns to its first value, or returns nil
// if time fails to rise in any other way.
func splitAtRestarts(rows []int, times []float64) (pieces [][]int) {
	start := 0
	for i := 1; i < len(rows); i++ {
		if times[rows[i]] > times[rows[i-1]] {
			continue
		}
		if times[rows[i]] != times[rows[0]] || i-start == 1 {
			return nil
		}
		pieces, start = append(pieces, rows[start:i]), i
	}
	return append(pieces, rows[start:])
}

func gather(values []float64, rows []int) []float64 {
	gathered := make([]float64, len(rows))
	for i, row := range rows {
		gathered[i] = values[row]
	}
	return gathered
}

// spacing returns the median interval between times, and how many differ from it by over 20%.
func spacing(times ...[]float64) (step float64, uneven int) {
	var intervals []float64
	for _, run := range times {
		for i := 1; i < len(run); i++ {
			intervals = append(intervals, run[i]-run[i-1])
		}
	}
	if len(intervals) == 0 {
		return 0, 0
	}
	slices.Sort(intervals)
	step = intervals[(len(intervals)-1)/2]
	for _, interval := range intervals {
		if math.Abs(interval-step) > 0.2*step { // months differ by less
			uneven++
		}
	}
	return step, uneven
}
