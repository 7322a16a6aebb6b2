package behaviour_test

import (
	"fmt"
	"math"

	"github.com/brink/brink/behaviour"
)

func ExampleOf() {
	wave := make([]float64, 1000)
	for i := range wave {
		wave[i] = 3 + math.Sin(2*math.Pi*float64(i)/25)
	}
	p := behaviour.Of(wave)
	fmt.Printf("mean %.1f, standard deviation %.2f, period %.0f\n", p.Mean, p.SD, p.Period)
	// Output: mean 3.0, standard deviation 0.71, period 25
}
