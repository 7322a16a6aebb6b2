package surrogate

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/brink/brink/continuation"
	"github.com/brink/brink/internal/lanes"
	"github.com/brink/brink/model"
)

// polynomialSDE has the drift Σ cᵢ zⁱ + p on −1 to 1, and even noise.
func polynomialSDE(sigma float64, c ...float64) *SDE {
	return &SDE{
		State: model.Between(-1, 1), Parameter: model.Between(-1, 1),
		Drift:       Function{Powers: []int{len(c), 1}, Weights: append(c, 1)},
		LogVariance: Function{Powers: []int{1}, Weights: []float64{2 * math.Log(sigma)}},
	}
}

func TestWaitingOfBrownianMotion(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v, sigma := rapid.Float64Range(0.1, 1).Draw(t, "drift"), rapid.Float64Range(0.5, 1.5).Draw(t, "sigma")
		start, side := rapid.Float64Range(-1, 0.5).Draw(t, "start"), rapid.SampledFrom([]float64{-1, 1}).Draw(t, "side")
		if rapid.Bool().Draw(t, "uphill") {
			v = -v
		}
		k := 2 * v / (sigma * sigma)
		want := (1-start)/v + (math.Exp(-2*k)-math.Exp(-k*(start+1)))/(k*v)
		if got, _ := polynomialSDE(sigma, 0).Waiting(Passage{side * v, side * start, side}); math.Abs(got/want-1) > 1e-3 {
			t.Fatalf("mean %v, want %v", got, want)
		}
	})
	// Without drift, from the wall at distance L: the mean is L²/σ², and the variance two thirds of its square.
	if mean, sd := polynomialSDE(1, 0).Waiting(Passage{0, -1, 1}); math.Abs(mean-4) > 1e-3 || math.Abs(sd-4*math.Sqrt(2./3)) > 1e-3 {
		t.Errorf("mean %v and standard deviation %v", mean, sd)
	}
}

func TestWaitingApproachesKramers(t *testing.T) {
	const sigma = 0.06 // a barrier of 93
	want := 2 * math.Pi * math.Exp(2*(4./3)*0.125/(sigma*sigma))
	if got, _ := polynomialSDE(sigma, 0, 0, 1).Waiting(Passage{-0.25, -0.5, 1}); math.Abs(got/want-1) > 0.01 {
		t.Errorf("mean %v, want %v", got, want)
	}
}

func TestMonteCarloAgreesWithQuadrature(t *testing.T) {
	s := polynomialSDE(0.2, 0, 0, 1)
	s.LogVariance = Function{Powers: []int{2}, Weights: []float64{2 * math.Log(0.2), 0.5}}
	for _, pass := range []Passage{{-0.06, -0.25, 0.8}, {-0.1, -0.3, 0.1}, {-0.9, 0.5, -0.6}} {
		const n = 3000
		times, err := s.Simulate(t.Context(), pass, n, math.Inf(1), 1)
		if err != nil {
			t.Fatal(err)
		}
		mean, sd := stat.MeanStdDev(times, nil)
		if want, wantSD := s.Waiting(pass); math.Abs(mean-want) > 4*sd/math.Sqrt(n) || math.Abs(sd/wantSD-1) > 0.1 {
			t.Errorf("%v: mean %v ± %v, want %v ± %v", pass, mean, sd, want, wantSD)
		}
	}
	if _, err := s.Simulate(t.Context(), Passage{0, 0, 2}, 1, 1, 1); err == nil {
		t.Error("a passage beyond the data was simulated")
	}
}

// bursts records paths of a system that is advanced by step and seen through observe.
func bursts(count, length int, outputs []string, start func(*rand.Rand) []float64, step func(s []float64, p float64, rng *rand.Rand) (outputs, vector []float64)) Data {
	d, rng := Data{Outputs: outputs, Parameter: "p"}, rand.New(rand.NewPCG(1, 1))
	for i := range count {
		path, s, p := Path{Group: i % 24, Outputs: make([][]float64, len(outputs))}, start(rng), -0.2+0.3*rng.Float64()
		for t := 0; t < length && !path.Stopped; t++ {
			y, v := step(s, p, rng)
			path.Time, path.Parameter, path.Stopped = append(path.Time, float64(t)), append(path.Parameter, p), s[0] > 0.8
			for k := range outputs {
				path.Outputs[k] = append(path.Outputs[k], y[k])
			}
			if v != nil {
				path.Vectors = append(path.Vectors, v)
			}
		}
		d.Paths = append(d.Paths, path)
	}
	return d
}

// twoVariables has a slow variable with a fold at p = 0 and a fast one. Its outputs are their
// sum and the fast one, and its density is shifted by the first and widened by the second.
func twoVariables(count int) Data {
	d := bursts(count, 30, []string{"sum", "fast"},
		func(rng *rand.Rand) []float64 { return []float64{1.2*rng.Float64() - 0.6, 0.02 * rng.NormFloat64()} },
		func(s []float64, p float64, rng *rand.Rand) (outputs, density []float64) {
			s[0], s[1] = s[0]+0.1*(p+s[0]*s[0])+0.01*rng.NormFloat64(), 0.4*s[1]+0.02*rng.NormFloat64()
			for j := range 12 {
				x := math.Pi * (float64(j) + 0.5) / 12
				density = append(density, 1-0.5*s[0]*math.Cos(x)+s[1]*math.Cos(2*x))
			}
			return []float64{s[0] + s[1], s[1]}, density
		})
	d.Vector = model.Output{Name: "density", Over: model.Between(0, 1)}
	return d
}

func foldOf(s *SDE) float64 {
	if _, p, ok := s.Fold(0, 0); ok {
		return p
	}
	return math.NaN()
}

func TestCombinationCancelsTheFastVariable(t *testing.T) {
	d := twoVariables(400)
	for i := range d.Paths {
		d.Vector, d.Paths[i].Vectors = model.Output{}, nil
	}
	fit, err := LearnSDE(t.Context(), d, SDESettings{Form: Polynomial})
	if err != nil {
		t.Fatal(err)
	}
	c := fit.Coordinate
	if c.Name != Combination || math.Abs(c.Terms[1].Weight/c.Terms[0].Weight+1) > 0.05 || c.Unexplained() > 0 {
		t.Fatalf("chose %s %v with memory %v; want sum − fast", c.Name, c.Terms, c.Memory)
	}
	if fold := fit.Estimate(foldOf); !(fold.Low < 0 && 0 < fold.High && fold.High-fold.Low < 0.02) {
		t.Errorf("fold %+v, want 0", fold)
	}
	if sigma := fit.SDE.Sigma(0, 0); math.Abs(sigma/0.01-1) > 0.05 {
		t.Errorf("σ is %v, want 0.01", sigma)
	}
}

// The fast variable's share of the output changes along the way, so fixed weights leave
// memory whose sign does too.
func TestCurvedCoordinateCancelsAChangingShare(t *testing.T) {
	d := bursts(2000, 30, []string{"sum", "fast"},
		func(rng *rand.Rand) []float64 { return []float64{1.2*rng.Float64() - 0.6, 0.02 * rng.NormFloat64()} },
		func(s []float64, p float64, rng *rand.Rand) (outputs, _ []float64) {
			s[0], s[1] = s[0]+0.03*(p+s[0]*s[0])+0.01*rng.NormFloat64(), 0.3*s[1]+0.02*rng.NormFloat64()
			return []float64{s[0] + 0.5*s[0]*s[1], s[1]}, nil
		})
	fit, err := LearnSDE(t.Context(), d, SDESettings{})
	if err != nil {
		t.Fatal(err)
	}
	if fit.Coordinate.Name != Curved || !math.IsNaN(fit.NetworkGain) {
		t.Fatalf("chose %s of %+v, and the networks' gain is %v", fit.Coordinate.Name, fit.Candidates, fit.NetworkGain)
	}
	for _, z := range []float64{-0.5, 0, 0.5} { // fixed weights give 0.012 at either end
		if sigma := fit.SDE.Sigma(z, -0.05); math.Abs(sigma/0.01-1) > 0.04 {
			t.Errorf("σ(%v) is %v, want 0.01", z, sigma)
		}
	}
}

// Kicks that are skewed make an escape on their long side sooner than their variance tells.
func TestSkewedNoiseWidensTheWait(t *testing.T) {
	const rate, sigma, exit = 0.1, 0.05, 0.4
	step := func(x float64, rng *rand.Rand) float64 {
		return x - rate*x + sigma*(0.8*rng.NormFloat64()+0.6*(rng.ExpFloat64()-1))
	}
	d := bursts(4000, 15, []string{"x"}, func(rng *rand.Rand) []float64 { return []float64{1.2*rng.Float64() - 0.6} },
		func(s []float64, _ float64, rng *rand.Rand) (outputs, _ []float64) {
			s[0] = step(s[0], rng)
			return s, nil
		})
	fit, err := LearnSDE(t.Context(), d, SDESettings{Form: Polynomial})
	if err != nil {
		t.Fatal(err)
	}
	logWait := func(exit float64) func(*SDE) float64 {
		return func(s *SDE) float64 { mean, _ := s.Waiting(Passage{-0.05, 0, exit}); return math.Log(mean) }
	}
	// Escapes are counted on both sides, so that the crossings between steps cancel.
	var x, up, down float64
	for rng, i := rand.New(rand.NewPCG(2, 2)), 0; i < 5e6; i++ {
		if x = step(x, rng); x > exit {
			x, up = 0, up+1
		} else if x < -exit {
			x, down = 0, down+1
		}
	}
	ratio := fit.Estimate(func(s *SDE) float64 { return logWait(-exit)(s) - logWait(exit)(s) })
	if want := math.Log(up / down); want < 1 || ratio.High < 0.8*want || ratio.High > 2*want {
		t.Errorf("the log ratio of the waits is %+v, and by counting %v", ratio, want)
	}
}

func TestNetworksAreTriedWherePolynomialsMisfit(t *testing.T) {
	if lanes.Bits() == 0 {
		t.Skip("networks train slowly on one lane")
	}
	d := bursts(2000, 10, []string{"x"}, func(rng *rand.Rand) []float64 { return []float64{1.2*rng.Float64() - 0.6} },
		func(s []float64, _ float64, rng *rand.Rand) (outputs, _ []float64) {
			s[0] += 0.02*math.Tanh(20*s[0]) - 0.05*s[0] + 0.01*rng.NormFloat64()
			return s, nil
		})
	if fit, err := LearnSDE(t.Context(), d, SDESettings{}); err != nil || math.IsNaN(fit.NetworkGain) {
		t.Errorf("no networks were tried; error %v", err)
	}
}

func TestDiffusionCoordinateAndNetworks(t *testing.T) {
	if lanes.Bits() == 0 {
		t.Skip("networks train slowly on one lane")
	}
	fit, err := LearnSDE(t.Context(), twoVariables(300), SDESettings{Coordinate: Diffusion, Form: Network})
	if err != nil {
		t.Fatal(err)
	}
	if fold := foldOf(&fit.SDE); fit.Form != Network || !(math.Abs(fold) < 0.01) {
		t.Errorf("the %s has its fold at %v, want 0", fit.Form, fold)
	}
}

// Plain Euler–Maruyama would give a rate of 0.33 and a noise of 0.083 here.
func TestLongLagIsUnbiased(t *testing.T) {
	const rate, sigma = 0.4, 0.1
	d := bursts(48, 500, []string{"x"}, func(*rand.Rand) []float64 { return []float64{0} },
		func(s []float64, p float64, rng *rand.Rand) (outputs, _ []float64) {
			s[0] = p + (s[0]-p)*math.Exp(-rate) + sigma*math.Sqrt(-math.Expm1(-2*rate)/(2*rate))*rng.NormFloat64()
			return s, nil
		})
	fit, err := LearnSDE(t.Context(), d, SDESettings{Form: Polynomial})
	if err != nil {
		t.Fatal(err)
	}
	if slope, noise := fit.SDE.Slope(-0.05, -0.05), fit.SDE.Sigma(-0.05, -0.05); math.Abs(slope+rate) > 0.025 || math.Abs(noise-sigma) > 0.003 {
		t.Errorf("slope %v and noise %v, want %v and %v", slope, noise, -rate, sigma)
	}
}

func TestReducedModelsFindTheFold(t *testing.T) {
	d := twoVariables(200)
	kinds := []ReducedSettings{{Kind: KindMap}, {Kind: KindField}, {Kind: KindField, Form: Network}}
	if lanes.Bits() == 0 { // the fields are slow on one lane
		kinds = kinds[:1]
	}
	for _, s := range kinds {
		fit, err := LearnReduced(t.Context(), d, s)
		if err != nil {
			t.Fatal(err)
		}
		m := &Model{Parameter: "p", Value: -0.1, Outputs: d.Outputs, Step: 1, Start: fit.StateNear(-0.3), Reduced: fit.Model}
		if m, err = Read(bytes.NewReader(m.Encode())); err != nil {
			t.Fatal(err)
		}
		diagram, err := continuation.OfModel(t.Context(), m, m.Describe().Setup(), "p", m.Range())
		if err != nil || len(diagram.Folds) != 1 || len(diagram.Others) > 0 || math.Abs(diagram.Folds[0].Parameter) > 0.01 {
			t.Errorf("%v: folds %v, other bifurcations %v, error %v", s, diagram.Folds, diagram.Others, err)
		}
		req := model.Request{Values: []float64{-0.16, 1}, Steps: 100, Outputs: []string{"sum"}, Vectors: []string{"density"}}
		run, err := m.Run(t.Context(), req)
		if err != nil || run.Outcome != model.OK {
			t.Fatalf("%v: outcome %s, error %v", s, run.Outcome, err)
		}
		if end, mass := run.Series[0][99], floats.Sum(run.Vectors[0][99])/12; math.Abs(end+0.4) > 0.02 || math.Abs(mass-1) > 1e-9 {
			t.Errorf("%v: settled at %v with mass %v, want −0.4 and 1", s, end, mass)
		}
		req.Values[0], req.Steps = 0.09, 500
		if run, _ := m.Run(t.Context(), req); run.Outcome != model.BeyondData {
			t.Errorf("%v: past the fold, the outcome is %s", s, run.Outcome)
		}
	}
}

func savedSDE() *Model {
	return &Model{
		Source: "test", Parameter: "p", Value: -0.05, Outputs: []string{"x"}, Step: 0.5, Start: []float64{-0.2},
		Exits: []model.Stop{{Output: "x", Level: 0.9}}, SDE: polynomialSDE(0.2, 0, 0, 1),
	}
}

func TestModelWaitsAsItsEquationDoes(t *testing.T) {
	m := savedSDE()
	req, times := m.Describe().Request(m.Describe().Setup(), []float64{-0.05, 0.5}, 0), []float64{}
	for req.Stop, req.Steps = m.Exits, 1e6; len(times) < 400; req.Seed++ {
		run, err := m.Run(t.Context(), req)
		if err != nil || run.Outcome != model.OK {
			t.Fatal(run.Outcome, err)
		}
		times = append(times, 0.5*float64(run.Steps))
	}
	if want, sd := m.SDE.Waiting(Passage{-0.05, -0.2, 0.9}); math.Abs(stat.Mean(times, nil)-want) > 4*sd/20 {
		t.Errorf("mean wait %v, want %v", stat.Mean(times, nil), want)
	}
	req.Stop = nil
	if run, _ := m.Run(t.Context(), req); run.Outcome != model.BeyondData {
		t.Errorf("without a stop, the outcome is %s", run.Outcome)
	}
	wall := req
	wall.Values, wall.Stop = []float64{-0.9, 0.5}, []model.Stop{{Output: "x", Level: -3, Below: true}}
	if run, _ := m.Run(t.Context(), wall); run.Outcome != model.BeyondData {
		t.Errorf("on the way to a threshold beyond the data, the outcome is %s", run.Outcome)
	}
	outside := req
	outside.Lift = &model.Coarse{Outputs: map[string]float64{"x": -30}}
	if _, err := m.Run(t.Context(), outside); err == nil {
		t.Error("a start beyond the data was accepted")
	}
	req.Values[0] = 1.5
	if _, err := m.Run(t.Context(), req); err == nil {
		t.Error("a parameter beyond the data was accepted")
	}
}

func TestReadRefusesDamage(t *testing.T) {
	good := string(savedSDE().Encode())
	for text, want := range map[string]string{
		"":                 "not a learnt model",
		`{"format": 1}`:    "not a learnt model",
		good[:len(good)/2]: "damaged",
		strings.Replace(good, `model":1`, `model":2`, 1):           "newer brink",
		strings.Replace(good, `"powers":[3,1]`, `"powers":[9]`, 1): "number of weights",
		strings.Replace(good, `"start":[-0.2]`, `"start":[]`, 1):   "one starting value",
		strings.Replace(good, `[-0.2]`, `[null]`, 1):               "is null",
		strings.Replace(good, `"output":"x"`, `"output":"y"`, 1):   "no output",
		strings.Replace(good, `"value":-0.05`, `"value":-5`, 1):    "within its range",
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want one that says %q", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(savedSDE().Encode())
	f.Fuzz(func(t *testing.T, text []byte) {
		if m, err := Read(bytes.NewReader(text)); err == nil {
			d := m.Describe()
			_, _ = m.Run(t.Context(), model.Request{Values: d.Setup().Values, Steps: 3, Outputs: d.OutputNames()[:1]}) // it must not panic
		}
	})
}

func TestTooFewData(t *testing.T) {
	few, flat := twoVariables(24), twoVariables(100)
	for i := range few.Paths {
		few.Paths[i].Group = 0
	}
	for _, p := range flat.Paths {
		copy(p.Outputs[0], slices.Repeat([]float64{1}, len(p.Time)))
	}
	for _, d := range []Data{few, flat, {Outputs: []string{"x"}}} {
		if _, err := LearnSDE(t.Context(), d, SDESettings{}); !errors.Is(err, ErrTooFewData) {
			t.Errorf("error %v", err)
		}
	}
}

func TestFastNoiseInAWellDoesNotMaskMomentum(t *testing.T) {
	c := Candidate{Memory: []Memory{{Autocorrelation: -0.1, Trend: -0.3, TrendError: 0.05}}}
	if c.Momentum() != 0 || math.Abs(c.PeakMomentum()-0.1) > 1e-12 {
		t.Errorf("momentum %v, and %v at its peak", c.Momentum(), c.PeakMomentum())
	}
}
