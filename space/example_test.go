package space_test

import (
	"fmt"
	"log"
	"math"

	"github.com/brink/brink/model"
	"github.com/brink/brink/space"
)

// A positive parameter moves by factors, and one at zero by shares of its range.
func ExampleSpace_Move() {
	d := model.Description{Parameters: []model.Parameter{{Name: "rate", Value: 2}, {Name: "tax", Range: model.Between(0, 0.5)}}}
	values := d.Setup().Values
	s, err := space.New(d, values, space.Choice{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", s.Move(values, []float64{1, 0}, math.Ln10))
	fmt.Printf("%.2f\n", s.Move(values, []float64{0, 1}, 0.2))
	// Output:
	// [20.00 0.00]
	// [2.00 0.10]
}
