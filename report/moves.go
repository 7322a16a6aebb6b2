package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/simulate"
	"github.com/brink/brink/sloppy"
)

// addMoves shows the dynamics one unit along the stiffest and the sloppiest direction.
func (p *Page) addMoves(d model.Description, res *sloppy.Result) {
	section := Section{Heading: "One unit along the stiffest and the sloppiest direction"}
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

	sentence := fmt.Sprintf("Mean %s is %s here", output, moveReading(start, output))
	for m := 1; m < len(res.Moves); m += 2 {
		sentence += fmt.Sprintf("; one unit either way along the %s direction it is %s and %s", res.Moves[m].Along, moveReading(res.Moves[m], output), moveReading(res.Moves[m+1], output))
	}
	p.Answer = append(p.Answer, sentence+".")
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
				if y-y == 0 { // finite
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
