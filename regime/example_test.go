package regime_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/brink/brink/model"
	"github.com/brink/brink/regime"
	"github.com/brink/brink/runner"
)

// A thermostat is off below a setting of 0.5 and on above it.
func ExampleFind() {
	m := model.Func{
		Description: model.Description{Parameters: []model.Parameter{{Name: "setting"}}, Outputs: []model.Output{{Name: "heat"}}, Steps: 200},
		Start: func(p []float64, rng *rand.Rand) func([]float64) {
			return func(out []float64) { out[0] = 1 + 9*math.Round(p[0]) + 0.1*rng.NormFloat64() }
		},
	}
	setup := m.Setup()
	reqs := make([]model.Request, 20)
	for i := range reqs {
		reqs[i] = m.Request(setup, []float64{float64(i) / 20}, i)
		reqs[i].KeepSeries = true
	}
	seen, err := runner.Map(context.Background(), runner.New(m, runner.Options{}), reqs, func(i int, run model.Run) regime.Observation {
		return regime.Observe(m.Description, setup, reqs[i], run)
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range regime.Find(m.Description, setup, seen).Label(seen, nil) {
		fmt.Println(r.Runs, "runs:", r.Description)
	}
	// Output:
	// 10 runs: heat near 1, steady
	// 10 runs: heat near 10, steady
}
