package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/escape"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/result"
	"github.com/brink/brink/surrogate"
	"github.com/brink/brink/tipping"
)

// Tipping presents a tipping point, its waiting times and the evidence for them.
func Tipping(d model.Description, res *tipping.Result) Page {
	page := Page{
		Title:  fmt.Sprintf("Tipping of %s along %s", d.Name, res.Parameter),
		Answer: slices.Concat(foldAnswer(res), stateAnswer(res), waitAnswer(d, res), checkAnswer(res)),
		Notes:  slices.Clone(res.Notes),
		Keys:   []string{"stable", "unstable", "fold", "learnt", "simulator"},
		Data:   tippingData(res),
	}
	if res.Parameter == "" {
		page.Title = "Stable states of " + d.Name
	}
	if j := res.Jump; j != nil && j.Outcome != "" && !j.Outcome.Failed() {
		page.Counted = []model.Outcome{j.Outcome}
	}
	if d.Structure != "" && len(res.Folds) > 0 {
		note := fmt.Sprintf("The results are for the average %s; --structure fixes one.", d.Structure)
		if res.Structure != 0 {
			note = fmt.Sprintf("The results are for one %s, that of structure seed %d.", d.Structure, res.Structure)
		}
		page.Notes = append(page.Notes, note)
	}
	if res.Learnt != nil {
		page.Files = []result.File{{Name: "model.json", Write: func(w io.Writer) error { _, err := w.Write(res.Learnt.Encode()); return err }}}
	}
	sections := []Section{whereItTips(d, res)}
	if res.Fit != nil {
		sections = append(sections, learntEquation(res), learntCoordinate(d, res), learntDiagnostics(d, res))
	}
	page.Sections = slices.DeleteFunc(sections, func(s Section) bool { return len(s.Figures) == 0 })
	return page
}

// Learning presents a learnt model.
func Learning(d model.Description, res *tipping.Result) Page {
	page := Tipping(d, res)
	page.Title = "A model learnt from " + d.Name
	m := res.Learnt
	if m == nil {
		page.Answer = append([]string{"No model is saved."}, foldAnswer(res)...)
		return page
	}
	var what string
	if m.SDE != nil {
		what = fmt.Sprintf("a stochastic equation for %s from %s to %s, in %s form", res.Output, words.Digits(m.SDE.State.Min, 4), words.Digits(m.SDE.State.Max, 4), res.Fit.Form)
	} else {
		what = fmt.Sprintf("a deterministic %s on %s, in %s form", m.Kind(), words.Count(len(m.Start), "component"), m.Reduced.Form)
	}
	if m.Parameter != "" {
		what += fmt.Sprintf(". It holds for %s from %s to %s", m.Parameter, words.Digits(m.Range().Min, 5), words.Digits(m.Range().Max, 5))
	}
	page.Answer = slices.Concat([]string{"The learnt model is " + what + "."}, foldAnswer(res), stateAnswer(res))
	if m.SDE != nil {
		page.Answer = append(page.Answer, checkAnswer(res)...)
	} else if len(res.Trials) > 0 {
		page.Answer = append(page.Answer, "Its refits agree with it and with a stochastic equation learnt from the same bursts, which the report shows too.")
		page.Sections = slices.Insert(page.Sections, 1, reducedSection(res))
	}
	return page
}

func foldAnswer(res *tipping.Result) (answer []string) {
	for _, f := range res.Folds {
		value, interval := placed(f)
		answer = append(answer, fmt.Sprintf("The tipping point is a fold at %s = %s (95%% interval %s), where %s is %s.", res.Parameter, value, interval, res.Output, words.Digits(f.Outputs[res.Output], 4)))
	}
	if res.Why == "" {
		return answer
	}
	answer = append(answer, "Not resolved: "+res.Why+".")
	if strings.HasPrefix(res.Why, "there is no fold") || strings.HasPrefix(res.Why, "no fold") {
		answer[len(answer)-1] = strings.ToUpper(res.Why[:1]) + res.Why[1:] + "."
	}
	if j := res.Jump; j != nil {
		change := fmt.Sprintf("%s jumps from %s to %s", res.Output, words.Number(j.Before), words.Number(j.After))
		if j.Outcome != "" {
			change = fmt.Sprintf("they start to end in %q", j.Outcome)
		}
		answer = append(answer, fmt.Sprintf("In runs that last %s, %s between %s = %s and %s.", words.Number(j.Duration), change, res.Parameter, words.Digits(j.Safe, 5), words.Digits(j.Tipped, 5)))
	}
	return answer
}

// stateAnswer counts the stable states at each value, unless one branch is followed.
func stateAnswer(res *tipping.Result) (answer []string) {
	for rest := res.States; len(rest) > 0 && res.Jump == nil; {
		var stable, unstable []string
		p := rest[0].Parameter
		for ; len(rest) > 0 && rest[0].Parameter == p; rest = rest[1:] {
			if s := rest[0]; s.Stable {
				stable = append(stable, fmt.Sprintf("%s (95%% interval %s to %s)", words.Number(s.Value), words.Number(s.Low), words.Number(s.High)))
			} else {
				unstable = append(unstable, words.Number(s.Value))
			}
		}
		if len(stable) == 0 {
			continue
		}
		text := fmt.Sprintf("%s has %s, at %s", res.Output, words.Count(len(stable), "stable state"), words.List(stable))
		if len(unstable) > 0 {
			text += fmt.Sprintf(", and %s, at %s", words.Count(len(unstable), "barrier"), words.List(unstable))
		}
		answer = append(answer, atValue(res, p)+text+".")
	}
	return answer
}

func atValue(res *tipping.Result, p float64) string {
	if res.Parameter == "" {
		return ""
	}
	return fmt.Sprintf("At %s = %v: ", res.Parameter, p)
}

func passageName(e escape.Escape, output string) string {
	if len(e.Thresholds) == 0 {
		return ""
	}
	t := e.Thresholds[0]
	t.Level, _ = strconv.ParseFloat(words.Digits(t.Level, 4), 64)
	return fmt.Sprintf("from %s to %s", words.Digits(e.Start.Outputs[output], 4), escape.Name(t))
}

func waitAnswer(d model.Description, res *tipping.Result) (answer []string) {
	_, units := timeUnit(d)
	for i, e := range res.Escapes {
		subject := strings.TrimSpace("the mean wait " + passageName(e, res.Output))
		if res.Parameter == "" {
			subject = "T" + subject[1:]
		}
		var text string
		switch {
		case e.Resolved:
			text = fmt.Sprintf("is %s %s (95%% interval %s to %s)", words.Number(e.Mean), units, words.Number(e.Low), words.Number(e.High))
		case i > 0 && e.Why == res.Escapes[i-1].Why:
			text = "is not resolved either"
		case e.Low > 0:
			text = fmt.Sprintf("is not resolved, but is over %s %s: %s", words.Digits(e.Low, 2), units, e.Why)
		default:
			text = "is not resolved: " + e.Why
		}
		answer = append(answer, fmt.Sprintf("%s%s %s.", atValue(res, e.Parameter), subject, text))
	}
	return answer
}

func checkAnswer(res *tipping.Result) []string {
	c := res.Check
	if c == nil || len(res.Folds) == 0 {
		return nil
	}
	verdict, seen := "agree with", fmt.Sprintf("%s (%s to %s)", words.Number(c.Observed.Mean), words.Number(c.Observed.Low), words.Number(c.Observed.High))
	if !c.Passed {
		verdict = "contradict the waiting times of"
	}
	if math.IsNaN(c.Observed.Mean) {
		seen = "over " + words.Number(c.Observed.Low)
	}
	return []string{fmt.Sprintf("%d fresh runs at %s = %s %s the learnt equation: they wait %s, and it predicts %s (%s to %s).",
		c.Runs, res.Parameter, words.Digits(c.Predicted.Parameter, 5), verdict, seen, words.Number(c.Predicted.Mean), words.Number(c.Predicted.Low), words.Number(c.Predicted.High))}
}

func tippingData(res *tipping.Result) []result.Table {
	if res.Fit == nil {
		return nil
	}
	parameter := cmp.Or(res.Parameter, "parameter")
	tables := []result.Table{
		{Name: "escapes", Columns: []string{parameter, "start", "threshold", "mean", "low", "high"}, Rows: func(add func(...any)) {
			for _, e := range res.Escapes {
				for _, t := range e.Thresholds {
					add(e.Parameter, e.Start.Outputs[res.Output], t.Level, e.Mean, e.Low, e.High)
				}
			}
		}},
		{Name: "states", Columns: []string{parameter, res.Output, "low", "high", "stable", "growth"}, Rows: func(add func(...any)) {
			for _, s := range res.States {
				add(s.Parameter, s.Value, s.Low, s.High, s.Stable, s.Growth)
			}
		}},
		{Name: "equation", Columns: []string{parameter, res.Output, "drift", "sigma", "potential"}, Rows: func(add func(...any)) {
			sde := &res.Fit.SDE
			z := stateGrid(sde)
			for _, p := range shownValues(res) {
				for i, phi := range sde.Potential(z, p) {
					add(p, z[i], sde.Mu(z[i], p), sde.Sigma(z[i], p), phi)
				}
			}
		}},
	}
	if len(res.Waiting) > 0 {
		tables = append(tables, result.Table{Name: "waiting", Columns: []string{parameter, "mean", "low", "high"}, Rows: func(add func(...any)) {
			for _, w := range res.Waiting {
				add(w.Parameter, w.Mean, w.Low, w.High)
			}
		}})
	}
	if len(res.Folds) > 0 {
		tables = append(tables, branchData(shownDiagram(res)), foldData(shownDiagram(res)))
	}
	return tables
}

func stateGrid(s *surrogate.SDE) []float64 {
	return floats.Span(make([]float64, 101), s.State.Min, s.State.Max)
}
