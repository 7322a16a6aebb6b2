package surrogate_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/brink/brink/surrogate"
)

// Ten noisy paths that relax towards 2.
func ExampleLearnSDE() {
	rng, data := rand.New(rand.NewPCG(1, 1)), surrogate.Data{Outputs: []string{"x"}}
	for group := range 10 {
		path, x := surrogate.Path{Group: group, Outputs: make([][]float64, 1)}, 2.0
		for t := range 500 {
			x += 0.1*(2-x) + 0.03*rng.NormFloat64()
			path.Time, path.Outputs[0] = append(path.Time, float64(t)), append(path.Outputs[0], x)
		}
		data.Paths = append(data.Paths, path)
	}
	fit, err := surrogate.LearnSDE(context.Background(), data, surrogate.SDESettings{Form: surrogate.Polynomial})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("steady at %.1f, with noise %.2f\n", fit.SDE.Steady(0)[0].Z, fit.SDE.Sigma(2, 0))
	// Output: steady at 2.0, with noise 0.03
}
