package gali_test

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/brink/brink/model"
	"github.com/brink/brink/model/dsge"
	"github.com/brink/brink/model/dsge/gali"
	"github.com/brink/brink/phasemap"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil { // unless the command line gives another
		panic(err)
	}
	m.Run()
}

func ExampleChapter3() {
	m := gali.Chapter3()
	setup := m.Describe().Setup()
	if err := m.Describe().Set(&setup, "phi_pi", 0.9); err != nil {
		log.Fatal(err)
	}
	s, err := m.Solve(context.Background(), setup.Values, 12)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(s.Outcome)
	// Output: indeterminate
}

// taylorBoundary is the response to inflation above which the solution is unique.
func taylorBoundary(p map[string]float64) float64 {
	alpha, beta, theta := p["alpha"], p["beta"], p["theta"]
	kappa := (1 - theta) * (1 - beta*theta) / theta * (1 - alpha) / (1 - alpha + alpha*p["epsilon"]) * (p["sigma"] + (p["phi"]+alpha)/(1-alpha))
	return 1 - (1-beta)*p["phi_y"]/kappa
}

func TestTaylorPrincipleHoldsAtAnyCalibration(t *testing.T) {
	m := gali.Chapter3()
	d := m.Describe()
	rapid.Check(t, func(rt *rapid.T) {
		setup := d.Setup()
		for i, p := range d.Parameters {
			if p.Search.Bounded() {
				setup.Values[i] = rapid.Float64Range(p.Search.Min, p.Search.Max).Draw(rt, p.Name)
			}
		}
		boundary := taylorBoundary(d.Named(setup.Values))
		for offset, want := range map[float64]model.Outcome{0.01: model.OK, -0.01: dsge.Indeterminate} {
			if err := d.Set(&setup, "phi_pi", boundary+offset); err != nil {
				rt.Fatal(err)
			}
			if s, err := m.Solve(t.Context(), setup.Values, 1); err != nil || s.Outcome != want {
				rt.Errorf("%v from the boundary the outcome is %q, want %q; error %v", offset, s.Outcome, want, err)
			}
		}
	})
}

// With stickier prices than the textbook's, the boundary leans well away from 1.
func TestMapRecoversTheTaylorPrinciple(t *testing.T) {
	m := gali.Chapter3()
	d := m.Describe()
	for _, theta := range []float64{0.75, 0.9} {
		setup := d.Setup()
		setup.Steps, setup.BurnIn, setup.Outputs = 300, 50, []string{"y", "pi"}
		box, err := space.NewBox(d, setup.Values, space.Choice{Vary: []string{"phi_pi", "phi_y"}})
		if err != nil || d.Set(&setup, "theta", theta) != nil {
			t.Fatal(err)
		}
		plane, err := phasemap.Across(box, setup.Values)
		if err != nil {
			t.Fatal(err)
		}
		res, err := phasemap.Make(t.Context(), runner.New(m, runner.Options{}), setup, plane, phasemap.Settings{})
		if err != nil {
			t.Fatal(err)
		}
		if len(res.Regimes) != 2 || len(res.Boundaries) != 1 {
			t.Fatalf("the regimes are %v", res.Regimes)
		}
		worst, p := 0.0, d.Named(setup.Values)
		for k, x := range res.Boundaries[0].X {
			p["phi_y"] = res.Boundaries[0].Y[k]
			worst = max(worst, math.Abs(x-taylorBoundary(p)))
		}
		t.Logf("theta %v: the boundary is within %.3f in phi_pi after %d runs", theta, worst, res.RunCount)
		if worst > 0.06 {
			t.Errorf("the boundary is off by %.3f, more than 2%% of the axis", worst)
		}
	}
}
