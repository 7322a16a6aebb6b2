package coarse

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/model"
)

// snapshot is a moment of a run from which others can start.
type snapshot struct {
	system  int
	state   []byte    // to restart
	values  []float64 // the recorded outputs, then to lift, the components of the vectors
	lengths []int     // of the vectors
}

// request asks for a run at p, with a new seed. A start without values is the model's own.
func (a *analysis) request(from snapshot, p float64, steps int, keep bool) model.Request {
	a.seeds++
	req := model.Request{
		Values:     slices.Clone(a.setup.Values),
		Seed:       model.ReplicateSeed(a.setup.Seed, a.seeds),
		Structure:  max(model.ReplicateSeed(a.setup.Seed, from.system), 1),
		Steps:      steps,
		Outputs:    a.recorded,
		KeepSeries: true,
	}
	req.Values[a.index] = p
	a.Simulated = model.Between(min(a.Simulated.Min, p), max(a.Simulated.Max, p))
	if a.Settings.Method == Restart {
		req.Start, req.KeepState = from.state, keep
		return req
	}
	if keep && len(a.vectors) > 0 {
		req.Vectors, req.VectorEvery = a.vectors, max(steps/4, 1) // a run may stop early
	}
	if from.values != nil {
		req.Lift = a.coarse(from)
	}
	return req
}

func (a *analysis) coarse(s snapshot) *model.Coarse {
	c := &model.Coarse{Outputs: map[string]float64{}, Vectors: map[string][]float64{}}
	for k, name := range a.recorded {
		if slices.Contains(a.model.Lifts, name) {
			c.Outputs[name] = s.values[k]
		}
	}
	rest := s.values[len(a.recorded):]
	for k, n := range s.lengths {
		c.Vectors[a.vectors[k]], rest = rest[:n], rest[n:]
	}
	return c
}

// end returns the last moment of a run from which another can start.
func (a *analysis) end(system int, req model.Request, run model.Run) (s snapshot, ok bool) {
	step := run.Steps
	if len(req.Vectors) > 0 {
		step -= step % req.VectorEvery
	}
	if run.Outcome != model.OK || step == 0 || len(run.Vectors) < len(req.Vectors) {
		return snapshot{}, false
	}
	s = snapshot{system: system, state: run.State}
	for _, series := range run.Series {
		s.values = append(s.values, series[step-1])
	}
	for _, reports := range run.Vectors {
		if len(reports) == 0 {
			return snapshot{}, false
		}
		s.values, s.lengths = append(s.values, last(reports)...), append(s.lengths, len(last(reports)))
	}
	return s, true
}

// runAll makes the runs, counts their cost and hands them over in order.
func (a *analysis) runAll(ctx context.Context, reqs []model.Request, take func(i int, run model.Run)) error {
	return a.runner.Each(ctx, reqs, func(i int, run model.Run) error {
		a.Runs++
		a.Steps += run.Steps
		take(i, run)
		return nil
	})
}

// countSystems finds out whether the model has random fixed structure, by
// changing only the seed of that.
func (a *analysis) countSystems(ctx context.Context) error {
	if a.model.Deterministic {
		return nil
	}
	req := a.request(snapshot{}, a.Range.Clamp(a.setup.Values[a.index]), min(a.setup.Steps, 32), false)
	other := req
	other.Structure = req.Structure%model.MaxSeed + 1
	var series [2][]float64
	err := a.runAll(ctx, []model.Request{req, other}, func(i int, run model.Run) { series[i] = slices.Concat(run.Series...) })
	if !floats.Same(series[0], series[1]) {
		a.Systems = cmp.Or(a.setup.Seeds, DefaultSystems)
	}
	return err
}

// library holds the snapshots of one system, spread along the slow coordinate.
type library struct {
	coordinate int
	snapshots  []snapshot
}

// add keeps s in place of any older snapshot within spacing of it.
func (l *library) add(s snapshot, spacing float64) {
	l.drop(func(y float64) bool { return math.Abs(y-s.values[l.coordinate]) < spacing })
	l.snapshots = append(l.snapshots, s)
}

func (l *library) drop(unwanted func(y float64) bool) {
	l.snapshots = slices.DeleteFunc(l.snapshots, func(s snapshot) bool { return unwanted(s.values[l.coordinate]) })
}

func (l *library) nearest(y float64) snapshot {
	return slices.MinFunc(l.snapshots, func(a, b snapshot) int {
		return cmp.Compare(math.Abs(a.values[l.coordinate]-y), math.Abs(b.values[l.coordinate]-y))
	})
}

// shifted returns the snapshot nearest y, moved to y along the line that best
// fits those within reach. Sums that all snapshots share, such as total mass,
// are kept, and so is the sign of values that are never negative.
func (l *library) shifted(y, reach float64) snapshot {
	s := l.nearest(y)
	from := s.values[l.coordinate]
	slope, apart := make([]float64, len(s.values)), make([]float64, len(s.values))
	lowest := slices.Clone(s.values)
	for _, other := range l.snapshots {
		if dy := other.values[l.coordinate] - from; math.Abs(dy) <= reach && len(other.values) == len(slope) {
			floats.AddScaled(slope, dy, floats.SubTo(apart, other.values, s.values))
			for i, v := range other.values {
				lowest[i] = min(lowest[i], v)
			}
		}
	}
	if slope[l.coordinate] == 0 {
		return s
	}
	s.values = floats.AddScaledTo(apart, s.values, (y-from)/slope[l.coordinate], slope)
	for i, v := range s.values {
		if i != l.coordinate && lowest[i] >= 0 {
			s.values[i] = max(v, 0)
		}
	}
	return s
}
