package analyse_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/brink/brink/analyse"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
)

// A stock that grows by x(1 − x) bears a harvest of up to 1/4, and beyond that it runs out.
func ExampleRun() {
	fishery := model.Func{
		Description: model.Description{
			Parameters: []model.Parameter{{Name: "harvest", Value: 0.2}},
			Outputs:    []model.Output{{Name: "stock"}},
			Steps:      400, BurnIn: 200,
		},
		Start: func(p []float64, rng *rand.Rand) func([]float64) {
			x := 0.8
			return func(out []float64) {
				x = max(0, x+0.5*(x*(1-x)-p[0])+0.003*rng.NormFloat64())
				out[0] = x
			}
		},
	}
	res, err := analyse.Run(context.Background(), runner.New(fishery, runner.Options{}), fishery.Setup(), analyse.Settings{Budget: 1000})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("a %s, at a harvest of %.2f\n", res.Boundary.Kind, res.Boundary.At)
	// Output: a jump, at a harvest of 0.25
}
