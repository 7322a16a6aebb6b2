package regime

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
)

// usuallyDescribed is how many outputs a description mentions, unless it takes more to
// tell the regime from another.
const usuallyDescribed = 3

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

// portrait is a regime while it is put into words.
type portrait struct {
	Regime
	places    []int
	measured  []*Observation // those of its runs that have statistics
	outputs   []likeness     // nil if its runs have no statistics
	mentioned []int
}

// Label fills in the regime of each observation, and lists the regimes, the commonest
// first. Examples are taken from the places that preferred accepts, where there are
// any. It may be nil.
func (s *Set) Label(observations []Observation, preferred func(place int) bool) []Regime {
	portraits, byName := []*portrait{}, map[string]*portrait{}
	for i := range observations {
		o := &observations[i]
		if o.Regime = s.Name(o); byName[o.Regime] == nil {
			byName[o.Regime] = &portrait{Regime: Regime{Name: o.Regime, First: i}}
			portraits = append(portraits, byName[o.Regime])
		}
		p := byName[o.Regime]
		p.Runs, p.places = p.Runs+1, append(p.places, i)
		if o.Profiles != nil {
			p.measured = append(p.measured, o)
		}
	}
	slices.SortStableFunc(portraits, func(a, b *portrait) int { return cmp.Compare(b.Runs, a.Runs) })

	all := measured(observations)
	scales := scalesOf(all)
	var described []*portrait
	for _, p := range portraits {
		if p.measured != nil {
			p.outputs, p.mentioned, described = likenessesOf(p.measured, scales), []int{0}, append(described, p)
		} else {
			p.Description = describeEnding(p.Name, observations[p.First].Detail, p.Runs)
		}
		p.Example = p.mostTypical(observations, preferred)
	}
	s.describe(described, likenessesOf(all, scales))
	regimes := make([]Regime, len(portraits))
	for i, p := range portraits {
		regimes[i] = p.Regime
	}
	return regimes
}

// measured picks the runs that have statistics.
func measured(observations []Observation) (runs []*Observation) {
	for i := range observations {
		if observations[i].Profiles != nil {
			runs = append(runs, &observations[i])
		}
	}
	return runs
}

func (p *portrait) mostTypical(observations []Observation, preferred func(int) bool) int {
	if preferred == nil || !slices.ContainsFunc(p.places, preferred) {
		preferred = func(int) bool { return true }
	}
	nearest, example := math.Inf(1), p.First
	for _, i := range p.places {
		if profiles := observations[i].Profiles; len(profiles) == len(p.outputs) && preferred(i) {
			distance := 0.0
			for k, l := range p.outputs {
				distance += l.distance(profiles[k], l.Profile)
			}
			if distance < nearest {
				nearest, example = distance, i
			}
		}
	}
	return example
}

func describeEnding(name, detail string, runs int) string {
	switch {
	case detail == "" && name == string(model.EndedEarly):
		return "the run stops by itself within the burn-in"
	case detail == "":
		return fmt.Sprintf("the run ends in %q", name)
	case runs == 1:
		return detail
	}
	return "for example, " + detail
}

// describe words the portraits so that no two read the same. Each mentions the first
// output, those that tell it from the others, and then those in which it stands out.
func (s *Set) describe(portraits []*portrait, overall []likeness) {
	for i, p := range portraits {
		for _, q := range portraits[:i] {
			p.contrast(q)
		}
	}
	for _, p := range portraits {
		p.mentionOddest(overall)
		var phrases []string
		for _, k := range p.mentioned {
			phrases = append(phrases, s.outputs[k]+" "+p.outputs[k].phrase(s.stepLength))
		}
		p.Description = strings.Join(phrases, "; ")
	}
	// Rules can part runs more finely than words do.
	for i, p := range slices.Backward(portraits) {
		for _, q := range portraits[:i] {
			if strings.HasPrefix(p.Description, q.Description) && slices.Equal(p.mentioned, q.mentioned) {
				p.Description += " (" + s.fineDifference(p, q) + ")"
			}
		}
	}
}

// contrast has both portraits mention an output in which they differ, if there is one.
func (p *portrait) contrast(q *portrait) {
	best, highest := 0, -1.0
	for k, l := range p.outputs {
		if !l.differs(q.outputs[k]) {
			continue
		}
		// An output that is mentioned already keeps the descriptions short.
		merit := 0.05 + l.distance(l.Profile, q.outputs[k].Profile)
		for _, mentioned := range [][]int{p.mentioned, q.mentioned} {
			if slices.Contains(mentioned, k) {
				merit *= 1.3
			}
		}
		if merit > highest {
			best, highest = k, merit
		}
	}
	p.mention(best)
	q.mention(best)
}

func (p *portrait) mention(output int) {
	if at, found := slices.BinarySearch(p.mentioned, output); !found {
		p.mentioned = slices.Insert(p.mentioned, at, output)
	}
}

func (p *portrait) mentionOddest(overall []likeness) {
	const noticeable = 0.1
	oddness := func(k int) float64 { return overall[k].distance(p.outputs[k].Profile, overall[k].Profile) }
	var odd []int
	for k := range overall {
		if len(overall) <= usuallyDescribed || oddness(k) > noticeable {
			odd = append(odd, k)
		}
	}
	slices.SortStableFunc(odd, func(a, b int) int { return cmp.Compare(oddness(b), oddness(a)) })
	for i := 0; i < len(odd) && len(p.mentioned) < usuallyDescribed; i++ {
		p.mention(odd[i])
	}
}

// fineDifference gives the largest difference of a mean or a standard deviation between
// two portraits, with the digits that it takes to show it.
func (s *Set) fineDifference(p, q *portrait) string {
	what, own, other, largest := "", 0.0, 0.0, 0.0
	for k, l := range p.outputs {
		for i, pair := range [][2]float64{{l.Mean, q.outputs[k].Mean}, {l.SD, q.outputs[k].SD}} {
			if share := math.Abs(pair[0]-pair[1]) / l.width; share > largest {
				what, own, other, largest = []string{"mean ", "standard deviation of "}[i]+s.outputs[k], pair[0], pair[1], share
			}
		}
	}
	if largest == 0 {
		return "unlike " + q.Name + " only in outputs that were not chosen"
	}
	digits := 2
	for digits < 17 && words.Digits(own, digits) == words.Digits(other, digits) {
		digits++
	}
	return fmt.Sprintf("%s %s, against %s in %s", what, words.Digits(own, digits), words.Digits(other, digits), q.Name)
}
