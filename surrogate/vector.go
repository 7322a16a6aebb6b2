package surrogate

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/manifold"
)

// moment is the mean of the density or, of order 2, its variance, with its interval as 0 to 1.
func (d Data) moment(order int) series {
	s := newSeries(d.Size())[:0]
	for _, p := range d.Paths {
		for _, v := range p.Vectors {
			var mass, mean, square float64
			for j, m := range v {
				x := (float64(j) + 0.5) / float64(len(v))
				mass, mean, square = mass+m, mean+m*x, square+m*x*x
			}
			s = append(s, [3]float64{1: mean / mass, 2: square/mass - mean*mean/(mass*mass)}[order])
		}
	}
	return s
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

// components passes on the scores of the leading principal components of the vector.
func (d Data) components(count int, use func(name string, scores series)) {
	principal, _ := manifold.Principal(d.profiles(5000), count) // without a usable vector it has no axes
	for k, axis := range principal.Axes {
		// A profile is linear in its vector, so the axis is carried back once instead.
		weights := slices.Clone(axis)
		if d.Vector.Over.Bounded() {
			slices.Reverse(weights)
			weights = d.profile(weights)
			slices.Reverse(weights)
		}
		scores, centre := newSeries(d.Size())[:0], floats.Dot(axis, principal.Mean)
		for _, p := range d.Paths {
			for _, v := range p.Vectors {
				scores = append(scores, (floats.Dot(weights, v)-centre)/principal.Spread[k])
			}
		}
		use(fmt.Sprintf("component %d of %s", k+1, d.Vector.Name), scores)
	}
}

// diffusionCoordinate uses a very wide kernel, since a narrow one flattens the
// coordinate at the edge of the data, which is where escapes happen.
func (d Data) diffusionCoordinate() series {
	landmarks := d.profiles(400)
	m, err := manifold.Diffuse(landmarks, manifold.Settings{Bandwidth: 40 * manifold.SquaredDistance(landmarks, 0.5), Coordinates: 1})
	if err != nil {
		return nil
	}
	psi := newSeries(d.Size())[:0]
	for paths := range slices.Chunk(d.Paths, 1+len(d.Paths)/32) {
		if profiles := (Data{Vector: d.Vector, Paths: paths}).profiles(math.MaxInt); profiles != nil {
			psi = append(psi, m.Restrict(profiles)[0]...)
		}
	}
	return psi
}
