package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/brink/brink/model"
)

// Limits on what a page draws. The CSV tables hold the rest.
const (
	maxOutputFigures = 16
	maxTableRows     = 60
)

// tally counts the runs by key, the commonest first. It leaves out the empty key.
func tally(runs []model.Record, key func(model.Record) string) (keys []string, counts map[string]int) {
	counts = map[string]int{}
	for _, run := range runs {
		if k := key(run); k != "" {
			if counts[k]++; counts[k] == 1 {
				keys = append(keys, k)
			}
		}
	}
	slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(counts[b], counts[a]) })
	return keys, counts
}

// regimeName adds the meaning of a rule to its name.
func regimeName(d model.Description, name string) string {
	for _, rule := range d.Rules {
		if rule.Name == name && rule.Meaning != "" {
			return fmt.Sprintf("%s (%s)", name, rule.Meaning)
		}
	}
	return name
}

// timeFigure is an empty figure of one output against time, with the end of the
// burn-in marked.
func timeFigure(d model.Description, setup model.Setup, title, output string) Figure {
	f := Figure{Title: title, X: Axis{Label: "step"}, Y: Axis{Label: output}, Height: 240}
	if d.TimeStep != "" {
		f.X.Label = "time"
	}
	if setup.BurnIn > 0 {
		f.Layers = []Layer{{Mark: RuleX, X: []float64{float64(setup.BurnIn) * d.StepLength(setup.Values)}, Dashed: true, Faint: true}}
	}
	return f
}
