package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/phasemap"
	"github.com/brink/brink/regime"
	"github.com/brink/brink/result"
)

// firmSupport is the share of the vote below which a cell is drawn pale.
const firmSupport = 0.75

// PhaseMap presents a phase diagram.
func PhaseMap(d model.Description, res *phasemap.Result) Page {
	page := Page{Title: fmt.Sprintf("Regimes of %s over %s and %s", d.Name, res.Axes[0].Name, res.Axes[1].Name), Keys: ruleNames(d), Data: mapData(res)}
	table := Table{Columns: []string{"regime", "area", "runs", "behaviour"}}
	page.Answer = []string{fmt.Sprintf("%s over %s and %s show %s:", words.Count(res.RunCount, "run"), extent(res.Axes[0]), extent(res.Axes[1]), words.Count(len(res.Regimes), "regime"))}
	for _, r := range res.Regimes {
		page.addKeys(r.Name)
		page.Answer = append(page.Answer, fmt.Sprintf("• %s covers %s: %s.", regimeName(d, r.Name), area(r), r.Description))
		table.Rows = append(table.Rows, []string{r.Name, area(r), fmt.Sprint(r.Runs), r.Description})
	}
	if yours := res.YourRegimes(); yours != nil {
		page.Answer = append(page.Answer, fmt.Sprintf("At your values the model gave %s.", words.List(yours)))
	}
	section := Section{Heading: "Phase diagram", Figures: []Figure{phaseFigure(d, res)}, Tables: []Table{table}}
	for _, a := range res.Axes {
		if a.Direction != nil {
			page.Answer = append(page.Answer, fmt.Sprintf("%s is %s.", a.Name, combination(res.Parameters, a.Direction)))
			section.Text = []string{"The axes are distances from your values, in log parameters where those exist. A parameter that reaches the end of its range stays there."}
		}
		if a.Unresolved {
			page.Notes = append(page.Notes, fmt.Sprintf("%s is not resolved, so another seed may give another plane. The map is true of the plane that was used.", a.Name))
		}
	}
	page.Sections = []Section{section}
	page.addDisagreement(res)
	page.addSweeps(d, res)
	page.addStiffness(res)
	return page
}

func area(r phasemap.Region) string {
	if r.Area == 0 {
		return "only scattered runs"
	}
	return words.Percent(r.Area)
}

func extent(a phasemap.Axis) string {
	return fmt.Sprintf("%s = %s to %s", a.Name, words.Number(a.Min), words.Number(a.Max))
}

func (p *Page) addDisagreement(res *phasemap.Result) {
	var repeated, mixed int
	for _, point := range res.Points {
		if len(point.Runs) > 1 {
			repeated++
		}
		if point.Mixed {
			mixed++
		}
	}
	if mixed > 0 {
		p.Answer = append(p.Answer, fmt.Sprintf("Seeds disagree at %d of the %d points that were run more than once, a sign of a blurred boundary or of two stable states.", mixed, repeated))
	}
}

func mapAxis(a phasemap.Axis) Axis {
	if a.Discrete && a.Min == 0 && a.Max == 1 {
		return Axis{Label: a.Name, Names: []string{"0", "1"}}
	}
	return Axis{Label: a.Name, Log: a.Log && a.Min > 0, Min: a.At(0), Max: a.At(1)}
}

// emptyMap is a figure of the regimes' areas, with each row's equal cells merged.
func emptyMap(res *phasemap.Result, title string) Figure {
	f := Figure{Title: title, X: mapAxis(res.Axes[0]), Y: mapAxis(res.Axes[1]), Wide: true, Height: 600}
	for _, r := range res.Regimes {
		f.Layers = append(f.Layers, Layer{Mark: Box, Name: r.Name, Backdrop: true}, Layer{Mark: Box, Name: r.Name, Backdrop: true, Faint: true})
	}
	edge := func(axis, i int) float64 { return res.Axes[axis].At(float64(i) / float64(len(res.Grid.X))) }
	for r, row := range res.Grid.Regime {
		layerOf := func(c int) int {
			if res.Grid.Support[r][c] < firmSupport {
				return 2*row[c] + 1
			}
			return 2 * row[c]
		}
		for from, to := 0, 1; from < len(row); to++ {
			if to == len(row) || layerOf(to) != layerOf(from) {
				l := &f.Layers[layerOf(from)]
				l.X, l.X2, l.Y, l.Y2 = append(l.X, edge(0, from)), append(l.X2, edge(0, to)), append(l.Y, edge(1, r)), append(l.Y2, edge(1, r+1))
				from = to
			}
		}
	}
	return f
}

func phaseFigure(d model.Description, res *phasemap.Result) Figure {
	f := emptyMap(res, "Regimes")
	f.Caption = "Each dot is a point where the model was run: click it to see its series. Colour between dots is inferred from the nearest runs, and is pale where they disagree."
	dots := make([]Layer, len(res.Regimes))
	for i, r := range res.Regimes {
		dots[i] = Layer{Mark: Dot, Name: r.Name, Small: true}
	}
	mixed := Layer{Mark: Dot, Name: "seeds disagree", Hollow: true, Plain: true}
	shown, opens := shownPoints(res)
	for _, point := range shown {
		f.Details = append(f.Details, pointDetails(d, res, point))
	}
	if len(shown) < len(res.Points) {
		f.Caption += fmt.Sprintf(" Series are kept for %d of the points; the others open the nearest of those in the same regime.", len(shown))
	}
	for i, point := range res.Points {
		layer := &dots[slices.IndexFunc(res.Regimes, func(r phasemap.Region) bool { return r.Name == res.Runs[point.Runs[0]].Regime })]
		var names []string
		for _, run := range point.Runs {
			names = append(names, res.Runs[run].Regime)
		}
		label := words.Count(len(names), "seed")
		if point.Mixed {
			layer, label = &mixed, strings.Join(names, ", ")
		}
		layer.X, layer.Y, layer.Labels, layer.Opens = append(layer.X, point.X), append(layer.Y, point.Y), append(layer.Labels, label), append(layer.Opens, opens[i])
	}
	f.Layers = append(append(f.Layers, dots...), mixed)
	f.Layers = append(f.Layers, hysteresisLayer(res))
	if x, y := res.Axes[0].Yours, res.Axes[1].Yours; res.At(x, y) != "" {
		f.Layers = append(f.Layers, Layer{Mark: Dot, X: []float64{x}, Y: []float64{y}, Backdrop: true}, Layer{Mark: Text, X: []float64{x}, Y: []float64{y}, Labels: []string{"your values"}})
	}
	f.Layers = slices.DeleteFunc(f.Layers, func(l Layer) bool { return l.X == nil })
	return f
}

// maxShownPoints keeps the largest map's report to a few megabytes.
const maxShownPoints = 1000

// shownPoints picks the points whose series the report holds, and gives for every
// point the place among them that a click opens.
func shownPoints(res *phasemap.Result) (shown []phasemap.Point, opens []int) {
	regimeOf := func(p phasemap.Point) string { return res.Runs[p.Runs[0]].Regime }
	stride, seen := 1+(len(res.Points)-1)/maxShownPoints, map[string]int{}
	for _, p := range res.Points {
		if seen[regimeOf(p)]%stride == 0 {
			shown = append(shown, p)
		}
		seen[regimeOf(p)]++
	}
	places := make([][2]float64, len(shown))
	for j, q := range shown {
		places[j] = [2]float64{res.Axes[0].Share(q.X), res.Axes[1].Share(q.Y)}
	}
	for _, p := range res.Points {
		x, y, nearest, least := res.Axes[0].Share(p.X), res.Axes[1].Share(p.Y), 0, math.Inf(1)
		for j, at := range places {
			if gap := (at[0]-x)*(at[0]-x) + (at[1]-y)*(at[1]-y); gap < least && regimeOf(shown[j]) == regimeOf(p) {
				nearest, least = j, gap
			}
		}
		opens = append(opens, nearest)
	}
	return shown, opens
}

// pointDetails shows, for each output, one run of each regime seen at the point.
func pointDetails(d model.Description, res *phasemap.Result, point phasemap.Point) (details Figure) {
	setup := res.Setup
	setup.Values = res.Values(point.X, point.Y)
	var shown []int
	var runs []string
	for _, i := range point.Runs {
		if run := res.Runs[i]; !slices.ContainsFunc(shown, func(j int) bool { return res.Runs[j].Regime == run.Regime }) {
			shown, runs = append(shown, i), append(runs, strings.TrimSuffix(fmt.Sprintf("%s with seed %d, %s", run.Regime, run.Seed, run.Detail), ", "))
		}
	}
	details.Title = fmt.Sprintf("%s = %s, %s = %s: %s", res.Axes[0].Name, words.Digits(point.X, 4), res.Axes[1].Name, words.Digits(point.Y, 4), strings.Join(runs, "; "))
	for _, i := range shown {
		for k, sketch := range res.Sketches[i] {
			if len(sketch.Steps) == 0 {
				break
			}
			if k == len(details.Details) {
				details.Details = append(details.Details, timeFigure(d, setup, setup.Outputs[k], setup.Outputs[k]))
			}
			details.Details[k].Layers = append(details.Details[k].Layers, sketchLine(res.Runs[i].Regime, sketch, d.StepLength(setup.Values)))
		}
	}
	return details
}

func mapData(res *phasemap.Result) []result.Table {
	x, y := res.Axes[0].Name, res.Axes[1].Name
	return []result.Table{result.Runs(regime.Records(res.Runs), res.Parameters, res.Setup.Outputs), {
		Name: "cells", Columns: []string{x, y, "regime", "support"},
		Rows: func(add func(...any)) {
			for r, row := range res.Grid.Regime {
				for c, place := range row {
					add(res.Grid.X[c], res.Grid.Y[r], res.Regimes[place].Name, res.Grid.Support[r][c])
				}
			}
		},
	}, {
		Name: "boundaries", Columns: []string{"regime", "other_regime", x, y},
		Rows: func(add func(...any)) {
			for _, b := range res.Boundaries {
				for i := range b.X {
					add(b.Between[0], b.Between[1], b.X[i], b.Y[i])
				}
			}
		},
	}}
}
