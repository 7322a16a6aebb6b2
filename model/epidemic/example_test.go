package epidemic_test

import (
	"context"
	"fmt"
	"log"

	"github.com/brink/brink/model/epidemic"
)

// A run above the tipping point, stopped when it tips.
func ExampleModel() {
	d := epidemic.Model{}.Describe()
	setup := d.Setup()
	if err := d.Set(&setup, "lambda", 0.35); err != nil {
		log.Fatal(err)
	}
	req := d.Request(setup, setup.Values, 0)
	req.Stop = d.Exits
	run, err := epidemic.Model{}.Run(context.Background(), req)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("tipped after", run.Steps, "steps")
	// Output: tipped after 52 steps
}
