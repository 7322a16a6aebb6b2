package surrogate

import (
	"github.com/brink/brink/internal/dense"
	"github.com/brink/brink/internal/network"
)

// Function is a weighted sum of features of z and p: first the monomials, with
// Powers[j] powers of z (from the zeroth) times pʲ, then the neurons of a network.
type Function struct {
	Powers  []int          `json:"powers"`
	Network network.Hidden `json:"network,omitempty"`
	Weights []float64      `json:"weights"`
}

func (f *Function) size() int {
	n := f.Network.Width()
	for _, count := range f.Powers {
		n += count
	}
	return n
}

// features gives f's features at a batch of points. The work has a column for each
// monomial and each neuron.
func (f *Function) features(dst, work []*dense.Column, z, p *dense.Column) []*dense.Column {
	dst, ofP := dst[:0], dense.Ones
	product := func(a, b *dense.Column) (c *dense.Column) {
		if a == dense.Ones {
			return b
		}
		c, work = work[0], work[1:]
		c.Mul(a, b)
		return c
	}
	for j, count := range f.Powers {
		if j > 0 {
			ofP = product(ofP, p)
		}
		dst = append(dst, ofP)
		for range count - 1 {
			dst = append(dst, product(dst[len(dst)-1], z))
		}
	}
	return append(dst, f.Network.FeatureColumns(work, z, p)...)
}

func (f *Function) work() []*dense.Column { return dense.Columns(f.size() + f.Network.Neurons()) }

// over is at for a batch of points.
func (f *Function) over(dst, z, p *dense.Column) {
	horner(dst, z, p, f.Powers, f.Weights)
	if f.Network != nil {
		neurons := f.Network.FeatureColumns(dense.Columns(f.Network.Neurons()), z, p)
		dst.Mix(append([]float64{1}, f.Weights[len(f.Weights)-len(neurons):]...), append([]*dense.Column{dst}, neurons...)...)
	}
}

func (f *Function) at(z, p float64) (sum float64) {
	weights, ofP := f.Weights, 1.0
	for _, count := range f.Powers {
		var inZ float64
		for i := count - 1; i >= 0; i-- {
			inZ = inZ*z + weights[i]
		}
		weights, sum, ofP = weights[count:], sum+inZ*ofP, ofP*p
	}
	if f.Network != nil {
		for j, neuron := range f.Network.Features(make([]float64, 0, 32), []float64{z, p}) {
			sum += weights[j] * neuron
		}
	}
	return sum
}

// nudge is the step of finite differences, in the units of a Function.
const nudge = 1e-3

// shape gives the value and its first two derivatives in z.
func (f *Function) shape(z, p float64) (value, slope, curvature float64) {
	below, value, above := f.at(z-nudge, p), f.at(z, p), f.at(z+nudge, p)
	return value, (above - below) / (2 * nudge), (above - 2*value + below) / (nudge * nudge)
}

// shapeOver gives the two derivatives at a batch of points.
func (f *Function) shapeOver(slope, curvature, z, p *dense.Column) {
	var below, value, above dense.Column
	f.over(&value, z, p)
	slope.Mix([]float64{1, -nudge}, z, dense.Ones)
	f.over(&below, slope, p)
	slope.Mix([]float64{1, nudge}, z, dense.Ones)
	f.over(&above, slope, p)
	slope.Mix([]float64{0.5 / nudge, -0.5 / nudge}, &above, &below)
	curvature.Mix([]float64{1 / nudge / nudge, -2 / nudge / nudge, 1 / nudge / nudge}, &above, &value, &below)
}

// along evaluates a function of z alone over a series.
func (f *Function) along(z series) series {
	values := newSeries(len(z))
	for at := 0; at < len(z); at += dense.Height {
		f.over(values.column(at), z.column(at), dense.Ones)
	}
	return values
}

// within lists where f's monomials stand among those of a wider polynomial.
func (f *Function) within(wider Function) (places []int) {
	start := 0
	for j, count := range f.Powers {
		for i := range count {
			places = append(places, start+i)
		}
		start += wider.Powers[j]
	}
	return places
}

// plus is the sum of f and a polynomial.
func (f *Function) plus(g Function) Function {
	sum := Function{Powers: make([]int, max(len(f.Powers), len(g.Powers)))}
	copy(sum.Powers, f.Powers)
	for j, count := range g.Powers {
		sum.Powers[j] = max(sum.Powers[j], count)
	}
	sum.Weights = append(make([]float64, sum.size()), f.Weights[f.size()-f.Network.Width():]...)
	sum.Network = f.Network
	for _, part := range []Function{*f, g} {
		for i, place := range part.within(sum) {
			sum.Weights[place] += part.Weights[i]
		}
	}
	return sum
}
