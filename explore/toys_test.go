package explore_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/explore"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
)

// toy is a small model with known regimes, driven by two controls.
type toy struct {
	name    string
	regimes int
	start   func(a, b float64, rng *rand.Rand) (step func() float64)
	truth   func(a, b float64) string // "" too near a boundary for a short run to tell
}

// The controls are about standard normal over the box. In each toy, one regime
// fills well under 1% of it.
var toys = []toy{
	{"hopf", 2, // cycles only in a far tail
		func(a, b float64, rng *rand.Rand) func() float64 {
			mu, turn := 0.1*(a-2.7), 0.3*math.Exp(0.2*b)
			x, y := 0.1, 0.0
			return func() float64 {
				grow := math.Exp(mu - 0.2*(x*x+y*y))
				sin, cos := math.Sincos(turn)
				x, y = grow*(cos*x-sin*y)+0.01*rng.NormFloat64(), grow*(sin*x+cos*y)+0.01*rng.NormFloat64()
				return x
			}
		},
		func(a, _ float64) string { return pick(a, 2.6, "point", 2.8, "cycle") }},
	{"double well", 3, // it hops between wells only in a thin sheet through the box
		func(a, b float64, rng *rand.Rand) func() float64 {
			tilt, noise, x := 4*(a-1), 0.7*math.Exp(0.05*b), 0.0
			return func() float64 {
				for range 5 {
					x += 0.05*(x-x*x*x+math.Tanh(tilt)) + noise*math.Sqrt(0.05)*rng.NormFloat64()
				}
				return x
			}
		},
		func(a, _ float64) string {
			if math.Abs(a-1) < 0.012 {
				return "hopping"
			}
			return pick(a, 0.9, "left", 1.1, "right")
		}},
	{"logistic", 3, // chaos only where both controls are high
		func(a, b float64, rng *rand.Rand) func() float64 {
			r, x := logisticRate(a, b), 0.3
			return func() float64 { x = min(max(r*x*(1-x)+0.001*rng.NormFloat64(), 0.001), 0.999); return x }
		},
		func(a, b float64) string {
			r := logisticRate(a, b)
			if r > 3.05 && r < 3.44 {
				return "period two"
			}
			return pick(r, 2.95, "point", 3.68, "chaos")
		}},
}

func logisticRate(a, b float64) float64 { return min(max(2.9+0.5*min(a, b), 1.5), 3.99) }

func pick(x, below float64, low string, above float64, high string) string {
	switch {
	case x < below:
		return low
	case x > above:
		return high
	}
	return ""
}

// hidden spreads a toy's two controls over many parameters by a random rotation.
func (t toy) hidden(parameters int, seed uint64) (model.Model, func(values []float64) string) {
	rng := rand.New(rand.NewPCG(seed, 9))
	u, v := make([]float64, parameters), make([]float64, parameters)
	d := model.Description{Name: t.name, Outputs: []model.Output{{Name: "x"}}, Steps: 600, BurnIn: 200}
	for j := range u {
		u[j], v[j] = rng.NormFloat64(), rng.NormFloat64()
		d.Parameters = append(d.Parameters, model.Parameter{Name: fmt.Sprint("p", j), Value: 1})
	}
	floats.AddScaled(v, -floats.Dot(u, v)/floats.Dot(u, u), u)
	for _, w := range [][]float64{u, v} {
		floats.Scale(math.Sqrt(3)/floats.Norm(w, 2), w)
	}
	controls := func(values []float64) (a, b float64) {
		for j, value := range values {
			a, b = a+u[j]*math.Log(value), b+v[j]*math.Log(value)
		}
		return a, b
	}
	m := model.Func{Description: d, Start: func(values []float64, rng *rand.Rand) func([]float64) {
		a, b := controls(values)
		step := t.start(a, b, rng)
		return func(out []float64) { out[0] = step() }
	}}
	return m, func(values []float64) string { return t.truth(controls(values)) }
}

// watched is a model that ends the search once it has shown enough regimes.
type watched struct {
	model.Model
	label  func(model.Request, model.Run) string
	wanted int
	seen   []string
	runs   int
}

var errAllSeen = fmt.Errorf("every regime was seen")

func (w *watched) Run(ctx context.Context, req model.Request) (model.Run, error) {
	run, err := w.Model.Run(ctx, req)
	w.runs++
	if name := w.label(req, run); name != "" && !slices.Contains(w.seen, name) {
		w.seen = append(w.seen, name)
	}
	if len(w.seen) == w.wanted {
		return run, errAllSeen
	}
	return run, err
}

// runsUntilAll counts the runs until every regime is seen, or gives the budget plus one.
func runsUntilAll(w watched, setup model.Setup, settings explore.Settings) int {
	_, err := explore.Run(context.Background(), runner.New(&w, runner.Options{Jobs: 1}), setup, settings)
	switch err {
	case errAllSeen:
		return w.runs
	case nil:
		return max(w.runs, settings.Budget) + 1
	}
	panic(err)
}

func (t toy) runsUntilAll(parameters int, seed uint64, settings explore.Settings) int {
	m, truth := t.hidden(parameters, seed)
	setup := m.Describe().Setup()
	setup.Seed = seed
	return runsUntilAll(watched{Model: m, wanted: t.regimes, label: func(req model.Request, _ model.Run) string { return truth(req.Values) }}, setup, settings)
}

func median(counts []int) int { return slices.Sorted(slices.Values(counts))[len(counts)/2] }
