package sloppy_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/sloppy"
	"github.com/brink/brink/space"
)

// A noisy reading of kinetic energy knows mass and speed only as one product.
func ExampleBehaviour() {
	energy := model.Func{
		Description: model.Description{
			Parameters: []model.Parameter{{Name: "mass", Value: 2}, {Name: "speed", Value: 3}, {Name: "colour", Value: 1}},
			Outputs:    []model.Output{{Name: "energy"}},
			Steps:      200,
		},
		Start: func(p []float64, rng *rand.Rand) func([]float64) {
			return func(out []float64) { out[0] = p[0]*p[1]*p[1]/2 + rng.NormFloat64() }
		},
	}
	ctx, r, setup := context.Background(), runner.New(energy, runner.Options{}), energy.Setup()
	sp, err := space.New(energy.Description, setup.Values, space.Choice{})
	if err != nil {
		log.Fatal(err)
	}
	res, err := sloppy.Behaviour(ctx, r, setup, sp, sloppy.BehaviourSettings{})
	if err != nil {
		log.Fatal(err)
	}
	if err := res.Reduce(ctx, r, sp, sloppy.ReduceSettings{}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Resolved, res.Reduction.Combinations[0].Formula, res.Reduction.Fixed, res.Reduction.Confirmed)
	// Output: 1 mass·speed² [colour] true
}
