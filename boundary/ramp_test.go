package boundary

import (
	"testing"

	"github.com/brink/brink/behaviour"
	"github.com/brink/brink/model"
)

func TestARampBackThatCollapsesDoesNotHideHysteresis(t *testing.T) {
	at := func(distance float64, regime string, mean float64) sample {
		p := sample{distance: distance}
		p.Regime, p.Outcome, p.Profiles = regime, model.OK, []behaviour.Profile{{Mean: mean, SD: 0.01}}
		return p
	}
	collapsed := sample{distance: 2}
	collapsed.Outcome = model.Collapse
	out, away, home := []sample{at(1, "A", 0), at(2, "B", 1)}, []sample{at(2, "B", 1), at(1, "B", 1)}, []sample{at(2, "B", 1), at(1, "A", 0)}
	s := search{Settings: Settings{Home: []string{"A"}}}
	for i, c := range []struct {
		first, second []sample
		want          bool
	}{{away, away, true}, {away, []sample{collapsed}, true}, {away, home, false}, {[]sample{collapsed}, []sample{collapsed}, false}} {
		if got := s.bistable([][]sample{out, out, c.first, c.second}, 1, 0); got != c.want {
			t.Errorf("case %d: got %v", i, got)
		}
	}
}
