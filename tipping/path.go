package tipping

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/internal/memory"
	"github.com/brink/brink/model"
	"github.com/brink/brink/surrogate"
)

// families is the number of independent lines of runs. Each has its own structure
// and its own saved states, and intervals come from resampling them.
const families = 32

// maxCells is the length to which a longer vector is averaged down.
const maxCells = 48

// ordered lists the outputs with the followed one first.
func (s *study) ordered(output string) []string {
	return append([]string{output}, slices.DeleteFunc(slices.Clone(s.setup.Outputs), func(name string) bool { return name == output })...)
}

// emptyData names the outputs that can be learnt from, and the model's main vector.
func (s *study) emptyData(output string) surrogate.Data {
	outputs := s.ordered(output)
	return surrogate.Data{Outputs: outputs[:min(len(outputs), surrogate.MaxOutputs)], Parameter: s.Parameter, Vector: mainVector(s.model)}
}

func mainVector(d model.Description) model.Output {
	if i := slices.IndexFunc(d.Vectors, func(v model.Output) bool { return !v.Secondary }); i >= 0 {
		return d.Vectors[i]
	}
	return model.Output{}
}

// ampleSamples are as many as a fit needs of steps that are short against the relaxation time.
const ampleSamples = 300_000

// ration sets how far apart the samples are kept. They must stay close enough to show
// the drift, as the probes tell, so a budget whose samples would not fit in memory is cut.
func (s *study) ration(res *Result, probes []probe, output int) {
	d := s.emptyData(res.Output)
	numbers := 2 + len(d.Outputs) + d.Workspace()
	if d.Vector.Name != "" {
		numbers += maxCells + 3
	}
	s.thin = 1 + s.budget/ampleSamples
	for _, p := range probes {
		if p.ended == "" {
			s.thin = min(s.thin, p.rhythm[output].Holds)
		}
	}
	if most := memory.UsualNumbers / numbers * s.thin; s.left() > most {
		res.Notes = append(res.Notes, fmt.Sprintf("Only %d steps of the budget were learnt from, since more would not fit in memory. Studies with other values of --seed are independent of this one.", most))
		s.budget, s.cut = most, true
	}
	if len(s.setup.Outputs) > len(d.Outputs) {
		res.Notes = append(res.Notes, fmt.Sprintf("Only the first %d outputs are learnt from; --outputs picks others.", len(d.Outputs)))
	}
}

// recording makes req ask for what d holds, in its order, and then for the other outputs.
func (s *study) recording(req model.Request, d surrogate.Data) model.Request {
	if req.Outputs = s.ordered(d.Outputs[0]); d.Vector.Name != "" {
		req.Vectors, req.VectorEvery = []string{d.Vector.Name}, s.thin
	}
	return req
}

// path keeps steps from to end−1 of a run, thinned. It reports false if too little is left.
func (s *study) path(req model.Request, run model.Run, from, end int, d surrogate.Data) (surrogate.Path, bool) {
	path := surrogate.Path{Stopped: end < req.Steps}
	for k := range d.Outputs {
		end = min(end, len(finitePart(run, k)))
	}
	if req.Vectors != nil {
		if len(run.Vectors) == 0 {
			return path, false
		}
		end = min(end, len(run.Vectors[0])*s.thin)
	}
	kept := make([]int, 0, max(end-from, 0)/s.thin+2)
	for t := from + s.thin - 1 - from%s.thin; t < end; t += s.thin {
		if kept = append(kept, t); req.Vectors != nil {
			path.Vectors = append(path.Vectors, shortened(run.Vectors[0][t/s.thin], d.Vector.Over.Bounded()))
		}
	}
	if path.Stopped && req.Vectors == nil && end > from && end%s.thin != 0 {
		kept = append(kept, end-1)
	}
	if len(kept) < 2 {
		return path, false
	}
	path.Time, path.Parameter = make([]float64, len(kept)), slices.Repeat([]float64{req.Values[s.index]}, len(kept))
	for i, t := range kept {
		path.Time[i] = float64(t+1) * s.step
	}
	for _, series := range run.Series[:len(d.Outputs)] {
		y := make([]float64, len(kept))
		for i, t := range kept {
			y[i] = series[t]
		}
		path.Outputs = append(path.Outputs, y)
	}
	return path, true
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

// plainLength is that of a run from the model's own start. Every family can afford two.
func (s *study) plainLength() int { return min(s.probe, s.setup.BurnIn+s.budget/(2*families)) }

// survey spreads plain runs over the whole range, with half of what is left.
func (s *study) survey(ctx context.Context, output string) (surrogate.Data, error) {
	d := s.emptyData(output)
	length := s.plainLength()
	count := max(s.left()/(2*length), families)
	reqs, paths := make([]model.Request, count), make([]surrogate.Path, count)
	for i := range reqs {
		p := surrogate.Along(s.Range, float64(i)/float64(count-1))
		reqs[i] = s.recording(s.request(p, length, 0, s.rng), d)
	}
	s.runner.Expect(count)
	err := s.runner.Parallel(ctx, count, func(ctx context.Context, i int) error {
		run, _, err := s.run(ctx, reqs[i])
		if run.Outcome == model.OK {
			paths[i], _ = s.path(reqs[i], run, max(s.setup.BurnIn, length/10), run.Steps, d)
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
