package explore_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/brink/brink/explore"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
)

// The logistic map settles on a point for r below 3, and alternates above it.
func ExampleRun() {
	logistic := model.Func{
		Description: model.Description{
			Name:       "logistic",
			Parameters: []model.Parameter{{Name: "r", Value: 2.8, Search: model.Between(2.5, 3.4)}},
			Outputs:    []model.Output{{Name: "x"}},
			Steps:      1000, BurnIn: 500,
		},
		Start: func(p []float64, rng *rand.Rand) func([]float64) {
			x := 0.5
			return func(out []float64) {
				x = p[0]*x*(1-x) + 0.002*rng.NormFloat64()
				out[0] = x
			}
		},
	}
	res, err := explore.Run(context.Background(), runner.New(logistic, runner.Options{}), logistic.Setup(), explore.Settings{Method: explore.Sobol, Budget: 32})
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range res.Regimes {
		fmt.Println(r.Description)
	}
	// Output:
	// x near 0.63, steady
	// x near 0.66, large cycles, period about 2
	// x near 0.66, small cycles, period about 2
}
