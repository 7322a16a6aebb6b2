package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/brink/brink/escape"
	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/model"
)

func waitsByParameter(d model.Description, res *escape.Result) Figure {
	_, units := timeUnit(d)
	f := Figure{
		Title: "Mean wait", Caption: "Bars are 95% intervals.", Wide: true,
		X: Axis{Label: res.Parameter}, Y: Axis{Label: "mean wait, in " + units, Log: true},
	}
	bars := Layer{Mark: Segment}
	brute, flux := Layer{Mark: Dot, Name: "brute force"}, Layer{Mark: Dot, Name: "forward flux"}
	bounds := Layer{Mark: Dot, Name: "lower bound", Hollow: true}
	for _, e := range res.Escapes {
		dots, y := &brute, e.Mean
		if !e.Resolved {
			dots, y = &bounds, e.Low
		} else {
			bars.X, bars.Y, bars.Y2 = append(bars.X, e.Parameter), append(bars.Y, e.Low), append(bars.Y2, e.High)
			if e.Method == escape.ForwardFlux {
				dots = &flux
			}
		}
		dots.X, dots.Y = append(dots.X, e.Parameter), append(dots.Y, y)
	}
	bars.X2 = bars.X
	f.Layers = slices.DeleteFunc([]Layer{bars, brute, flux, bounds}, func(l Layer) bool { return len(l.X) == 0 })
	return f
}

func escapeFigures(d model.Description, e escape.Escape) []Figure {
	var figures []Figure
	if e.Runs-e.Failed > max(e.CutOff, 1) && e.Method == escape.BruteForce {
		figures = append(figures, survivalFigure(d, e), waitHistogram(d, e))
	}
	var outputs []string
	for _, p := range e.Paths {
		if !slices.Contains(outputs, p.Output) {
			outputs = append(outputs, p.Output)
		}
	}
	for _, output := range outputs {
		if e.Method == escape.BruteForce {
			figures = append(figures, wholeRuns(d, e, output))
		} else {
			figures = append(figures, levelFigure(e, output))
		}
		if f := approaches(d, e, output); len(f.Layers) > 0 {
			figures = append(figures, f)
		}
	}
	return figures
}

func survivalFigure(d model.Description, e escape.Escape) Figure {
	axis, _ := timeUnit(d)
	curve := escape.Survival(e.Waits)
	line, band := Layer{Mark: Line, Name: "runs"}, Layer{Mark: Band, Name: "runs"}
	stride := len(curve)/(maxLinePoints/2) + 1
	for i := 0; i+1 < len(curve); i += stride {
		p := curve[i]
		for _, t := range []float64{p.Time, curve[min(i+stride, len(curve)-1)].Time} {
			line.X, line.Y = append(line.X, t), append(line.Y, p.Share)
			band.Y, band.Y2 = append(band.Y, p.Low), append(band.Y2, p.High)
		}
	}
	band.X = line.X
	end := curve[len(curve)-1].Time
	f := Figure{
		Title: "Survival", Caption: "The share of runs that have not yet escaped, with its 95% band. A steady rate of escape gives a straight line.",
		X: Axis{Label: axis, Max: end}, Y: Axis{Label: "share still waiting", Log: true, Min: 0.7 * slices.Min(line.Y), Max: 1},
		Layers: []Layer{line, band},
	}
	if e.Resolved {
		f.Layers = append(f.Layers, Layer{Mark: Line, Name: "exponential with the same mean", X: []float64{0, end}, Y: []float64{1, math.Exp(-end / e.Mean)}, Dashed: true})
	}
	return f
}

// waitHistogram stacks the escapes by exit, in bins of whole steps.
func waitHistogram(d model.Description, e escape.Escape) Figure {
	axis, _ := timeUnit(d)
	longest := slices.MaxFunc(e.Waits, func(a, b escape.Wait) int { return cmp.Compare(a.Time, b.Time) }).Time
	bins := min(max(int(1.5*math.Sqrt(float64(e.Runs))), 5), 40)
	width := math.Ceil(longest/e.Interval/float64(bins)) * e.Interval
	f := Figure{Title: "Distribution of waits", Caption: "The runs that escaped, by exit.", X: Axis{Label: axis}, Y: Axis{Label: "runs"}}
	stacked := make([]float64, bins)
	for _, exit := range e.Exits {
		below, bars := slices.Clone(stacked), Layer{Mark: Box, Name: exit.Name}
		for _, w := range e.Waits {
			if w.Exit == exit.Name {
				stacked[min(max(int((w.Time-e.Interval/2)/width), 0), bins-1)]++
			}
		}
		for i := range stacked {
			if stacked[i] > below[i] {
				bars.X, bars.X2 = append(bars.X, float64(i)*width), append(bars.X2, (float64(i)+0.94)*width)
				bars.Y, bars.Y2 = append(bars.Y, below[i]), append(bars.Y2, stacked[i])
			}
		}
		if len(bars.X) > 0 {
			f.Layers = append(f.Layers, bars)
		}
	}
	return f
}

// thresholdsMet marks those of an output's thresholds that some example reached.
func thresholdsMet(e escape.Escape, output string) Layer {
	rules := Layer{Mark: RuleY, Dashed: true}
	for _, t := range e.Thresholds {
		if t.Output == output && slices.ContainsFunc(e.Paths, func(p escape.Path) bool { return p.Exit == escape.Name(t) }) {
			rules.Y = append(rules.Y, t.Level)
		}
	}
	return rules
}

func wholeRuns(d model.Description, e escape.Escape, output string) Figure {
	axis, _ := timeUnit(d)
	f := Figure{Title: "The first runs", Caption: "Each run from its start to its end.", X: Axis{Label: axis}, Y: Axis{Label: output}}
	for _, p := range e.Paths {
		if p.Output == output && len(f.Layers) < maxSeedLines {
			line := Series(cmp.Or(p.Exit, "cut off"), p.Values, e.Interval)
			line.Faint = len(f.Layers) > 0
			f.Layers = append(f.Layers, line)
		}
	}
	f.Layers = append(f.Layers, thresholdsMet(e, output))
	return f
}

// approaches shows the end of each escape, with the exit at time 0.
func approaches(d model.Description, e escape.Escape, output string) Figure {
	axis, _ := timeUnit(d)
	f := Figure{Title: "The way out", Caption: "Escapes, lined up at the moment of their exit.", X: Axis{Label: axis + " from the exit"}, Y: Axis{Label: output}}
	paths := slices.DeleteFunc(slices.Clone(e.Paths), func(p escape.Path) bool { return p.Output != output || p.Exit == "" })
	if len(paths) == 0 {
		return f
	}
	var lengths []int
	for _, p := range paths {
		if e.Method == escape.BruteForce {
			lengths = append(lengths, sinceTypical(p.Values))
		} else {
			lengths = append(lengths, len(p.Values))
		}
	}
	slices.Sort(lengths)
	window := max(2*lengths[len(lengths)/2], 10)
	for i, p := range paths {
		end := p.Values[max(len(p.Values)-window, 0):]
		line := Series(p.Exit, end, e.Interval)
		for k := range line.X {
			line.X[k] -= float64(len(end)) * e.Interval
		}
		line.Faint = i > 0
		f.Layers = append(f.Layers, line)
	}
	f.Layers = append(f.Layers, thresholdsMet(e, output))
	return f
}

// sinceTypical is the number of steps since a series last crossed its median.
func sinceTypical(y []float64) int {
	median := stats.UpperMedian(y)
	n := 1
	for n < len(y) && (y[len(y)-1-n]-median)*(y[len(y)-1]-median) > 0 {
		n++
	}
	return n
}

func levelFigure(e escape.Escape, output string) Figure {
	f := Figure{
		Title:   "Levels of forward flux",
		Caption: "How often an excursion from the basin, whose edge is dashed, gets as far as each level. The last point is the rate of escape.",
		X:       Axis{Label: output}, Y: Axis{Label: "rate of excursions", Log: true},
	}
	for i, exit := range e.Exits {
		if len(exit.Stages) == 0 || e.Thresholds[i].Output != output {
			continue
		}
		line := Layer{Mark: Line, Name: exit.Name}
		for _, s := range exit.Stages[1:] {
			line.X, line.Y = append(line.X, s.Level), append(line.Y, s.Rate)
		}
		dots := line
		dots.Mark = Dot
		f.Layers = append(f.Layers, line, dots, Layer{Mark: RuleX, X: []float64{exit.Stages[0].Level}, Dashed: true})
	}
	return f
}
