package tipping_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/surrogate"
	"github.com/brink/brink/tipping"
)

// A double well loses its lower state at p = 2/√27 = 0.385.
func ExampleRun() {
	well := model.Func{
		Description: model.Description{
			Name: "well", Steps: 1000,
			Parameters: []model.Parameter{{Name: "p"}},
			Outputs:    []model.Output{{Name: "x"}},
		},
		Start: func(values []float64, rng *rand.Rand) func([]float64) {
			x := -1.0
			return func(outputs []float64) {
				x += 0.1*(values[0]+x-x*x*x) + 0.03*rng.NormFloat64()
				outputs[0] = x
			}
		},
	}
	settings := tipping.Settings{Parameter: "p", Range: model.Between(0, 1), Budget: 40}
	settings.Fit.Form = surrogate.Polynomial // or leave it to choose
	res, err := tipping.Run(context.Background(), runner.New(well, runner.Options{}), well.Setup(), settings)
	if err != nil {
		log.Fatal(err)
	}
	for _, fold := range res.Folds {
		fmt.Printf("a fold near p = %.1f\n", fold.Parameter)
	}
	// Output: a fold near p = 0.4
}
