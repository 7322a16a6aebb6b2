package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/brink/brink/explore"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/result"
	"github.com/brink/brink/space"
)

// addWalks gives the first few walks a section each. The path figure has them all.
func (p *Page) addWalks(d model.Description, res *explore.Result) {
	if len(res.Axes) > 1 {
		p.Sections[0].Figures[0] = pathFigure(res)
	}
	for i, trail := range res.Walks[:min(len(res.Walks), explore.SketchedWalks)] {
		name := "The walk"
		if len(res.Walks) > 1 {
			name = fmt.Sprintf("Walk %d", i+1)
		}
		var regimes []string
		for _, point := range trail.Points {
			regimes = append(regimes, point.Regime)
		}
		story := fmt.Sprintf("%s took %s: %s.", name, words.Count(len(trail.Points)-1, "step"), strings.Join(slices.Compact(regimes), " → "))
		p.Answer = append(p.Answer, story)
		if trail.Stopped != "" {
			p.Notes = append(p.Notes, fmt.Sprintf("%s stopped early: %s.", name, trail.Stopped))
		}
		p.Sections = append(p.Sections, Section{Heading: name, Text: []string{story}, Figures: trailFigures(d, res, trail)})
	}
	if len(res.Walks) > explore.SketchedWalks {
		p.Notes = append(p.Notes, fmt.Sprintf("The first %d of %d walks are shown in full; walks.csv has them all.", explore.SketchedWalks, len(res.Walks)))
	}
	p.Data = append(p.Data, walkData(res))
}

func pathFigure(res *explore.Result) Figure {
	view := widestPlane(res)
	f := Figure{Title: "Path", Caption: "Points are numbered by step, and coloured by the regime of most of their seeds.", X: view.x, Y: view.y}
	if len(res.Axes) > 2 {
		f.Caption += fmt.Sprintf(" Shown are the two of the %d parameters that moved most.", len(res.Axes))
	}
	arrows, numbers := Layer{Mark: Segment}, Layer{Mark: Text}
	dots := make([]Layer, len(res.Regimes))
	for _, trail := range res.Walks {
		for step, point := range trail.Points {
			x, y := view.project(point.Coordinates)
			if step > 0 {
				fromX, fromY := view.project(trail.Points[step-1].Coordinates)
				arrows.X, arrows.Y, arrows.X2, arrows.Y2 = append(arrows.X, fromX), append(arrows.Y, fromY), append(arrows.X2, x), append(arrows.Y2, y)
			}
			numbers.X, numbers.Y, numbers.Labels = append(numbers.X, x), append(numbers.Y, y), append(numbers.Labels, strconv.Itoa(step))
			dot := &dots[slices.IndexFunc(res.Regimes, func(r explore.Regime) bool { return r.Name == point.Regime })]
			*dot = Layer{Mark: Dot, Name: point.Regime, X: append(dot.X, x), Y: append(dot.Y, y), Labels: append(dot.Labels, fmt.Sprint("step ", step))}
		}
	}
	f.Layers = slices.DeleteFunc(slices.Concat([]Layer{arrows}, dots, []Layer{numbers}), func(l Layer) bool { return l.X == nil })
	return f
}

func trailFigures(d model.Description, res *explore.Result, trail explore.Trail) []Figure {
	names := space.Space{Axes: res.Axes}.Names()
	steps := Axis{Label: "step"}
	for step := range trail.Points {
		steps.Names = append(steps.Names, strconv.Itoa(step))
	}
	spectra := Layer{Mark: Dot}
	for step, point := range trail.Points {
		for k, value := range point.Eigenvalues {
			spectra.X, spectra.Y = append(spectra.X, float64(step)), append(spectra.Y, value/point.Eigenvalues[0])
			spectra.Labels = append(spectra.Labels, fmt.Sprintf("direction %d, λ = %s", k+1, words.Number(value)))
		}
	}
	figures := []Figure{{
		Title: "Parameters along the walk", Caption: "The distance of each parameter from your value, in its coordinate.",
		X: steps, Y: Axis{Names: names}, Shade: Shade{Label: "change", Diverging: true},
		Layers: []Layer{Cells(len(trail.Points), len(names), func(step, i int) float64 { return trail.Points[step].Coordinates[i] })},
	}}
	if spectra.X != nil {
		directions := Cells(len(trail.Points)-1, len(names), func(step, i int) float64 { return trail.Points[step].Direction[i] })
		figures = append(figures, Figure{
			Title: "Eigenvector followed", Caption: "The direction taken from each point.",
			X: steps, Y: Axis{Names: names}, Shade: Shade{Label: "component", Diverging: true}, Layers: []Layer{directions},
		}, Figure{
			Title: "Spectrum at each step", X: steps, Y: Axis{Label: "λ / λ₁", Log: true}, Layers: []Layer{spectra}, Height: 200,
		})
	}
	output := res.Setup.Outputs[0]
	for step, point := range trail.Points[:min(len(trail.Points), maxOutputFigures)] {
		if len(point.Sketch.Steps) > 0 {
			regime := res.Runs[point.FirstRun].Regime
			f := timeFigure(d, res.Setup, fmt.Sprintf("Step %d, first seed", step), output)
			f.Layers, f.Height = append(f.Layers, sketchLine(regime, point.Sketch, d.StepLength(res.Setup.Values))), 170
			figures = append(figures, f)
		}
	}
	return figures
}

func walkData(res *explore.Result) result.Table {
	names := space.Space{Axes: res.Axes}.Names()
	columns := append([]string{"walk", "step", "regime", "eigenvalue_1", "eigenvalue_2", "followed", "length"}, names...)
	return result.Table{Name: "walks", Columns: columns, Rows: func(add func(...any)) {
		for w, trail := range res.Walks {
			for step, point := range trail.Points {
				leading := append(slices.Clone(point.Eigenvalues), math.NaN(), math.NaN())
				row := []any{w + 1, step, point.Regime, leading[0], leading[1], nil, nil}
				if point.Followed > 0 {
					row[5], row[6] = point.Followed, point.Length
				}
				for _, name := range names {
					row = append(row, point.Parameters[name])
				}
				add(row...)
			}
		}
	}}
}
