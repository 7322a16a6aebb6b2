package surrogate

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/manifold"
)

// moments are the mean and variance of the vector, if it is a density.
func (d Data) moments() []feature {
	if !d.Vector.Over.Bounded() {
		return nil
	}
	moment := func(power int, about func(i, t int) float64) series {
		return d.compute(func(i, t int) float64 {
			v, centre, sum := d.Paths[i].Vectors[t], about(i, t), 0.0
			for j, mass := range v {
				x := Along(d.Vector.Over, (float64(j)+0.5)/float64(len(v))) - centre
				if power == 2 {
					x *= x
				}
				sum += mass * x
			}
			return sum / floats.Sum(v)
		})
	}
	mean := moment(1, func(int, int) float64 { return 0 })
	return []feature{{"mean of " + d.Vector.Name, mean}, {"variance of " + d.Vector.Name, moment(2, func(i, t int) float64 { return mean[i][t] })}}
}

// profile is the vector as it is best compared: for a density, the mass up to the
// end of each cell, which is far less noisy.
func (d Data) profile(vector []float64) []float64 {
	if !d.Vector.Over.Bounded() {
		return vector
	}
	mass := floats.CumSum(make([]float64, len(vector)), vector)
	floats.Scale((d.Vector.Over.Max-d.Vector.Over.Min)/float64(len(vector)), mass)
	return mass
}

// sampled visits about count of the times that have a vector, evenly spread over the data.
func (d Data) sampled(count int, visit func(p Path, t int)) {
	total, seen := 0, 0
	for _, p := range d.Paths {
		total += len(p.Vectors)
	}
	for _, p := range d.Paths {
		for t := range p.Vectors {
			if seen++; (seen-1)%(1+total/count) == 0 {
				visit(p, t)
			}
		}
	}
}

func (d Data) profiles(count int) (sample [][]float64) {
	d.sampled(count, func(p Path, t int) { sample = append(sample, d.profile(p.Vectors[t])) })
	return sample
}

// DiffusionMap is that of a sample of the vectors, with the first output at each. Its
// kernel is twice as wide as the median distance, so that it sees past their noise.
func (d Data) DiffusionMap() (m *manifold.Map, outputs []float64, err error) {
	const count = 1500
	d.sampled(count, func(p Path, t int) { outputs = append(outputs, p.Outputs[0][t]) })
	points := d.profiles(count)
	m, err = manifold.Diffuse(points, manifold.Settings{Bandwidth: 4 * manifold.SquaredDistance(points, 0.5)})
	return m, outputs, err
}

func (d Data) componentFeatures(count int) []feature {
	components, err := manifold.Principal(d.profiles(5000), count)
	if err != nil {
		return nil // there is no vector, or none that can be used
	}
	features := make([]feature, len(components.Axes))
	for k := range features {
		features[k] = feature{fmt.Sprintf("component %d of %s", k+1, d.Vector.Name), d.compute(func(int, int) float64 { return 0 })}
	}
	for i, p := range d.Paths {
		for t, v := range p.Vectors {
			for k, score := range components.Scores(d.profile(v)) {
				features[k].series[i][t] = score
			}
		}
	}
	return features
}

// diffusionCoordinate uses a very wide kernel, since a narrow one flattens the
// coordinate at the edge of the data, which is where escapes happen.
func (d Data) diffusionCoordinate() series {
	landmarks := d.profiles(400)
	m, err := manifold.Diffuse(landmarks, manifold.Settings{Bandwidth: 40 * manifold.SquaredDistance(landmarks, 0.5), Coordinates: 1})
	if err != nil {
		return nil
	}
	psi := m.Restrict(d.profiles(math.MaxInt))[0]
	s := make(series, len(d.Paths))
	for i, p := range d.Paths {
		s[i], psi = psi[:len(p.Time)], psi[len(p.Time):]
	}
	return s
}
