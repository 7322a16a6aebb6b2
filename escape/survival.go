package escape

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/brink/brink/internal/stats"
)

// SurvivalPoint is the share of runs still waiting just after a time, with a 95% interval.
type SurvivalPoint struct{ Time, Share, Low, High float64 }

// Survival is the Kaplan–Meier curve of the runs that did not fail, from time 0.
// Its interval is Greenwood's, on the log-log scale.
func Survival(waits []Wait) []SurvivalPoint {
	waits = sortedWaits(waits)
	curve := []SurvivalPoint{{0, 1, 1, 1}}
	share, variance := 1.0, 0.0
	for i, w := range waits {
		if waiting := float64(len(waits) - i); w.Exit != "" {
			share, variance = share*(1-1/waiting), variance+1/(waiting*(waiting-1))
		}
		if i+1 < len(waits) && waits[i+1].Time == w.Time {
			continue
		}
		power := math.Exp(-1.96 * math.Sqrt(variance) / math.Log(share))
		p := SurvivalPoint{w.Time, share, math.Pow(share, power), math.Pow(share, 1/power)}
		if share == 0 || share == 1 {
			p.Low, p.High = binomialInterval(int(share)*len(waits), len(waits))
		}
		curve = append(curve, p)
	}
	return curve
}

// sortedWaits drops the failed runs. At equal times, escapes come before cut-offs.
func sortedWaits(waits []Wait) []Wait {
	waits = slices.DeleteFunc(slices.Clone(waits), func(w Wait) bool { return w.Failed })
	slices.SortFunc(waits, func(a, b Wait) int { return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(b.Exit, a.Exit)) })
	return waits
}

// binomialInterval is Clopper and Pearson's 95% interval for k successes in n trials.
func binomialInterval(k, n int) (low, high float64) {
	low, high = 0, 1
	if k > 0 {
		low = mathext.InvRegIncBeta(float64(k), float64(n-k+1), 0.025)
	}
	if k < n {
		high = mathext.InvRegIncBeta(float64(k+1), float64(n-k), 0.975)
	}
	return low, high
}

// meanInterval is the 95% interval of a positive estimate, given how much each of
// its independent samples moves it. The estimate is taken to be gamma distributed,
// as a mean of exponential waits is, and Student's t allows for the estimated variance.
func meanInterval(mean float64, influence []float64) (se, low, high float64) {
	n := float64(len(influence))
	se = stat.StdDev(influence, nil) / math.Sqrt(n)
	if !(se > 1e-9*mean) {
		return 0, mean, mean
	}
	widened := se * stats.Student(n-1, 0.05) / 1.96
	shape := mean * mean / (widened * widened)
	if shape > 1e4 {
		return se, mean - 1.96*widened, mean + 1.96*widened
	}
	return se, mean * shape / mathext.GammaIncRegInv(shape, 0.975), mean * shape / mathext.GammaIncRegInv(shape, 0.025)
}

// Fewer than minEscapes give only a bound. Fewer than minForTail escapes or minForShape
// runs cannot show the law's shape, which is then taken to be exponential.
const minEscapes, minForTail, minForShape = 3, 6, 20

// OfWaits estimates the mean of waits, counted in steps, that were timed elsewhere.
func OfWaits(waits []Wait) Escape {
	e := Escape{Waits: waits, Runs: len(waits), Method: BruteForce}
	for _, w := range waits {
		if w.Exit == "" && !w.Failed {
			e.CutOff++
		}
	}
	e.estimateMean()
	return e
}

// estimateMean fills in the mean of the waits.
func (e *Escape) estimateMean() {
	waits := sortedWaits(e.Waits)
	var times, escapes []float64
	total, firstCutOff := 0.0, math.Inf(1)
	for _, w := range waits {
		times, total = append(times, w.Time), total+w.Time
		if w.Exit != "" {
			escapes = append(escapes, w.Time)
		} else {
			firstCutOff = min(firstCutOff, w.Time)
		}
	}
	e.Resolved = true
	k := float64(len(escapes))
	if len(waits) < minForShape || len(escapes) < minForTail {
		e.Mean, e.SE = total/k, total/k/math.Sqrt(k)
		e.Low = total / mathext.GammaIncRegInv(max(k+float64(min(e.CutOff, 1)), 1), 0.975)
		if len(escapes) < minEscapes {
			e.unresolved("%d of %d runs escaped, and the bound assumes a steady rate of escape; raise --budget, --steps or --seeds", len(escapes), len(waits))
			return
		}
		e.High = total / mathext.GammaIncRegInv(k, 0.025)
		if e.CutOff > 0 && math.Abs(rateTrend(waits, 0)) > maxTrend {
			e.refuseToExtrapolate(times)
		}
		return
	}
	e.Mean = total / float64(len(waits))
	e.SE, e.Low, e.High = meanInterval(e.Mean, times)
	if e.CutOff > 0 {
		e.addTail(waits, times, min(escapes[len(escapes)/2-1], firstCutOff))
	}
}

// maxTrend is the drift in the rate of escape, in standard errors, beyond which
// the runs that were cut off cannot be expected to go on at that rate.
const maxTrend = 3.3

// addTail adds the time that the runs cut off still had to wait. It takes the rate
// of escape to be steady after from, which leaves out the delay at the start.
func (e *Escape) addTail(waits []Wait, times []float64, from float64) {
	var late, exposure, escapes float64
	for _, w := range waits {
		if w.Time > from || w.Exit == "" {
			late, exposure = late+1, exposure+w.Time-from
			if w.Exit != "" {
				escapes++
			}
		}
	}
	further := exposure / escapes // the mean further wait of any run that lasts until from
	tail := further * float64(e.CutOff) / float64(len(waits))
	trend := rateTrend(waits, from)
	// A rising rate only makes the tail shorter, which is harmless if it is small.
	if escapes < minEscapes || trend < -maxTrend || trend > maxTrend && tail > e.SE {
		e.refuseToExtrapolate(times)
		return
	}
	influence := make([]float64, len(waits))
	for i, w := range waits {
		influence[i] = min(w.Time, from)
		if w.Exit == "" {
			influence[i] += further + late/escapes*(w.Time-from)
		} else if w.Time > from {
			influence[i] += further + late/escapes*(w.Time-from-further)
		}
	}
	e.Mean += tail
	e.SE, e.Low, e.High = meanInterval(e.Mean, influence)
	e.Low /= 1 + tail/e.Mean/escapes // as for any count, allow for one more that came just too late
}

func (e *Escape) refuseToExtrapolate(times []float64) {
	_, e.Low, _ = meanInterval(stat.Mean(times, nil), times)
	e.unresolved("%d of %d runs were cut off, and the others did not escape at a steady rate, so the rest of the wait is unknown; raise --steps", e.CutOff, len(times))
}

// rateTrend is Laplace's test of a steady rate after from, in standard errors:
// positive if the rate rises. At a steady rate, the escapes fall uniformly over the
// total time on test. The waits are sorted.
func rateTrend(waits []Wait, from float64) float64 {
	var onTest, sum, escapes float64
	for i, w := range waits {
		if w.Time <= from {
			continue
		}
		// An escape happened at some time within its step.
		added := (w.Time - from) * float64(len(waits)-i)
		ties := 0.0
		for _, other := range waits[i:] {
			if other.Time != w.Time || other.Exit == "" {
				break
			}
			ties++
		}
		middle := onTest + added - float64(len(waits)-i)/2
		sum, escapes, onTest, from = sum+ties*middle, escapes+ties, onTest+added, w.Time
	}
	trend := (sum/onTest - escapes/2) / math.Sqrt(escapes/12)
	// The normal law cannot show that a handful of escapes are far too early or too late.
	// But k uniform numbers add up to less than s with a chance of at most s^k/k!.
	logFactorial, _ := math.Lgamma(escapes + 1)
	if chance := math.Exp(escapes*math.Log(min(sum/onTest, escapes-sum/onTest)) - logFactorial); chance < 0.5 {
		trend = math.Copysign(max(math.Abs(trend), -distuv.UnitNormal.Quantile(chance)), trend)
	}
	return trend
}
