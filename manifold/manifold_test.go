package manifold

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// On a circle the eigenvalues are I_k(2/ε)/I_0(2/ε), each twice, however unevenly it is sampled.
func TestCircleSpectrum(t *testing.T) {
	for _, n := range []int{150, 500} {
		var points [][]float64
		for i := range n {
			u := 2 * math.Pi * float64(i) / float64(n)
			points = append(points, []float64{math.Cos(u + 0.2*math.Sin(u)), math.Sin(u + 0.2*math.Sin(u))})
		}
		const bandwidth = 0.02
		m, err := Diffuse(points, Settings{Bandwidth: bandwidth})
		if err != nil {
			t.Fatal(err)
		}
		for i, value := range m.Eigenvalues {
			k := float64(i/2 + 1)
			if rate := -4 * math.Log(value) / bandwidth; math.Abs(rate/(k*k)-1) > 0.01 {
				t.Errorf("n = %d: eigenvalue %d of the Laplacian is %v, want %v", n, i, rate, k*k)
			}
		}
	}
}

// rolled is a 3.4 × 1 rectangle, rolled up along its length.
func rolled(n int, seed uint64) (points [][]float64, along []float64) {
	rng := rand.New(rand.NewPCG(seed, 0))
	for range n {
		u := 3.4 * rng.Float64()
		points, along = append(points, []float64{math.Cos(u), math.Sin(u), rng.Float64()}), append(along, u)
	}
	return points, along
}

func TestStrip(t *testing.T) {
	points, along := rolled(900, 1)
	m, err := Diffuse(points, Settings{Coordinates: 5})
	if err != nil {
		t.Fatal(err)
	}
	if r := stat.Correlation(m.Coordinates[0], along, nil); math.Abs(r) < 0.98 {
		t.Errorf("the first coordinate has correlation %v with the length", r)
	}
	kept := m.Parsimonious()
	if !slices.Equal(kept, []int{0, 3}) {
		t.Fatalf("kept %v with novelty %v; the width should follow two harmonics of the length", kept, m.Novelty())
	}
	for k, psi := range m.Restrict(points) {
		if !floats.EqualApprox(psi, m.Coordinates[k], 1e-3) {
			t.Errorf("restriction changes coordinate %d of the map's own points", k)
		}
	}
	fresh := []float64{math.Cos(2), math.Sin(2), 0.4}
	psi := m.Restrict([][]float64{fresh})
	if back := m.Lift(kept, []float64{psi[0][0], psi[3][0]}); floats.Distance(back, fresh, 2) > 0.04 {
		t.Errorf("%v was restricted and lifted to %v", fresh, back)
	}
}

func TestBandwidthReachesAStray(t *testing.T) {
	points, along := rolled(300, 2)
	m, err := Diffuse(append(points, []float64{0, 1, 2.2}), Settings{Coordinates: 2})
	if err != nil {
		t.Fatal(err)
	}
	if r := stat.Correlation(m.Coordinates[0][:300], along, nil); math.Abs(r) < 0.95 || !m.connected() {
		t.Errorf("the first coordinate has correlation %v with the length", r)
	}
}

func TestBadPoints(t *testing.T) {
	good, _ := rolled(20, 1)
	for name, points := range map[string][][]float64{
		"none": nil, "same": slices.Repeat(good[:1], 20), "ragged": append(good[:19:19], []float64{1}), "NaN": append(good[:19:19], []float64{1, 2, math.NaN()}),
	} {
		if _, err := Diffuse(points, Settings{}); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func TestComponentsOfAPlane(t *testing.T) {
	points, _ := rolled(50, 1)
	for _, p := range points {
		p[2] = 1 - p[0] - p[1]
	}
	c, err := Principal(points, 3)
	if err != nil || len(c.Axes) != 2 {
		t.Fatalf("%d axes, error %v", len(c.Axes), err)
	}
	back := slices.Clone(c.Mean)
	for k, score := range c.Scores(points[7]) {
		floats.AddScaled(back, score*c.Spread[k], c.Axes[k])
	}
	if !floats.EqualApprox(back, points[7], 1e-12) {
		t.Errorf("%v came back as %v", points[7], back)
	}
}

// twoMatter has targets that depend on the first two of d inputs.
func twoMatter(n, d int) (inputs [][]float64, targets []float64) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range n {
		x := make([]float64, d)
		for l := range x {
			x[l] = rng.NormFloat64()
		}
		inputs, targets = append(inputs, x), append(targets, math.Sin(2*x[0])+0.5*x[1]+0.1*rng.NormFloat64())
	}
	return inputs, targets
}

func TestEvidenceGradient(t *testing.T) {
	e, at := newEvidence(twoMatter(40, 3)), []float64{0.1, -0.2, 0.5, 0.3, -2}
	want := fd.Gradient(nil, e.loss, at, &fd.Settings{Formula: fd.Central})
	if e.loss(at); !floats.EqualApprox(e.gradient, want, 1e-6) {
		t.Errorf("gradient %v, want %v", e.gradient, want)
	}
}

func TestRelevance(t *testing.T) {
	inputs, targets := twoMatter(1000, 4)
	frequency, err := Relevance(inputs, targets, RelevanceSettings{Points: 90, Repeats: 5})
	if err != nil {
		t.Fatal(err)
	}
	if min(frequency[0], frequency[1]) < 0.8 || max(frequency[2], frequency[3]) > 0.4 {
		t.Errorf("frequencies %v; only the first two inputs matter", frequency)
	}
}
