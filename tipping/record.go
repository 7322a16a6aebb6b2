package tipping

import (
	"fmt"
	"math"
	"slices"

	"github.com/brink/brink/escape"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/surrogate"
	"github.com/brink/brink/table"
)

const (
	// minLevels is the fewest distinct values of a series or a parameter that can show a curve.
	minLevels = 5
	// maxRelaxation is the longest lag, in relaxation times, over which a change still shows the drift.
	maxRelaxation = 1.2
	// maxKurtosis is that of residuals in which a handful of changes outweigh all others.
	maxKurtosis = 200
	// longestGap is the gap, in usual steps, beyond which a passage may have been missed.
	longestGap = 10
)

// levels counts the distinct values in a column, up to minLevels.
func levels(series *table.Series, name string) int {
	k, seen := slices.Index(series.Names, name), map[float64]bool{}
	for _, record := range series.Records {
		for _, v := range record.Values[k] {
			if !math.IsNaN(v) && len(seen) < minLevels {
				seen[v] = true
			}
		}
	}
	return len(seen)
}

// unsuitable says what rules out an equation before any is fitted.
func (res *Result) unsuitable(series *table.Series) string {
	// A handful of rows is left for the fit to call too few.
	if n := levels(series, res.Output); n < minLevels && len(res.Data.Paths) > minLevels {
		return fmt.Sprintf("%s takes only %s, and an equation needs a quantity that varies by degrees", res.Output, words.Count(n, "value"))
	}
	for _, record := range series.Records {
		if period := surrogate.RhythmOf(record.Values[slices.Index(series.Names, res.Output)]).Period; period > 0 {
			return fmt.Sprintf("%s oscillates with a period of about %s, and one dimension is not enough for that; if the cycle is imposed, as by the seasons, remove it first", res.Output, words.Digits(period*series.Step, 2))
		}
	}
	return ""
}

// checkAgainst withdraws what the series themselves do not bear out. It stands in for
// the fresh runs that check a model.
func (res *Result) checkAgainst(series *table.Series, s Settings) {
	if res.Fit.Residuals.Kurtosis > maxKurtosis {
		res.withdraw(fmt.Sprintf("a few changes of %s dwarf all others, and rule the fit; if they are errors, or codes such as -999 for a missing value, leave those cells empty", res.Output))
		return
	}
	if res.Parameter != "" && len(res.Folds) == 0 && res.Learnt != nil {
		if n := levels(series, res.Parameter); n < minLevels {
			res.Why = fmt.Sprintf("no fold is resolved: %s takes only %d values, and a state may end between them", res.Parameter, n)
		}
	}
	stable := slices.DeleteFunc(slices.Clone(res.States), func(state State) bool { return !state.Stable })
	var coarse string
	if slices.ContainsFunc(stable, func(state State) bool { return -state.Growth*res.Fit.Lag > maxRelaxation }) {
		coarse = fmt.Sprintf("%s settles faster than it is sampled, so its drift and noise are not seen; samples closer in time would help", res.Output)
	}
	if coarse != "" && res.Parameter == "" && len(stable) == 1 { // any number of states would look like one
		res.withdraw(coarse)
	}
	for i, e := range res.Escapes {
		why := coarse
		if e.Resolved && why == "" {
			why = res.unseen(series, e, len(s.Thresholds) > 0)
		}
		if e.Resolved && why != "" {
			res.Escapes[i] = unresolved(e.Parameter, why)
			res.Escapes[i].Start, res.Escapes[i].Thresholds = e.Start, e.Thresholds
		}
	}
}

// unseen says why the passages in the series do not support a waiting time, if so. A
// threshold on a slope may be touched between two samples, so it is allowed a wider gap.
func (res *Result) unseen(series *table.Series, e escape.Escape, onSlope bool) string {
	seen := escape.OfWaits(passagesIn(series, res.Output, e))
	made := seen.Runs - seen.CutOff
	if made < minVisits {
		return fmt.Sprintf("the data show %s of this kind, and with fewer than %d a chance escape cannot be told from a change of conditions", words.Count(made, "passage"), minVisits)
	}
	if res.Parameter != "" { // the passages were made at other values
		return ""
	}
	if gap := max(e.Low/seen.High, seen.Low/e.High); gap > gapForFold || gap > gapForTimes && !onSlope {
		return fmt.Sprintf("the equation predicts %s, but the %d passages in the data take far %s; %s may not obey one law throughout",
			words.Number(e.Mean), made, map[bool]string{true: "longer", false: "less"}[seen.Low > e.High], res.Output)
	}
	return ""
}

// passagesIn times each wait from meeting an escape's start to meeting its threshold.
// A long gap or the end of a record cuts a wait off.
func passagesIn(series *table.Series, output string, e escape.Escape) (waits []escape.Wait) {
	exit, k := e.Thresholds[0], slices.Index(series.Names, output)
	start := e.Start.Outputs[output]
	for _, record := range series.Records {
		began, last := math.NaN(), math.NaN()
		end := func(by string) {
			if last > began {
				waits = append(waits, escape.Wait{Time: last - began, Exit: by})
			}
			began = math.NaN()
		}
		for t, v := range record.Values[k] {
			if math.IsNaN(v) {
				continue
			}
			if record.Times[t]-last > longestGap*series.Step {
				end("")
			}
			if last = record.Times[t]; exit.Met(v) {
				end("tipped")
			} else if math.IsNaN(began) && (v-start)*(exit.Level-start) <= 0 {
				began = last
			}
		}
		end("")
	}
	return waits
}
