package mark0

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/brink/brink/internal/lanes"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
)

var phases = []struct{ name, set string }{
	{"FE", "theta=2.5 rho_star=0.01"},
	{"RU", "theta=2.5 rho_star=0.05"},
	{"FU", "theta=2.5 rho_star=0.15"},
	{"EC", "theta=1.4 rho_star=0.001"},
}

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil { // unless the command line gives another
		panic(err)
	}
	m.Run()
}

func TestRulesNameThePhases(t *testing.T) {
	if lanes.Bits() == 0 {
		t.Skip("too slow in one lane")
	}
	r := runner.New(New(), runner.Options{})
	for _, phase := range phases {
		req := request(t, phase.set, r.Describe().Steps)
		req.BurnIn = r.Describe().BurnIn
		run, err := r.Run(t.Context(), req)
		if got := r.Describe().Record(req, run).Regime; err != nil || got != phase.name {
			t.Errorf("%s is labelled %q (%v), want %s", phase.set, got, err, phase.name)
		}
	}
}

func TestChainedRunsEqualAnUnbrokenOne(t *testing.T) {
	for _, set := range []string{"firms=17 theta=0.5", "firms=100 phi_pi=1 theta=1 rho_star=0.1"} {
		req := request(t, set, 150)
		req.KeepState = true
		whole := simulate(t, req)
		done := 0
		for _, req.Steps = range []int{1, 99, 50} {
			part := simulate(t, req)
			for k := range part.Series {
				if !slices.Equal(part.Series[k], whole.Series[k][done:done+req.Steps]) {
					t.Fatalf("%s: %s differs after step %d", set, req.Outputs[k], done)
				}
			}
			done, req.Start = done+req.Steps, part.State
		}
		if !slices.Equal(req.Start, whole.State) {
			t.Errorf("%s: the final states differ", set)
		}
	}
}

func TestRestartTakesTheNewSeedAndParameters(t *testing.T) {
	req := request(t, "firms=50", 20)
	req.KeepState = true
	req.Start = simulate(t, req).State
	same := simulate(t, req)
	req.Seed++
	if reflect.DeepEqual(same.Series, simulate(t, req).Series) {
		t.Error("another seed gave the same path")
	}
	req.Values = request(t, "firms=50 rho_star=0.03 theta=100", 1).Values
	if rate := simulate(t, req).Series[outLoanRate][0]; rate != 0.03 {
		t.Errorf("the first loan rate is %v, want the new base rate", rate)
	}
}

func TestBadStatesAreRefused(t *testing.T) {
	req := request(t, "firms=20", 5)
	req.KeepState = true
	state := simulate(t, req).State
	flip := func(i int) []byte {
		changed := slices.Clone(state)
		changed[i] ^= 0x40
		return changed
	}
	refuse := func(start []byte, want string) {
		t.Helper()
		req.Start = start
		if _, err := New().Run(t.Context(), req); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	for i := range state {
		refuse(state[:i], "state")
		refuse(flip(i), "state")
	}
	refuse([]byte("{}"), "not saved by mark0")
	refuse(flip(len(stateMagic)), "has format")
	refuse(append(slices.Clone(state), 0), "damaged")
	req.Values = request(t, "firms=21", 1).Values
	refuse(state, "set firms to 20")
}

func TestStopsAtTheThreshold(t *testing.T) {
	req := request(t, "firms=200 theta=5", 1000)
	req.Stop, req.KeepState = []model.Stop{{Output: "unemployment", Level: 0.2, Below: true}}, true
	run := simulate(t, req)
	if first := slices.IndexFunc(run.Series[0], req.Stop[0].Met); run.Outcome != model.OK || first != run.Steps-1 || run.State == nil {
		t.Errorf("%s after %d steps; the threshold was first met at index %d", run.Outcome, run.Steps, first)
	}
}

func TestCollapseGivesCauseAndStep(t *testing.T) {
	for set, cause := range map[string]collapse{
		"c_0=0 phi=0":               noProduction,
		"phi_pi=1 pi_star=-10":      priceVanished,
		"phi_pi=1e-20 pi_star=1e12": priceExploded,
		"rho_star=1e300":            moneyExploded,
	} {
		req := request(t, "firms=50 "+set, 2000)
		req.KeepState = true
		run := simulate(t, req)
		want := fmt.Sprintf("%s at step %d", cause, run.Steps+1)
		if run.Outcome != model.Collapse || run.Detail != want || len(run.Series[0]) != run.Steps || run.State != nil {
			t.Errorf("%s: got %s, %q; want %q", set, run.Outcome, run.Detail, want)
		}
	}
}

func TestCancellingEndsALongRun(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	req := request(t, "firms=100000", 1_000_000)
	if _, err := New().Run(ctx, req); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestAnyValidParametersGiveOutputsInRange(t *testing.T) {
	extremes := []float64{0, 5e-324, 1e-40, 1e-12, 1e-3, 0.01, 0.99, 1, 30, 1e4, 1e12, 1e40, math.MaxFloat64, -0.5, -1e40}
	described := describeParameters()
	rapid.Check(t, func(rt *rapid.T) {
		req := request(t, fmt.Sprint("firms=", rapid.SampledFrom([]int{1, 2, 15, 17, 100}).Draw(rt, "firms")), 200)
		for range rapid.IntRange(0, 5).Draw(rt, "changes") {
			i, x := rapid.IntRange(0, len(described)-2).Draw(rt, "parameter"), rapid.SampledFrom(extremes).Draw(rt, "value")
			if described[i].Check(x) == nil {
				req.Values[i] = x
			}
		}
		run := simulate(t, req)
		if (run.Outcome == model.OK) != (run.Steps == req.Steps) {
			rt.Fatalf("%s after %d steps", run.Outcome, run.Steps)
		}
		for k, series := range run.Series {
			valid := model.Between(-math.MaxFloat64, math.MaxFloat64)
			switch k {
			case outUnemployment, outBankrupt, outPropensity:
				valid.Min, valid.Max = 0, 1
			case outWage, outSavings, outDeposits, outLoans, outLeverage, outDemand:
				valid.Min = 0
			}
			for step, x := range series {
				if !valid.Contains(x) {
					rt.Fatalf("%s is %v at step %d", req.Outputs[k], x, step+1)
				}
			}
		}
	})
}
