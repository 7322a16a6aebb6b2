package check_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/brink/brink/check"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
)

func ExampleRun() {
	d := model.Description{
		Name: "noise", Steps: 200, Outputs: []model.Output{{Name: "x"}},
		Parameters: []model.Parameter{{Name: "level", Value: 5}, {Name: "forgotten", Value: 1}},
	}
	m := model.Func{Description: d, Start: func(values []float64, rng *rand.Rand) func([]float64) {
		return func(outputs []float64) { outputs[0] = values[0] + rng.NormFloat64() }
	}}
	setup := d.Setup()
	sp, err := space.New(d, setup.Values, space.Choice{})
	if err != nil {
		log.Fatal(err)
	}
	res, err := check.Run(context.Background(), runner.New(m, runner.Options{}), setup, sp.Axes)
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range res.Parameters {
		fmt.Println(p.Name, p.Response)
	}
	// Output:
	// level smooth
	// forgotten none
}
