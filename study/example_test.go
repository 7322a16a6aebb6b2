package study_test

import (
	"fmt"
	"log"

	"github.com/brink/brink/study"
)

// The result goes to external.Open, which gives a model for any analysis.
func ExampleRead() {
	spec, err := study.Read("testdata/smallest.toml", "")
	if err != nil {
		log.Fatal(err)
	}
	rate := spec.Description.Parameters[0]
	fmt.Println(spec.Command)
	fmt.Println(rate.Name, rate.Value, rate.Search)
	// Output:
	// [python3 sim.py {rate} {seed} {steps}]
	// rate 0.3 from 0.01 to 1
}
