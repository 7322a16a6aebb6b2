package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/brink/brink/internal/words"
)

// maxLevels is the most values that a parameter in words may take.
const maxLevels = 20

// SweepOptions name a sweep's columns. Those left empty are worked out.
type SweepOptions struct {
	Run, Time           string
	Parameters, Outputs []string
}

// Sweep is a table of simulations, grouped into runs.
type Sweep struct {
	// Parameters vary between runs. One given in words becomes a switch, called
	// "name=word", for each of its words but the first.
	Parameters []string
	Fixed      map[string]float64 // numbers that are the same in every row
	Outputs    []string
	Time       string // the column of time, if there is one
	Runs       []Run  // in the order that they first appear
	Notes      []string
}

// Run is one simulation of a sweep.
type Run struct {
	Line   int         // of its first row
	Values []float64   // by the sweep's Parameters
	Seed   uint64      // zero if the table gives none
	Times  []float64   // rising; nil without a column of time
	Series [][]float64 // by the sweep's Outputs; NaN is a gap
	// Short is set if the run ends sooner than most, as when it failed or met a
	// stopping condition.
	Short bool
}

// Sweep groups a long table, such as BehaviorSpace's or that of Mesa's batch_run,
// into runs. Unless they are named, parameters are the columns before "[step]" in a
// BehaviorSpace table, and elsewhere those that never change within a run.
func (t *Table) Sweep(opts SweepOptions) (*Sweep, error) {
	given, err := t.columns(slices.Concat(opts.Parameters, opts.Outputs))
	if err != nil {
		return nil, err
	}
	parameters, outputs := given[:len(opts.Parameters):len(opts.Parameters)], given[len(opts.Parameters):]
	for _, c := range parameters {
		*c = *cmp.Or(c.asWords, c)
	}
	runs, err := t.findRuns(opts, parameters, given)
	if err := cmp.Or(err, t.checkRoom(len(runs.groups))); err != nil {
		return nil, err
	}
	groups, clock := runs.groups, runs.clock
	s := &Sweep{Fixed: map[string]float64{}}
	reserved := slices.Concat(given, runs.keys, t.named(seedNames...), []*Column{clock})
	settings, measures, err := t.sortColumns(groups, reserved, len(parameters) > 0)
	if err != nil {
		return nil, err
	}
	if len(parameters) == 0 {
		parameters = settings
	} else if len(outputs) == 0 {
		for _, c := range slices.DeleteFunc(settings, func(c *Column) bool { return isConstant(c.Values) }) {
			s.Notes = append(s.Notes, fmt.Sprintf("Column %q is left out: it changes only between runs, but is not named as a parameter.", c.Name))
		}
	}
	if len(outputs) == 0 {
		outputs = withoutConstants(measures)
	}
	if clock != nil {
		s.Time = clock.Name
	}
	s.startRuns(t, groups, runs.times)
	if err := s.addParameters(t, groups, parameters); err != nil {
		return nil, err
	}
	if len(opts.Parameters) == 0 && len(s.Parameters) > 0 && s.Time != timeNames[0] {
		s.Notes = append(s.Notes, fmt.Sprintf("Taken as parameters, since they never change within a run: %s. If some are results, name the others with --vary.", words.List(s.Parameters)))
	}
	return s, s.addOutputs(t, groups, outputs, len(opts.Outputs) > 0)
}

// sortColumns tells the settings of runs from what was measured in them.
func (t *Table) sortColumns(groups [][]int, reserved []*Column, parametersKnown bool) (settings, measures []*Column, err error) {
	step := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == timeNames[0] })
	oneRowEach := len(groups) == t.Rows
	if oneRowEach && step < 0 && !parametersKnown {
		return nil, nil, t.errorf(0, "each row is a run of its own, so parameters cannot be told from outputs; "+
			"name the parameters with --vary, or give --time-column if rows are steps. The columns are %s", words.List(t.Names()))
	}
	for i := range t.Columns {
		c := &t.Columns[i]
		isSetting := func(c *Column) bool { return i < step || step < 0 && !oneRowEach && !changesWithin(c, groups) }
		if c.asWords != nil && isSetting(c.asWords) {
			*c = *c.asWords
		}
		switch {
		case slices.Contains(reserved, c) || c.Kind == Empty || t.isRowLabel(i):
		case c.Kind != Text && c.unread != nil:
			measures = append(measures, c) // whose fault is reported unless outputs are named
		case isSetting(c):
			settings = append(settings, c)
		default:
			measures = append(measures, c)
		}
	}
	return settings, measures, nil
}

// withoutConstants drops the columns that hold one number throughout, unless all do.
// With one row for each run, they are the settings that the sweep held fixed.
func withoutConstants(columns []*Column) []*Column {
	varying := slices.DeleteFunc(slices.Clone(columns), func(c *Column) bool { return c.unread == nil && isConstant(c.Values) })
	if len(varying) == 0 {
		return columns
	}
	return varying
}

// isRowLabel spots the unnamed first column that pandas and R write.
func (t *Table) isRowLabel(column int) bool {
	return column == 0 && t.Header && len(t.Columns) > 1 && t.Columns[0].Name == "1"
}

func (s *Sweep) startRuns(t *Table, groups [][]int, times []float64) {
	seeds := t.named(seedNames...)
	var all [][]float64
	var ends []float64
	for _, rows := range groups {
		run, end := Run{Line: t.Line(rows[0])}, float64(len(rows))
		if len(seeds) > 0 && seeds[0].Kind == Number && seeds[0].Values[rows[0]] > 0 {
			run.Seed = uint64(seeds[0].Values[rows[0]])
		}
		if times != nil && len(groups) < t.Rows {
			end = times[rows[len(rows)-1]]
		}
		if times != nil {
			run.Times = gather(times, rows)
		}
		s.Runs, all, ends = append(s.Runs, run), append(all, run.Times), append(ends, end)
	}
	usual, short := commonest(ends), 0
	for i, end := range ends {
		if s.Runs[i].Short = end < usual; end < usual {
			short++
		}
	}
	if 2*short >= len(ends) {
		s.Notes = append(s.Notes, "The runs have no common length.")
	} else if short > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("%d of %s end sooner than most.", short, words.Count(len(ends), "run")))
	}
	if step, uneven := spacing(all...); uneven > 0 {
		s.Notes = append(s.Notes, unevenNote(step, uneven))
	}
}

// commonest is the value that occurs most often; of several, the greatest.
func commonest(values []float64) (best float64) {
	counts, most := map[float64]int{}, 0
	for _, x := range values {
		if counts[x]++; counts[x] > most || counts[x] == most && x > best {
			best, most = x, counts[x]
		}
	}
	return best
}

func unevenNote(step float64, uneven int) string {
	return fmt.Sprintf("Rows are usually %s apart in time, but not in %s.", words.Number(step), words.Count(uneven, "place"))
}

func (s *Sweep) addParameters(t *Table, groups [][]int, columns []*Column) error {
	add := func(name string, value func(row int) float64) {
		s.Parameters = append(s.Parameters, name)
		for i, rows := range groups {
			s.Runs[i].Values = append(s.Runs[i].Values, value(rows[0]))
		}
	}
	for _, c := range columns {
		if _, err := t.Numbers(c); err != nil && c.Kind != Text {
			return err
		}
		infinite := slices.IndexFunc(c.Values, func(x float64) bool { return math.IsInf(x, 0) })
		switch gap := slices.IndexFunc(c.Values, math.IsNaN); {
		case gap >= 0:
			return t.errorf(t.Line(gap), "the run has no value of the parameter %q; fill it in, or name the parameters with --vary", c.Name)
		case c.Kind == Text && len(c.Levels) > maxLevels:
			s.Notes = append(s.Notes, fmt.Sprintf("Column %q holds %d different words, and is left out.", c.Name, len(c.Levels)))
		case c.Kind == Text:
			for level := 1; level < len(c.Levels); level++ {
				add(c.Name+"="+c.Levels[level], func(row int) float64 { return max(0, 1-math.Abs(c.Values[row]-float64(level))) })
			}
		case isConstant(c.Values):
			s.Fixed[c.Name] = c.Values[0]
		case infinite >= 0:
			return t.errorf(t.Line(infinite), "the parameter %q is infinite, which has no place on an axis; write a large number instead", c.Name)
		default:
			add(c.Name, func(row int) float64 { return c.Values[row] })
		}
	}
	return nil
}

func (s *Sweep) addOutputs(t *Table, groups [][]int, columns []*Column, named bool) error {
	for _, c := range columns {
		if c.Kind == Text && !named {
			s.Notes = append(s.Notes, fmt.Sprintf("Column %q is left out: it holds words, such as %q, and is not constant in each run.", c.Name, c.unread.text))
			continue
		}
		values, err := t.Numbers(c)
		if err != nil {
			return err
		}
		s.Outputs = append(s.Outputs, c.Name)
		for i, rows := range groups {
			s.Runs[i].Series = append(s.Runs[i].Series, gather(values, rows))
		}
	}
	if len(s.Outputs) == 0 {
		return t.errorf(0, "no column of numbers changes within a run; name the outputs with --outputs")
	}
	return nil
}
