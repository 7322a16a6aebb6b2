// Package network holds small tanh networks: feed-forward ones trained by Adam,
// and random projections, of which only the last layer is fitted.
package network

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/internal/dense"
)

// Layer is a list of neurons, each its weights followed by its bias.
type Layer [][]float64

// Hidden is a network without its last, linear layer: a set of features.
type Hidden []Layer

// Features appends the activations of the last layer at x to dst.
func (h Hidden) Features(dst, x []float64) []float64 {
	var scratch [2][64]float64
	for l, layer := range h {
		out := scratch[l%2][:0]
		for _, neuron := range layer {
			sum := neuron[len(x)]
			for i, v := range x {
				sum += neuron[i] * v
			}
			out = append(out, 1-2/(1+math.Exp(2*sum))) // tanh, at half of math.Tanh's cost
		}
		if x = out; l == len(h)-1 {
			dst = append(dst, out...)
		}
	}
	return dst
}

// FeatureColumns is Features for a batch of points. It takes a column of work for each
// neuron of every layer, and returns those of the last.
func (h Hidden) FeatureColumns(work []*dense.Column, x ...*dense.Column) (last []*dense.Column) {
	for _, layer := range h {
		x = append(slices.Clip(x), dense.Ones)
		last, work = work[:len(layer)], work[len(layer):]
		for j, neuron := range layer {
			last[j].Mix(neuron, x...)
			last[j].Tanh()
		}
		x = last
	}
	return last
}

// Neurons counts those of every layer.
func (h Hidden) Neurons() (n int) {
	for _, layer := range h {
		n += len(layer)
	}
	return n
}

// Width is the number of features.
func (h Hidden) Width() int {
	if len(h) == 0 {
		return 0
	}
	return len(h[len(h)-1])
}

// maxNeurons is far above the size of any network that is trained here.
const maxNeurons = 4096

// Check returns an error unless the layers fit one another and the inputs.
func (h Hidden) Check(inputs int) error {
	if h.Neurons() > maxNeurons {
		return fmt.Errorf("a network has over %d neurons", maxNeurons)
	}
	for _, layer := range h {
		for _, neuron := range layer {
			if len(neuron) != inputs+1 {
				return errors.New("the layers of a network do not fit together")
			}
		}
		inputs = len(layer)
	}
	return nil
}

// Random draws a random projection. Each weight is uniform within ±reach, and each
// neuron is centred on one of the samples.
func Random(samples [][]float64, neurons int, reach float64, rng *rand.Rand) Hidden {
	layer := make(Layer, neurons)
	for j := range layer {
		centre := samples[rng.IntN(len(samples))]
		for range centre {
			layer[j] = append(layer[j], reach*(2*rng.Float64()-1))
		}
		layer[j] = append(layer[j], -floats.Dot(layer[j], centre))
	}
	return Hidden{layer}
}
