// Package regime sorts runs into regimes, without being told what they are.
//
// A run that did not end well belongs to its outcome, and one that matches a
// rule of the model to that rule. The rest are grouped by behaviour: first by the
// shape of their series (steady, cycling, swinging, dying out), then by levels and periods
// that jump rather than follow the parameters smoothly.
package regime

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/brink/brink/model"
)

// maxGroups is about as many as a reader can tell apart.
const maxGroups = 12

// Regime is a kind of behaviour and the runs that showed it.
type Regime struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Runs        int    `json:"runs"`
	// First and Example are places among the observations, from 0: the run that
	// first showed the regime, and its most typical one.
	First   int `json:"first"`
	Example int `json:"example"`
}

// Set tells which regime a run is in.
type Set struct {
	description model.Description
	outputs     []string
	stepLength  float64
	root        *group
}

// group is a node of the tree that sorts runs. A leaf is a regime.
type group struct {
	members []*Observation // until it is split or named
	choose  func(*Observation) int
	parts   []*group
	name    string
}

// splitter proposes a way to sort members into n parts; n < 2 means none.
type splitter func(members []*Observation) (choose func(*Observation) int, n int)

// Find groups the observations that no rule or outcome names.
func Find(d model.Description, setup model.Setup, observations []Observation) *Set {
	s := &Set{description: d, outputs: setup.Outputs, stepLength: d.StepLength(setup.Values), root: &group{}}
	for i := range observations {
		if o := &observations[i]; o.Regime == "" && o.Profiles != nil {
			s.root.members = append(s.root.members, o)
		}
	}
	leaves := []*group{s.root}
	if len(s.root.members) > 0 {
		for _, split := range splitters(s.root.members, len(setup.Outputs)) {
			leaves = splitAll(leaves, split.splitter, split.fewest)
		}
	}
	s.nameGroups(leaves)
	for _, g := range leaves {
		g.members = nil
	}
	return s
}

type stage struct {
	splitter
	fewest int // runs in a part
}

// splitters lists the tests in order of importance. One odd run is a regime only
// on the first output, or many outputs would give a group for each stray run.
func splitters(all []*Observation, outputs int) []stage {
	const several = 3
	var stages, periods []stage
	for k := range outputs {
		fewest := 1
		if k > 0 {
			fewest = max(several, len(all)/100, min(outputs/2, len(all)/20))
		}
		scale := scaleOf(all, k)
		stages = append(stages, stage{scale.byShape, fewest}, stage{scale.byLevel, fewest})
		periods = append(periods, stage{scale.byPeriod, max(several, fewest)})
	}
	return append(stages, periods...)
}

// splitAll applies split to each leaf while there is room for more groups.
func splitAll(leaves []*group, split splitter, fewest int) []*group {
	var next []*group
	for i, g := range leaves {
		if g.split(split, fewest, maxGroups-len(next)-len(leaves[i+1:])) {
			next = append(next, g.parts...)
		} else {
			next = append(next, g)
		}
	}
	return next
}

func (g *group) split(split splitter, fewest, room int) bool {
	choose, n := split(g.members)
	if n < 2 {
		return false
	}
	sorted := make([][]*Observation, n)
	for _, o := range g.members {
		sorted[choose(o)] = append(sorted[choose(o)], o)
	}
	// A part that is too small joins the nearest that is not.
	var parts []*group
	home := make([]int, n)
	for i, members := range sorted {
		if len(members) >= fewest {
			parts = append(parts, &group{})
		}
		home[i] = max(len(parts)-1, 0)
	}
	if len(parts) < 2 || len(parts) > room {
		return false
	}
	for i, members := range sorted {
		parts[home[i]].members = append(parts[home[i]].members, members...)
	}
	g.members, g.parts, g.choose = nil, parts, func(o *Observation) int { return home[choose(o)] }
	return true
}

// nameGroups gives letters, the largest group first, skipping any that a rule has taken.
func (s *Set) nameGroups(leaves []*group) {
	slices.SortStableFunc(leaves, func(a, b *group) int { return cmp.Compare(len(b.members), len(a.members)) })
	letter := 'A'
	for _, g := range leaves {
		for g.name == "" || slices.ContainsFunc(s.description.Rules, func(r model.Rule) bool { return r.Name == g.name }) {
			g.name = fmt.Sprintf("%c", letter)
			letter++
		}
	}
}

// Name is the regime of a run, which need not be one of those that the set was found from.
func (s *Set) Name(o *Observation) string {
	switch {
	case o.Regime != "":
		return o.Regime
	case o.Profiles == nil:
		return string(model.EndedEarly) // it stopped by itself within the burn-in
	}
	g := s.root
	for g.parts != nil {
		g = g.parts[g.choose(o)]
	}
	return g.name
}

// Label fills in the regime of each observation, and lists the regimes, the commonest
// first. Examples are taken from the places that preferred accepts, where there are
// any. It may be nil.
func (s *Set) Label(observations []Observation, preferred func(place int) bool) []Regime {
	var regimes []Regime
	places := map[string][]int{}
	for i := range observations {
		o := &observations[i]
		if o.Regime = s.Name(o); places[o.Regime] == nil {
			regimes = append(regimes, Regime{Name: o.Regime, First: i})
		}
		places[o.Regime] = append(places[o.Regime], i)
	}
	portrait := newPortrait(s, observations)
	for i := range regimes {
		r := &regimes[i]
		r.Runs = len(places[r.Name])
		r.Description, r.Example = portrait.of(r.Name, places[r.Name], preferred)
	}
	slices.SortStableFunc(regimes, func(a, b Regime) int { return cmp.Compare(b.Runs, a.Runs) })
	return regimes
}
