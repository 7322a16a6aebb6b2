package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/brink/brink/coarse"
	"github.com/brink/brink/continuation"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/result"
)

// Continuation presents a bifurcation diagram and the evidence for its folds.
func Continuation(d model.Description, setup model.Setup, res *coarse.Result) Page {
	diagram := Section{Heading: "Bifurcation diagram", Text: []string{"Solid lines are stable steady states and dashed lines unstable ones. At a fold the two meet, and beyond it the state has nowhere nearby to rest."}}
	for i, output := range res.Outputs[:min(len(res.Outputs), maxOutputFigures)] {
		f := Branches(res.Diagram, output)
		if k, err := d.OutputIndex(output); err == nil {
			f.Caption = d.Outputs[k].Meaning
		}
		if f.Wide = i == 0 && len(res.Outputs)%2 == 1; f.Wide {
			f.Height = 380
		}
		diagram.Figures = append(diagram.Figures, f)
	}
	if table := bifurcationTable(res.Diagram); table.Rows != nil {
		diagram.Tables = []Table{table}
	}
	return Page{
		Title:    fmt.Sprintf("Steady states of %s along %s", d.Name, res.Parameter),
		Answer:   continuationAnswer(res),
		Notes:    res.Notes,
		Counted:  tippingOutcomes(res.Jumps),
		Keys:     []string{"stable", "unstable", "fold", "other bifurcation"},
		Sections: []Section{diagram, continuationEvidence(res, d.StepLength(setup.Values))},
		Data:     []result.Table{branchData(res.Diagram), foldData(res.Diagram)},
	}
}

// Branches draws one output of a diagram: stable parts solid, unstable parts
// dashed, and folds with their intervals.
func Branches(d continuation.Diagram, output string) Figure {
	f := Figure{Title: output, X: Axis{Label: d.Parameter}, Y: Axis{Label: output}}
	f.Layers = stabilityLines(d, func(p continuation.Steady) float64 { return p.Outputs[output] })
	errors, folds, others := Layer{Mark: Segment, Faint: true}, Layer{Mark: Dot, Name: "fold"}, Layer{Mark: Dot, Name: "other bifurcation", Hollow: true}
	intervals := Layer{Mark: Segment, Name: "fold"}
	bar := func(l *Layer, low, high, y float64) {
		l.X, l.X2, l.Y, l.Y2 = append(l.X, low), append(l.X2, high), append(l.Y, y), append(l.Y2, y)
	}
	for _, b := range d.Branches {
		for _, p := range b.Points {
			if p.Error > 0 && p.Kind == "" {
				bar(&errors, p.Parameter-2*p.Error, p.Parameter+2*p.Error, p.Outputs[output])
			}
		}
	}
	for _, b := range slices.Concat(d.Folds, d.Others) {
		dots := &others
		if b.Kind == continuation.Fold {
			dots = &folds
			bar(&intervals, b.Low, b.High, b.Outputs[output])
		}
		dots.X, dots.Y, dots.Labels = append(dots.X, b.Parameter), append(dots.Y, b.Outputs[output]), append(dots.Labels, string(b.Kind))
	}
	for _, l := range []Layer{errors, folds, intervals, others} {
		if l.X != nil {
			f.Layers = append(f.Layers, l)
		}
	}
	// An empty line keeps the whole range in view.
	f.Layers = append(f.Layers, Layer{Mark: Line, X: []float64{d.Range.Min, d.Range.Max}, Y: []float64{math.NaN(), math.NaN()}})
	return f
}

// stabilityLines draws y along the branches. A step is stable if either end is.
func stabilityLines(d continuation.Diagram, y func(continuation.Steady) float64) []Layer {
	lines := []Layer{{Mark: Line, Name: "stable"}, {Mark: Line, Name: "unstable", Dashed: true}}
	for _, b := range d.Branches {
		var current *Layer
		for i := 1; i < len(b.Points); i++ {
			from, to := b.Points[i-1], b.Points[i]
			line := &lines[1]
			if from.Stable || to.Stable {
				line = &lines[0]
			}
			if line != current {
				current = line
				line.X, line.Y = append(line.X, math.NaN(), from.Parameter), append(line.Y, math.NaN(), y(from))
			}
			line.X, line.Y = append(line.X, to.Parameter), append(line.Y, y(to))
		}
	}
	return slices.DeleteFunc(lines, func(l Layer) bool { return l.X == nil })
}

// placed gives a bifurcation's position to the digits that its interval supports.
func placed(b continuation.Bifurcation) (value, interval string) {
	if b.High == b.Low {
		return words.Digits(b.Parameter, 6), ""
	}
	decimals := max(0, 1-int(math.Floor(math.Log10((b.High-b.Low)/2))))
	text := func(x float64) string { return strconv.FormatFloat(x, 'f', decimals, 64) }
	return text(b.Parameter), text(b.Low) + " to " + text(b.High)
}

var bifurcationNames = map[continuation.Kind]string{
	continuation.Fold:        "fold",
	continuation.Hopf:        "Hopf point",
	continuation.Flip:        "period doubling",
	continuation.BranchPoint: "branch point",
}

func continuationAnswer(res *coarse.Result) (answer []string) {
	span := fmt.Sprintf("%s = %v and %v", res.Parameter, res.Range.Min, res.Range.Max)
	switch {
	case len(res.Folds) > 0:
	case !res.Resolved:
		answer = append(answer, fmt.Sprintf("Not resolved: no fold was located between %s, but there may be one.", span))
	default:
		answer = append(answer, fmt.Sprintf("There is no fold between %s on the steady states that were reached.", span))
	}
	if !slices.ContainsFunc(res.Branches, func(b continuation.Curve) bool {
		return slices.ContainsFunc(b.Points, func(p continuation.Steady) bool { return p.Stable })
	}) {
		answer = append(answer, "None of them is stable, so the model may already have tipped; try a wider range.")
	}
	for _, b := range slices.Concat(res.Folds, res.Others) {
		value, interval := placed(b)
		if interval != "" {
			value += " (95% interval " + interval + ")"
		}
		sentence := fmt.Sprintf("There is a %s at %s = %s, where %s is %s", bifurcationNames[b.Kind], res.Parameter, value, res.Outputs[0], words.Number(b.Outputs[res.Outputs[0]]))
		if b.Period > 0 {
			sentence += "; the oscillation that starts there has period " + words.Number(b.Period)
		}
		answer = append(answer, sentence+".")
	}
	if res.Settings.Method == coarse.Equations {
		return append(answer, "This comes from the model's equations.")
	}
	source := fmt.Sprintf("This comes from %s, of %d steps in all", words.Count(res.Runs, "run"), res.Steps)
	switch {
	case res.Systems == 1:
		source += ", on the one system (such as a graph) that the seed builds"
	case slices.ContainsFunc(res.Estimates, func(e coarse.Estimate) bool { return e.Systems > 1 }):
		source += fmt.Sprintf("; each fold is an average over up to %d random systems (such as graphs)",
			slices.MaxFunc(res.Estimates, func(a, b coarse.Estimate) int { return a.Systems - b.Systems }).Systems)
	}
	if res.Simulated != res.Range {
		source += fmt.Sprintf(". To see through the noise, some went beyond the range: %s took values from %s to %s",
			res.Parameter, words.Digits(res.Simulated.Min, 4), words.Digits(res.Simulated.Max, 4))
	}
	return append(answer, source+".")
}

// tippingOutcomes are the model's own outcomes that ended a sweep. They are the
// tipping itself, and no loss.
func tippingOutcomes(jumps []coarse.Jump) (outcomes []model.Outcome) {
	for _, j := range jumps {
		if j.Outcome.EndsSystem() {
			outcomes = append(outcomes, j.Outcome)
		}
	}
	return outcomes
}

func bifurcationTable(d continuation.Diagram) Table {
	outputs := d.Outputs[:min(len(d.Outputs), maxOutputFigures)]
	table := Table{Columns: append([]string{"point", d.Parameter, "95% interval"}, outputs...)}
	for _, b := range slices.Concat(d.Folds, d.Others) {
		value, interval := placed(b)
		if interval == "" {
			interval = "solved"
		}
		row := []string{bifurcationNames[b.Kind], value, interval}
		for _, name := range outputs {
			row = append(row, words.Digits(b.Outputs[name], 4))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func continuationEvidence(res *coarse.Result, stepLength float64) Section {
	section := Section{Heading: "Diagnostics"}
	growth := stabilityLines(res.Diagram, func(p continuation.Steady) float64 {
		if res.Settings.Method != coarse.Equations && p.Error == 0 {
			return math.NaN() // a time average, which measures no rate
		}
		return p.Growth
	})
	if res.Settings.Method == coarse.Equations || len(res.Folds) > 0 {
		section.Figures = []Figure{{
			Title: "Growth of a small disturbance", Caption: "The largest rate. It passes through zero where stability changes.",
			X: Axis{Label: res.Parameter}, Y: Axis{Label: "rate per unit of time"},
			Layers: append(growth, Layer{Mark: RuleY, Y: []float64{0}, Faint: true}),
		}}
	}
	bursts := Table{Caption: "The bursts behind each fold. The allowance for bias is added to each side of the interval.",
		Columns: []string{"fold", "slow output", "window", "healing time", "burst time", "bursts", "standard error", "allowance"}}
	for i, e := range res.Estimates {
		value, _ := placed(res.Folds[i])
		section.Figures = append(section.Figures, ladderFigure(res.Parameter, value, res.Folds[i], e, stepLength))
		bursts.Rows = append(bursts.Rows, []string{value, e.Coordinate, "±" + words.Digits(e.Window, 2),
			words.Number(float64(e.Healing) * stepLength), words.Number(float64(e.BurstSteps) * stepLength),
			strconv.Itoa(e.Bursts), words.Digits(e.Error, 2), words.Digits(e.Allowance, 2)})
	}
	if bursts.Rows != nil {
		section.Tables = append(section.Tables, bursts)
	}
	section.Tables = append(section.Tables, endsTable(res.Diagram))
	var jumps []string
	for _, j := range res.Jumps {
		at := words.Digits(j.To, 4)
		if j.Outcome != model.OK {
			at += fmt.Sprintf(" (ending in %q)", j.Outcome)
		}
		jumps = append(jumps, at)
	}
	if jumps != nil {
		section.Text = []string{fmt.Sprintf("Slow sweeps left their branch at %s = %s; noise can tip a run before the fold. Grey bars on the diagram are two standard errors.", res.Parameter, words.List(jumps))}
	}
	return section
}

func ladderFigure(parameter, value string, fold continuation.Bifurcation, e coarse.Estimate, stepLength float64) Figure {
	dots, bars := Layer{Mark: Dot}, Layer{Mark: Segment}
	band := Layer{Mark: Band, Name: "fold"}
	for _, r := range e.Ladder {
		time := float64(r.Healing) * stepLength
		dots.X, dots.Y = append(dots.X, time), append(dots.Y, r.Parameter)
		bars.Y, bars.Y2 = append(bars.Y, r.Parameter-2*r.Error), append(bars.Y2, r.Parameter+2*r.Error)
		band.Y, band.Y2 = append(band.Y, fold.Low), append(band.Y2, fold.High)
	}
	bars.X, bars.X2, band.X = dots.X, dots.X, dots.X
	return Figure{
		Title:   "Healing, for the fold at " + value,
		Caption: "The same bursts, read after different healing times. The fold should stop moving by the dashed line, which is the time used.",
		X:       Axis{Label: "healing time", Log: true}, Y: Axis{Label: parameter},
		Layers: []Layer{band, bars, dots, {Mark: RuleX, X: []float64{float64(e.Healing) * stepLength}, Dashed: true}},
	}
}

func endsTable(d continuation.Diagram) Table {
	table := Table{Caption: "Where each branch ends, and why.", Columns: []string{"branch", d.Parameter, d.Outputs[0], "reason"}}
	for i, b := range d.Branches {
		for side, p := range []continuation.Steady{b.Points[0], b.Points[len(b.Points)-1]} {
			table.Rows = append(table.Rows, []string{strconv.Itoa(i + 1), words.Digits(p.Parameter, 4), words.Number(p.Outputs[d.Outputs[0]]), string(b.Ends[side])})
		}
	}
	return table
}

func branchData(d continuation.Diagram) result.Table {
	columns := append([]string{"branch", d.Parameter, "parameter_error", "stable", "bifurcation"}, d.Outputs...)
	return result.Table{Name: "branches", Columns: columns, Rows: func(add func(...any)) {
		for i, b := range d.Branches {
			for _, p := range b.Points {
				add(withOutputs([]any{i + 1, p.Parameter, p.Error, p.Stable, p.Kind}, d.Outputs, p.Outputs)...)
			}
		}
	}}
}

func foldData(d continuation.Diagram) result.Table {
	return result.Table{Name: "folds", Columns: append([]string{d.Parameter, "low", "high"}, d.Outputs...), Rows: func(add func(...any)) {
		for _, b := range d.Folds {
			add(withOutputs([]any{b.Parameter, b.Low, b.High}, d.Outputs, b.Outputs)...)
		}
	}}
}

func withOutputs(row []any, names []string, outputs map[string]float64) []any {
	for _, name := range names {
		row = append(row, outputs[name])
	}
	return row
}
