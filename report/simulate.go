package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/result"
	"github.com/brink/brink/simulate"
)

// maxSeedLines is how many runs one figure can show legibly.
const maxSeedLines = 4

// Simulation presents the runs at one point.
func Simulation(d model.Description, res *simulate.Result) Page {
	summary := Table{Columns: []string{"output", "mean", "spread of the mean over seeds", "standard deviation over time"}}
	for _, s := range res.Summary {
		summary.Rows = append(summary.Rows, []string{s.Output, meanOf(s, 5), words.Number(s.Spread), words.Number(s.SD)})
	}
	page := Page{
		Title:  "Simulation of " + d.Name,
		Answer: simulationAnswer(d, res),
		Sections: []Section{
			simulatedSeries(d, res),
			{Heading: "After the burn-in", Tables: []Table{summary}},
		},
		Data: []result.Table{result.Runs(slices.Values(res.Runs), d.ParameterNames(), res.Setup.Outputs), seriesTable(res)},
	}
	if section := simulatedVectors(d, res); len(section.Figures) > 0 {
		page.Sections = slices.Insert(page.Sections, 1, section)
		page.Data = append(page.Data, vectorTable(d, res))
	}
	return page
}

// meanOf takes more than the given digits where an offset would hide how the output varies.
func meanOf(s simulate.Summary, digits int) string {
	if needed := math.Log10(math.Abs(s.Mean)/s.SD) + 1; needed < 13 { // beyond that it is constant but for rounding
		digits = int(max(float64(digits), math.Ceil(needed)))
	}
	return words.Digits(s.Mean, digits)
}

func simulationAnswer(d model.Description, res *simulate.Result) []string {
	opening := fmt.Sprintf("%s of %s", words.Count(len(res.Runs), "run"), words.Count(res.Setup.Steps, "step"))
	regimes, counts := tally(res.Runs, func(run model.Record) string { return run.Regime })
	for i, name := range regimes {
		regimes[i] = fmt.Sprintf("%d in %s", counts[name], regimeName(d, name))
	}
	if len(regimes) > 0 {
		opening += ": " + words.List(regimes)
	}
	answer := []string{opening + "."}
	for _, s := range res.Summary[:min(len(res.Summary), maxOutputFigures)] {
		if s.Runs == 0 {
			continue
		}
		mean := meanOf(s, 4)
		if s.Runs > 1 {
			mean += fmt.Sprintf(" (spread %s over seeds)", words.Digits(s.Spread, 2))
		}
		answer = append(answer, fmt.Sprintf("%s averages %s, with a standard deviation over time of %s.", s.Output, mean, words.Number(s.SD)))
	}
	return answer
}

func simulatedSeries(d model.Description, res *simulate.Result) Section {
	outputs := res.Setup.Outputs[:min(len(res.Setup.Outputs), maxOutputFigures)]
	shown := res.Series[:min(len(res.Series), maxSeedLines)]
	section := Section{Heading: "Series"}
	if res.Setup.BurnIn > 0 {
		section.Text = []string{"The dashed line marks the end of the burn-in."}
	}
	if len(shown) < len(res.Series) || len(outputs) < len(res.Setup.Outputs) {
		section.Text = append(section.Text, fmt.Sprintf("Shown are the first %s and %s; series.csv has them all.", words.Count(len(shown), "run"), words.Count(len(outputs), "output")))
	}
	for k, output := range outputs {
		f := timeFigure(d, res.Setup, output, output)
		f.Wide = len(outputs) == 1
		if i, err := d.OutputIndex(output); err == nil {
			f.Caption = d.Outputs[i].Meaning
		}
		for s, series := range shown {
			if k < len(series) {
				f.Layers = append(f.Layers, Series("seed "+strconv.FormatUint(res.Runs[s].Seed, 10), series[k], d.StepLength(res.Setup.Values)))
			}
		}
		section.Figures = append(section.Figures, f)
	}
	return section
}

func seriesTable(res *simulate.Result) result.Table {
	return result.Table{Name: "series", Columns: append([]string{"run", "step"}, res.Setup.Outputs...), Rows: func(add func(...any)) {
		var row []any
		for s, series := range res.Series {
			for t := 0; len(series) > 0 && t < len(series[0]); t++ {
				row = append(row[:0], s+1, t+1)
				for _, y := range series {
					row = append(row, y[t])
				}
				add(row...)
			}
		}
	}}
}
