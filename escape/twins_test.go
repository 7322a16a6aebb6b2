package escape

import (
	"context"
	"encoding/binary"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/brink/brink/model"
)

// drawn is a double well whose tilt each run draws at its start, from the ordinary seed.
type drawn struct{ spread float64 }

func (drawn) Describe() model.Description {
	return model.Description{
		Name: "drawn", Outputs: []model.Output{{Name: "x"}}, Exits: []model.Stop{{Output: "x", Level: 0.5}},
		Steps: 1000, BurnIn: 200, Restarts: true,
	}
}

func (m drawn) Run(_ context.Context, req model.Request) (model.Run, error) {
	rec, err := model.NewRecorder(m.Describe(), req)
	if err != nil {
		return model.Run{}, err
	}
	rng := rand.New(rand.NewPCG(req.Seed, 1))
	state := []float64{-1, 0.15 + m.spread*(2*rng.Float64()-1)}
	if req.Start != nil {
		if _, err := binary.Decode(req.Start, binary.LittleEndian, state); err != nil {
			return model.Run{}, err
		}
	}
	for more := true; more; more = rec.Add(state) {
		x, tilt := state[0], state[1]
		state[0] += 0.1*(tilt+x-x*x*x) + 0.054*rng.NormFloat64()
	}
	run := rec.Run()
	run.State, err = binary.Append(nil, binary.LittleEndian, state)
	return run, err
}

func TestForwardFluxDoesNotAverageTheRatesOfUnlikeSystems(t *testing.T) {
	if e := measure(t, drawn{}, 0, 0, Settings{}); !e.Resolved || e.Method != ForwardFlux {
		t.Errorf("like systems, by %s: %s", e.Method, e.Why)
	}
	if e := measure(t, drawn{0.03}, 0, 0, Settings{}); e.Resolved || !strings.Contains(e.Why, "system of its own") || e.Low < 5e4 {
		t.Errorf("unlike systems: mean %.0f, at least %.0f; %s", e.Mean, e.Low, e.Why)
	}
}
