package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/continuation"
	"github.com/brink/brink/escape"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/surrogate"
	"github.com/brink/brink/tipping"
)

// shownDiagram has the folds that were reported, with their intervals.
func shownDiagram(res *tipping.Result) continuation.Diagram {
	d := res.Diagram
	d.Folds = res.Folds
	return d
}

// shownValues are those of the parameter at which the equation is drawn.
func shownValues(res *tipping.Result) (values []float64) {
	over := res.Fit.SDE.Parameter
	for _, e := range res.Escapes {
		if over.Contains(e.Parameter) && !slices.Contains(values, e.Parameter) && len(values) < 4 {
			values = append(values, e.Parameter)
		}
	}
	if len(values) > 0 {
		return values
	}
	return slices.Compact([]float64{surrogate.Along(over, 0.1), surrogate.Along(over, 0.5), surrogate.Along(over, 0.9)})
}

func (l *Layer) add(x, y float64) { l.X, l.Y = append(l.X, x), append(l.Y, y) }

func (l *Layer) addSpan(x, low, high float64) {
	l.add(x, low)
	l.X2, l.Y2 = append(l.X2, x), append(l.Y2, high)
}

func drawn(layers ...Layer) []Layer {
	return slices.DeleteFunc(layers, func(l Layer) bool { return l.X == nil && l.Y == nil })
}

func whereItTips(d model.Description, res *tipping.Result) Section {
	s := Section{Heading: "Where it tips, and how soon"}
	if len(res.Diagram.Branches) > 0 && res.Learnt != nil {
		f := Branches(shownDiagram(res), res.Output)
		f.Title, f.Caption = "Steady states of the learnt model", "The stable state meets the barrier at the fold, and both vanish."
		s.Figures = append(s.Figures, f)
	}
	if len(res.Waiting) > 0 {
		s.Figures = append(s.Figures, waitingFigure(d, res))
	}
	if len(res.Probes) > 0 {
		s.Figures = append(s.Figures, probeFigure(res))
	} else if len(res.Data.Paths) > 0 {
		s.Figures = append(s.Figures, recordFigure(d, res))
	}
	table := Table{Columns: []string{res.Parameter, "passage", "mean wait", "95% interval", "5% wait under", "median", "95% wait under"}}
	for _, e := range res.Escapes {
		row := []string{fmt.Sprint(e.Parameter), passageName(e, res.Output), words.Number(e.Mean), words.Number(e.Low) + " to " + words.Number(e.High)}
		for _, percent := range []string{"5", "50", "95"} {
			quantile, known := e.Quantiles[percent]
			if !known {
				quantile = math.NaN()
			}
			row = append(row, words.Number(quantile))
		}
		if e.Resolved {
			table.Rows = append(table.Rows, row)
		}
	}
	if res.Parameter == "" {
		table.Columns = table.Columns[1:]
		for i, row := range table.Rows {
			table.Rows[i] = row[1:]
		}
	}
	if res.Transit > 0 {
		table.Caption = fmt.Sprintf("Each wait includes %s, measured on the simulator, from the edge of the learnt equation to the threshold.", words.Digits(res.Transit, 2))
	}
	if table.Rows != nil {
		s.Tables = []Table{table}
	}
	return s
}

func waitingFigure(d model.Description, res *tipping.Result) Figure {
	axis, _ := timeUnit(d)
	line, band, asked := Layer{Mark: Line, Name: "learnt"}, Layer{Mark: Band, Name: "learnt"}, Layer{Mark: Dot, Name: "learnt"}
	for _, w := range res.Waiting {
		line.add(w.Parameter, w.Mean)
		band.addSpan(w.Parameter, w.Low, w.High)
	}
	for _, e := range res.Escapes {
		if e.Resolved {
			asked.add(e.Parameter, e.Mean)
		}
	}
	seen, bar, fresh := res.Check.Observed, Layer{Mark: Segment, Name: "simulator"}, Layer{Mark: Dot, Name: "simulator"}
	if !math.IsNaN(seen.Mean) {
		fresh.add(seen.Parameter, seen.Mean+res.Transit)
		bar.addSpan(seen.Parameter, seen.Low+res.Transit, seen.High+res.Transit)
	}
	return Figure{
		Title: "Waiting time", Caption: "The mean wait before tipping, with its 95% band, and that of the fresh runs that check it.",
		X: Axis{Label: res.Parameter}, Y: Axis{Label: axis, Log: true},
		Layers: drawn(line, band, asked, fresh, bar, Layer{Mark: RuleX, Name: "fold", X: []float64{res.Folds[0].Parameter}, Dashed: true}),
	}
}

func probeFigure(res *tipping.Result) Figure {
	levels, spread, ended := Layer{Mark: Dot, Name: "simulator"}, Layer{Mark: Segment, Name: "simulator"}, Layer{Mark: RuleX, Name: "run ended early", Faint: true}
	for _, p := range res.Probes {
		if math.IsNaN(p.Level) {
			ended.X = append(ended.X, p.Parameter)
			continue
		}
		levels.add(p.Parameter, p.Level)
		spread.addSpan(p.Parameter, p.Level-p.SD, p.Level+p.SD)
	}
	return Figure{
		Title: "The search for a jump", Caption: "Where single runs settle over the whole range, with their standard deviation over time.", Wide: len(res.Waiting) > 0,
		X: Axis{Label: res.Parameter}, Y: Axis{Label: res.Output}, Layers: drawn(levels, spread, ended),
	}
}

// recordFigure draws measured series end to end, with their steady states.
func recordFigure(d model.Description, res *tipping.Result) Figure {
	axis, _ := timeUnit(d)
	var y []float64
	for _, path := range res.Data.Paths {
		y = append(y, path.Outputs[0][1:]...)
	}
	record := Series("", y, res.Data.Step())
	record.Faint = true
	stable, unstable := Layer{Mark: RuleY, Name: "stable"}, Layer{Mark: RuleY, Name: "unstable", Dashed: true}
	for _, s := range res.States {
		if res.Parameter == "" && s.Stable {
			stable.Y = append(stable.Y, s.Value)
		} else if res.Parameter == "" {
			unstable.Y = append(unstable.Y, s.Value)
		}
	}
	return Figure{
		Title: "The data", Caption: "The samples in order of time, earliest first.", Wide: true,
		X: Axis{Label: axis + " since the first sample"}, Y: Axis{Label: res.Output}, Layers: drawn(record, stable, unstable),
	}
}

func learntEquation(res *tipping.Result) Section {
	sde, values := &res.Fit.SDE, shownValues(res)
	x, z := Axis{Label: res.Output}, stateGrid(&res.Fit.SDE)
	drift := Figure{Title: "Drift", Caption: "The mean rate of change. It falls through zero at a stable state, and rises through zero at a barrier. Dots are the data, with 95% intervals.", X: x, Y: Axis{Label: "μ"}, Layers: []Layer{{Mark: RuleY, Y: []float64{0}, Faint: true}}}
	potential := Figure{Title: "Potential", Caption: "−∫ 2μ/σ². Each unit of a barrier's height makes the wait about e times longer.", X: x, Y: Axis{Label: "potential, in units of the noise"}}
	noise := Figure{Title: "Noise", Caption: "The size of the random changes, per root of time.", X: x, Y: Axis{Label: "σ"}}
	for _, p := range values {
		name := "learnt"
		if res.Parameter != "" {
			name = res.Parameter + " = " + words.Digits(p, 5)
		}
		mu, sigma, phi := Layer{Mark: Line, Name: name}, Layer{Mark: Line, Name: name}, sde.Potential(z, p)
		for _, at := range z {
			mu.add(at, sde.Mu(at, p))
			sigma.add(at, sde.Sigma(at, p))
		}
		if res.Check != nil { // measure from the stable state, or from where it vanished
			rest := res.Fit.SDE.Steady(p)
			rest = append(slices.DeleteFunc(rest, func(s surrogate.Steady) bool { return !s.Stable }), surrogate.Steady{Z: res.Check.Start})
			at, _ := slices.BinarySearch(z, rest[0].Z)
			floats.AddConst(-phi[at], phi)
		}
		drift.Layers, noise.Layers = append(drift.Layers, mu), append(noise.Layers, sigma)
		potential.Layers = append(potential.Layers, Layer{Mark: Line, Name: name, X: z, Y: phi})
	}
	name := noise.Layers[0].Name
	dots, bars, sizes := Layer{Mark: Dot, Name: name, Hollow: true}, Layer{Mark: Segment, Name: name}, Layer{Mark: Dot, Name: name, Hollow: true}
	for _, b := range res.Fit.Bins(values[0]) {
		dots.add(b.Z, b.Drift)
		bars.addSpan(b.Z, b.Drift-1.96*b.DriftError, b.Drift+1.96*b.DriftError)
		sizes.add(b.Z, b.Sigma)
	}
	drift.Layers, noise.Layers = drawn(append(drift.Layers, dots, bars)...), drawn(append(noise.Layers, sizes)...)
	if drift.Wide = true; res.Check != nil { // past the barrier the potential plunges, and would flatten the well
		top := slices.Max(potential.Layers[0].Y[len(z)/4 : 3*len(z)/4])
		potential.Y.Min, potential.Y.Max = -max(top, 3), 2*max(top, 3)
	}
	text := fmt.Sprintf("dz = μ dt + σ dW, in %s form, fitted to %d pairs of samples %s apart in time.", res.Fit.Form, res.Fit.Pairs, words.Number(res.Fit.Lag))
	if gain := res.Fit.NetworkGain; !math.IsNaN(gain) {
		text += fmt.Sprintf(" On held-out data two networks scored %s standard errors against polynomials, and need +2 to be preferred.", fmt.Sprintf("%+.1f", gain))
	}
	if res.Learnt == nil {
		text += " The equation did not pass its tests, and is shown only to help find out why."
	}
	return Section{Heading: "The learnt equation", Text: []string{text}, Figures: []Figure{drift, potential, noise}}
}

func learntCoordinate(d model.Description, res *tipping.Result) Section {
	axis, _ := timeUnit(d)
	chosen := res.Fit.Coordinate
	text := fmt.Sprintf("The coordinate z is %s", chosen.Name)
	if chosen.Name != res.Output {
		text = fmt.Sprintf("The coordinate z is the candidate %q, rescaled to the units of %s", chosen.Name, res.Output)
	}
	var terms []string
	for _, t := range chosen.Terms {
		terms = append(terms, words.Number(t.Weight)+" × "+t.Name)
	}
	if terms != nil {
		text += ": " + strings.ReplaceAll(strings.Join(terms, " + "), "+ -", "− ") + ", plus a constant"
	}
	memory := memoryFigure(res.Fit, axis, func(m surrogate.Memory) (float64, float64) { return m.Autocorrelation, m.Error })
	memory.Title, memory.Y.Label = "Memory of each candidate", "autocorrelation"
	memory.Caption = "The correlation of successive residuals. A good coordinate stays at zero; the dot marks the one chosen, at its lag."
	trend := memoryFigure(res.Fit, axis, func(m surrogate.Memory) (float64, float64) { return m.Trend, m.TrendError })
	trend.Title, trend.Y.Label = "How that memory changes along the way", "change over one standard deviation of z"
	trend.Caption = "Memory of one sign in the well and the other on the barrier averages to nothing, and still distorts the wait."
	s := Section{Heading: "The coordinate", Text: []string{text + "."}, Figures: []Figure{memory, trend}}
	if chosen.Name == surrogate.Curved {
		s.Text[0] += " It is the combination, with weights that change along the way."
	}
	if chosen.Name != res.Output {
		cloud := Layer{Mark: Dot, Faint: true}
		cloud.X, cloud.Y = res.Fit.Scatter(800)
		s.Figures = append(s.Figures, Figure{Title: "The coordinate against " + res.Output, Caption: "The scatter is the fast fluctuation that the coordinate leaves out.", X: Axis{Label: res.Output}, Y: Axis{Label: "z"}, Layers: []Layer{cloud}})
	}
	if g := res.Geometry; g != nil {
		s.Text = append(s.Text, fmt.Sprintf("A diffusion map of %d samples of %s finds %s.", len(g.Outputs), res.Data.Vector.Name, words.Count(g.Dimension, "independent coordinate")))
		s.Figures = append(s.Figures, geometryFigures(res.Output, g)...)
	}
	return s
}

func memoryFigure(fit *surrogate.SDEFit, timeAxis string, measure func(surrogate.Memory) (value, se float64)) Figure {
	f := Figure{X: Axis{Label: "lag, in " + timeAxis, Log: true}, Layers: []Layer{{Mark: RuleY, Y: []float64{0}, Faint: true}}}
	for _, c := range fit.Candidates {
		line, bars := Layer{Mark: Line, Name: c.Name}, Layer{Mark: Segment, Name: c.Name}
		for _, m := range c.Memory {
			value, se := measure(m)
			line.add(m.Lag, value)
			bars.addSpan(m.Lag, value-1.96*se, value+1.96*se)
			if c.Name == fit.Coordinate.Name && m.Lag == fit.Lag {
				f.Layers = append(f.Layers, Layer{Mark: Dot, X: []float64{m.Lag}, Y: []float64{value}})
			}
		}
		f.Layers = append(f.Layers, line, bars)
	}
	return f
}

func geometryFigures(output string, g *tipping.Geometry) []Figure {
	spectrum := Figure{
		Title: "Diffusion coordinates", Caption: "A coordinate is a new direction if its novelty is high, and a harmonic of earlier ones if not. Noise is new too, but has a tiny eigenvalue.",
		Y: Axis{Label: "share"}, Layers: []Layer{{Mark: Dot, Name: "novelty"}, {Mark: Dot, Name: "eigenvalue over the first", Hollow: true}},
	}
	for k, value := range g.Eigenvalues {
		spectrum.X.Names = append(spectrum.X.Names, fmt.Sprint("ψ", k+1))
		spectrum.Layers[0].add(float64(k), g.Novelty[k])
		spectrum.Layers[1].add(float64(k), value/g.Eigenvalues[0])
	}
	return []Figure{spectrum, {
		Title: "The first diffusion coordinate", X: Axis{Label: output}, Y: Axis{Label: "ψ1"},
		Layers: []Layer{{Mark: Dot, Faint: true, X: g.Outputs, Y: g.Map.Coordinates[0]}},
	}}
}

func learntDiagnostics(d model.Description, res *tipping.Result) Section {
	r, quantiles := res.Fit.Residuals, Layer{Mark: Dot, Name: "learnt"}
	for i, q := range r.Quantiles {
		quantiles.add(0.25*float64(i)-3, q)
	}
	s := Section{
		Heading: "Diagnostics",
		Text: []string{fmt.Sprintf("The residuals have autocorrelation %s ± %s, skewness %s and excess kurtosis %s. All are near zero for a true diffusion.",
			words.Digits(r.Autocorrelation, 2), words.Digits(1.96*r.Error, 2), words.Digits(r.Skewness, 2), words.Digits(r.Kurtosis, 2))},
		Figures: []Figure{{
			Title: "Residuals", Caption: "Normal residuals lie on the line. Heavy tails mean jumps, which a diffusion does not describe.",
			X: Axis{Label: "normal quantile"}, Y: Axis{Label: "residual"}, Layers: []Layer{{Mark: Line, X: []float64{-3, 3}, Y: []float64{-3, 3}, Faint: true}, quantiles},
		}},
	}
	if c := res.Check; c != nil && c.Simulated != nil && c.CutOff < c.Runs {
		f, learnt := survivalFigure(d, escape.Escape{Waits: c.Waits}), Layer{Mark: Line, Name: "learnt"}
		for i := 0; i < len(c.Simulated); i += 2 {
			learnt.add(c.Simulated[i], 1-float64(i)/float64(len(c.Simulated)))
		}
		for i := range f.Layers {
			f.Layers[i].Name = "simulator"
		}
		f.Title, f.Layers = "Fresh runs against the equation", append(f.Layers, learnt)
		f.Caption = fmt.Sprintf("The share of runs still waiting at %s = %s, with its 95%% band. None of them was learnt from.", res.Parameter, words.Digits(c.Predicted.Parameter, 5))
		s.Figures = append(s.Figures, f)
	}
	return s
}

func reducedSection(res *tipping.Result) Section {
	trial := res.Trials[len(res.Trials)-1]
	growth := Figure{
		Title: "Stability", Caption: "The growth rate of the least damped disturbance. It should pass through zero at the fold and nowhere else.",
		X: Axis{Label: res.Parameter}, Y: Axis{Label: "growth rate"},
		Layers: append(stabilityLines(res.Diagram, func(p continuation.Steady) float64 { return p.Growth }), Layer{Mark: RuleY, Y: []float64{0}, Faint: true}),
	}
	s := Section{Heading: "The " + string(trial.Kind), Figures: []Figure{growth}}
	inputs := Figure{
		Title: "Inputs that matter", Caption: "The share of Gaussian-process fits in which each input beat a decoy of pure noise. Inputs that are functions of one another stand in for each other.",
		X: Axis{Label: "selection frequency", Max: 1}, Layers: []Layer{{Mark: Dot, Name: "learnt"}},
	}
	for i, term := range trial.Relevance {
		inputs.Y.Names = append(inputs.Y.Names, term.Name)
		inputs.Layers[0].add(term.Weight, float64(i))
	}
	if trial.Relevance != nil {
		s.Figures = append(s.Figures, inputs)
	}
	return s
}
