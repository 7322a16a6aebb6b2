package model

import "slices"

// Rule names a regime. Rules label runs; no search is steered by them.
type Rule struct {
	Name    string      `json:"name"`
	Meaning string      `json:"meaning,omitempty"`
	When    []Condition `json:"when"` // all must hold; a rule without any matches every run
}

// Statistic is a summary of one output after the burn-in.
type Statistic string

// The statistics that rules can test.
const (
	Mean Statistic = "mean"
	SD   Statistic = "sd"
)

// Condition holds when a statistic of an output lies in a range.
type Condition struct {
	Statistic Statistic `json:"statistic"`
	Output    string    `json:"output"`
	In        Range     `json:"in"`
}

// Matches reports whether the run meets every condition. A condition on an
// output that the run does not have is not met.
func (r Rule) Matches(rec Record) bool {
	for _, c := range r.When {
		values := rec.Mean
		if c.Statistic == SD {
			values = rec.SD
		}
		if v, ok := values[c.Output]; !ok || !c.In.Contains(v) {
			return false
		}
	}
	return true
}

// withRuleOutputs returns outputs followed by any others that the rules read.
// Runs need those to be labelled, whichever outputs are being analysed.
func (d Description) withRuleOutputs(outputs []string) []string {
	all := slices.Clone(outputs)
	for _, r := range d.Rules {
		for _, c := range r.When {
			if !slices.Contains(all, c.Output) {
				all = append(all, c.Output)
			}
		}
	}
	return all
}
