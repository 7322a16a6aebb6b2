package regime

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/brink/brink/behaviour"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
)

// maxDescribed is how many outputs one description mentions.
const maxDescribed = 3

// portrait puts regimes into words.
type portrait struct {
	*Set
	runs    []Observation
	scales  []scale
	overall []behaviour.Profile // typical of all runs, by output
}

func newPortrait(s *Set, runs []Observation) portrait {
	p := portrait{Set: s, runs: runs}
	var measured []*Observation
	for i := range runs {
		if runs[i].Profiles != nil {
			measured = append(measured, &runs[i])
		}
	}
	for k := 0; k < len(s.outputs) && len(measured) > 0; k++ {
		p.scales = append(p.scales, scaleOf(measured, k))
		p.overall = append(p.overall, p.scales[k].typical(measured))
	}
	return p
}

// of describes the regime of the runs at the given places, and picks the most typical.
func (p portrait) of(name string, places []int, preferred func(int) bool) (description string, example int) {
	var measured []*Observation
	for _, i := range places {
		if p.runs[i].Profiles != nil {
			measured = append(measured, &p.runs[i])
		}
	}
	if len(measured) == 0 {
		return describeEnding(name, p.runs[places[0]].Detail, len(places)), places[0]
	}
	typical := make([]behaviour.Profile, len(p.scales))
	for k, s := range p.scales {
		typical[k] = s.typical(measured)
	}
	var phrases []string
	for _, k := range p.telling(typical) {
		phrases = append(phrases, p.scales[k].phrase(p.outputs[k], measured, typical[k], p.stepLength))
	}
	if preferred != nil && slices.ContainsFunc(places, preferred) {
		places = slices.DeleteFunc(slices.Clone(places), func(i int) bool { return !preferred(i) })
	}
	nearest, example := math.Inf(1), places[0]
	for _, i := range places {
		o := &p.runs[i]
		if o.Profiles == nil {
			continue
		}
		distance := 0.0
		for k, s := range p.scales {
			distance += s.distance(o.Profiles[k], typical[k])
		}
		if distance < nearest {
			nearest, example = distance, i
		}
	}
	return strings.Join(phrases, "; "), example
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

// telling picks the first output and those in which a regime stands out most.
func (p portrait) telling(typical []behaviour.Profile) []int {
	const noticeable = 0.1
	oddness := func(k int) float64 { return p.scales[k].distance(typical[k], p.overall[k]) }
	var others []int
	for k := 1; k < len(typical); k++ {
		if len(typical) <= maxDescribed || oddness(k) > noticeable {
			others = append(others, k)
		}
	}
	slices.SortStableFunc(others, func(a, b int) int { return cmp.Compare(oddness(b), oddness(a)) })
	chosen := append([]int{0}, others[:min(len(others), maxDescribed-1)]...)
	slices.Sort(chosen)
	return chosen
}

// distance is how unlike two profiles are, where 1 is the whole range of levels.
func (s scale) distance(a, b behaviour.Profile) float64 {
	if s.width == 0 {
		return 0
	}
	return (math.Abs(a.Mean-b.Mean)+3*math.Abs(a.SD-b.SD))/s.width + math.Abs(a.Rhythm-b.Rhythm)/10
}

// digits is two, or as many as it takes to tell levels apart that share a large offset.
func (s scale) digits(level float64) int {
	if ratio := math.Abs(level) / s.width; ratio > 3 && ratio < 1e9 {
		return 2 + int(math.Ceil(math.Log10(ratio/3)))
	}
	return 2
}

// phrase reads like "unemployment near 0.29, steady".
func (s scale) phrase(output string, members []*Observation, typical behaviour.Profile, stepLength float64) string {
	if s.allVanish(members) {
		return output + " at 0 or dying out"
	}
	where := fmt.Sprintf("%s near %s", output, words.Digits(typical.Mean, s.digits(typical.Mean)))
	if lo, hi := s.quantile(members, 0.1, level), s.quantile(members, 0.9, level); hi-lo > max(s.width/5, typical.SD) {
		where = fmt.Sprintf("%s from %s to %s", output, words.Digits(lo, s.digits(lo)), words.Digits(hi, s.digits(hi)))
	} else if math.Abs(typical.Mean) < typical.SD/10 {
		where = output + " near 0"
	}
	period := words.Digits(typical.Period*stepLength, 2)
	switch class := s.shapeOf(typical); {
	case class == exploding:
		return where + ", far beyond the other runs"
	case (class == largeCycles || class == smallCycles) && s.isLarge(s.quantile(members, 0.25, spread)) != s.isLarge(s.quantile(members, 0.75, spread)):
		return where + ", small and large cycles, period about " + period
	case class == largeCycles:
		return where + ", large cycles, period about " + period
	case class == smallCycles:
		return where + ", small cycles, period about " + period
	case class == steady || class == vanishing:
		return where + ", steady"
	case drifts(typical) && typical.Trend > 0:
		return where + ", still rising"
	case drifts(typical):
		return where + ", still falling"
	case typical.Bimodality > 5.0/9 && typical.Memory > 5:
		return where + ", switching between levels"
	case typical.SD < math.Abs(typical.Mean)/10:
		return where + ", steady" // the swings are large only beside the other runs'
	}
	return fmt.Sprintf("%s, irregular swings of about ±%s", where, words.Digits(typical.SD, 2))
}
