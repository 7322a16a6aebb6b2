package tipping

import (
	"context"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/surrogate"
)

// toy is an SDE in x, with an optional second variable that it may or may not report.
// A step is 0.1 time units.
type toy struct {
	start       [2]float64
	drift       func(s [2]float64, p float64) [2]float64
	noise       func(x float64) float64
	hiddenNoise float64 // on the second variable
	// blur, if set, is how much of the second variable the output x takes in.
	blur            func(x float64) float64
	reportsBoth     bool
	restarts, lifts bool
}

const toyStep = 0.1

func (m toy) Describe() model.Description {
	d := model.Description{
		Name: "toy", Steps: 1000, BurnIn: 50, TimeStep: "dt", Restarts: m.restarts,
		Parameters: []model.Parameter{{Name: "p"}, {Name: "dt", Value: toyStep}},
		Outputs:    []model.Output{{Name: "x"}},
	}
	if m.reportsBoth {
		d.Outputs = append(d.Outputs, model.Output{Name: "fast"})
	}
	if m.lifts {
		d.Lifts = []string{"x"}
	}
	return d
}

// Run takes Heun steps, whose error is far below what the tests resolve.
func (m toy) Run(_ context.Context, req model.Request) (model.Run, error) {
	rec, err := model.NewRecorder(m.Describe(), req)
	if err != nil {
		return model.Run{}, err
	}
	s, rng, p := m.start, rand.New(rand.NewPCG(req.Seed, 1)), req.Values[0]
	if req.Lift != nil {
		s[0] = req.Lift.Outputs["x"]
	} else if req.Start != nil {
		if _, err := binary.Decode(req.Start, binary.LittleEndian, s[:]); err != nil {
			return model.Run{}, err
		}
	}
	const parts, dt = 4, toyStep / 4
	seen := func() []float64 {
		if m.blur == nil {
			return s[:1]
		}
		return []float64{s[0] + m.blur(s[0])*s[1], s[1]}[:len(req.Outputs)]
	}
	for more := true; more && math.Abs(s[0]) < 5; more = rec.Add(seen()) {
		for range parts {
			kick, first := m.noise(s[0])*math.Sqrt(dt)*rng.NormFloat64(), m.drift(s, p)
			second := m.drift([2]float64{s[0] + dt*first[0] + kick, s[1] + dt*first[1]}, p)
			s = [2]float64{s[0] + dt*(first[0]+second[0])/2 + kick, s[1] + dt*(first[1]+second[1])/2}
			if m.hiddenNoise > 0 {
				s[1] += m.hiddenNoise * math.Sqrt(dt) * rng.NormFloat64()
			}
		}
	}
	run := rec.Run()
	if !(math.Abs(s[0]) < 5) {
		run.Outcome = "runaway"
	}
	if req.KeepState {
		run.State, err = binary.Append(nil, binary.LittleEndian, s[:])
	}
	return run, err
}

func scalar(start, noise float64, drift func(x, p float64) float64) toy {
	return toy{
		start: [2]float64{start}, restarts: true, noise: func(float64) float64 { return noise },
		drift: func(s [2]float64, p float64) [2]float64 { return [2]float64{drift(s[0], p)} },
	}
}

// exactWait is the textbook double integral, from start to exit with a wall far behind.
func (m toy) exactWait(p, start, exit float64) (mean float64) {
	const cells = 40_000
	wall := start - math.Copysign(1, exit-start)
	dx := (exit - wall) / cells
	var phi, inner float64
	for i := range cells {
		x := wall + (float64(i)+0.5)*dx
		variance := m.noise(x) * m.noise(x)
		rise := 2 * m.drift([2]float64{x}, p)[0] / variance * dx
		mass := 2 * math.Exp(phi+rise/2) / variance * dx
		if (x-start)*dx > 0 {
			mean += math.Exp(-phi-rise/2) * (inner + mass/2) * dx
		}
		phi, inner = phi+rise, inner+mass
	}
	return mean
}

// known is a toy with its exact fold.
type known struct {
	name string
	toy
	over     model.Range
	fold, at float64
}

// blurred is a saddle-node seen through a fast variable, whose share of the output changes
// sign on the way to the barrier. That is 12 times the noise.
func blurred(name string, reportsBoth bool) known {
	m := scalar(-1, 0.1, nil)
	m.hiddenNoise, m.reportsBoth, m.blur = 0.3, reportsBoth, func(x float64) float64 { return 0.15 + math.Tanh(x) }
	m.drift = func(s [2]float64, p float64) [2]float64 { return [2]float64{p + s[0]*s[0], -8 * s[1]} }
	return known{name, m, model.Between(-1, 0.5), 0, -0.127}
}

func knownCases() []known {
	saddle := scalar(-1, 0.1, func(x, p float64) float64 { return p + x*x })
	cusp := scalar(1, 0.15, func(x, p float64) float64 { return p + x - x*x*x })
	// Logistic growth under grazing, scaled so that x stays below 5, with noise that grows with x.
	grazing := scalar(2, 0, func(x, p float64) float64 { return x*(1-x/2.5) - p*4*x*x/(1+16*x*x) })
	grazing.noise = func(x float64) float64 { return 0.02 + 0.03*math.Abs(x) }
	plain, lifted := saddle, saddle
	plain.restarts, lifted.restarts, lifted.lifts = false, false, true
	return []known{
		{"saddle-node", saddle, model.Between(-1, 0.5), 0, -0.07},
		{"cusp, falling", cusp, model.Between(-1, 0.3), -2 / math.Sqrt(27), -0.27},
		{"grazing", grazing, model.Between(1, 3.5), 2.604365, 2.53},
		{"no restarts", plain, model.Between(-1, 0.5), 0, -0.05},
		{"lifting only", lifted, model.Between(-1, 0.5), 0, -0.07},
	}
}

func (k known) run(t *testing.T, seed uint64, budget, jobs int, form surrogate.Form) *Result {
	t.Helper()
	setup := k.Describe().Setup()
	setup.Seed = seed
	res, err := Run(t.Context(), runner.New(k.toy, runner.Options{Jobs: jobs}), setup, Settings{Parameter: "p", Range: k.over, At: []float64{k.at}, Budget: budget, Fit: surrogate.SDESettings{Form: form}})
	if err != nil {
		t.Fatal(err)
	}
	return res
}

// trueWait is the exact value of the result's waiting time, from the true stable state.
func (k known) trueWait(res *Result) float64 {
	e := res.Escapes[0]
	x := e.Start.Outputs["x"]
	for range 5000 {
		x += 0.05 * k.drift([2]float64{x}, k.at)[0]
	}
	return k.exactWait(k.at, x, e.Thresholds[0].Level)
}

func stableCount(res *Result) int {
	return len(slices.DeleteFunc(slices.Clone(res.States), func(s State) bool { return !s.Stable }))
}
