package explore

import (
	"math"
	"testing"

	"github.com/brink/brink/behaviour"
	"github.com/brink/brink/regime"
)

func TestManyExplosionsLeaveTheOtherRunsApart(t *testing.T) {
	var runs []regime.Observation
	for i := range 20 {
		y := make([]float64, 300)
		for step := range y {
			if y[step] = float64(i) + math.Sin(float64(step))/10; i >= 8 {
				y[step] = math.Exp(float64(i*step) / 100)
			}
		}
		runs = append(runs, regime.Observation{Profiles: []behaviour.Profile{behaviour.Of(y)}})
	}
	_, columns := traits(runs)
	if levels := columns[0]; levels[7]-levels[0] < 0.3 || levels[8] != levels[19] {
		t.Errorf("the levels are %.2g", levels)
	}
}
