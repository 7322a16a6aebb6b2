package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/phasemap"
	"github.com/brink/brink/result"
)

// hysteresisLayer draws each marked place of a sweep as its stretch of the line.
func hysteresisLayer(res *phasemap.Result) Layer {
	l := Layer{Mark: Segment, Name: "hysteresis", Plain: true}
	for _, s := range res.Sweeps {
		a, reach := res.Axes[s.Axis], 0.5/float64(len(s.Places)-1)
		for i, marked := range s.Hysteresis {
			if marked {
				from, to := [2]float64{s.At, s.At}, [2]float64{s.At, s.At}
				from[s.Axis], to[s.Axis] = a.At(a.Share(s.Places[i])-reach), a.At(a.Share(s.Places[i])+reach)
				l.X, l.Y, l.X2, l.Y2 = append(l.X, from[0]), append(l.Y, from[1]), append(l.X2, to[0]), append(l.Y2, to[1])
			}
		}
	}
	return l
}

func (p *Page) addSweeps(d model.Description, res *phasemap.Result) {
	if len(res.Sweeps) == 0 {
		if d.Restarts {
			p.Notes = append(p.Notes, "Hysteresis was not looked for: that takes a budget of 200 runs, and axes that are not whole numbers.")
		}
		return
	}
	section := Section{Heading: "Hysteresis", Text: []string{"Each run of a sweep starts from the state in which the last one ended. Where the two ways differ, the regime depends on history."}}
	for _, s := range res.Sweeps {
		line := fmt.Sprintf("%s at %s = %s", res.Axes[s.Axis].Name, res.Axes[1-s.Axis].Name, words.Number(s.At))
		section.Figures = append(section.Figures, sweepFigure(res, s, "Sweeps of "+line))
		if stretches := hysteresisStretches(s); stretches != nil {
			p.Answer = append(p.Answer, fmt.Sprintf("Sweeping %s shows hysteresis %s.", line, words.List(stretches)))
		} else {
			p.Answer = append(p.Answer, fmt.Sprintf("Sweeping %s in %d steps shows no hysteresis.", line, len(s.Places)))
		}
	}
	p.Sections = append(p.Sections, section)
	p.Data = append(p.Data, result.Table{
		Name: "sweeps", Columns: []string{"swept", res.Axes[0].Name, res.Axes[1].Name, "regime_up", "regime_down", "hysteresis"},
		Rows: func(add func(...any)) {
			for _, s := range res.Sweeps {
				for i := range s.Places {
					x, y := s.Place(i)
					add(res.Axes[s.Axis].Name, x, y, s.Up[i].Regime, s.Down[i].Regime, s.Hysteresis[i])
				}
			}
		},
	})
}

func hysteresisStretches(s phasemap.Sweep) (stretches []string) {
	for i := 0; i < len(s.Places); i++ {
		if !s.Hysteresis[i] {
			continue
		}
		first, up, down := i, s.Up[i].Regime, s.Down[i].Regime
		for i+1 < len(s.Places) && s.Hysteresis[i+1] && s.Up[i+1].Regime == up && s.Down[i+1].Regime == down {
			i++
		}
		where := "at " + words.Number(s.Places[i])
		if i > first {
			where = fmt.Sprintf("from %s to %s", words.Number(s.Places[first]), words.Number(s.Places[i]))
		}
		stretches = append(stretches, fmt.Sprintf("%s (%s going up, %s going down)", where, up, down))
	}
	return stretches
}

func sweepFigure(res *phasemap.Result, s phasemap.Sweep, title string) Figure {
	output := res.Setup.Outputs[0]
	f := Figure{Title: title, X: mapAxis(res.Axes[s.Axis]), Y: Axis{Label: "mean " + output}}
	for way, runs := range [][]model.Record{s.Up, s.Down} {
		line := Layer{Mark: Line, Name: []string{"going up", "going down"}[way], X: s.Places, Dashed: way == 1, Plain: true}
		for _, run := range runs {
			mean, ok := run.Mean[output]
			if !ok {
				mean = math.NaN()
			}
			line.Y = append(line.Y, mean)
		}
		f.Layers = append(f.Layers, line)
		for i, run := range runs {
			f.Layers = append(f.Layers, Layer{Mark: Dot, Name: run.Regime, X: s.Places[i : i+1], Y: line.Y[i : i+1]})
		}
	}
	return f
}

func (p *Page) addStiffness(res *phasemap.Result) {
	if len(res.Stiffness) == 0 {
		return
	}
	f := emptyMap(res, "Stiff directions on the map")
	f.Caption = "The long stroke is v₁, the direction in which behaviour changes fastest, and the short one v₂. A dot's colour is λ₂/λ₁; near 0, only one direction matters."
	f.Shade.Label = "λ₂/λ₁"
	resolved, doubtful := Layer{Mark: Segment, Name: "resolved", Plain: true}, Layer{Mark: Segment, Name: "not resolved", Plain: true, Dashed: true}
	ratios := Layer{Mark: Dot}
	reach := min(0.35/math.Sqrt(float64(len(res.Stiffness))), 0.06)
	for _, s := range res.Stiffness {
		ratios.X, ratios.Y, ratios.Value = append(ratios.X, s.X), append(ratios.Y, s.Y), append(ratios.Value, s.Ratio)
		ratios.Labels = append(ratios.Labels, "v₁ = "+combination(res.Parameters, s.Eigenvectors[0]))
		for k, v := range s.OnMap {
			l, length := &doubtful, reach/float64(1+2*k)/math.Hypot(v[0], v[1])
			if s.Resolved > 0 { // in a plane, v₁ settles v₂
				l = &resolved
			}
			end := func(axis int, place, sign float64) float64 {
				return res.Axes[axis].At(res.Axes[axis].Share(place) + sign*length*v[axis])
			}
			l.X, l.Y, l.X2, l.Y2 = append(l.X, end(0, s.X, -1)), append(l.Y, end(1, s.Y, -1)), append(l.X2, end(0, s.X, 1)), append(l.Y2, end(1, s.Y, 1))
		}
	}
	f.Layers = slices.DeleteFunc(append(f.Layers, resolved, doubtful, ratios), func(l Layer) bool { return l.X == nil })
	p.Sections = append(p.Sections, Section{Heading: "Stiff directions", Figures: []Figure{f}})
	x, y := res.Axes[0].Name, res.Axes[1].Name
	p.Data = append(p.Data, result.Table{
		Name: "stiffness", Columns: []string{x, y, "eigenvalue_1", "eigenvalue_2", "v1_" + x, "v1_" + y, "resolved"},
		Rows: func(add func(...any)) {
			for _, s := range res.Stiffness {
				add(s.X, s.Y, s.Eigenvalues[0], s.Eigenvalues[1], s.Eigenvectors[0][0], s.Eigenvectors[0][1], s.Resolved)
			}
		},
	})
}
