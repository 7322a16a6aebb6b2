package manifold_test

import (
	"fmt"
	"log"
	"math"

	"github.com/brink/brink/manifold"
)

// A helix lies in three dimensions, and has one coordinate.
func ExampleDiffuse() {
	var points [][]float64
	for i := range 150 {
		t := float64(i) / 15
		points = append(points, []float64{math.Cos(t), math.Sin(t), t / 2})
	}
	m, err := manifold.Diffuse(points, manifold.Settings{Coordinates: 4})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(m.Parsimonious()), "coordinate")
	// Output: 1 coordinate
}
