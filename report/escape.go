package report

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/brink/brink/escape"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/result"
)

// Escapes presents waiting times measured on the model itself.
func Escapes(d model.Description, res *escape.Result) Page {
	first := res.Escapes[0]
	page := Page{Title: "Waiting times of " + d.Name, Answer: []string{escapeDefinition(d, first)}, Data: escapeData(res)}
	overview := Section{Heading: "Waiting times", Tables: []Table{escapeTable(res)}}
	if len(res.Escapes) > 1 {
		overview.Figures = []Figure{waitsByParameter(d, res)}
	}
	page.Sections = []Section{overview}
	for i, e := range res.Escapes {
		at := fmt.Sprintf("At %s = %v", res.Parameter, e.Parameter)
		if res.Parameter == "" {
			at = "For this model"
		}
		page.Answer = append(page.Answer, at+escapeAnswer(d, e))
		page.Notes = append(page.Notes, escapeNotes(at, e, res.Precision)...)
		if i < escape.Illustrated {
			if figures := escapeFigures(d, e); len(figures) > 0 {
				page.Sections = append(page.Sections, Section{Heading: at, Figures: figures})
			}
		}
		for _, exit := range e.Exits {
			if !slices.Contains(page.Keys, exit.Name) {
				page.Keys = append(page.Keys, exit.Name)
				if !slices.ContainsFunc(e.Thresholds, func(t model.Stop) bool { return escape.Name(t) == exit.Name }) {
					page.Counted = append(page.Counted, model.Outcome(exit.Name))
					page.Notes = append(page.Notes, fmt.Sprintf("A run that ends in %q before it meets a threshold counts as an escape.", exit.Name))
				}
			}
		}
	}
	page.Answer = append(page.Answer, structureNotes(d, res)...)
	return page
}

func escapeNotes(at string, e escape.Escape, precision float64) (notes []string) {
	if !e.Resolved {
		return nil
	}
	if e.Failed > 0 {
		notes = append(notes, fmt.Sprintf("%s the estimate leaves out %s that failed (%s).", at, words.Count(e.Failed, "run"), e.Failure))
	}
	if e.SE > 1.5*precision*e.Mean {
		notes = append(notes, fmt.Sprintf("%s the standard error is %s of the mean; more --seeds or a larger --budget would narrow it.", at, words.Percent(e.SE/e.Mean)))
	}
	return notes
}

func timeUnit(d model.Description) (axis, units string) {
	if d.TimeStep == "" {
		return "steps", "steps"
	}
	return "time", "time units"
}

func escapeDefinition(d model.Description, e escape.Escape) string {
	start := "the model's own start"
	if len(e.Start.Outputs) > 0 {
		var values []string
		for _, name := range slices.Sorted(maps.Keys(e.Start.Outputs)) {
			values = append(values, fmt.Sprintf("%s = %v", name, e.Start.Outputs[name]))
		}
		start = "a start at " + words.List(values)
	}
	var exits []string
	for _, t := range e.Thresholds {
		exits = append(exits, escape.Name(t))
	}
	return fmt.Sprintf("The wait runs from %s to the first step with %s.", start, strings.Join(exits, " or "))
}

func escapeAnswer(d model.Description, e escape.Escape) string {
	_, units := timeUnit(d)
	switch {
	case !e.Resolved && e.Low > 0:
		return fmt.Sprintf(" the mean wait is not resolved, but is over %s %s: %s.", words.Digits(e.Low, 2), units, e.Why)
	case !e.Resolved:
		return fmt.Sprintf(" the mean wait is not resolved: %s.", e.Why)
	case d.Deterministic:
		return fmt.Sprintf(" the wait is %s %s.%s", words.Digits(e.Mean, 6), units, exitShares(e))
	}
	basis := fmt.Sprintf("by brute force: %s, %d of them cut off at %s", words.Count(e.Runs, "run"), e.CutOff, words.Number(e.CutOffTime))
	if e.Method == escape.ForwardFlux {
		basis = "by forward flux: " + words.Count(e.Runs, "repeat")
	} else if e.CutOff == 0 {
		basis = fmt.Sprintf("by brute force: %s, none cut off", words.Count(e.Runs, "run"))
	}
	return fmt.Sprintf(" the mean wait is %s %s (95%% interval %s to %s), %s.%s", words.Number(e.Mean), units, words.Number(e.Low), words.Number(e.High), basis, exitShares(e))
}

func exitShares(e escape.Escape) string {
	if len(e.Exits) < 2 {
		return ""
	}
	var shares []string
	for _, exit := range e.Exits {
		switch {
		case exit.Share == 1 && exit.Low == 1:
			return fmt.Sprintf(" The exit is %s.", exit.Name)
		case exit.Share == 1:
			return fmt.Sprintf(" All escapes were by %s; other exits take under %s.", exit.Name, words.Percent(1-exit.Low))
		case exit.Share > 0:
			shares = append(shares, fmt.Sprintf("%s by %s (%s to %s)", words.Percent(exit.Share), exit.Name, words.Percent(exit.Low), words.Percent(exit.High)))
		}
	}
	return " Escapes are " + words.List(shares) + "."
}

// structureNotes say whether the waits are those of one system or an average over many.
func structureNotes(d model.Description, res *escape.Result) []string {
	var seed uint64
	averaged := false
	for _, e := range res.Escapes {
		seed, averaged = max(seed, e.Structure), averaged || e.Structure == 0
	}
	switch {
	case d.Structure == "":
		return nil
	case seed == 0:
		return []string{fmt.Sprintf("Each run has its own %s, so the waits are averages over them; --structure fixes one.", d.Structure)}
	case averaged:
		return []string{fmt.Sprintf("Brute force drew a new %s for each run, but forward flux kept to that of structure seed %d; give --structure to compare like with like.", d.Structure, seed)}
	}
	return []string{fmt.Sprintf("The waits are for one %s, that of structure seed %d. The intervals leave out how much others differ; --structure picks another.", d.Structure, seed)}
}

func escapeTable(res *escape.Result) Table {
	methods := map[escape.Method]string{escape.BruteForce: "brute force", escape.ForwardFlux: "forward flux"}
	table := Table{Columns: []string{res.Parameter, "mean", "95% interval", "5% wait under", "median", "95% wait under", "method", "runs or repeats", "cut off", "time simulated"}}
	for _, e := range res.Escapes {
		mean, interval := words.Number(e.Mean), words.Number(e.Low)+" to "+words.Number(e.High)
		if !e.Resolved {
			if mean, interval = "not resolved", "unknown"; e.Low > 0 {
				interval = "over " + words.Digits(e.Low, 2)
			}
		}
		quantile := func(percent string) string {
			if t, ok := e.Quantiles[percent]; ok {
				return words.Number(t)
			}
			return words.Number(math.NaN())
		}
		table.Rows = append(table.Rows, []string{
			fmt.Sprint(e.Parameter), mean, interval, quantile("5"), quantile("50"), quantile("95"),
			methods[e.Method], fmt.Sprint(e.Runs), fmt.Sprint(e.CutOff), words.Number(e.Simulated),
		})
		if e.Method == escape.ForwardFlux && e.Resolved {
			table.Caption = "Forward flux measures only the mean. Its quantiles take the wait after settling to be exponential, as it is for a rare escape."
		}
	}
	return table
}

func escapeData(res *escape.Result) []result.Table {
	tables := []result.Table{{
		Name:    "escapes",
		Columns: []string{res.Parameter, "mean", "low", "high", "se", "method", "runs", "cut_off", "failed", "simulated"},
		Rows: func(add func(...any)) {
			for _, e := range res.Escapes {
				add(e.Parameter, e.Mean, e.Low, e.High, e.SE, e.Method, e.Runs, e.CutOff, e.Failed, e.Simulated)
			}
		},
	}}
	if slices.ContainsFunc(res.Escapes, func(e escape.Escape) bool { return e.Method == escape.BruteForce }) {
		tables = append(tables, result.Table{Name: "waits", Columns: []string{res.Parameter, "seed", "time", "ending"}, Rows: func(add func(...any)) {
			for _, e := range res.Escapes {
				for _, w := range e.Waits {
					ending := w.Exit
					if w.Failed {
						ending = "failed"
					} else if ending == "" {
						ending = "cut off"
					}
					add(e.Parameter, w.Seed, w.Time, ending)
				}
			}
		}})
	}
	if slices.ContainsFunc(res.Escapes, func(e escape.Escape) bool { return e.Method == escape.ForwardFlux }) {
		tables = append(tables, result.Table{Name: "levels", Columns: []string{res.Parameter, "exit", "level", "chance", "rate"}, Rows: func(add func(...any)) {
			for _, e := range res.Escapes {
				for _, exit := range e.Exits {
					for _, s := range exit.Stages {
						add(e.Parameter, exit.Name, s.Level, s.Chance, s.Rate)
					}
				}
			}
		}})
	}
	return tables
}
