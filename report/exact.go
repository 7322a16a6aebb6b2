package report

import (
	"fmt"
	"strings"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/result"
	"github.com/brink/brink/sloppy"
)

// withoutNull is the spectrum to draw. Null directions have a section of their own.
func withoutNull(res *sloppy.Result) sloppy.Spectrum {
	s := res.Spectrum
	if n := s.Resolved; res.Exact != nil && n > 0 {
		s.Eigenvalues, s.Eigenvectors, s.Relative, s.Cosines = s.Eigenvalues[:n], s.Eigenvectors[:n], s.Relative[:n], s.Cosines[:n]
	}
	return s
}

// addExact says what an exact Hessian measures, and lists its null directions.
func (p *Page) addExact(res *sloppy.Result) {
	exact := res.Exact
	scale := "each over its standard deviation"
	if exact.Unscaled {
		scale = "in their own units"
	}
	p.Settings = "The Hessian is exact, for an infinite sample; no runs were made."
	p.Sections[0].Text = append(p.Sections[0].Text, fmt.Sprintf("The loss covers %s.", words.List(res.Setup.Outputs)))
	if len(exact.Null) > 0 && exact.Rank > 0 {
		p.addNullDirections(exact.Null)
	}
	p.Answer = append(p.Answer, fmt.Sprintf("This is exact for an infinite sample. It measures %s as deviations from the steady state, %s.", words.Count(len(exact.Scales), "output"), scale))
}

func notIdentified(directions []sloppy.NullDirection) string {
	var groups []string
	for _, null := range directions {
		groups = append(groups, words.List(null.Parameters))
	}
	return fmt.Sprintf("Not identified: %s with no effect at all, in %s.", words.Count(len(directions), "direction"), strings.Join(groups, "; "))
}

func (p *Page) addNullDirections(directions []sloppy.NullDirection) {
	table := Table{Columns: []string{"parameters", "direction"}}
	for _, null := range directions {
		var terms strings.Builder
		for i, name := range null.Parameters {
			fmt.Fprintf(&terms, " %+.3g %s", null.Components[i], name)
		}
		table.Rows = append(table.Rows, []string{words.List(null.Parameters), strings.NewReplacer(" +", " + ", " -", " − ").Replace(terms.String()[2:])})
	}
	p.Answer = append(p.Answer, notIdentified(directions))
	p.Sections = append(p.Sections, Section{
		Heading: "Null directions",
		Text:    []string{"A small move along any of these changes no output, so no amount of data can pin it down. Fix one parameter of each, or observe more."},
		Tables:  []Table{table},
	})
	p.Data = append(p.Data, result.Table{Name: "null_directions", Columns: []string{"direction", "parameter", "component"}, Rows: func(add func(...any)) {
		for k, null := range directions {
			for i, name := range null.Parameters {
				add(k+1, name, null.Components[i])
			}
		}
	}})
}

// omissionNotes gives one sentence for each reason.
func omissionNotes(omissions []sloppy.Omission) (notes []string) {
	var reasons []string
	names := map[string][]string{}
	for _, o := range omissions {
		if names[o.Reason] == nil {
			reasons = append(reasons, o.Reason)
		}
		names[o.Reason] = append(names[o.Reason], o.Name)
	}
	for _, reason := range reasons {
		if group := names[reason]; len(group) == 1 {
			notes = append(notes, fmt.Sprintf("%s is left out: %s.", group[0], reason))
		} else {
			notes = append(notes, fmt.Sprintf("%s are left out, each because %s.", words.List(group), reason))
		}
	}
	return notes
}
