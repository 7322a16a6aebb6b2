package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/result"
	"github.com/brink/brink/sloppy"
)

// Compared is one model in a comparison, with the page that it would have alone.
type Compared struct {
	Name   string
	Result *sloppy.Result
	Page   Page
}

// Comparison sets several models' spectra and cosines side by side, as in the
// first figure of Naumann-Woleske et al. (2021).
func Comparison(models []Compared) Page {
	page := Page{Title: "Spectra of " + words.Count(len(models), "model"), Settings: "Each model's settings are in result.json."}
	table := Table{Columns: []string{"model", "loss", "parameters", "resolved", "decades", "stiffest direction"}}
	var own []Section
	for i, m := range models {
		if slices.Contains(page.Keys, m.Name) {
			m.Name += " #" + strconv.Itoa(i+1)
		}
		page.Keys = append(page.Keys, m.Name)
		res := m.Result
		decades, stiffest := "n/a", "not resolved"
		if res.Resolved > 0 {
			decades, stiffest = words.Digits(-math.Log10(res.Relative[res.Resolved-1]), 2), combination(res.Parameters, res.Eigenvectors[0])
			answer := fmt.Sprintf("%s: %d of %d directions are resolved, spanning %s decades. The stiffest is %s.", m.Name, res.Resolved, len(res.Parameters), decades, stiffest)
			if res.Exact != nil && len(res.Exact.Null) > 0 {
				answer += " " + notIdentified(res.Exact.Null)
			}
			page.Answer = append(page.Answer, answer)
		} else {
			page.Answer = append(page.Answer, m.Name+": "+m.Page.Answer[0])
		}
		table.Rows = append(table.Rows, []string{m.Name, res.Loss, strconv.Itoa(len(res.Parameters)), strconv.Itoa(res.Resolved), decades, stiffest})
		for _, note := range m.Page.Notes {
			page.Notes = append(page.Notes, m.Name+": "+note)
		}
		own = append(own, Section{Heading: m.Name, Text: append(slices.Clone(m.Page.Answer), coordinates(res.Axes)), Figures: m.Page.Sections[0].Figures[:2]})
	}
	overview := Section{Heading: "Side by side", Figures: []Figure{comparedSpectra(page.Keys, models), comparedCosines(page.Keys, models)}, Tables: []Table{table}}
	page.Sections, page.Data = append([]Section{overview}, own...), comparisonData(page.Keys, models)
	return page
}

func comparedSpectra(names []string, models []Compared) Figure {
	f := Figure{
		Title:   "Spectra",
		Caption: "Each rung is an eigenvalue over the model's largest. Faint rungs are not resolved, and null directions are not drawn.",
		X:       Axis{Names: names}, Y: Axis{Label: "λ / λ₁", Log: true}, Wide: true, Height: 420,
	}
	for i, m := range models {
		rungs := []Layer{{Mark: Segment, Name: names[i]}, {Mark: Segment, Name: names[i], Faint: true}}
		for k, relative := range m.Result.Relative {
			l := &rungs[0]
			if k >= m.Result.Resolved {
				l = &rungs[1]
			}
			if relative > 0 {
				l.X, l.X2, l.Y = append(l.X, float64(i)-0.3), append(l.X2, float64(i)+0.3), append(l.Y, relative)
				l.Y2, l.Labels = l.Y, append(l.Labels, combination(m.Result.Parameters, m.Result.Eigenvectors[k]))
			}
		}
		f.Layers = append(f.Layers, slices.DeleteFunc(rungs, func(l Layer) bool { return l.X == nil })...)
	}
	return f
}

func comparedCosines(names []string, models []Compared) Figure {
	f := Figure{
		Title:   "Cosine with the nearest parameter axis",
		Caption: "For each resolved direction, from the stiffest. At 1 a direction is a single parameter; lower values are mixtures.",
		X:       Axis{Label: "direction"}, Y: Axis{Label: "cosine", Max: 1}, Wide: true,
	}
	for i, m := range models {
		line := Layer{Mark: Line, Name: names[i], Y: m.Result.Cosines[:m.Result.Resolved], Faint: true}
		for k := range line.Y {
			line.X = append(line.X, float64(k+1))
		}
		if line.X != nil {
			f.Layers = append(f.Layers, line, Layer{Mark: Dot, Name: names[i], X: line.X, Y: line.Y})
		}
	}
	return f
}

// comparisonData stacks the models' tables, with a first column for the model.
func comparisonData(names []string, models []Compared) []result.Table {
	tables := spectrumData(models[0].Result.Spectrum)
	for t := range tables {
		tables[t].Columns = append([]string{"model"}, tables[t].Columns...)
		tables[t].Rows = func(add func(...any)) {
			for i, m := range models {
				spectrumData(m.Result.Spectrum)[t].Rows(func(cells ...any) { add(append([]any{names[i]}, cells...)...) })
			}
		}
	}
	return tables
}
