package escape

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/internal/stats"
)

// usualVariance is the relative variance of a repeat's rate in one system. The states
// that trials start from, and the flux, add to that of the trials.
const usualVariance = 1.4 * repeatVariance

func (t tally) rate() float64 { return t.reached[len(t.reached)-1] / max(t.duration, 1) }

// startsDiffer reports whether the rate of escape on the likeliest side depends on
// what a run draws at its start, such as its agents' traits. That would shorten the
// estimate by about the rate's relative variance between starts.
//
// If the repeats scatter enough for that to matter beside the estimate's relative
// error, the slowest and the fastest get twins, which share only their first step.
func (s *side) startsDiffer(ctx context.Context, repeats [][]tally, relativeError float64) (bool, error) {
	var settled []tally
	var rates []float64
	for _, r := range repeats {
		if r[0].exit == "" {
			settled, rates = append(settled, r[0]), append(rates, r[0].rate())
		}
	}
	mean, variance := stat.MeanVariance(rates, nil)
	if len(settled) < minRepeats/2 || !(variance/(mean*mean) > usualVariance+1.5*relativeError) {
		return false, nil
	}
	slices.SortStableFunc(settled, func(a, b tally) int { return cmp.Compare(a.rate(), b.rate()) })
	extremes := max(len(settled)/10, 4) // at each end, with two twins each
	chosen := slices.Concat(settled[:extremes], settled[len(settled)-extremes:])
	roots := make([]float64, 2*len(chosen)) // of the twins' rates, which are skewed
	err := s.each(ctx, len(roots), func(ctx context.Context, i int) error {
		start, _, err := s.advance(ctx, point{}, chosen[i/2].seed, 1, true)
		if err != nil || start.gone() {
			return err
		}
		twin, err := s.sample(ctx, start, s.stream(forTwins, i))
		if err == nil {
			roots[i] = math.Sqrt(twin.rate())
		}
		return err
	})
	n := len(roots) / 2
	slow, slowVariance := stat.MeanVariance(roots[:n], nil)
	fast, fastVariance := stat.MeanVariance(roots[n:], nil)
	return err == nil && fast-slow > stats.Student(float64(2*n-2), 0.02)*math.Sqrt((slowVariance+fastVariance)/float64(n)), err
}
