package runner_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
)

func ExampleMap() {
	d := model.Description{
		Name: "logistic", Steps: 200, BurnIn: 100,
		Parameters: []model.Parameter{{Name: "growth", Value: 2}}, Outputs: []model.Output{{Name: "x"}},
	}
	m := model.Func{Description: d, Start: func(values []float64, rng *rand.Rand) func([]float64) {
		x := rng.Float64()
		return func(outputs []float64) {
			x *= values[0] * (1 - x)
			outputs[0] = x
		}
	}}
	var reqs []model.Request
	for _, growth := range []float64{2, 2.5, 5} {
		reqs = append(reqs, d.Request(d.Setup(), []float64{growth}, 0))
	}
	lines, err := runner.Map(context.Background(), runner.New(m, runner.Options{}), reqs, func(_ int, run model.Run) string {
		return fmt.Sprintf("%s %.2f;", run.Outcome, run.Mean)
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(lines)
	// Output: [ok [0.50]; ok [0.60]; not finite [];]
}
