package report

import (
	"fmt"
	"math"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/result"
	"github.com/brink/brink/simulate"
)

// Limits on the cells of a heat map over time. Beyond them, neighbours are averaged.
const maxTimeCells, maxComponentCells = 120, 50

// snapshots is the number of moments at which a vector is drawn as a curve.
const snapshots = 4

func simulatedVectors(d model.Description, res *simulate.Result) Section {
	section := Section{Heading: "Vector outputs of the first run"}
	interval := float64(res.VectorEvery) * d.StepLength(res.Setup.Values)
	for k, reports := range res.Vectors[:min(len(res.Vectors), maxOutputFigures)] {
		if len(reports) > 0 && len(reports[0]) > 0 {
			v := vectorSeries{Output: d.Vectors[k], reports: reports, interval: interval}
			v.clock, _ = timeUnit(d)
			section.Figures = append(section.Figures, v.heatMap(), v.profiles())
		}
	}
	return section
}

// vectorSeries is a vector output, reported at even intervals.
type vectorSeries struct {
	model.Output
	reports  [][]float64
	interval float64
	clock    string
}

// position is where component i of n lies: within Over, or else at its number.
// Half-way values give the edges of its cell.
func position(o model.Output, i float64, n int) float64 {
	if !o.Over.Bounded() {
		return i + 1
	}
	return o.Over.Min + (i+0.5)*(o.Over.Max-o.Over.Min)/float64(n)
}

func (v vectorSeries) across() string {
	if v.Over.Bounded() {
		return "position"
	}
	return "component"
}

func (v vectorSeries) heatMap() Figure {
	n := len(v.reports[0])
	wide, tall := (len(v.reports)-1)/maxTimeCells+1, (n-1)/maxComponentCells+1
	cells := Layer{Mark: Box}
	for t := 0; t < len(v.reports); t += wide {
		block := v.reports[t:min(t+wide, len(v.reports))]
		for i := 0; i < n; i += tall {
			end, sum, count := min(i+tall, n), 0.0, 0.0
			for _, report := range block {
				for _, y := range report[min(i, len(report)):min(end, len(report))] {
					sum, count = sum+y, count+1
				}
			}
			cells.X, cells.X2 = append(cells.X, float64(t)*v.interval), append(cells.X2, float64(t+len(block))*v.interval)
			cells.Y, cells.Y2 = append(cells.Y, position(v.Output, float64(i)-0.5, n)), append(cells.Y2, position(v.Output, float64(end)-0.5, n))
			cells.Value = append(cells.Value, sum/count)
		}
	}
	return Figure{
		Title: v.Name + " over time", Caption: v.Meaning,
		X: Axis{Label: v.clock}, Y: Axis{Label: v.across()}, Shade: Shade{Label: v.Name}, Layers: []Layer{cells},
	}
}

func (v vectorSeries) profiles() Figure {
	f := Figure{Title: v.Name + " at a few moments", X: Axis{Label: v.across()}, Y: Axis{Label: v.Name}}
	count := min(snapshots, len(v.reports))
	for s := range count {
		t := int(math.Round(float64((s+1)*len(v.reports))/float64(count))) - 1
		line := Layer{Mark: Line, Name: fmt.Sprint(v.clock, " ", words.Digits(float64(t+1)*v.interval, 4))}
		report := v.reports[t]
		for i := 0; i < len(report); i += len(report)/maxLinePoints + 1 {
			line.X, line.Y = append(line.X, position(v.Output, float64(i), len(report))), append(line.Y, report[i])
		}
		f.Layers = append(f.Layers, line)
	}
	return f
}

func vectorTable(d model.Description, res *simulate.Result) result.Table {
	return result.Table{Name: "vectors", Columns: []string{"vector", "step", "position", "value"}, Rows: func(add func(...any)) {
		for k, reports := range res.Vectors {
			for t, report := range reports {
				for i, y := range report {
					add(d.Vectors[k].Name, (t+1)*res.VectorEvery, position(d.Vectors[k], float64(i), len(report)), y)
				}
			}
		}
	}}
}
