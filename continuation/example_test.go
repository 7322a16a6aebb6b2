package continuation_test

import (
	"context"
	"fmt"
	"log"

	"github.com/brink/brink/continuation"
)

func ExampleTrace() {
	cusp := continuation.Problem{F: func(rate, u []float64, p float64) {
		rate[0] = p + 3*u[0] - u[0]*u[0]*u[0]
	}}
	branch, err := continuation.Trace(context.Background(), cusp, []float64{-2}, -3, continuation.Settings{Min: -3, Max: 3})
	if err != nil {
		log.Fatal(err)
	}
	for _, fold := range branch.Bifurcations(continuation.Fold) {
		fmt.Printf("fold at p = %.6f, u = %.6f\n", fold.Parameter, fold.State[0])
	}
	// Output:
	// fold at p = 2.000000, u = -1.000000
	// fold at p = -2.000000, u = 1.000000
}
