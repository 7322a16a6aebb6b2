package report

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/explore"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/regime"
)

// maxDots is how many runs of one regime a figure draws.
const maxDots = 2000

func regimeSection(res *explore.Result) Section {
	section := Section{Heading: "Regimes"}
	if len(res.Axes) > 0 {
		section.Figures = []Figure{parameterFigure(res)}
	}
	for k, output := range res.Setup.Outputs[:min(len(res.Setup.Outputs), 3)] {
		exploded, leftOut := regime.Exploded(res.Runs, k), false
		f := Figure{
			Title:   "Behaviour of " + output,
			Caption: "Each dot is a run that ended well, after its burn-in.",
			X:       Axis{Label: "mean"},
			Y:       Axis{Label: "standard deviation over time"},
			Layers: dotsByRegime(res, func(i int) (x, y float64, ok bool) {
				run := &res.Runs[i]
				if exploded(run) {
					leftOut = true
				} else if run.Mean != nil {
					return run.Mean[k], run.SD[k], true
				}
				return 0, 0, false
			}),
		}
		if leftOut {
			f.Caption += " Those far beyond the others are left out."
		}
		if f.Layers != nil {
			section.Figures = append(section.Figures, f)
		}
	}
	return section
}

// dotsByRegime draws the commonest regime first, so that rare ones lie on top.
func dotsByRegime(res *explore.Result, place func(run int) (x, y float64, ok bool)) []Layer {
	var layers []Layer
	for _, r := range res.Regimes {
		dots := Layer{Mark: Dot, Name: r.Name, Hollow: res.Runs[r.Example].Outcome != model.OK}
		seen, stride := 0, 1+r.Runs/maxDots
		for i := range res.Runs {
			if res.Runs[i].Regime != r.Name {
				continue
			}
			if seen++; (seen-1)%stride != 0 {
				continue
			}
			if x, y, ok := place(i); ok {
				dots.X, dots.Y, dots.Labels = append(dots.X, x), append(dots.Y, y), append(dots.Labels, fmt.Sprint("run ", i+1))
			}
		}
		if dots.X != nil {
			layers = append(layers, dots)
		}
	}
	return layers
}

// plane is a view of the parameters in two dimensions.
type plane struct {
	x, y    Axis
	project func(coordinates []float64) (x, y float64)
}

// parameterPlane shows two of the parameters in their own units.
func parameterPlane(res *explore.Result, i, j int) plane {
	axis := func(k int) Axis {
		return Axis{Label: res.Axes[k].Name, Log: res.Axes[k].Scale == model.Log && res.Axes[k].Origin > 0}
	}
	return plane{axis(i), axis(j), func(x []float64) (float64, float64) { return res.Axes[i].Value(x[i]), res.Axes[j].Value(x[j]) }}
}

func parameterFigure(res *explore.Result) Figure {
	f := Figure{Title: "Runs in parameter space"}
	view := parameterPlane(res, 0, min(1, len(res.Axes)-1))
	switch s := res.Stiff; {
	case len(res.Axes) == 1:
		f.X, f.Y = view.x, Axis{Names: make([]string, len(res.Regimes))}
		for i, r := range res.Regimes {
			f.Y.Names[i] = r.Name
		}
		f.Layers = dotsByRegime(res, func(i int) (float64, float64, bool) {
			return res.Runs[i].Values[res.Axes[0].Index], float64(slices.Index(f.Y.Names, res.Runs[i].Regime)), true
		})
		return f
	case len(res.Axes) > 2 && s != nil:
		view = plane{Axis{Label: "direction 1"}, Axis{Label: "direction 2"}, func(x []float64) (float64, float64) {
			return floats.Dot(x, s.Eigenvectors[0]), floats.Dot(x, s.Eigenvectors[1])
		}}
		f.Caption = fmt.Sprintf("Seen along the two stiffest directions (1: %s; 2: %s).", combination(s.Parameters, s.Eigenvectors[0]), combination(s.Parameters, s.Eigenvectors[1]))
		if s.Resolved < 2 {
			f.Caption += []string{" Neither is resolved.", " The second is not resolved."}[s.Resolved]
		}
	case len(res.Axes) > 2:
		view = widestPlane(res)
		f.Caption = fmt.Sprintf("Seen along the two of the %d parameters that moved most.", len(res.Axes))
	}
	f.X, f.Y = view.x, view.y
	f.Layers = dotsByRegime(res, func(i int) (float64, float64, bool) {
		x, y := view.project(res.Coordinates[i])
		return x, y, true
	})
	if res.Home != "" {
		x, y := view.project(make([]float64, len(res.Axes)))
		f.Layers = append(f.Layers, Layer{Mark: Dot, X: []float64{x}, Y: []float64{y}}, Layer{Mark: Text, X: []float64{x}, Y: []float64{y}, Labels: []string{"your values"}})
	}
	return f
}

// widestPlane is that of the two parameters along which the runs went furthest.
func widestPlane(res *explore.Result) plane {
	reach := make([]float64, len(res.Axes))
	for _, x := range res.Coordinates {
		for j, v := range x {
			reach[j] = max(reach[j], v, -v)
		}
	}
	widest := bySize(reach)[:2]
	return parameterPlane(res, min(widest[0], widest[1]), max(widest[0], widest[1]))
}

func exampleSection(d model.Description, res *explore.Result) Section {
	section := Section{Heading: "A typical run of each"}
	outputs := res.Setup.Outputs[:min(len(res.Setup.Outputs), max(1, 2*maxOutputFigures/len(res.Regimes)), 4)]
	for k, output := range outputs {
		for _, r := range res.Regimes {
			if k >= len(r.Sketches) || len(r.Sketches[k].Steps) == 0 {
				continue
			}
			f := timeFigure(d, res.Setup, fmt.Sprintf("%s: %s", r.Name, output), output)
			f.Caption, f.Height = fmt.Sprintf("Run %d, typical of %s.", r.Example+1, words.Count(r.Runs, "run")), 200
			f.Layers = append(f.Layers, sketchLine(r.Name, r.Sketches[k], d.StepLength(res.Setup.Values)))
			section.Figures = append(section.Figures, f)
		}
	}
	for _, r := range res.Regimes {
		if len(r.Sketches) == 0 || len(r.Sketches[0].Steps) == 0 {
			section.Text = append(section.Text, fmt.Sprintf("There is no series to show of %s.", r.Name))
		}
	}
	return section
}

func discoveryFigure(res *explore.Result) Figure {
	found := slices.SortedFunc(slices.Values(res.Regimes), func(a, b explore.Regime) int { return cmp.Compare(a.First, b.First) })
	f := Figure{Title: "When each regime was met", X: Axis{Label: "run"}, Y: Axis{Names: make([]string, len(found))}, Height: 70 + 20*len(found), Wide: true}
	for i, r := range found {
		f.Y.Names[i] = r.Name
	}
	f.Layers = dotsByRegime(res, func(i int) (float64, float64, bool) {
		return float64(i + 1), float64(slices.Index(f.Y.Names, res.Runs[i].Regime)), true
	})
	if res.SearchRuns < len(res.Runs) {
		f.Layers = append(f.Layers, Layer{Mark: RuleX, X: []float64{float64(res.SearchRuns) + 0.5}, Dashed: true})
		f.Caption = "Runs after the dashed line measured the distance from your values to each regime. "
	}
	if res.Method == explore.Guided || res.Method == explore.Walk {
		f.Caption += "The search is steered, so counts of runs do not tell how much of the box a regime fills; --method sobol does."
	}
	return f
}
