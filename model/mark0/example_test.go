package mark0_test

import (
	"context"
	"fmt"
	"log"

	"github.com/brink/brink/model/mark0"
	"github.com/brink/brink/runner"
)

// Dear credit takes the economy out of full employment.
func Example() {
	r := runner.New(mark0.New(), runner.Options{})
	d := r.Describe()
	for _, rate := range []float64{0.01, 0.05} {
		s := d.Setup()
		for name, value := range map[string]float64{"firms": 500, "theta": 5, "rho_star": rate} {
			if err := d.Set(&s, name, value); err != nil {
				log.Fatal(err)
			}
		}
		req := d.Request(s, s.Values, 0)
		run, err := r.Run(context.Background(), req)
		if err != nil {
			log.Fatal(err)
		}
		record := d.Record(req, run)
		fmt.Printf("%s: unemployment %.1f\n", record.Regime, record.Mean["unemployment"])
	}
	// Output:
	// FE: unemployment 0.0
	// RU: unemployment 0.3
}
