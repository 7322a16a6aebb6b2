//go:build acceptance

package analyse_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/analyse"
	"github.com/brink/brink/boundary"
	"github.com/brink/brink/model"
	"github.com/brink/brink/model/mark0"
	"github.com/brink/brink/runner"
)

// The boundary and the wait that the chain reports for Mark-0 are checked by plain
// runs, with other seeds and none of the chain's code.
func TestAcceptanceMark0ByBruteForce(t *testing.T) {
	ctx, r := context.Background(), runner.New(mark0.New(), runner.Options{})
	d := r.Describe()
	setup := d.Setup()
	for name, value := range map[string]float64{"theta": 2.5, "rho_star": 0.01, "firms": 2000} {
		if err := d.Set(&setup, name, value); err != nil {
			t.Fatal(err)
		}
	}
	res, err := analyse.Run(ctx, r, setup, analyse.Settings{Budget: 2000})
	if err != nil {
		t.Fatal(err)
	}
	b := mustBoundary(t, res, boundary.Jump, boundary.Parameter)
	t.Logf("from %s to %s at %s = %.4f, hysteresis %s", b.From, b.To, b.Line.Name, b.At, b.Hysteresis)
	if irreversible := b.Hysteresis == boundary.Present || b.To == string(model.Collapse); b.From != "FE" || !irreversible || res.Waits == nil {
		t.Fatalf("waits %v, skipped %v", res.Waits, res.Skipped)
	}
	setup.Seed = 12345
	index := slices.Index(d.ParameterNames(), b.Line.Name)
	run := func(value float64, n int, change func(*model.Request)) (model.Request, model.Run) {
		values := slices.Clone(setup.Values)
		values[index] = value
		req := d.Request(setup, values, n)
		change(&req)
		run, err := r.Run(ctx, req)
		if err != nil {
			t.Fatal(err)
		}
		return req, run
	}

	const seeds = 40
	for share, want := range map[float64]int{0.95: seeds, 1.05: 0} {
		stayed, value := 0, b.Line.Reading(share*b.Distance)
		for n := range seeds {
			if d.Record(run(value, n, func(*model.Request) {})).Regime == "FE" {
				stayed++
			}
		}
		if t.Logf("%s = %.4f: %d of %d runs in FE", b.Line.Name, value, stayed, seeds); max(stayed-want, want-stayed) > seeds/10 {
			t.Errorf("the boundary is not at %v", b.At)
		}
	}

	reported := res.Waits.Escapes[0]
	var waits []float64
	for n := range 100 {
		_, settled := run(res.Waits.Escapes[1].Parameter, n, func(req *model.Request) { req.KeepState = true })
		if settled.Mean == nil || settled.Mean[0] > 0.1 {
			continue
		}
		_, escaped := run(reported.Parameter, 1000+n, func(req *model.Request) {
			req.Start, req.Steps, req.Stop = settled.State, 10_000_000, reported.Thresholds
		})
		waits = append(waits, float64(escaped.Steps))
	}
	mean, sd := stat.MeanStdDev(waits, nil)
	se := sd / math.Sqrt(float64(len(waits)))
	t.Logf("boundary %.4f; wait at %.4f: reported %.0f ± %.0f, brute force %.0f ± %.0f", b.At, reported.Parameter, reported.Mean, reported.SE, mean, se)
	if !(math.Abs(mean-reported.Mean) < 3*math.Hypot(se, reported.SE)) {
		t.Error("the waits differ")
	}
}
