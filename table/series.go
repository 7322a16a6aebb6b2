package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/brink/brink/internal/words"
)

// Direction says what a column of time measures.
type Direction string

// The directions. The empty one is Backward for a name such as "Age_BP", else Forward.
const (
	Forward  Direction = "forward"
	Backward Direction = "backward" // an age, which is greater for earlier rows
)

// SeriesOptions say which series to take from a table. Those left empty are worked out.
type SeriesOptions struct {
	Columns   []string
	Log       []string // columns to take as natural logarithms
	Time      string
	Step      float64 // the time between rows, in place of a column of time
	Direction Direction
	Dates     string // "dmy" or "mdy", where dates could be either
	Run       string // the column that tells separate records apart
}

// Series are measurements against time.
type Series struct {
	Names   []string
	Time    string  // the column of time; empty if rows were counted
	Unit    string  // "day" or "second", since 1970, if that column holds dates
	Step    float64 // the median time between rows
	Records []Record
	Notes   []string // what was assumed, and what is missing
}

// Record is one unbroken run of measurements, though it may have gaps.
type Record struct {
	Times  []float64   // rising, perhaps unevenly; an age has its sign changed
	Values [][]float64 // by the series' Names; NaN is a gap, and none is ever filled in
}

// Series takes measured series from the table, earliest first.
func (t *Table) Series(opts SeriesOptions) (*Series, error) {
	switch {
	case !(opts.Step >= 0) || math.IsInf(opts.Step, 0):
		return nil, fmt.Errorf("the time step is %v; it must be a positive number", opts.Step)
	case opts.Step > 0 && opts.Time != "":
		return nil, fmt.Errorf("both a time step and the column of time %q are given; give one", opts.Time)
	case opts.Direction != "" && opts.Direction != Forward && opts.Direction != Backward:
		return nil, fmt.Errorf("the direction of time is %q; it must be %q or %q", opts.Direction, Forward, Backward)
	}
	columns, err := t.columns(opts.Columns)
	if err != nil {
		return nil, err
	}
	keys, err := t.runColumns(opts.Run)
	if err != nil {
		return nil, err
	}
	s := &Series{}
	clock, err := s.findClock(t, opts.Time, slices.Concat(columns, keys))
	if err != nil {
		return nil, err
	}
	keys = slices.DeleteFunc(keys, func(c *Column) bool { return c == clock })
	if len(columns) == 0 {
		columns = s.findColumns(t, append(keys, clock))
	}
	times, err := s.readTimes(t, clock, opts)
	if err != nil {
		return nil, err
	}
	groups, err := t.group(keys, times, s.Time)
	if err := cmp.Or(err, t.checkRoom(len(groups))); err != nil {
		return nil, err
	}
	if len(groups) > 1 && len(groups) == t.Rows {
		return nil, t.errorf(0, "column %q puts each row in a run of its own; rename it, or name the column that tells runs apart", keys[0].Name)
	}
	if err := s.addValues(t, groups, columns, opts.Log); err != nil {
		return nil, err
	}
	s.addTimes(groups, times)
	return s, nil
}

// findClock also takes a first column that only ever rises, whatever it is called.
func (s *Series) findClock(t *Table, name string, taken []*Column) (*Column, error) {
	clock, err := t.timeColumn(name, taken)
	if clock != nil || err != nil {
		return clock, err
	}
	const fewest = 10 // rows that would hardly all rise by chance
	for i := 0; i < len(t.Columns)-1 && t.Rows >= fewest; i++ {
		if c := &t.Columns[i]; !t.isRowLabel(i) {
			if c.Kind == Number && !slices.Contains(taken, c) && rises(c.Values) {
				s.Notes = append(s.Notes, fmt.Sprintf("Column %q is taken as time.", c.Name))
				return c, nil
			}
			break
		}
	}
	return nil, nil
}

func rises(values []float64) bool {
	for i := 1; i < len(values); i++ {
		if !(values[i] > values[i-1]) {
			return false
		}
	}
	return true
}

func (s *Series) findColumns(t *Table, taken []*Column) (columns []*Column) {
	for i := range t.Columns {
		switch c := &t.Columns[i]; {
		case slices.Contains(taken, c) || c.Kind == Empty || t.isRowLabel(i):
		case c.Kind == Text:
			s.Notes = append(s.Notes, fmt.Sprintf("Column %q is left out, as %q on line %d is not a number.", c.Name, c.unread.text, c.unread.line))
		default:
			columns = append(columns, c)
		}
	}
	return columns
}

// readTimes gives each row's time, in the direction that time runs.
func (s *Series) readTimes(t *Table, clock *Column, opts SeriesOptions) ([]float64, error) {
	var times []float64
	backward := opts.Direction == Backward
	if clock == nil || opts.Step > 0 {
		times = s.countRows(t, cmp.Or(opts.Step, 1))
		if opts.Step == 0 {
			s.Notes = append(s.Notes, "There is no column of time, so times are in rows.")
		}
	} else {
		read, dated, err := t.times(clock, opts.Dates)
		if err != nil {
			return nil, err
		}
		if s.Time, times = clock.Name, slices.Clone(read); dated {
			s.chooseUnit(times)
		}
	}
	if clock != nil && opts.Direction == "" {
		if backward = pastWords.MatchString(clock.Name); backward {
			s.Notes = append(s.Notes, fmt.Sprintf("Column %q is taken as an age, so time runs from its greatest value to its least.", clock.Name))
		} else if strings.HasPrefix(simplified(clock.Name), "age") && s.Unit == "" {
			return nil, t.errorf(0, "column %q could count forward from a birth or back from the present; give the direction of time, %q or %q", clock.Name, Forward, Backward)
		}
	}
	for i := 0; backward && i < len(times); i++ {
		times[i] = -times[i]
	}
	return times, nil
}

// countRows leaves a gap at each row of empty cells, unless the whole table is double-spaced.
func (s *Series) countRows(t *Table, step float64) []float64 {
	times, skipped := make([]float64, t.Rows), 0
	for row := range times {
		if 2*len(t.blanks) <= t.Rows {
			skipped += t.blanks[row]
		}
		times[row] = float64(row+skipped) * step
	}
	if skipped > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("The table has %s, taken as time without a measurement.", words.Count(skipped, "empty row")))
	}
	return times
}

// chooseUnit turns seconds into days, unless rows are less than an hour apart.
func (s *Series) chooseUnit(seconds []float64) {
	s.Unit = "second"
	if step, _ := spacing(slices.Compact(slices.Sorted(slices.Values(seconds)))); step >= 3600 {
		s.Unit = "day"
		for i := range seconds {
			seconds[i] /= secondsPerDay
		}
	}
}

func (s *Series) addValues(t *Table, groups [][]int, columns []*Column, logNames []string) error {
	if len(columns) == 0 {
		return t.errorf(0, "there is no column of numbers besides time")
	}
	logs, err := t.columns(logNames)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(logs, func(c *Column) bool { return !slices.Contains(columns, c) }); i >= 0 {
		return t.errorf(0, "the logarithm of %q is asked for, but that column is not among those chosen", logs[i].Name)
	}
	s.Records = make([]Record, len(groups))
	for _, c := range columns {
		values, err := t.measurements(c, slices.Contains(logs, c))
		if err != nil {
			return err
		}
		if gaps := len(values) - len(slices.DeleteFunc(slices.Clone(values), math.IsNaN)); gaps > 0 {
			s.Notes = append(s.Notes, fmt.Sprintf("Column %q lacks %d of its %d values.", c.Name, gaps, len(values)))
		}
		s.Names = append(s.Names, c.Name)
		for i, rows := range groups {
			s.Records[i].Values = append(s.Records[i].Values, gather(values, rows))
		}
	}
	return nil
}

func (t *Table) measurements(c *Column, log bool) ([]float64, error) {
	values, err := t.Numbers(c)
	if err != nil {
		return nil, err
	}
	values = slices.Clone(values)
	for row, x := range values {
		switch {
		case math.IsInf(x, 0):
			return nil, t.errorf(t.Line(row), "column %q is infinite; leave the cell empty for a gap", c.Name)
		case log && x <= 0:
			return nil, t.errorf(t.Line(row), "column %q is %s, which has no logarithm; leave the cell empty for a gap, or take the column as it is", c.Name, words.Number(x))
		case log:
			values[row] = math.Log(x)
		}
	}
	return values, nil
}

func (s *Series) addTimes(groups [][]int, times []float64) {
	all := make([][]float64, len(groups))
	for i, rows := range groups {
		all[i] = gather(times, rows)
		s.Records[i].Times = all[i]
	}
	var uneven int
	if s.Step, uneven = spacing(all...); uneven > 0 {
		s.Notes = append(s.Notes, unevenNote(s.Step, uneven))
	}
}
