package sloppy

import (
	"context"
	"math"
	"slices"

	"github.com/brink/brink/internal/wander"
)

// findWandering lists the outputs that have no steady state. A doubt takes more
// runs at the point, if there are enough to spare.
func (s *survey) findWandering(ctx context.Context, spare int) error {
	var runs []wander.Run
	for _, c := range s.centres {
		runs = append(runs, c.trace)
	}
	var doubt bool
	s.wandering, doubt = wander.Among(s.setup.Outputs, runs)
	more := min(wander.Runs-len(s.centres), spare)
	if !doubt || more <= 0 {
		return nil
	}
	if err := s.runCentres(ctx, len(s.centres)+more); err != nil {
		return err
	}
	return s.findWandering(ctx, 0)
}

// allWander reports whether some output wanders, and every other stays at 0.
func (s *survey) allWander() bool {
	for k, p := range s.stars[0].centre {
		if !slices.Contains(s.wandering, s.setup.Outputs[k]) && (p.Mean != 0 || p.SD != 0) {
			return false
		}
	}
	return s.wandering != nil
}

// drifting lists the outputs in the metric whose change over a run is mostly one trend that seeds share.
func (s *survey) drifting(m metric) (outputs []string) {
	const mostly, least = 2.5, 0.05 // a straight line rises by √12 times its spread
	for _, f := range m.features {
		var trend, spread float64
		for _, st := range s.stars {
			trend, spread = trend+st.centre[f.output].Trend, spread+st.centre[f.output].SD
		}
		if f.Name == "trend" && math.Abs(trend) > max(mostly*spread, least*f.Scale*float64(len(s.stars))) {
			outputs = append(outputs, f.Output)
		}
	}
	return outputs
}
