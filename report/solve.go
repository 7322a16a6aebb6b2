package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/model/dsge"
	"github.com/brink/brink/result"
)

// Limits that keep the page quick to draw. The data files hold everything.
const (
	maxResponseFigures = 24
	maxCorrelated      = 24
)

// Solution presents a DSGE model's solution, with the responses of the chosen variables.
func Solution(d model.Description, s *dsge.Solution, chosen []string) Page {
	page := Page{
		Title:    "Solution of " + d.Name,
		Settings: "Solved at first order; no runs were made.",
		Answer:   []string{fmt.Sprintf("The outcome is %q: %s.", s.Outcome, s.Detail)},
		Keys:     s.Shocks,
	}
	if s.SteadyState != nil && !s.Determined {
		page.Notes = append(page.Notes, "The static equations have many solutions, as they do with a unit root. This steady state is the one found from the starting values.")
	}
	if s.Outcome == model.OK {
		page.Answer = solutionAnswer(s)
		page.Sections = append(page.Sections, responseSection(d, s, chosen))
		page.Data = append(page.Data, responseData(s))
	}
	if s.SteadyState != nil {
		page.Sections = append(page.Sections, momentSection(d, s))
		page.Data = append(page.Data, momentData(s))
	}
	page.Sections = append(page.Sections, calibrationSection(s))
	return page
}

func solutionAnswer(s *dsge.Solution) []string {
	answer := []string{fmt.Sprintf("%s has %s and %s, and a unique stable solution: %s for %s.", s.Name,
		words.Count(s.VariableCount, "variable"), words.Count(s.ShockCount, "shock"), words.Count(s.StableRoots, "stable root"), words.Count(s.States, "state"))}
	if i, _ := slices.BinarySearch(s.Roots, 1-2e-6); i > 0 {
		answer = append(answer, fmt.Sprintf("The slowest root that decays has modulus %s, a half-life of %s periods.", words.Digits(s.Roots[i-1], 5), words.Number(-1/math.Log2(s.Roots[i-1]))))
	}
	var wandering []string
	for i, sd := range s.SD {
		if math.IsNaN(sd) {
			wandering = append(wandering, s.Variables[i])
		}
	}
	if wandering != nil {
		answer = append(answer, fmt.Sprintf("With %s, these have no finite variance: %s.", words.Count(s.UnitRoots, "unit root"), words.List(wandering)))
	}
	return answer
}

func responseSection(d model.Description, s *dsge.Solution, chosen []string) Section {
	section := Section{Heading: "Impulse responses", Text: []string{"Deviations from the steady state after an impulse of one standard deviation in each shock alone."}}
	sizes := make([]float64, len(s.Shocks))
	for j := range sizes {
		sizes[j] = math.Sqrt(s.ShockCovariance[j][j])
	}
	if floats.Sum(sizes) == 0 {
		floats.AddConst(1, sizes)
		section.Text[0] = "No shock has a size, so these are the deviations from the steady state after an impulse of 1 in each."
	}
	if correlated(s.ShockCovariance) {
		section.Text = append(section.Text, "Some shocks are correlated. Dynare would orthogonalise them, and so plot other responses.")
	}
	if chosen = chosen[:min(len(chosen), maxResponseFigures)]; len(chosen) < len(s.Variables) {
		section.Text = append(section.Text, fmt.Sprintf("These are %d of the %d variables. The data files hold all, and --outputs plots others.", len(chosen), len(s.Variables)))
	}
	for _, name := range chosen {
		f := Figure{Title: name, X: Axis{Label: "period"}, Height: 220, Layers: []Layer{{Mark: RuleY, Y: []float64{0}, Faint: true}}}
		if meaning := d.Outputs[slices.Index(s.Variables, name)].Meaning; meaning != "" {
			f.Title += ": " + meaning
		}
		for j, shock := range s.Shocks {
			if response := s.Responses[shock][name]; sizes[j]*floats.Norm(response, 1) > 0 {
				f.Layers = append(f.Layers, Series(shock, floats.ScaleTo(make([]float64, len(response)), sizes[j], response), 1))
			}
		}
		if len(f.Layers) > 1 {
			section.Figures = append(section.Figures, f)
		}
	}
	return section
}

func correlated(covariance [][]float64) bool {
	for i, row := range covariance {
		if floats.Norm(row[:i], 1) > 0 {
			return true
		}
	}
	return false
}

func momentSection(d model.Description, s *dsge.Solution) Section {
	section := Section{Heading: "Steady state and moments"}
	table := Table{Columns: []string{"variable", "steady state", "standard deviation", "autocorrelation", "meaning"}}
	var moving []int
	var labels []string
	rounding := 1e-15 * min(1, floats.Norm(s.SteadyState, math.Inf(1)))
	for i, name := range s.Variables {
		steady := s.SteadyState[i]
		if math.Abs(steady) < rounding {
			steady = 0
		}
		sd, auto := moments(s, i)
		table.Rows = append(table.Rows, []string{name, words.Digits(steady, 6), words.Digits(sd, 4), words.Number(auto), d.Outputs[i].Meaning})
		if sd > 0 && len(moving) < maxCorrelated {
			moving, labels = append(moving, i), append(labels, name)
		}
	}
	section.Tables = []Table{table}
	if len(moving) > 1 {
		section.Figures = append(section.Figures, Figure{
			Title: "Correlations", Caption: "Unconditional and unfiltered, under all shocks, for the first variables that move. Columns are in the order of the rows.",
			X: Axis{Names: ranks(len(labels))}, Y: Axis{Names: labels}, Shade: Shade{Label: "correlation", Diverging: true},
			Layers: []Layer{Cells(len(moving), len(moving), func(a, b int) float64 { return s.Correlation[moving[a]][moving[b]] })},
		})
	}
	if s.Roots != nil {
		section.Figures = append(section.Figures, rootFigure(s))
	}
	return section
}

// moments returns NaN where the model has no solution.
func moments(s *dsge.Solution, variable int) (sd, autocorrelation float64) {
	if s.SD == nil {
		return math.NaN(), math.NaN()
	}
	return s.SD[variable], s.Autocorrelation[variable]
}

func rootFigure(s *dsge.Solution) Figure {
	dots := Layer{Mark: Dot, Y: s.Roots}
	for k := range s.Roots {
		dots.X = append(dots.X, float64(k))
	}
	return Figure{
		Title: "Roots",
		Caption: fmt.Sprintf("Those on or below the line are stable. A unique solution needs %d, and there are %d, counting any zero roots, which are not drawn.",
			s.States, s.StableRoots),
		X: Axis{Label: "root", Names: ranks(len(s.Roots))}, Y: Axis{Label: "modulus", Log: true},
		Layers: []Layer{{Mark: RuleY, Y: []float64{1}, Dashed: true}, dots},
	}
}

func calibrationSection(s *dsge.Solution) Section {
	section := Section{Heading: "Calibration"}
	table := Table{Columns: []string{"parameter", "value", "source"}}
	for _, name := range slices.SortedFunc(maps.Keys(s.Parameters), func(a, b string) int {
		return cmp.Or(strings.Compare(strings.ToLower(a), strings.ToLower(b)), strings.Compare(a, b))
	}) {
		source := "given"
		switch {
		case math.IsNaN(s.Parameters[name]):
			source = "no value"
		case slices.Contains(s.Derived, name):
			source = "derived"
		case slices.Contains(s.FromEstimated, name):
			source = "estimated_params"
		}
		table.Rows = append(table.Rows, []string{name, words.Digits(s.Parameters[name], 6), source})
	}
	for j, shock := range s.Shocks {
		table.Rows = append(table.Rows, []string{shock, words.Digits(math.Sqrt(s.ShockCovariance[j][j]), 6), "standard deviation of the shock"})
	}
	section.Tables = []Table{table}
	for _, note := range s.Notes {
		if !note.Warning { // warnings stand at the top of every page
			section.Text = append(section.Text, note.String())
		}
	}
	return section
}

func momentData(s *dsge.Solution) result.Table {
	return result.Table{Name: "moments", Columns: []string{"variable", "steady_state", "std", "autocorrelation"}, Rows: func(add func(...any)) {
		for i, name := range s.Variables {
			sd, auto := moments(s, i)
			add(name, s.SteadyState[i], sd, auto)
		}
	}}
}

func responseData(s *dsge.Solution) result.Table {
	return result.Table{Name: "irf", Columns: []string{"shock", "variable", "period", "response"}, Rows: func(add func(...any)) {
		for _, shock := range s.Shocks {
			for _, variable := range s.Variables {
				for t, response := range s.Responses[shock][variable] {
					add(shock, variable, t+1, response)
				}
			}
		}
	}}
}
