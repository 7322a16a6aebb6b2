package tipping

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/brink/brink/escape"
	"github.com/brink/brink/model"
	"github.com/brink/brink/surrogate"
)

// Learnt is the method of an escape that was computed from a learnt equation.
const Learnt escape.Method = "learnt"

func unresolved(p float64, why string) escape.Escape {
	return escape.Escape{Parameter: p, Mean: math.NaN(), SE: math.NaN(), High: math.Inf(1), Why: why, Method: Learnt}
}

// wait is the mean time of a passage with its interval, which is symmetric in log time.
func (res *Result) wait(pass surrogate.Passage) Wait {
	e := res.Fit.Estimate(func(s *surrogate.SDE) float64 {
		mean, _ := s.Waiting(pass)
		return math.Log(mean + res.Transit)
	})
	return Wait{pass.Parameter, math.Exp(e.Value), math.Exp(e.Low), math.Exp(e.High)}
}

// widestInterval is the ratio of its ends beyond which a waiting time says nothing.
const widestInterval = 1000

// longestReduced is the longest wait, in relaxation times, that is given for a coordinate
// made of several variables. Its barrier may be off by a few percent that no residual
// shows, and on the epidemic intervals held at 10⁷ but missed one time in four at 10¹¹.
const longestReduced = 1e8

// outruns reports whether a wait is too long for the coordinate to vouch for.
func (res *Result) outruns(w Wait) bool {
	sde := &res.Fit.SDE
	return res.Fit.Coordinate.Name != res.Output && slices.ContainsFunc(sde.Steady(w.Parameter), func(s surrogate.Steady) bool {
		return -sde.Slope(s.Z, w.Parameter)*w.Mean > longestReduced
	})
}

// escape gives the waiting time of a passage, or says why it cannot.
func (res *Result) escape(ctx context.Context, pass surrogate.Passage, seed uint64) (escape.Escape, error) {
	sde, e := &res.Fit.SDE, unresolved(pass.Parameter, "")
	e.Start = escape.Start{Kind: "learnt", Outputs: map[string]float64{res.Output: pass.Start}}
	e.Thresholds = []model.Stop{{Output: res.Output, Level: pass.Exit, Below: pass.Exit < pass.Start}}
	if !sde.Covers(pass) {
		e.Why = fmt.Sprintf("the start or the threshold lies outside the data, which have %s %s", res.Output, rounded(sde.State))
		return e, nil
	}
	if res.Fit.Coordinate.Unexplained() > maxMemory {
		e.Why = fmt.Sprintf("%s is not a clean diffusion at any lag, so the size of its noise, which stands in the exponent of the wait, is not known; more outputs or less noisy measurements would help", res.Output)
		return e, nil
	}
	w := res.wait(pass)
	if !(w.High < widestInterval*w.Low) {
		e.Low, e.Why = w.Low, "the barrier is too uncertain; more data, or a model that can restart, would help"
		if res.Fit.Coordinate.Remembers() {
			e.Why = fmt.Sprintf("the barrier is too uncertain, since %s has memory; outputs that show more of the state would help", res.Output)
		}
		return e, nil
	}
	if res.outruns(w) {
		e.Low, e.Why = w.Low, "the barrier is so high that the error of describing several variables by one could exceed the interval; \"brink escape\" measures such waits on the model itself"
		return e, nil
	}
	e.Resolved, e.Mean, e.Low, e.High, e.SE = true, w.Mean, w.Low, w.High, w.Mean*math.Log(w.High/w.Low)/(2*1.96)
	e.Exits = []escape.Exit{{Name: escape.Name(e.Thresholds[0]), Share: 1, Low: 1, High: 1}}
	return e, res.addDistribution(ctx, &e, pass, seed)
}

// addDistribution gives the quantiles of the wait: by Monte Carlo or, where its spread
// shows it to be a short delay and then an exponential, from those two moments.
func (res *Result) addDistribution(ctx context.Context, e *escape.Escape, pass surrogate.Passage, seed uint64) error {
	mean, sd := res.Fit.SDE.Waiting(pass)
	quantile := func(share float64) float64 { return mean - sd - sd*math.Log1p(-share) }
	if sd < 0.93*mean {
		times, err := res.Fit.SDE.Simulate(ctx, pass, 2000, 30*mean, seed)
		if err != nil {
			return err
		}
		slices.Sort(times)
		quantile = func(share float64) float64 { return times[int(share*float64(len(times)))] }
	} else if sd > mean { // a start on the barrier may leave at once
		return nil
	}
	e.Quantiles = map[string]float64{}
	for _, percent := range escape.Percentages {
		e.Quantiles[strconv.Itoa(percent)] = quantile(float64(percent)/100) + res.Transit
	}
	return nil
}
