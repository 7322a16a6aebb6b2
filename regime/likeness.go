package regime

import (
	"fmt"
	"math"

	"github.com/brink/brink/behaviour"
	"github.com/brink/brink/internal/words"
)

// manner is how a series moves, in the words of a description.
type manner string

const (
	isVanishing manner = "at 0 or dying out"
	isExploding manner = "exploding"
	isRemote    manner = "far beyond the other runs"
	isGrowing   manner = "growing ever faster"
	isSteady    manner = "steady"
	isRising    manner = "still rising"
	isFalling   manner = "still falling"
	isSwitching manner = "switching between levels"
	isSwinging  manner = "irregular swings"
	isWavering  manner = "steady but for swings"
	isSmall     manner = "small cycles"
	isLarge     manner = "large cycles"
	isAnySize   manner = "small and large cycles"
)

func (m manner) levelless() bool { return m == isVanishing || m == isExploding || m == isGrowing }
func (m manner) cycles() bool    { return m == isSmall || m == isLarge || m == isAnySize }
func (m manner) swings() bool    { return m == isSwinging || m == isWavering }

// likeness is what a description says of one output in a set of runs.
type likeness struct {
	scale
	behaviour.Profile         // the typical one
	lo, hi            float64 // of the middle four fifths of their levels
	shortest, longest float64 // and of their periods
	manner
}

func likenessesOf(runs []*Observation, scales []scale) []likeness {
	all := make([]likeness, len(scales))
	for k, s := range scales {
		all[k] = likeness{scale: s, Profile: s.typical(runs), lo: s.quantile(runs, 0.1, level), hi: s.quantile(runs, 0.9, level)}
		all[k].shortest, all[k].longest = s.quantile(runs, 0.1, period), s.quantile(runs, 0.9, period)
		all[k].manner = s.mannerOf(runs, all[k].Profile)
	}
	return all
}

func (s scale) mannerOf(runs []*Observation, typical behaviour.Profile) manner {
	class := s.shapeOf(typical)
	calm := class == steady || class == vanishing
	// A drift that is small beside the other runs may be large for the run's own level.
	drifting := drifts(typical) && (!calm || math.Abs(typical.Trend) > max(math.Abs(typical.Mean)/10, s.width/100))
	switch {
	case s.allVanish(runs):
		return isVanishing
	case class == exploding && grows(typical):
		return isExploding
	case class == exploding:
		return isRemote
	case grows(typical):
		return isGrowing
	case (class == largeCycles || class == smallCycles) && s.isLarge(s.quantile(runs, 0.2, spread)) != s.isLarge(s.quantile(runs, 0.8, spread)):
		return isAnySize
	case class == largeCycles:
		return isLarge
	case class == smallCycles:
		return isSmall
	case drifting && typical.Trend > 0:
		return isRising
	case drifting:
		return isFalling
	case calm:
		return isSteady
	case typical.Bimodality > 5.0/9 && typical.Memory > 5:
		return isSwitching
	case typical.SD >= math.Abs(typical.Mean)/10:
		return isSwinging
	case typical.SD > swingsApart*s.calmest:
		return isWavering // the swings are large only beside the other runs'
	}
	return isSteady
}

// The ratios beyond which two periods, or two sizes of swings, are not the same.
const periodsApart, swingsApart = 1.25, 3

// slight is the share of an output's whole range within which levels look the same.
const slight = 0.02

func ratio(a, b float64) float64 { return max(a, b) / min(a, b) }

// differs reports whether a reader could tell two sets of runs apart by this output.
func (l likeness) differs(other likeness) bool {
	a, b := l.manner, other.manner
	sameKind := a == b || a == isAnySize && b.cycles() || b == isAnySize && a.cycles()
	switch {
	case a == b && a.levelless():
		return false
	case !sameKind,
		a.cycles() && ratio(l.Period, other.Period) > periodsApart,
		a.swings() && ratio(l.SD, other.SD) > swingsApart:
		return true
	}
	// On a grid, each row of a gentle slope is a narrow class with a gap on either side.
	gap := max(l.lo-other.hi, other.lo-l.hi)
	return gap > min(leastJump*l.width, max(l.hi-l.lo, other.hi-other.lo, slight*l.width)) || gap > 0 && math.Abs(ratio(l.Mean, other.Mean)-1) > 0.5
}

// phrase reads like "near 0.29, steady".
func (l likeness) phrase(stepLength float64) string {
	where := "near " + l.number(l.Mean)
	if wide := min(l.width/5, max(math.Abs(l.Mean)/2, slight*l.width)); l.hi-l.lo > max(wide, l.SD) {
		where = fmt.Sprintf("from %s to %s", l.number(l.lo), l.number(l.hi))
	} else if math.Abs(l.Mean) < l.SD/10 && l.lo*l.hi <= 0 { // not a positive output with rare peaks
		where = "near 0"
	}
	switch {
	case l.levelless():
		return string(l.manner)
	case l.cycles() && l.shortest > 0 && l.longest/l.shortest > periodsApart*periodsApart:
		return fmt.Sprintf("%s, %s, period from %s to %s", where, l.manner, words.Digits(l.shortest*stepLength, 2), words.Digits(l.longest*stepLength, 2))
	case l.cycles():
		return fmt.Sprintf("%s, %s, period about %s", where, l.manner, words.Digits(l.Period*stepLength, 2))
	case l.swings():
		return fmt.Sprintf("%s, %s of about ±%s", where, l.manner, words.Digits(l.SD, 2))
	}
	return fmt.Sprintf("%s, %s", where, l.manner)
}

// number gives a level two digits, or as many as it takes to tell levels apart that
// share a large offset. In an output that dies out, the last traces are 0.
func (s scale) number(level float64) string {
	switch share := math.Abs(level) / s.width; {
	case share < 1e-6 && s.diesOut:
		return "0"
	case share > 3 && share < 1e9:
		return words.Digits(level, 2+int(math.Ceil(math.Log10(share/3))))
	}
	return words.Digits(level, 2)
}

// distance is how unlike two profiles are, where 1 is the whole range of levels.
func (s scale) distance(a, b behaviour.Profile) float64 {
	if s.width == 0 {
		return 0
	}
	return (math.Abs(a.Mean-b.Mean)+3*math.Abs(a.SD-b.SD))/s.width + math.Abs(a.Rhythm-b.Rhythm)/10
}
