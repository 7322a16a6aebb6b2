package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
)

// AddLosses says how many of a study's runs did not end well, where and why.
// Examples are described by how they differ from the point at values.
func (p *Page) AddLosses(d model.Description, values []float64, losses []runner.Loss, runs int) {
	losses = slices.DeleteFunc(slices.Clone(losses), func(l runner.Loss) bool { return slices.Contains(p.Counted, l.Outcome) })
	p.Lost = losses
	failures := Table{Columns: []string{"outcome", "cause", "exit code", "to repeat it"}, Code: true}
	for _, loss := range losses {
		p.Notes = append(p.Notes, lossNote(d, values, loss, runs))
		for _, example := range loss.Examples {
			if f := example.Failure; f != nil {
				failures.Rows = append(failures.Rows, []string{
					string(example.Outcome), example.Detail, strconv.Itoa(f.ExitCode), cmp.Or(f.Replay, words.Shell(f.Command...)),
				})
			}
		}
	}
	if len(failures.Rows) > 0 {
		p.Sections = append(p.Sections, Section{
			Heading: "Runs that failed",
			Text:    []string{`These are examples. result.json has the end of each one's standard error, under "lost".`},
			Tables:  []Table{failures},
		})
	}
}

func lossNote(d model.Description, values []float64, loss runner.Loss, runs int) string {
	note := fmt.Sprintf("%d of %s ended in %q and gave no statistics", loss.Runs, words.Count(runs, "run"), loss.Outcome)
	var bounds []string
	for _, b := range loss.Where {
		sign := "≥"
		if b.Below {
			sign = "≤"
		}
		bounds = append(bounds, fmt.Sprintf("%s %s %s", b.Parameter, sign, words.Digits(b.Level, 4)))
	}
	if len(bounds) > 0 {
		note += ", all with " + words.List(bounds)
	}
	example := loss.Examples[0]
	note += fmt.Sprintf(" (%s: %s).", placeOf(d, values, example), cmp.Or(example.Detail, "no cause given"))
	if example.Failure != nil && example.Failure.Replay != "" {
		note += " To repeat that run: " + example.Failure.Replay
	}
	return note
}

// placeOf names a run by its seed and, if they are few, the values that it changed.
func placeOf(d model.Description, values []float64, run model.Record) string {
	var changed []string
	for i, p := range d.Parameters {
		if v := run.Parameters[p.Name]; i >= len(values) || v != values[i] {
			changed = append(changed, p.Name+" = "+words.Digits(v, 4))
		}
	}
	const most = 3
	if len(changed) > most {
		return "in one"
	}
	return words.List(slices.Concat(changed, []string{fmt.Sprint("seed ", run.Seed)}))
}
