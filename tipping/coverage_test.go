//go:build acceptance

package tipping

import (
	"math"
	"testing"
)

// A trial that gives no number counts as a miss.
func TestAcceptanceCoverage(t *testing.T) {
	const trials = 60
	for _, k := range append(knownCases(), blurred("fast variable", true)) {
		t.Run(k.name, func(t *testing.T) {
			var folds, waits, width, bias float64
			for seed := range uint64(trials) {
				res := k.run(t, seed+1, 60, 1, "")
				if len(res.Folds) != 1 || !res.Escapes[0].Resolved {
					t.Logf("seed %d is not resolved: %s %v", seed+1, res.Why, res.Escapes)
					continue
				}
				f, e, truth := res.Folds[0], res.Escapes[0], k.trueWait(res)
				if f.Low <= k.fold && k.fold <= f.High {
					folds++
				}
				if e.Low <= truth && truth <= e.High {
					waits++
				}
				width, bias = width+math.Log(e.High/e.Low)/2/trials, bias+math.Log(e.Mean/truth)/trials
			}
			t.Logf("of %d intervals, %v cover the fold and %v the wait; in log time the half-width is %.2f and the bias %.3f", trials, folds, waits, width, bias)
			if min(folds, waits) < 0.9*trials {
				t.Error("fewer than 90% of the intervals cover the truth")
			}
		})
	}
}

// No coordinate is free of memory here, so a trial may give only a lower bound.
func TestAcceptanceHiddenVariable(t *testing.T) {
	const trials = 60
	k := blurred("hidden fast variable", false)
	var given, covered, bounded int
	for seed := range uint64(trials) {
		res := k.run(t, seed+1, 60, 1, "")
		if len(res.Escapes) == 0 {
			continue
		}
		e := res.Escapes[0]
		if truth := k.exactWait(k.at, -math.Sqrt(-k.at), 0.8); !e.Resolved && e.Low > truth {
			t.Errorf("seed %d: the lower bound is %v, and the truth %v", seed+1, e.Low, truth)
		} else if !e.Resolved {
			bounded++
		} else if given++; e.Low <= truth && truth <= e.High {
			covered++
		}
	}
	if t.Logf("%d of %d intervals cover the wait, and %d trials give at most a bound", covered, given, bounded); 10*covered < 9*given || given < trials/4 {
		t.Fail()
	}
}
