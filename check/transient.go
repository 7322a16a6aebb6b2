package check

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/internal/words"
)

const (
	timeBlocks  = 40 // into which a run is cut
	fewestSteps = 16 // from which a transient can be judged
	// Smaller shares of an output's standard deviation over time, or of its whole
	// range, do not count as a transient however sure they are.
	shareOfSD, shareOfRange = 0.25, 1e-3
)

// Transient is how long an output remembers its start.
type Transient struct {
	Output string `json:"output"`
	// Steps is when the mean over seeds last lies outside the scatter that it has
	// in the second half of the run.
	Steps int `json:"steps"`
	// Drifts is set if the output is still on its way in the last quarter.
	Drifts bool `json:"drifts"`
}

func (c *checker) judgeTransient() {
	r, setup := &c.Recommended, c.Setup
	r.Steps, r.BurnIn = setup.Steps, setup.BurnIn
	if setup.Steps == 1 {
		return // the model gives a result, not a series
	}
	var longest Transient
	var drifting []string
	for k, output := range setup.Outputs {
		runs := c.wholeRuns(k)
		if len(runs) < minSeeds || setup.Steps < fewestSteps || slices.Contains(c.Wandering, output) {
			continue
		}
		t := transientOf(output, runs)
		if c.Transients = append(c.Transients, t); t.Drifts {
			drifting = append(drifting, output)
		} else if t.Steps > longest.Steps {
			longest = t
		}
	}
	// What is left of a decay when it sinks into the noise takes as long again to go.
	needed := roundUp(2 * longest.Steps)
	switch {
	case len(c.Transients) == 0 && c.Wandering != nil:
		r.Steps, r.BurnIn = 4*setup.Steps, 2*setup.Steps // in which they may settle
	case len(c.Transients) == 0:
		c.add(Transients, Caution, nil, "The transient is not resolved; that takes %d whole runs of at least %d steps.", minSeeds, fewestSteps)
	case drifting != nil:
		r.Steps, r.BurnIn = 4*setup.Steps, 2*setup.Steps
		c.add(Transients, Caution, drifting, "At step %d there is still a drift in %s, so statistics depend on the length of the run. "+
			"Check again with longer runs, unless the drift is what you study.", setup.Steps, someOf(drifting))
	case longest.Steps > setup.BurnIn:
		r.BurnIn, r.Steps = needed, roundUp(needed+max(setup.Steps-setup.BurnIn, needed))
		c.add(Transients, Flaw, []string{longest.Output}, "%s takes about %s to settle, but the burn-in is %d, so its statistics include the start. Lengthen the burn-in.",
			longest.Output, words.Count(longest.Steps, "step"), setup.BurnIn)
	case longest.Steps == 0:
		c.add(Transients, Pass, nil, "No output shows a transient.")
	default:
		c.add(Transients, Pass, nil, "The transient lasts about %s, within the burn-in of %d.", words.Count(longest.Steps, "step"), setup.BurnIn)
	}
}

// wholeRuns are an output's series at the user's values that are complete and finite.
func (c *checker) wholeRuns(output int) (runs [][]float64) {
	for i, series := range c.Series {
		if y := series[output]; len(y) == c.Setup.Steps && c.base[i].notFinite[output] == 0 {
			// A ratio often starts as 0/0. Its first true value stands in for those before.
			if slices.ContainsFunc(y[:c.Setup.BurnIn], stats.NotFinite) {
				y = slices.Clone(y)
			}
			for t := c.Setup.BurnIn - 1; t >= 0; t-- {
				if !stats.Finite(y[t]) {
					y[t] = y[t+1]
				}
			}
			runs = append(runs, y)
		}
	}
	return runs
}

// roundUp rounds n up to two significant digits.
func roundUp(n int) int {
	unit := 1
	for n >= 100*unit {
		unit *= 10
	}
	return (n + unit - 1) / unit * unit
}

// stretchMeans gives each run's mean over the ith of n equal stretches.
func stretchMeans(runs [][]float64, i, n int) []float64 {
	means := make([]float64, len(runs))
	for s, y := range runs {
		means[s], _ = meanAndSD(y[i*len(y)/n : (i+1)*len(y)/n])
	}
	return means
}

func transientOf(output string, runs [][]float64) Transient {
	steps := len(runs[0])
	blocks := min(timeBlocks, steps)
	levels, variances := make([]float64, blocks), make([]float64, blocks)
	for b := range blocks {
		mean, sd := meanAndSD(stretchMeans(runs, b, blocks))
		levels[b], variances[b] = mean, sd*sd/float64(len(runs))
	}
	overTime := 0.0
	for _, y := range runs {
		_, sd := meanAndSD(y[3*steps/4:])
		overTime += sd / float64(len(runs))
	}
	floor := max(shareOfSD*overTime, shareOfRange*(slices.Max(levels)-slices.Min(levels)))

	// The scatter of levels covers cycles that all seeds share. Their standard error
	// covers noise too slow to show in that scatter.
	level, scatter := meanAndSD(levels[blocks/2:])
	tolerance := max(floor, 4.5*scatter, 4.5*math.Sqrt(stat.Mean(variances[blocks/2:], nil)))
	t := Transient{Output: output, Drifts: drifts(runs, 2*floor)}
	for b, x := range levels[:blocks/2] {
		if math.Abs(x-level) > tolerance {
			t.Steps = (b + 1) * steps / blocks
		}
	}
	if t.Drifts {
		t.Steps = steps
	}
	return t
}

// drifts reports whether the last three quarters of the runs move one way, to the
// end by more than floor and than seeds disagree.
func drifts(runs [][]float64, floor float64) bool {
	second, third, fourth := stretchMeans(runs, 1, 4), stretchMeans(runs, 2, 4), stretchMeans(runs, 3, 4)
	floats.Sub(fourth, third)
	floats.Sub(third, second)
	change, spread := meanAndSD(fourth)
	sure := stats.Student(float64(len(runs)-1), 0.002) * spread / math.Sqrt(float64(len(runs)))
	return math.Abs(change) > max(floor, sure) && change*stat.Mean(third, nil) > 0
}
