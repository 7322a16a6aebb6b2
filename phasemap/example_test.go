package phasemap_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/brink/brink/model"
	"github.com/brink/brink/phasemap"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
)

// A population dies out where deaths outrun births.
func ExampleMake() {
	rates := model.Between(0.1, 1)
	population := model.Func{
		Description: model.Description{
			Parameters: []model.Parameter{{Name: "birth", Value: 0.5, Search: rates}, {Name: "death", Value: 0.2, Search: rates}},
			Outputs:    []model.Output{{Name: "size"}},
			Rules: []model.Rule{
				{Name: "extinct", When: []model.Condition{{Statistic: model.Mean, Output: "size", In: model.Below(0.01)}}},
				{Name: "alive"},
			},
			Steps: 400, BurnIn: 300, Deterministic: true,
		},
		Start: func(p []float64, _ *rand.Rand) func([]float64) {
			size := 0.1
			return func(out []float64) {
				size += p[0]*size*(1-size) - p[1]*size
				out[0] = size
			}
		},
	}
	setup := population.Setup()
	box, err := space.NewBox(population.Description, setup.Values, space.Choice{})
	if err != nil {
		log.Fatal(err)
	}
	plane, err := phasemap.Across(box, setup.Values)
	if err != nil {
		log.Fatal(err)
	}
	res, err := phasemap.Make(context.Background(), runner.New(population, runner.Options{}), setup, plane, phasemap.Settings{Budget: 100})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.At(0.5, 0.4), res.At(0.4, 0.5))
	// Output: alive extinct
}
