package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/result"
	"github.com/brink/brink/sloppy"
)

// addReduction says which parameters can be fixed or merged.
func (p *Page) addReduction(res *sloppy.Result) {
	r := res.Reduction
	var rows [][]string
	var claims []string
	if len(r.Fixed) > 0 {
		claims = append(claims, words.List(r.Fixed)+" can be fixed")
	}
	for _, name := range r.Fixed {
		rows = append(rows, []string{name, "can be fixed", ""})
	}
	var merged, formulas []string
	for _, c := range r.Combinations {
		formulas = append(formulas, c.Formula)
		for _, name := range c.Parameters {
			if !slices.Contains(merged, name) {
				merged = append(merged, name)
			}
			rows = append(rows, []string{name, "matters in a combination", c.Formula})
		}
	}
	if merged != nil {
		claims = append(claims, fmt.Sprintf("%s matter only as %s", words.List(merged), words.List(formulas)))
	}
	for _, name := range r.Separate {
		row := []string{name, "matters on its own", ""}
		for _, rejected := range r.Rejected {
			if rejected.Name == name {
				row[2] = "it looked spare at this point, but " + rejected.Reason
			}
		}
		rows = append(rows, row)
	}
	answer := reductionAnswer(res, claims)
	p.Answer = append(p.Answer, answer...)
	if rows == nil {
		return
	}
	table := Table{Columns: []string{"parameter", "verdict", "detail"}, Rows: rows}
	p.Sections = append(p.Sections, Section{Heading: "Reduction", Text: answer, Tables: []Table{table}})
	p.Data = append(p.Data, result.Table{Name: "reduction", Columns: append(table.Columns, "confirmed"), Rows: func(add func(...any)) {
		for _, row := range rows {
			add(row[0], row[1], row[2], r.Confirmed)
		}
	}})
}

func reductionAnswer(res *sloppy.Result, claims []string) []string {
	r := res.Reduction
	reach := fmt.Sprintf("a factor of %s", words.Number(math.Exp(r.Within)))
	for _, a := range res.Axes {
		if a.Scale == model.Linear {
			reach = words.Number(r.Within) + " units"
		}
	}
	switch {
	case claims == nil && r.Doubt != "":
		return []string{"The reduction is not resolved: " + r.Doubt + "."}
	case claims == nil && len(r.Rejected) > 0:
		return []string{fmt.Sprintf("No parameter can be fixed or merged over moves of %s, though %d looked spare at this point. A smaller --within may allow it.", reach, len(r.Rejected))}
	case claims == nil:
		return []string{"No parameter can be fixed or merged: each matters on its own."}
	}
	summary := strings.Join(claims, "; ")
	if !r.Confirmed {
		return []string{fmt.Sprintf("A reduction is proposed but not confirmed: %s.", summary), "It is not confirmed because " + r.Doubt + "."}
	}
	return []string{
		fmt.Sprintf("The %d parameters reduce to %d: %s.", len(res.Axes), len(r.Separate)+len(r.Combinations), summary),
		fmt.Sprintf("%s confirm it: over moves of up to %s that the reduction ignores, the root mean square change of behaviour is at most %s of the output's size, where %s was allowed.",
			words.Count(r.Runs, "run"), reach, words.Percent(r.ChangeHigh*r.Yardstick), words.Percent(r.Tolerance*r.Yardstick)),
	}
}
