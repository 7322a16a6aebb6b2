package escape

import (
	"math"
	"testing"

	"github.com/brink/brink/runner"
)

type coverageCase struct {
	name     string
	chain    chain
	settings Settings
	seeds    int
}

var bruteCases = []coverageCase{
	{"whole runs", twoWays(1.5), Settings{Method: BruteForce}, 60},
	{"ten runs", twoWays(1.5), Settings{Method: BruteForce, CutOff: 5000}, 10},
	{"most runs cut off", well(4), Settings{Method: BruteForce, CutOff: 150}, 200},
	{"a few escapes", well(5), Settings{Method: BruteForce, CutOff: 600}, 30},
	{"a delay, then a few escapes", delayed(), Settings{Method: BruteForce, CutOff: 260}, 80},
	{"a delay, then cut off", delayed(), Settings{Method: BruteForce, CutOff: 400}, 100},
}

var fluxCases = []coverageCase{
	{"rare", well(12), Settings{Precision: 0.15}, 0},
	{"two ways out", twoWays(9), Settings{Precision: 0.15}, 0},
	{"not rare", well(3), Settings{Method: ForwardFlux, Precision: 0.15}, 0},
	{"a trap on the way", trapped(3), Settings{Method: ForwardFlux, Precision: 0.15, Budget: 20_000}, 0},
	{"a start near the barrier", well(9), Settings{Method: ForwardFlux, Precision: 0.15, From: map[string]float64{"x": 7}}, 0},
}

// checkCoverage repeats a study with many seeds. The intervals must cover the exact
// answers as often as 93% ones would, and the estimates must show no bias.
func checkCoverage(t *testing.T, c coverageCase, studies int) {
	from := c.chain.start
	if x, ok := c.settings.From["x"]; ok {
		from = int(x)
	}
	mean, share := c.chain.exact(from)
	var resolved, covered, sharesCovered, errors, squares, simulated float64
	for seed := range studies {
		setup := c.chain.Describe().Setup()
		setup.Seed, setup.Seeds = uint64(seed), c.seeds
		res, err := Run(t.Context(), runner.New(c.chain, runner.Options{Jobs: 1}), setup, c.settings)
		if err != nil {
			t.Fatal(err)
		}
		e := res.Escapes[0]
		if e.Low <= mean && mean <= e.High {
			covered++
		}
		if !e.Resolved {
			continue
		}
		if top := e.Exits[0]; top.Low <= share && share <= top.High+1e-9 {
			sharesCovered++
		}
		miss := math.Log(e.Mean / mean)
		resolved, errors, squares, simulated = resolved+1, errors+miss, squares+miss*miss, simulated+e.Simulated
	}
	n := float64(studies)
	bias, scatter := errors/resolved, math.Sqrt(squares/resolved)
	t.Logf("%s: exact %.4g; %.0f%% resolved; coverage %.1f%%, of the share %.1f%%; bias %+.1f%%, scatter %.1f%%; cost %.3g waits",
		c.name, mean, 100*resolved/n, 100*covered/n, 100*sharesCovered/resolved, 100*bias, 100*scatter, simulated/resolved/mean)
	floor := 0.93 - 2.5*math.Sqrt(0.93*0.07/n)
	if resolved/n < 0.9 || covered/n < floor || sharesCovered/resolved < floor || math.Abs(bias) > scatter*(0.25+3/math.Sqrt(n)) {
		t.Errorf("%s: the intervals or the estimates are off", c.name)
	}
}

func TestBruteForceCoverage(t *testing.T) {
	for _, c := range bruteCases {
		checkCoverage(t, c, 60)
	}
}

func TestForwardFluxCoverage(t *testing.T) {
	for _, c := range fluxCases {
		checkCoverage(t, c, 8)
	}
}
