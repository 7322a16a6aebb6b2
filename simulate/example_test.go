package simulate_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/simulate"
)

// An autoregression with memory 0.75 has mean 1/(1 − 0.75) and standard deviation 1/√(1 − 0.75²).
func ExampleRun() {
	m := model.Func{
		Description: model.Description{
			Parameters: []model.Parameter{{Name: "memory", Value: 0.75}},
			Outputs:    []model.Output{{Name: "x"}},
			Steps:      10000, BurnIn: 100, Seeds: 8,
		},
		Start: func(p []float64, rng *rand.Rand) func([]float64) {
			x := 0.0
			return func(out []float64) {
				x = 1 + p[0]*x + rng.NormFloat64()
				out[0] = x
			}
		},
	}
	res, err := simulate.Run(context.Background(), runner.New(m, runner.Options{}), m.Setup())
	if err != nil {
		log.Fatal(err)
	}
	s := res.Summary[0]
	fmt.Printf("%d runs: mean %.1f, standard deviation %.1f\n", s.Runs, s.Mean, s.SD)
	// Output: 8 runs: mean 4.0, standard deviation 1.5
}
