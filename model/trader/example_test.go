package trader_test

import (
	"context"
	"fmt"
	"log"

	"github.com/brink/brink/model/trader"
)

// A run above the tipping point, stopped when it tips.
func ExampleModel() {
	d := trader.Model{}.Describe()
	setup := d.Setup()
	if err := d.Set(&setup, "g", 60); err != nil {
		log.Fatal(err)
	}
	req := d.Request(setup, setup.Values, 0)
	req.Stop = d.Exits
	run, err := trader.Model{}.Run(context.Background(), req)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("tipped after", run.Steps, "steps")
	// Output: tipped after 27 steps
}
