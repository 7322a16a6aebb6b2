package dsge_test

import (
	"context"
	"fmt"
	"log"

	"github.com/brink/brink/model/dsge"
)

func ExampleLoad() {
	m, err := dsge.Load("testdata/growth.mod", dsge.Options{Set: map[string]float64{"rate": 0}})
	if err != nil {
		log.Fatal(err)
	}
	s, err := m.Solve(context.Background(), m.Describe().Setup().Values, 3)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: beta = %v, k = %.4f, response %.4f\n", s.Outcome, s.Parameters["beta"], s.SteadyState[0], s.Responses["e"]["k"])
	// Output: ok: beta = 1, k = 0.1791, response [0.1791 0.1970 0.1737]
}
