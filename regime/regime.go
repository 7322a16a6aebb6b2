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

// Set tells which regime a run is in.
type Set struct {
	outputs    []string
	stepLength float64
	root       *group
}

// group is a node of the tree that sorts runs. A leaf is a regime, and one that was
// joined to another has that as its only part.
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
	s := &Set{outputs: setup.Outputs, stepLength: d.StepLength(setup.Values), root: &group{}}
	for i := range observations {
		if o := &observations[i]; o.Regime == "" && o.Profiles != nil {
			s.root.members = append(s.root.members, o)
		}
	}
	scales, leaves := scalesOf(s.root.members), []*group{s.root}
	for _, split := range splitters(scales) {
		leaves = splitAll(leaves, split.splitter, split.fewest)
	}
	nameGroups(joinAlike(leaves, scales), d.Rules)
	return s
}

type stage struct {
	splitter
	fewest int // runs in a part
}

// splitters lists the tests in order of importance. One odd run is a regime only
// on the first output, or many outputs would give a group for each stray run.
func splitters(scales []scale) []stage {
	const several = 3
	var stages, periods []stage
	for k, scale := range scales {
		fewest := 1
		if k > 0 {
			fewest = max(several, scale.runs/100, min(len(scales)/2, scale.runs/20))
		}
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

// joinAlike joins the leaves that differ in no output, as far as a description could say.
// Different branches can end in the same behaviour, and a steered search leaves gaps
// that mean nothing. It returns those that remain.
func joinAlike(leaves []*group, scales []scale) (kept []*group) {
	var looks [][]likeness
	for _, g := range leaves {
		look := likenessesOf(g.members, scales)
		i := slices.IndexFunc(looks, func(other []likeness) bool {
			return slices.EqualFunc(look, other, func(a, b likeness) bool { return !a.differs(b) })
		})
		if i < 0 {
			kept, looks = append(kept, g), append(looks, look)
			continue
		}
		kept[i].members = append(kept[i].members, g.members...)
		*g = group{parts: []*group{kept[i]}, choose: func(*Observation) int { return 0 }}
	}
	return kept
}

// nameGroups gives letters, the largest group first, skipping any that a rule has taken.
func nameGroups(leaves []*group, rules []model.Rule) {
	slices.SortStableFunc(leaves, func(a, b *group) int { return cmp.Compare(len(b.members), len(a.members)) })
	letter := 'A'
	for _, g := range leaves {
		for g.name == "" || slices.ContainsFunc(rules, func(r model.Rule) bool { return r.Name == g.name }) {
			g.name = fmt.Sprintf("%c", letter)
			letter++
		}
		g.members = nil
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
