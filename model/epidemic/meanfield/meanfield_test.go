package meanfield

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/brink/brink/continuation"
	"github.com/brink/brink/model"
	"github.com/brink/brink/model/epidemic"
)

// endemic is the closed form of the branch: the rate of infection that sustains a level.
func endemic(values []float64, infected float64) float64 {
	mu := epidemic.Recovery(values, infected)
	return mu / (values[5] * (1 - infected - mu*infected/values[4]))
}

func TestDiagramMatchesTheClosedForm(t *testing.T) {
	setup := description.Setup()
	d, err := continuation.OfModel(t.Context(), Model{}, setup, "lambda", model.Between(0.01, 0.35))
	if err != nil || len(d.Folds) != 2 || len(d.Others) != 1 || len(d.Branches) != 2 {
		t.Fatalf("folds %v, others %v, %d branches, error %v", d.Folds, d.Others, len(d.Branches), err)
	}
	threshold := endemic(setup.Values, 0)
	for i, want := range []float64{0.166161, 0.015192, threshold} {
		if got := append(d.Folds, d.Others...)[i].Parameter; math.Abs(got-want) > 1e-6 {
			t.Errorf("bifurcation at %v, want %v", got, want)
		}
	}
	for _, p := range d.Branches[0].Points {
		if want := endemic(setup.Values, p.Outputs["infected"]); math.Abs(p.Parameter-want) > 1e-6 {
			t.Errorf("%v should be at %v", p, want)
		}
	}
}

func TestRunsSettleOnEitherBranch(t *testing.T) {
	values := description.Setup().Values
	for _, start := range []float64{0.1, 0.9} {
		lift := &model.Coarse{Outputs: map[string]float64{"infected": start}}
		run, err := Model{}.Run(t.Context(), model.Request{Values: values, Steps: 500, Outputs: []string{"infected"}, Lift: lift})
		if err != nil {
			t.Fatal(err)
		}
		if end := run.Series[0][499]; math.Abs(endemic(values, end)-values[0]) > 1e-8 || (end > 0.5) != (start > 0.5) {
			t.Errorf("from %v it settles at %v", start, end)
		}
	}
}

func Example() {
	m := Model{}
	d, _ := continuation.OfModel(context.Background(), m, m.Describe().Setup(), "lambda", model.Between(0.1, 0.2))
	fmt.Printf("fold at %.5f\n", d.Folds[0].Parameter)
	// Output: fold at 0.16616
}
