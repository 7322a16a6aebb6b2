package external_test

import (
	"context"
	"log"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/brink/brink/model"
	"github.com/brink/brink/model/external"
)

// A Go model becomes a worker by serving its standard streams.
func ExampleServe() {
	growth := model.Func{
		Description: model.Description{
			Name: "growth", Steps: 3,
			Parameters: []model.Parameter{{Name: "rate", Value: 2}},
			Outputs:    []model.Output{{Name: "size"}},
		},
		Start: func(values []float64, _ *rand.Rand) func([]float64) {
			size := 1.0
			return func(outputs []float64) {
				size *= values[0]
				outputs[0] = size
			}
		},
	}
	requests := strings.NewReader(`{"id": 1, "parameters": {"rate": 3}}`)
	if err := external.Serve(context.Background(), growth, requests, os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"protocol":1,"name":"growth","parameters":[{"name":"rate","value":2}],"outputs":[{"name":"size"}],"steps":3,"burn_in":0,"wide_seeds":true}
	// {"id":1,"outcome":"ok","steps":3,"series":{"size":[3,9,27]}}
}
