package report

import (
	"math"
	"testing"

	"github.com/brink/brink/simulate"
)

func TestAnOffsetDoesNotHideTheMean(t *testing.T) {
	for want, s := range map[string]simulate.Summary{
		"1000000.479": {Mean: 1000000.47891, SD: 0.006},
		"0.4789":      {Mean: 0.47891, SD: 0.06},
		"0.3333":      {Mean: 1.0 / 3},
		"0":           {SD: 1},
		"n/a":         {Mean: math.NaN(), SD: math.NaN()},
	} {
		if got := meanOf(s, 4); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
