package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/brink/brink/boundary"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/result"
)

// lineName says what a line follows.
func lineName(l boundary.Line) string {
	switch l.Along {
	case boundary.Parameter:
		return l.Name
	case boundary.StiffDirection:
		return "the stiff direction"
	}
	return combination(l.Parameters, l.Direction)
}

// boundarySentence says where the nearest boundary is and what happens there.
func boundarySentence(b *boundary.Result) string {
	where := fmt.Sprintf("%s units along %s, at %s", words.Number(b.At), lineName(b.Line), mainValues(b))
	if b.Line.Along == boundary.Parameter {
		where = fmt.Sprintf("at %s = %s (yours is %s)", b.Line.Name, words.Digits(b.At, 4), words.Digits(b.Line.Reading(0), 4))
	}
	between := fmt.Sprintf("from %s to %s", b.From, b.To)
	if b.Within {
		between = fmt.Sprintf("from %s to a part of it that lies past a cliff (%s)", b.From, b.To)
	}
	return fmt.Sprintf("The nearest boundary found, %s, is %s: %s.", between, where, boundaryKind(b))
}

// mainValues gives the values at the boundary of the parameters that the line moves
// most, since a distance does not say which way.
func mainValues(b *boundary.Result) string {
	const most, leastShare = 3, 0.3
	size := func(name string) float64 { return math.Abs(b.Line.Direction[slices.Index(b.Line.Parameters, name)]) }
	names := slices.SortedStableFunc(slices.Values(b.Line.Parameters), func(x, y string) int { return cmp.Compare(size(y), size(x)) })
	var values []string
	for _, name := range names {
		if size(name) < leastShare*size(names[0]) {
			break
		}
		if len(values) == most {
			values = append(values, "other changes")
			break
		}
		values = append(values, fmt.Sprintf("%s = %s", name, words.Digits(b.Parameters[name], 3)))
	}
	return words.List(values)
}

func boundaryKind(b *boundary.Result) string {
	history := map[boundary.Hysteresis]string{boundary.Present: " with hysteresis"}[b.Hysteresis]
	switch {
	case b.Kind == boundary.Edge:
		return "an edge, on one side of which the model gives no run"
	case b.Kind == boundary.Crossover && math.Abs(b.After.Mean-b.Before.Mean) < math.Abs(b.After.SD-b.Before.SD):
		return fmt.Sprintf("a crossover in the swings of %s, from ±%s just before it to ±%s just after", b.Output, words.Digits(b.Before.SD, 2), words.Digits(b.After.SD, 2))
	case b.Kind == boundary.Crossover && !b.Gentle():
		return fmt.Sprintf("a steep crossover, or a small jump, in %s from %s to %s", b.Output, words.Digits(b.Before.Mean, 2), words.Digits(b.After.Mean, 2))
	case b.Kind == boundary.Crossover:
		return fmt.Sprintf("a smooth crossover, with %s at %s just before it and %s just after", b.Output, words.Number(b.Before.Mean), words.Number(b.After.Mean))
	case b.Kind == boundary.CyclesStart && !math.IsNaN(b.Onset):
		return fmt.Sprintf("the start of cycles in %s%s, with a period of about %s, which without noise would begin near %s = %s",
			b.Output, history, words.Digits(b.After.Period, 2), b.Line.Name, words.Number(b.Onset))
	case b.Kind == boundary.CyclesStart:
		return fmt.Sprintf("the start of cycles in %s%s, with a period of about %s", b.Output, history, words.Digits(b.After.Period, 2))
	case b.Kind == boundary.CyclesEnd:
		return fmt.Sprintf("the end of cycles in %s%s", b.Output, history)
	case math.IsNaN(b.After.Mean):
		return "a jump with no way back"
	case math.IsNaN(b.Before.Mean):
		return "a jump, beyond which runs last"
	case math.Abs(b.After.Mean-b.Before.Mean) < math.Abs(b.After.SD-b.Before.SD):
		return fmt.Sprintf("a jump%s, in the swings of %s from ±%s to ±%s", history, b.Output, words.Digits(b.Before.SD, 2), words.Digits(b.After.SD, 2))
	}
	return fmt.Sprintf("a jump%s, in %s from %s to %s", history, b.Output, words.Digits(b.Before.Mean, 2), words.Digits(b.After.Mean, 2))
}

// boundaryPage presents the runs along the line to the nearest boundary.
func boundaryPage(d model.Description, setup model.Setup, b *boundary.Result) Page {
	place := func(reading float64) string { return fmt.Sprintf("%s = %s", b.Line.Name, words.Digits(reading, 4)) }
	text := []string{boundarySentence(b), fmt.Sprintf("Runs from the model's own start stayed in %s up to %s, and had left it by %s.", b.From, place(b.First), words.Digits(b.Last, 4))}
	if b.Line.Along == boundary.StiffDirection {
		text = append(text, fmt.Sprintf("The line follows %s.", combination(b.Line.Parameters, b.Line.Direction)))
	}
	switch {
	case !math.IsNaN(b.Leaves):
		text = append(text, fmt.Sprintf("A system led slowly outwards had left %s by %s.", b.From, place(b.Leaves)))
	case b.Hysteresis != boundary.Untested:
		text = append(text, fmt.Sprintf("A system led slowly outwards stayed in %s all the way.", b.From))
	}
	switch {
	case !math.IsNaN(b.Returns):
		text = append(text, fmt.Sprintf("One led back had returned by %s.", place(b.Returns)))
	case b.Hysteresis != boundary.Untested:
		text = append(text, "One led back did not return.")
	case !d.Restarts && b.Kind == boundary.Jump:
		text = append(text, "Hysteresis is not tested, since the model cannot restart from a saved state.")
	}
	sides := timeFigure(d, setup, "Either side of the boundary", b.Output)
	sides.Wide = true
	for i, side := range []boundary.Side{b.Before, b.After} {
		if len(side.Series) > 0 {
			sides.Layers = append(sides.Layers, Series([]string{b.From, b.To}[i], side.Series, d.StepLength(setup.Values)))
		}
	}
	sides.Caption = fmt.Sprintf("Runs at %s and %s.", place(b.Before.At), words.Digits(b.After.At, 4))
	figures := []Figure{
		acrossFigure(b, "mean", func(p boundary.Point) map[string]float64 { return p.Mean }),
		acrossFigure(b, "standard deviation", func(p boundary.Point) map[string]float64 { return p.SD }),
		sides,
	}
	return Page{Answer: text, Sections: []Section{{Heading: "Across the boundary", Figures: figures}}, Data: []result.Table{boundaryData(b)}}
}

// acrossFigure shows a statistic of the boundary's output along the line.
func acrossFigure(b *boundary.Result, statistic string, of func(boundary.Point) map[string]float64) Figure {
	f := Figure{
		Title:   fmt.Sprintf("%s of %s", statistic, b.Output),
		Caption: "Filled dots began at the model's own start. Hollow ones were led outwards (solid line) or back (dashed). The vertical line is the boundary.",
		X:       Axis{Label: b.Line.Name}, Y: Axis{Label: statistic},
		Layers: []Layer{{Mark: RuleX, X: []float64{b.At}, Faint: true}},
	}
	ramps := map[boundary.Start]*Layer{boundary.Outwards: {Mark: Line, Faint: true}, boundary.Back: {Mark: Line, Faint: true, Dashed: true}}
	first := map[boundary.Start]float64{}
	var dots []Layer
	for _, p := range b.Points {
		y, ok := of(p)[b.Output]
		if !ok || p.Start == boundary.Back && b.Line.Distance(p.At) < -b.Distance { // a long way back would squeeze the rest
			continue
		}
		if line := ramps[p.Start]; line != nil {
			if line.X == nil {
				first[p.Start] = p.At
			} else if p.At == first[p.Start] { // the second ramp begins
				line.X, line.Y = append(line.X, math.NaN()), append(line.Y, math.NaN())
			}
			line.X, line.Y = append(line.X, p.At), append(line.Y, y)
		}
		hollow := p.Start != boundary.Fresh
		i := slices.IndexFunc(dots, func(l Layer) bool { return l.Name == p.Regime && l.Hollow == hollow })
		if i < 0 {
			i, dots = len(dots), append(dots, Layer{Mark: Dot, Name: p.Regime, Hollow: hollow})
		}
		dots[i].X, dots[i].Y, dots[i].Labels = append(dots[i].X, p.At), append(dots[i].Y, y), append(dots[i].Labels, string(p.Start))
	}
	f.Layers = slices.Concat(f.Layers, []Layer{*ramps[boundary.Outwards], *ramps[boundary.Back]}, dots)
	return f
}

func boundaryData(b *boundary.Result) result.Table {
	columns := []string{b.Line.Name, "start", "seed", "outcome", "regime", b.Output + "_mean", b.Output + "_sd"}
	return result.Table{Name: "runs", Columns: columns, Rows: func(add func(...any)) {
		for _, p := range b.Points {
			var mean, sd any
			if m, ok := p.Mean[b.Output]; ok {
				mean, sd = m, p.SD[b.Output]
			}
			add(p.At, p.Start, p.Seed, p.Outcome, p.Regime, mean, sd)
		}
	}}
}
