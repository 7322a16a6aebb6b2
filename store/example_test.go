package store_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"

	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/simulate"
	"github.com/brink/brink/store"
)

// The second study reuses the runs of the first.
func Example() {
	root, err := os.MkdirTemp("", "runs")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(root)

	// External says that every run is worth keeping, however quick.
	d := model.Description{Name: "noise", Version: "1", External: true, Steps: 100, Outputs: []model.Output{{Name: "x"}}}
	m := model.Func{Description: d, Start: func(_ []float64, rng *rand.Rand) func([]float64) {
		return func(outputs []float64) { outputs[0] = rng.NormFloat64() }
	}}
	for _, seeds := range []int{3, 5} {
		runs, err := store.Open(root, d, store.Options{})
		if err != nil {
			log.Fatal(err)
		}
		r, setup := runner.New(m, runner.Options{Store: runs}), d.Setup()
		setup.Seeds = seeds
		if _, err := simulate.Run(context.Background(), r, setup); err != nil {
			log.Fatal(err)
		}
		fmt.Println(r.StoreUse().Reused, "of", r.Done(), "runs reused;", runs.Close())
	}
	// Output:
	// 0 of 3 runs reused; <nil>
	// 3 of 5 runs reused; <nil>
}
