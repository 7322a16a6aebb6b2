package sloppy_test

import (
	"context"
	"math"
	"testing"

	"github.com/brink/brink/internal/lanes"
	"github.com/brink/brink/model/mark0"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/sloppy"
	"github.com/brink/brink/space"
)

func mark0Path(t testing.TB, rhoStar, firms float64, seeds, steps, burnIn int) *sloppy.Result {
	m := mark0.New()
	d := m.Describe()
	setup := d.Setup()
	setup.Seeds, setup.Steps, setup.BurnIn = seeds, steps, burnIn
	for name, value := range map[string]float64{"theta": 2.5, "rho_star": rhoStar, "firms": firms} {
		if err := d.Set(&setup, name, value); err != nil {
			t.Fatal(err)
		}
	}
	sp, err := space.New(d, setup.Values, space.Choice{})
	if err != nil {
		t.Fatal(err)
	}
	res, err := sloppy.Path(context.Background(), runner.New(m, runner.Options{}), setup, sp, sloppy.PathSettings{})
	if err != nil {
		t.Fatal(err)
	}
	return res
}

// The directions come from an independent implementation of the model and the Hessian.
func TestLeadingDirectionsOfMark0(t *testing.T) {
	if lanes.Bits() == 0 {
		t.Skip("too slow without the vector kernels")
	}
	for rhoStar, want := range map[float64]map[string]float64{
		0.01: {"c_0": 0.69, "eta_0": -0.49, "rho_star": -0.33, "r": 0.30, "tau_r": 0.22},
		0.05: {"R": 0.88, "gamma_p": 0.33, "r": 0.25, "rho_star": 0.19, "beta": -0.08},
	} {
		res := mark0Path(t, rhoStar, 2000, 4, 5000, 2000)
		var dot, square float64
		for i, name := range res.Parameters {
			dot, square = dot+want[name]*res.Eigenvectors[0][i], square+want[name]*want[name]
		}
		cosine := math.Abs(dot) / math.Sqrt(square)
		if t.Logf("rho_star %v: cosine %.3f, λ₁ %.3g", rhoStar, cosine, res.Eigenvalues[0]); cosine <= 0.95 {
			t.Errorf("rho_star %v: the stiffest direction is %.2f", rhoStar, res.Eigenvectors[0])
		}
	}
}

// BenchmarkPapersHessian uses the settings of Naumann-Woleske et al. (2021), on every core.
func BenchmarkPapersHessian(b *testing.B) {
	for b.Loop() {
		mark0Path(b, 0.01, 5000, sloppy.PaperSeeds, 30000, 10000)
	}
}
