package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/simulate"
	"github.com/brink/brink/sloppy"
)

// addMoves shows the dynamics one unit along the stiffest and the sloppiest direction.
func (p *Page) addMoves(d model.Description, res *sloppy.Result) {
	section := Section{Heading: "One unit along the stiffest and the sloppiest direction", Text: moveCaveats(res)}
	start := res.Moves[0]
	for k, output := range res.Setup.Outputs[:min(len(res.Setup.Outputs), maxOutputFigures/2)] {
		var pair []Figure
		for m := 1; m < len(res.Moves); m += 2 {
			f := timeFigure(d, res.Setup, fmt.Sprintf("%s, %s direction", output, res.Moves[m].Along), output)
			for _, move := range []sloppy.Move{res.Moves[m], res.Moves[m+1], start} {
				if k < len(move.Series) {
					f.Layers = append(f.Layers, Series(moveName(move), move.Series[k], d.StepLength(res.Setup.Values)))
				}
			}
			pair = append(pair, f)
		}
		shareY(pair)
		section.Figures = append(section.Figures, pair...)
	}
	output := mostMoved(res)
	table := Table{Columns: []string{"direction", "move", "mean " + output, "standard deviation over time", "regime or outcome"}}
	for _, m := range res.Moves {
		s := simulate.Summarise(m.Runs, output)
		table.Rows = append(table.Rows, []string{string(m.Along), moveName(m), words.Number(s.Mean), words.Number(s.SD), regimesOf(m.Runs)})
	}
	section.Tables = []Table{table}
	p.Sections = append(p.Sections, section)

	if res.Eigenvalues[0] > 0 {
		p.Answer = append(p.Answer, fmt.Sprintf("Mean %s is %s here. One unit either way along %s it is %s.", output, moveReading(start, output), stiffestName(res), eitherWay(res.Moves[1:3], output)))
	}
	if res.Eigenvalues[0] > 0 && sloppiestKnown(res) && len(res.Moves) > 3 {
		p.Answer = append(p.Answer, fmt.Sprintf("Along the sloppiest it is %s.", eitherWay(res.Moves[3:], output))+regimeLeft(res.Moves))
	}
}

func stiffestName(res *sloppy.Result) string {
	if res.Resolved == 0 {
		return "that estimate"
	}
	return "the stiffest direction"
}

// sloppiestKnown reports whether the last direction is resolved, or is all that the resolved ones leave.
func sloppiestKnown(res *sloppy.Result) bool { return res.Resolved >= len(res.Eigenvalues)-1 }

// moveCaveats say what the moves can and cannot show.
func moveCaveats(res *sloppy.Result) (text []string) {
	if res.Resolved == 0 {
		text = append(text, "The stiffest direction is not resolved, so these runs follow its best estimate.")
	}
	if len(res.Moves) <= 3 {
		return text
	}
	if last := len(res.Eigenvalues) - 1; !sloppiestKnown(res) {
		text = append(text, fmt.Sprintf("The sloppiest direction is not resolved. These runs follow the last of the %d unresolved ones (%s), and another seed may put another last. "+
			"What they change says nothing of whether its parameters can be fixed; --reduce tests that.", last+1-res.Resolved, combination(res.Parameters, res.Eigenvectors[last])))
	}
	if left := regimeLeft(res.Moves); left != "" {
		text = append(text, strings.TrimSpace(left))
	}
	return text
}

// regimeLeft is a sentence, after a space, if a move along the sloppiest direction meets a new regime.
func regimeLeft(moves []sloppy.Move) string {
	for _, run := range slices.Concat(moves[3].Runs, moves[4].Runs) {
		if !slices.ContainsFunc(moves[0].Runs, func(here model.Record) bool { return here.Regime == run.Regime }) {
			return " Sloppy means a small slope here: a whole unit along that direction still reaches another regime."
		}
	}
	return ""
}

func eitherWay(moves []sloppy.Move, output string) string {
	return moveReading(moves[0], output) + " and " + moveReading(moves[1], output)
}

func moveName(m sloppy.Move) string {
	if m.Along == sloppy.Nowhere {
		return "your values"
	}
	return fmt.Sprintf("%+g unit", m.Distance)
}

func moveReading(m sloppy.Move, output string) string {
	reading := words.Number(simulate.Summarise(m.Runs, output).Mean)
	if regimes := regimesOf(m.Runs); regimes != "" {
		reading += " (" + regimes + ")"
	}
	return reading
}

func regimesOf(runs []model.Record) string {
	regimes, _ := tally(runs, func(run model.Record) string { return run.Regime })
	return strings.Join(regimes, " or ")
}

// mostMoved is the output whose mean changes most, for its size, along the stiffest direction.
func mostMoved(res *sloppy.Result) string {
	most, largest := res.Setup.Outputs[0], 0.0
	for _, output := range res.Setup.Outputs {
		start := simulate.Summarise(res.Moves[0].Runs, output)
		for _, m := range res.Moves[1:3] {
			if change := math.Abs(simulate.Summarise(m.Runs, output).Mean-start.Mean) / math.Hypot(start.Mean, start.SD); change > largest {
				most, largest = output, change
			}
		}
	}
	return most
}

// shareY gives figures one vertical extent, so that they can be compared by eye.
func shareY(figures []Figure) {
	lo, hi := math.Inf(1), math.Inf(-1)
	for _, f := range figures {
		for _, layer := range f.Layers {
			for _, y := range layer.Y {
				if stats.Finite(y) {
					lo, hi = min(lo, y), max(hi, y)
				}
			}
		}
	}
	if lo < hi {
		for i := range figures {
			figures[i].Y.Min, figures[i].Y.Max = lo-(hi-lo)/30, hi+(hi-lo)/30
		}
	}
}
