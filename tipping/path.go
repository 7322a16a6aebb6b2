package tipping

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/model"
	"github.com/brink/brink/surrogate"
)

// families is the number of independent lines of runs. Each has its own structure
// and its own saved states, and intervals come from resampling them.
const families = 32

// maxCells is the length to which a longer vector is averaged down.
const maxCells = 48

// emptyData names the outputs with the followed one first, and the model's main vector.
func (s *study) emptyData(output string) surrogate.Data {
	others := slices.DeleteFunc(slices.Clone(s.setup.Outputs), func(name string) bool { return name == output })
	d := surrogate.Data{Outputs: append([]string{output}, others...), Parameter: s.Parameter}
	if i := slices.IndexFunc(s.model.Vectors, func(v model.Output) bool { return !v.Secondary }); i >= 0 {
		d.Vector = s.model.Vectors[i]
	}
	return d
}

// recording makes req ask for what d holds, in its order.
func (s *study) recording(req model.Request, d surrogate.Data) model.Request {
	if req.Outputs = d.Outputs; d.Vector.Name != "" {
		req.Vectors, req.VectorEvery = []string{d.Vector.Name}, s.thin
	}
	return req
}

// path keeps steps from to end−1 of a run, thinned. It reports false if too little is left.
func (s *study) path(req model.Request, run model.Run, from, end int, density bool) (surrogate.Path, bool) {
	path := surrogate.Path{Outputs: make([][]float64, len(req.Outputs)), Stopped: end < req.Steps}
	for k := range req.Outputs {
		end = min(end, len(finitePart(run, k)))
	}
	for t := from; t < end; t++ {
		if (t+1)%s.thin != 0 && (t < end-1 || !path.Stopped || req.Vectors != nil) {
			continue
		}
		if req.Vectors != nil {
			if len(run.Vectors) == 0 || t/s.thin >= len(run.Vectors[0]) {
				break
			}
			path.Vectors = append(path.Vectors, shortened(run.Vectors[0][t/s.thin], density))
		}
		path.Time, path.Parameter = append(path.Time, float64(t+1)*s.stepLength()), append(path.Parameter, req.Values[s.index])
		for k := range path.Outputs {
			path.Outputs[k] = append(path.Outputs[k], run.Series[k][t])
		}
	}
	return path, len(path.Time) > 1
}

// shortened averages a long vector down to maxCells. One that is no density is
// taken to list agents, whose order means nothing, and is sorted first.
func shortened(v []float64, density bool) []float64 {
	if len(v) <= maxCells {
		return v
	}
	if !density {
		v = slices.Sorted(slices.Values(v))
	}
	short, width := make([]float64, maxCells), float64(len(v))/maxCells
	for i, x := range v {
		cell := min(int(float64(i)/width), maxCells-1)
		inside := math.Min(1, float64(cell+1)*width-float64(i))
		short[cell] += inside * x
		short[min(cell+1, maxCells-1)] += (1 - inside) * x
	}
	floats.Scale(1/width, short)
	return short
}

// survey spreads plain runs over the whole range, with half of what is left.
func (s *study) survey(ctx context.Context, output string) (surrogate.Data, error) {
	d := s.emptyData(output)
	count := max(s.left()/(2*s.probe), families)
	reqs, paths := make([]model.Request, count), make([]surrogate.Path, count)
	for i := range reqs {
		p := surrogate.Along(s.Range, float64(i)/float64(count-1))
		reqs[i] = s.recording(s.request(p, s.probe, 0, s.rng), d)
	}
	s.runner.Expect(count)
	err := s.runner.Parallel(ctx, count, func(ctx context.Context, i int) error {
		run, _, err := s.run(ctx, reqs[i])
		if run.Outcome == model.OK {
			paths[i], _ = s.path(reqs[i], run, max(s.setup.BurnIn, s.probe/10), run.Steps, d.Vector.Over.Bounded())
		}
		return err
	})
	for _, path := range paths {
		if len(path.Time) > 1 {
			path.Group = len(d.Paths) % families
			d.Paths = append(d.Paths, path)
		}
	}
	return d, err
}
