package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/brink/brink/explore"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/regime"
	"github.com/brink/brink/result"
	"github.com/brink/brink/space"
)

// Exploration presents the regimes that a search found.
func Exploration(d model.Description, res *explore.Result) Page {
	page := Page{
		Title:    "Regimes of " + d.Name,
		Answer:   explorationAnswer(d, res),
		Keys:     ruleNames(d),
		Sections: []Section{regimeSection(res)},
		Data:     []result.Table{result.Runs(regime.Records(res.Runs), space.Space{Axes: res.Axes}.Names(), res.Setup.Outputs), regimeData(res)},
	}
	if doubt := tooFewPoints(res); doubt != "" {
		page.Answer = append(page.Answer, doubt)
	}
	for _, r := range res.Regimes {
		page.addKeys(r.Name)
	}
	if res.Walks != nil {
		page.addWalks(d, res)
	}
	page.Sections = append(page.Sections, exampleSection(d, res), whereSection(res))
	if res.Stiff != nil {
		page.addRegression(res)
	}
	if last := slices.MaxFunc(res.Regimes, func(a, b explore.Regime) int { return cmp.Compare(a.First, b.First) }); res.Method != explore.Data && len(res.Regimes) > 1 && 2*last.First > res.SearchRuns {
		page.Notes = append(page.Notes, fmt.Sprintf("%s appeared only at run %d, so a longer search may find more.", last.Name, last.First+1))
	}
	return page
}

// tooFewPoints says so if a search of a box may have missed a large regime. One that
// fills a share p of it escapes n points drawn at random with probability (1 − p)ⁿ.
func tooFewPoints(res *explore.Result) string {
	const large, chance = 0.1, 0.05
	if res.Method == explore.Walk || res.Method == explore.Data {
		return ""
	}
	points := res.SearchRuns / res.Setup.Seeds
	share := 1 - math.Pow(chance, 1/float64(points))
	if share < large {
		return ""
	}
	return fmt.Sprintf("Which regimes there are is not resolved: a search of %s can miss one that fills %s of the box. A larger budget would tell.", words.Count(points, "point"), words.Percent(share))
}

// ruleNames come first among a page's keys, so that they have the same colours in every report.
func ruleNames(d model.Description) (names []string) {
	for _, rule := range d.Rules {
		names = append(names, rule.Name)
	}
	return names
}

// addKeys gives each new name the next colour.
func (p *Page) addKeys(names ...string) {
	for _, name := range names {
		if !slices.Contains(p.Keys, name) {
			p.Keys = append(p.Keys, name)
		}
	}
}

func explorationAnswer(d model.Description, res *explore.Result) []string {
	how := map[explore.Method]string{
		explore.Guided: "A guided search", explore.Walk: "The walk", explore.LHS: "A Latin hypercube", explore.Sobol: "Sobol sampling", explore.Data: "The sweep",
	}[res.Method]
	answer := []string{fmt.Sprintf("%s of %s in %s found %s:", how, words.Count(len(res.Runs), "run"), words.Count(len(res.Axes), "parameter"), words.Count(len(res.Regimes), "regime"))}
	for _, r := range res.Regimes {
		answer = append(answer, fmt.Sprintf("• %s, %s: %s.", regimeName(d, r.Name), words.Count(r.Runs, "run"), r.Description))
	}
	if res.Home == "" {
		return answer
	}
	home := fmt.Sprintf("Your values are in %s.", res.Home)
	if i := slices.IndexFunc(res.Regimes, func(r explore.Regime) bool { return r.Name == res.Home }); res.Runs[res.Regimes[i].Example].Outcome != model.OK {
		home = fmt.Sprintf("At your values the model ended in %q.", res.Home)
	}
	if r := res.NearestOther(); r != nil {
		if r.Nearest.Distance == 0 {
			home += fmt.Sprintf(" Some seeds give %s at the same values.", r.Name)
		} else {
			home += fmt.Sprintf(" The nearest other regime found is %s, at a distance of %s (%s).", r.Name, words.Digits(r.Nearest.Distance, 2), changes(res, r.Nearest))
		}
	}
	return append(answer, home)
}

// changes lists the main differences between a point and the user's values.
func changes(res *explore.Result, nearest *explore.Nearest) string {
	x := res.Coordinates[nearest.Run]
	var parts []string
	covered := 0.0
	for _, i := range bySize(x) {
		if x[i] == 0 {
			break
		}
		if len(parts) == 4 || covered > 0.9*nearest.Distance*nearest.Distance {
			return words.List(append(parts, "smaller changes"))
		}
		a := res.Axes[i]
		parts = append(parts, fmt.Sprintf("%s %s → %s", a.Name, words.Number(a.Origin), words.Number(nearest.Parameters[a.Name])))
		covered += x[i] * x[i]
	}
	return words.List(parts)
}

// bySize orders the places in v by the size of their values, the largest first.
func bySize(v []float64) []int {
	order := make([]int, len(v))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(math.Abs(v[b]), math.Abs(v[a])) })
	return order
}

func drivers(r explore.Regime) string {
	var parts []string
	for _, driver := range r.Drivers[:min(len(r.Drivers), 5)] {
		parts = append(parts, map[bool]string{true: "high ", false: "low "}[driver.Higher]+driver.Parameter)
	}
	return cmp.Or(words.List(parts), "not resolved")
}

func whereSection(res *explore.Result) Section {
	section := Section{Heading: "Where they lie", Figures: []Figure{discoveryFigure(res)}}
	table := Table{Columns: []string{"regime"}}
	examples := Table{Caption: "Each command repeats the example run.", Columns: []string{"regime", "command"}, Code: true}
	regressed := res.Method != explore.Walk
	if regressed {
		table.Columns = append(table.Columns, "favoured by")
	}
	if res.Home != "" {
		section.Text = []string{coordinates(res.Axes) + " The nearest point is the nearest that was run; a regime may come closer elsewhere."}
		table.Columns = append(table.Columns, "distance", "nearest point")
	}
	for _, r := range res.Regimes {
		row := []string{r.Name}
		if regressed {
			row = append(row, drivers(r))
		}
		if r.Name == res.Home || res.Home != "" && r.Nearest.Distance == 0 {
			row = append(row, "0", "your values")
		} else if res.Home != "" {
			row = append(row, words.Digits(r.Nearest.Distance, 2), changes(res, r.Nearest))
		}
		table.Rows = append(table.Rows, row)
		if r.Command != "" {
			examples.Rows = append(examples.Rows, []string{r.Name, r.Command})
		}
	}
	for _, t := range []Table{table, examples} {
		if len(t.Columns) > 1 && t.Rows != nil {
			section.Tables = append(section.Tables, t)
		}
	}
	return section
}

func (p *Page) addRegression(res *explore.Result) {
	s := *res.Stiff
	text := "No direction is resolved: the runs are too few, or behaviour does not follow the parameters in one direction."
	if s.Resolved > 0 {
		text = fmt.Sprintf("Across these runs, behaviour changes most along %s.", combination(s.Parameters, s.Eigenvectors[0]))
		p.Answer = append(p.Answer, text)
	}
	spectrum := spectrumFigure(s)
	spectrum.Caption = "Each eigenvalue over the largest, with 95% intervals over the points run. Those that are not above 0 cannot be shown."
	p.Sections = append(p.Sections, Section{
		Heading: "Stiff directions, by regression",
		Text:    []string{text + " These directions are averages over the whole region, and may differ from those at any one point."},
		Figures: []Figure{spectrum, eigenvectorFigure(s)},
	})
	p.Data = append(p.Data, spectrumData(s)...)
}

func regimeData(res *explore.Result) result.Table {
	return result.Table{
		Name:    "regimes",
		Columns: []string{"regime", "description", "runs", "first_run", "example_run", "nearest_run", "distance", "command"},
		Rows: func(add func(...any)) {
			for _, r := range res.Regimes {
				var run, distance any
				if r.Nearest != nil {
					run, distance = r.Nearest.Run+1, r.Nearest.Distance
				}
				add(r.Name, r.Description, r.Runs, r.First+1, r.Example+1, run, distance, r.Command)
			}
		},
	}
}
