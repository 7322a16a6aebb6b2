// Package wander tells an output that has no steady state, as a random walk has
// none, from one that returns to its level. It compares runs with different seeds.
package wander

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/internal/stats"
)

// Runs is how many runs settle a doubt. They tell a random walk from noise that
// forgets its past about six times in a run.
const Runs = 32

const (
	stretches  = 20
	fewestRuns = 3
	// The pull back to a level is 1 for a random walk and 10 for independent noise.
	// Its logarithm has a standard error of about pullError/√(runs − 1).
	mostPull, pullError = 1.55, 0.9
)

// trace is an output's mean over each of a few equal stretches of time.
type trace []float64

// Run holds what is needed of a run, by output. It is nil for one that tells nothing.
type Run []trace

// Of traces each series after its burn-in, if it is long enough and finite.
func Of(series [][]float64, burnIn int) Run {
	run := make(Run, len(series))
	for k, y := range series {
		if y = y[min(burnIn, len(y)):]; len(y) < stretches {
			continue
		}
		t := make(trace, stretches)
		for i := range t {
			t[i] = stat.Mean(y[i*len(y)/stretches:(i+1)*len(y)/stretches], nil)
		}
		if !slices.ContainsFunc(t, stats.NotFinite) {
			run[k] = t
		}
	}
	return run
}

// Among lists the outputs that wander, and reports whether more runs might change the list.
func Among(outputs []string, runs []Run) (wandering []string, inDoubt bool) {
	for k, output := range outputs {
		var traces []trace
		for _, run := range runs {
			if run != nil && run[k] != nil {
				traces = append(traces, run[k])
			}
		}
		wanders, doubt := judge(traces)
		if inDoubt = inDoubt || doubt && len(runs) < Runs; wanders {
			wandering = append(wandering, output)
		}
	}
	return wandering, inDoubt
}

func judge(traces []trace) (wanders, inDoubt bool) {
	if len(traces) < fewestRuns {
		return false, false
	}
	pull, walks := measure(traces)
	if logs := logarithms(traces); logs != nil {
		logPull, logWalks := measure(logs)
		if logWalks && (!walks || logPull < pull) {
			pull, walks = logPull, true
		}
	}
	doubt := math.Exp(2.5 * pullError / math.Sqrt(float64(len(traces)-1)))
	return walks && pull < mostPull, walks && pull < mostPull*doubt
}

// logarithms turns a walk by factors, such as a price's, into one by steps. It is
// nil unless all is positive, or if every run is on its way to 0.
func logarithms(traces []trace) (logs []trace) {
	lasts := false
	for _, t := range traces {
		if slices.Min(t) <= 0 {
			return nil
		}
		log := make(trace, stretches)
		for i, y := range t {
			log[i] = math.Log(y)
		}
		logs, lasts = append(logs, log), lasts || t[stretches-1] > t[0]/2
	}
	if !lasts {
		return nil
	}
	return logs
}

// measure looks at each run's gap from the mean of all, which leaves out any trend
// or cycle that they share. The pull is von Neumann's ratio of the gaps' steps to
// their spread, over that of a random walk.
//
// Runs also drift apart without a pull when some tip, or when they pass through one
// transient at different times. Unlike those, a walk has many steps of about one
// size, in either direction, until the end. Where the shared course dwarfs the gaps,
// that course is what the runs show, and they do not count as a walk.
func measure(traces []trace) (pull float64, walks bool) {
	var shared [stretches]float64
	for _, t := range traces {
		for i, y := range t {
			shared[i] += y / float64(len(traces))
		}
	}
	var sizes []float64
	var squares, lateSquares, successive, spread, level float64
	for _, t := range traces {
		var gap [stretches]float64
		for i, y := range t {
			gap[i], level = y-shared[i], max(level, math.Abs(y))
		}
		spread += stretches * stat.PopVariance(gap[:], nil)
		before := 0.0
		for i := 1; i < stretches; i++ {
			step := gap[i] - gap[i-1]
			sizes, squares, successive = append(sizes, math.Abs(step)), squares+step*step, successive+step*before
			if before = step; i >= 3*stretches/4 {
				lateSquares += step * step
			}
		}
	}
	// Means of a walk over stretches take steps with 2/3 of its variance, and a correlation of 1/4.
	const ofAWalk = (2.0 / 3) * (stretches - 1) / (stretches * stretches / 6.0)
	usual := math.Sqrt(squares / float64(len(sizes)))
	even, rough, lasting := stats.UpperMedian(sizes) > 0.45*usual, successive < 0.6*squares, lateSquares > squares/10
	matters := usual > 1e-12*level && 9*spread > stretches*float64(len(traces))*stat.PopVariance(shared[:], nil)
	return squares / spread / ofAWalk, matters && even && rough && lasting
}
