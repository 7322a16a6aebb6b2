package boundary_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/brink/brink/boundary"
	"github.com/brink/brink/explore"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
)

// A double well loses its lower state when its tilt reaches 2/√27 = 0.385.
func ExampleFind() {
	well := model.Func{
		Description: model.Description{
			Parameters: []model.Parameter{{Name: "tilt", Value: 0.25}},
			Outputs:    []model.Output{{Name: "x"}},
			Steps:      600, BurnIn: 300,
		},
		Start: func(p []float64, rng *rand.Rand) func([]float64) {
			x := -1.0
			return func(out []float64) {
				x += 0.2*(p[0]+x-x*x*x) + 0.005*rng.NormFloat64()
				out[0] = x
			}
		},
	}
	ctx, r, setup := context.Background(), runner.New(well, runner.Options{}), well.Setup()
	box, err := space.NewBox(well.Description, setup.Values, space.Choice{})
	if err != nil {
		log.Fatal(err)
	}
	found, err := explore.Run(ctx, r, setup, explore.Settings{Budget: 60})
	if err != nil {
		log.Fatal(err)
	}
	b, err := boundary.Find(ctx, r, setup, boundary.Settings{Space: box, Regimes: found.Set, Home: []string{found.Home}, Parameter: "tilt"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("a %s near tilt = %.1f\n", b.Kind, b.At)
	// Output: a jump near tilt = 0.4
}
