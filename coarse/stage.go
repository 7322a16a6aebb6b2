package coarse

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/internal/memory"
	"github.com/brink/brink/model"
)

// stage is a stay at one parameter value, for as long as the outputs take to settle.
type stage struct {
	p       float64
	parent  *stage // whose end it started from; nil for the model's own start
	outcome model.Outcome
	detail  string
	settled bool
	end     snapshot

	series   [][]float64
	mean, sd []float64 // over the second half
}

// negligible is the part of an output's span that counts as no change.
const negligible = 1e-3

// settle runs at p from the end of parent, doubling the time until every output
// is steady or the run is twice the patience.
func (a *analysis) settle(ctx context.Context, parent *stage, p float64) (*stage, error) {
	return a.stay(ctx, parent, p, max(a.patience/8, 64))
}

// begin settles from the model's own start, and confirms that. If the noise there
// is too slow to average out in such stays, and so would pass for jumps, all stays
// lengthen. An output that no stay is long enough for is set aside, if others are left.
// If none is, and its noise outlasts even the longest stay, the run has not settled.
func (a *analysis) begin(ctx context.Context, p float64) (first, later *stage, err error) {
	const memories, fewestMemories, longest = 100, 12, 10 // in the patience; times the usual length
	if first, err = a.settle(ctx, nil, p); err != nil {
		return nil, nil, err
	}
	const surveyStates, systemStates = 16, 12 // held at once
	if err := memory.Check((surveyStates+systemStates*max(a.starts(), 1))*len(first.end.state)/8, "the saved states", "seeds or a smaller system"); err != nil {
		return nil, nil, err
	}
	if later, err = a.confirm(ctx, first); err != nil {
		return nil, nil, err
	}
	needed, most := make([]float64, len(a.setup.Outputs)), longest*float64(a.setup.Steps)
	for k, sd := range later.sd {
		if y := later.series[k]; sd > 0 && !a.isLoose(k) {
			needed[k] = memories * noiseMemory(y[len(y)/2:])
		}
	}
	slowest := floats.MaxIdx(needed)
	switch {
	case min(needed[slowest], most) > 1.5*float64(max(a.patience, 512)):
		a.patience = int(min(needed[slowest], most))
	case needed[slowest] > 2*most && a.sheets == nil && a.loose != nil && slices.Contains(slices.Delete(slices.Clone(a.loose), slowest, slowest+1), false):
		a.loose[slowest], a.patience = true, a.setup.Steps
	case needed[slowest] > most && a.sheets == nil && later.settled:
		if later, err = a.stay(ctx, later, p, 2*a.patience); err == nil && later.settled {
			later.settled = fewestMemories*noiseMemory(later.series[slowest]) < float64(a.patience)
		}
		return first, later, err
	default:
		return first, later, nil
	}
	return a.begin(ctx, p)
}

// noiseMemory is about the steps in which a series' noise forgets its past. It is 0 for
// a smooth cycle or decay, whose steps are like the ones before.
func noiseMemory(y []float64) float64 {
	if 2*straying([]burst{{y: y}}, 1)*math.Sqrt(float64(len(y))) <= floats.Distance(y[1:], y[:len(y)-1], 2) {
		return 0
	}
	return 2 * slowness(y)
}

// confirm stays on for longer at a settled stage that would start or end a new
// branch, since a noisy run can pause on its way elsewhere.
func (a *analysis) confirm(ctx context.Context, s *stage) (*stage, error) {
	if !s.settled || a.known(s) != nil {
		return s, nil
	}
	return a.stay(ctx, s, s.p, max(a.patience/2, 256))
}

func (a *analysis) stay(ctx context.Context, parent *stage, p float64, steps int) (*stage, error) {
	s := &stage{p: p, parent: parent, series: make([][]float64, len(a.setup.Outputs))}
	if parent != nil {
		s.end = parent.end
	}
	longest := max(2*a.patience, 512)
	start := s.end
	for ; ; steps = len(s.series[0]) {
		req := a.request(s.end, p, steps, true)
		if a.Settings.Method == Lift && len(s.series[0]) > 0 { // lifting again would disturb it again
			req = a.request(start, p, 2*steps, true)
			clear(s.series)
		}
		var goesOn bool
		err := a.runAll(ctx, []model.Request{req}, func(_ int, run model.Run) {
			s.outcome, s.detail = run.Outcome, run.Detail
			if s.end, goesOn = a.end(0, req, run); goesOn {
				for k := range s.series {
					s.series[k] = append(s.series[k], run.Series[k]...)
				}
			}
		})
		if err != nil || !goesOn || len(s.series[0]) < 16 {
			return s, err
		}
		steady := a.summarise(s)
		final := len(s.series[0]) >= longest
		if final && a.loose == nil && slices.Contains(steady, true) { // such as a running total
			for _, ok := range steady {
				a.loose = append(a.loose, !ok)
			}
		}
		s.settled = true
		for k, ok := range steady {
			s.settled = s.settled && (ok || a.isLoose(k))
		}
		if s.settled {
			a.admit(s)
		}
		if s.settled || final {
			return s, nil
		}
	}
}

func (a *analysis) isLoose(k int) bool { return a.loose != nil && a.loose[k] }

// summarise fills in a stage's statistics and reports which outputs are steady:
// those whose level differs between quarters little more than it varies within them.
func (a *analysis) summarise(s *stage) (steady []bool) {
	s.mean, s.sd = nil, nil
	for k, series := range s.series {
		half := series[len(series)/2:]
		var means, sds [4]float64
		for i := range 4 {
			means[i], sds[i] = meanAndSD(half[i*len(half)/4 : (i+1)*len(half)/4])
		}
		mean, sd := meanAndSD(half)
		growing := sds[0] > 1e-9*math.Abs(mean) && sds[3] > 10*sds[0] // however small it is so far
		slices.Sort(sds[:])
		s.mean, s.sd = append(s.mean, mean), append(s.sd, sd)
		moved := max(math.Abs(mean-series[0]), a.span(k))
		steady = append(steady, !growing && floats.Max(means[:])-floats.Min(means[:]) <= 2.5*sds[1]+negligible*moved/10)
	}
	return steady
}

func meanAndSD(x []float64) (mean, sd float64) {
	mean, variance := stat.PopMeanVariance(x, nil)
	return mean, math.Sqrt(max(variance, 0))
}

// admit widens the outputs' spans to include a settled stage.
func (a *analysis) admit(s *stage) {
	if a.loose == nil {
		a.loose = make([]bool, len(s.mean))
	}
	for k, mean := range s.mean {
		if len(a.spans) == k {
			a.spans = append(a.spans, model.Between(s.series[k][0], s.series[k][0]))
		}
		a.spans[k] = model.Between(min(a.spans[k].Min, mean), max(a.spans[k].Max, mean))
	}
}

func (a *analysis) span(k int) float64 {
	if a.spans == nil {
		return 0
	}
	return a.spans[k].Max - a.spans[k].Min
}

// noise is the difference in output k that two stages may have by chance.
func (a *analysis) noise(s, t *stage, k int) float64 {
	if a.isLoose(k) {
		return math.Inf(1)
	}
	return 2*(s.sd[k]+t.sd[k]) + negligible*a.span(k) + 1e-12*math.Abs(s.mean[k]) + 1e-300
}

// responseTime is the number of steps in which output k covers all but 1/e of
// the way from its first value to its mean.
func (s *stage) responseTime(k int) float64 {
	way := s.series[k][0] - s.mean[k]
	return float64(1 + slices.IndexFunc(s.series[k], func(y float64) bool { return (y-s.mean[k])*way <= way*way/math.E }))
}

// slowness is the variance of a series over that of its steps: about half its
// correlation time.
func slowness(y []float64) float64 {
	_, sd := meanAndSD(y)
	steps := floats.Distance(y[1:], y[:len(y)-1], 2)
	if steps == 0 {
		return 0
	}
	return sd * sd * float64(len(y)) / (steps * steps)
}

// oscillates reports whether an output keeps a regular cycle in the second half.
func (a *analysis) oscillates(s *stage) bool {
	const regular = 0.7 // correlation at half a period and at a whole one
	for k, series := range s.series {
		if s.sd[k] <= negligible*a.span(k) {
			continue
		}
		y := series[len(series)/2:]
		correlation := func(lag int) float64 { return stat.Correlation(y[lag:], y[:len(y)-lag], nil) }
		for lag := 1; lag <= len(y)/8; lag += 1 + lag/8 {
			if correlation(lag) < -regular && correlation(2*lag) > regular {
				return true
			}
		}
	}
	return false
}

// flickers reports whether an output switches between two levels: it varies much
// more than elsewhere on the sheet, and is seldom near its own mean.
func (a *analysis) flickers(sh *sheet, s *stage) bool {
	const twoPeaks = -0.9 // excess kurtosis
	for k, series := range s.series {
		calmer := 0
		for _, other := range sh.stages {
			if 1.5*other.sd[k] < s.sd[k] {
				calmer++
			}
		}
		wide := 2*calmer > len(sh.stages) && s.sd[k] > 0.2*a.span(k)
		if wide && len(series) >= 256 && !a.isLoose(k) && stat.ExKurtosis(series[len(series)/2:], nil) < twoPeaks {
			return true
		}
	}
	return false
}
