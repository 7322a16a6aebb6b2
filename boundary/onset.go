package boundary

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

const (
	onsetPoints = 16
	onsetFit    = 4    // runs on the line that is fitted
	straight    = 0.98 // the least R² of that line
)

// findOnset estimates where cycles begin to sustain themselves. Noise rings a system
// before that, and so brings the boundary forward. Past a supercritical Hopf point or
// a period doubling the variance grows in proportion to the distance, so the onset is
// where a line through the first large variances meets zero.
func (s *search) findOnset(ctx context.Context, z zone, res *Result) error {
	if res.Onset = math.NaN(); res.Kind != CyclesStart || s.left() < onsetPoints {
		return nil
	}
	end := min(s.line.reach(1), z.last+2*max(z.at, leastReach))
	made, err := s.probe(ctx, floats.Span(make([]float64, onsetPoints), z.last, max(end, z.last))...)
	if err != nil {
		return err
	}
	k := slices.Index(s.setup.Outputs, res.Output)
	var distances, variances []float64
	for _, p := range made {
		if p.Profiles == nil || len(distances) == onsetFit {
			break
		}
		if profile := p.Profiles[k]; profile.Rhythm > someRhythm && profile.SD > 2*cycleGrowth*res.Before.SD {
			distances, variances = append(distances, p.distance), append(variances, profile.SD*profile.SD)
		}
	}
	if len(distances) < onsetFit {
		return nil
	}
	intercept, slope := stat.LinearRegression(distances, variances, nil, false)
	onset := -intercept / slope
	if slope > 0 && stat.RSquared(distances, variances, nil, intercept, slope) > straight && math.Abs(onset-z.at) < distances[0]-z.first {
		res.Onset = s.line.Reading(onset)
	}
	return nil
}
