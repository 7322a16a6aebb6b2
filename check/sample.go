package check

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/model"
)

// sample is what a check keeps of one run. Unlike an analysis, it also uses what
// there is of a run that ended badly.
type sample struct {
	values  []float64
	seed    uint64
	outcome model.Outcome
	detail  string
	failed  bool
	steps   int
	// By output, after the burn-in or over the second half of a run that ended
	// within it. NaN where there are no numbers.
	mean, sd []float64
	// notFinite is the first step after the burn-in at which each output is NaN or
	// infinite, or zero.
	notFinite []int
	still     int // the step from which no output changes again
}

// seriesOf gives one series for each output of the setup, empty if the run has none.
func (c *checker) seriesOf(run model.Run) [][]float64 {
	series := make([][]float64, len(c.Setup.Outputs))
	if !run.Failed() {
		copy(series, run.Series)
	}
	return series
}

func (c *checker) summarise(req model.Request, run model.Run) sample {
	s := sample{values: req.Values, seed: req.Seed, outcome: run.Outcome, detail: run.Detail, failed: run.Failed()}
	for _, y := range c.seriesOf(run) {
		s.steps = max(s.steps, len(y))
		start := req.BurnIn
		if len(y) <= start {
			start = len(y) / 2
		}
		mean, sd, bad := math.NaN(), math.NaN(), slices.IndexFunc(y[start:], stats.NotFinite)
		if bad < 0 && len(y) > 0 {
			mean, sd = meanAndSD(y[start:])
		}
		if bad++; bad > 0 {
			bad += start
		}
		s.mean, s.sd, s.notFinite = append(s.mean, mean), append(s.sd, sd), append(s.notFinite, bad)
		last := len(y)
		for last > 1 && y[last-2] == y[last-1] {
			last--
		}
		s.still = max(s.still, last)
	}
	return s
}

// meanAndSD is exact for a constant series.
func meanAndSD(y []float64) (mean, sd float64) {
	if slices.Min(y) == slices.Max(y) {
		return y[0], 0
	}
	return stat.MeanStdDev(y, nil)
}

// firstDifference finds the earliest step, from 1, at which two runs differ. It is
// zero if they are the same.
func firstDifference(a, b [][]float64) (output, step int) {
	for k := range a {
		t := 0
		for t < min(len(a[k]), len(b[k])) && cmp.Compare(a[k][t], b[k][t]) == 0 {
			t++
		}
		if t < max(len(a[k]), len(b[k])) && (step == 0 || t+1 < step) {
			output, step = k, t+1
		}
	}
	return output, step
}

// distance is the mean gap between two runs, as a share of each output's size,
// averaged over outputs. A step that only one run has counts as 1. Absolute gaps,
// unlike squared ones, are not biased by the rounding of printed numbers.
func distance(a, b [][]float64) float64 {
	const rounding = 1e-13
	total := 0.0
	for k := range a {
		shared, longer := min(len(a[k]), len(b[k])), max(len(a[k]), len(b[k]))
		gap, size, unmatched := 0.0, 0.0, longer-shared
		for t, x := range a[k][:shared] {
			if y := b[k][t]; stats.Finite(x) && stats.Finite(y) {
				gap, size = gap+math.Abs(x-y), size+max(math.Abs(x), math.Abs(y))
			} else if cmp.Compare(x, y) != 0 {
				unmatched++
			}
		}
		if gap > rounding*size {
			total += gap / size
		}
		total += float64(unmatched) / float64(max(longer, 1))
	}
	return total / float64(len(a))
}
