package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/check"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/result"
)

// Check presents the findings of a check, flaws first, and ends with what to do next.
func Check(d model.Description, res *check.Result) Page {
	page := Page{Title: "Check of " + d.Name}
	var passes []string
	counts := map[check.Level]int{}
	for _, level := range []check.Level{check.Flaw, check.Caution, check.Pass} {
		for _, f := range res.Findings {
			switch {
			case f.Level != level:
				continue
			case level == check.Pass:
				passes = append(passes, f.Message)
			default:
				page.Answer = append(page.Answer, map[check.Level]string{check.Flaw: "Flaw: ", check.Caution: "Caution: "}[level]+f.Message)
			}
			counts[level]++
		}
	}
	if passes != nil {
		page.Answer = append(page.Answer, "Passed: "+strings.Join(passes, " "))
	}
	page.Answer = slices.Concat([]string{verdict(d.Name, counts[check.Flaw], counts[check.Caution])}, page.Answer, nextSteps(res))
	if len(res.Parameters) > 0 {
		page.Sections = append(page.Sections, checkedParameters(res))
	}
	page.Sections = append(page.Sections, checkedSeries(d, res))
	page.Data = []result.Table{findingsTable(res), movesTable(res), result.Runs(slices.Values(res.Runs), d.ParameterNames(), res.Setup.Outputs)}
	return page
}

func verdict(name string, flaws, cautions int) string {
	switch {
	case flaws > 0:
		return fmt.Sprintf("%s has %s to mend.", name, words.Count(flaws, "flaw"))
	case cautions > 0:
		return fmt.Sprintf("%s is fit to analyse, with %s.", name, words.Count(cautions, "caution"))
	}
	return name + " is fit to analyse."
}

func nextSteps(res *check.Result) []string {
	r := res.Recommended
	flags := []string{"--steps", strconv.Itoa(r.Steps), "--burn-in", strconv.Itoa(r.BurnIn)}
	if 0 < len(r.Outputs) && len(r.Outputs) < len(res.Setup.Outputs) {
		flags = append(flags, "--outputs", commaList(r.Outputs))
	}
	if 0 < len(r.Vary) && len(r.Vary) < len(res.Parameters) {
		flags = append(flags, "--vary", commaList(r.Vary))
	}
	cost := "A run takes " + words.Duration(res.Seconds) + "."
	var times []string
	for _, e := range res.Estimates {
		time, runs := words.Duration(e.Seconds[1]), words.Count(e.Runs[1], "run")
		if e.Runs[0] < e.Runs[1] {
			time, runs = words.Duration(e.Seconds[0])+" to "+time, fmt.Sprint(e.Runs[0], " to ", runs)
		}
		times = append(times, fmt.Sprintf("%s would take about %s (%s)", e.Analysis, time, runs))
	}
	if times != nil {
		cost += fmt.Sprintf(" With these settings and %s, %s.", words.Count(res.Jobs, "job"), strings.Join(times, ", and "))
	}
	return []string{"Recommended settings: " + words.Shell(flags...), cost}
}

// commaList joins names as a flag reads them, which is as a line of CSV.
func commaList(names []string) string {
	quoted := slices.Clone(names)
	for i, name := range names {
		if strings.ContainsAny(name, `,"`) {
			quoted[i] = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		}
	}
	return strings.Join(quoted, ",")
}

func checkedParameters(res *check.Result) Section {
	effects := Table{Columns: []string{"parameter", "value", "response to a small move", "effect", "shift after a large move"}}
	figure := Figure{
		Title: "How far a run moves when a parameter does", Wide: true,
		X: Axis{Label: "move, in log parameter or share of the range", Log: true}, Y: Axis{Label: "change, as a share of the outputs", Log: true},
		Caption: "Both runs have the same seed. A smooth response falls tenfold with each tenfold smaller move, and a rough one stays level. Moves that changed nothing are not drawn.",
	}
	for _, e := range res.Parameters[:min(len(res.Parameters), maxTableRows)] {
		effect, size := "not resolved", ""
		if e.Response == check.None {
			effect = "none"
		} else if e.Clear {
			effect = "clear"
		}
		if e.Clear && e.Size > 0 && !math.IsInf(e.Size, 0) {
			size = fmt.Sprintf("%s times the spread of %s over seeds", words.Digits(e.Size, 2), e.Output)
		}
		effects.Rows = append(effects.Rows, []string{e.Name, words.Digits(e.Value, 4), string(e.Response), effect, size})
		if line := responseLine(e); len(line.X) > 0 {
			dots := line
			dots.Mark = Dot
			figure.Layers = append(figure.Layers, line, dots)
		}
	}
	section := Section{Heading: "Parameters", Tables: []Table{effects}}
	if figure.Layers != nil {
		section.Figures = []Figure{figure}
	}
	return section
}

// responseLine follows the moves that go the same way as the smallest. It takes the
// colour of its response, since there are too many parameters to give each its own.
func responseLine(e check.Effect) Layer {
	line := Layer{Mark: Line, Name: string(e.Response)}
	if e.Response == check.Unknown {
		return line
	}
	moves := slices.SortedFunc(slices.Values(e.Moves), func(a, b check.Move) int { return cmp.Compare(math.Abs(a.By), math.Abs(b.By)) })
	for _, m := range moves {
		if change := stat.Mean(m.Distances, nil); change > 0 && m.By*moves[0].By > 0 {
			line.X, line.Y = append(line.X, math.Abs(m.By)), append(line.Y, change)
			line.Labels = append(line.Labels, e.Name+" = "+words.Digits(m.Value, 5))
		}
	}
	return line
}

func checkedSeries(d model.Description, res *check.Result) Section {
	section := Section{Heading: "Runs at your values", Text: []string{"The dashed line marks the end of the burn-in."}}
	for k, output := range res.Setup.Outputs[:min(len(res.Setup.Outputs), maxOutputFigures)] {
		f := timeFigure(d, res.Setup, output, output)
		f.Wide = len(res.Setup.Outputs) == 1
		for _, t := range res.Transients {
			if t.Output == output && t.Drifts {
				f.Caption = "Still drifting at the end."
			} else if t.Output == output && t.Steps > 0 {
				f.Caption = "Settles after about " + words.Count(t.Steps, "step") + "."
			}
		}
		for s, series := range res.Series[:min(len(res.Series), maxSeedLines)] {
			f.Layers = append(f.Layers, Series(fmt.Sprint("run ", s+1), series[k], d.StepLength(res.Setup.Values)))
		}
		section.Figures = append(section.Figures, f)
	}
	return section
}

func findingsTable(res *check.Result) result.Table {
	return result.Table{Name: "findings", Columns: []string{"topic", "level", "message"}, Rows: func(add func(...any)) {
		for _, f := range res.Findings {
			add(f.Topic, f.Level, f.Message)
		}
	}}
}

func movesTable(res *check.Result) result.Table {
	return result.Table{Name: "moves", Columns: []string{"parameter", "response", "value", "move", "seed", "distance"}, Rows: func(add func(...any)) {
		for _, e := range res.Parameters {
			for _, m := range e.Moves {
				for s, distance := range m.Distances {
					add(e.Name, e.Response, m.Value, m.By, res.Runs[s].Seed, distance)
				}
			}
		}
	}}
}
