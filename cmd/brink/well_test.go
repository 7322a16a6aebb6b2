//go:build linux

package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"sync/atomic"

	"github.com/brink/brink/model"
)

// well is a noisy double well that costs next to nothing, with any number of
// parameters and outputs. Its lower state folds at p0 = 1.47.
type well struct {
	description model.Description
	steps       atomic.Int64 // made so far
}

const wellName = "well-%d-%d-%d" // parameters, outputs and steps

func newWell(s size) *well {
	d := model.Description{
		Name: fmt.Sprintf(wellName, s.parameters, s.outputs, s.steps), Steps: s.steps, BurnIn: s.steps / 5,
		Restarts: true, Lifts: []string{"y0"}, Exits: []model.Stop{{Output: "y0", Level: 0.5}},
	}
	for i := range s.parameters {
		d.Parameters = append(d.Parameters, model.Parameter{Name: fmt.Sprint("p", i), Value: 1, Search: model.Between(0.5, 2)})
	}
	for k := range s.outputs {
		d.Outputs = append(d.Outputs, model.Output{Name: fmt.Sprint("y", k)})
	}
	return &well{description: d}
}

func (w *well) Describe() model.Description { return w.description }

func (w *well) Run(_ context.Context, req model.Request) (model.Run, error) {
	rec, err := model.NewRecorder(w.description, req)
	if err != nil {
		return model.Run{}, err
	}
	x, tilt := -1.0, 0.0
	if req.Start != nil {
		x = math.Float64frombits(binary.LittleEndian.Uint64(req.Start))
	}
	if req.Lift != nil {
		x = req.Lift.Outputs["y0"]
	}
	for i, v := range req.Values {
		tilt += math.Log(v) / float64(i+1)
	}
	source := rand.NewPCG(req.Seed, 1)
	noise := func() float64 { return float64(int64(source.Uint64())) / (1 << 63) }
	y := make([]float64, len(w.description.Outputs))
	for more := true; more; more = rec.Add(y) {
		x += 0.1*(tilt+x-x*x*x) + 0.05*noise()
		y[0] = x
		for k := 1; k < len(y); k++ {
			y[k] = x + 0.1*(req.Values[k%len(req.Values)]+noise())
		}
	}
	run := rec.Run()
	if req.KeepState {
		run.State = binary.LittleEndian.AppendUint64(nil, math.Float64bits(x))
	}
	w.steps.Add(int64(run.Steps))
	return run, nil
}
