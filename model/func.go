package model

import (
	"context"
	"math/rand/v2"
	"slices"
)

// Func makes a model of a Go function.
type Func struct {
	Description
	// Start begins a run at the given parameter values. The function it returns
	// advances one step and writes every output, in the description's order.
	// All randomness must come from rng.
	Start func(values []float64, rng *rand.Rand) (step func(outputs []float64))
}

// Describe implements [Model].
func (f Func) Describe() Description { return f.Description }

// Run implements [Model].
func (f Func) Run(ctx context.Context, req Request) (Run, error) {
	rec, err := NewRecorder(f.Description, req)
	if err != nil {
		return Run{}, err
	}
	step := f.Start(slices.Clone(req.Values), rand.New(rand.NewPCG(req.Seed, 0x6272696e6b)))
	outputs := make([]float64, len(f.Outputs))
	for more := true; more; more = rec.Add(outputs) {
		if err := ctx.Err(); err != nil {
			return Run{}, err
		}
		step(outputs)
	}
	return rec.Run(), nil
}
