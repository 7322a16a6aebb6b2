package network

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/brink/brink/internal/dense"
)

// batch is the number of samples in one step of training.
const batch = 256

// Trainee is a feed-forward network with one output, in training.
type Trainee struct {
	layers []trainedLayer
	input  dense.Matrix[float32] // a batch; one row per sample
	// All weights stand in one slice, and so on, for Adam to treat at once.
	weights, gradient, mean, square []float32
}

// trainedLayer has a row of weights for each input, and then one of biases.
type trainedLayer struct {
	weights, gradient, transposed dense.Matrix[float32]
	output, slope                 dense.Matrix[float32]
}

// NewTrainee draws the starting weights of a network. The
// hidden widths are multiples of 16.
func NewTrainee(inputs int, hidden []int, rng *rand.Rand) *Trainee {
	widths, size := append(append([]int{inputs}, hidden...), 1), 0
	for l, width := range widths[1:] {
		size += (widths[l] + 1) * dense.Padded(width)
	}
	t := &Trainee{
		input:   dense.New[float32](batch, inputs),
		weights: make([]float32, size), gradient: make([]float32, size), mean: make([]float32, size), square: make([]float32, size),
	}
	at := 0
	for l, width := range widths[1:] {
		w := dense.New[float32](widths[l]+1, width)
		g, end := w, at+len(w.Data)
		w.Data, g.Data, at = t.weights[at:end], t.gradient[at:end], end
		for i := range w.Rows { // with no biases it would start as an odd function, and be slow to learn an even one
			for j := range width {
				w.Row(i)[j] = float32((2*rng.Float64() - 1) * math.Sqrt(1/float64(widths[l])))
			}
		}
		t.layers = append(t.layers, trainedLayer{w, g, dense.New[float32](width, widths[l]), dense.New[float32](batch, width), dense.New[float32](batch, width)})
	}
	return t
}

// Loss sets slopes[k] to the derivative of one sample's loss by outputs[k], the
// output of the kth network.
type Loss func(sample int, outputs, slopes []float32)

// Train minimises the mean loss by Adam. The inputs are of order one, sample after sample.
// The rate falls from 0.01 to zero along a half cosine.
func Train(ctx context.Context, nets []*Trainee, inputs []float32, loss Loss, steps int, rng *rand.Rand) error {
	width := nets[0].input.Cols
	outputs, slopes := make([]float32, len(nets)), make([]float32, len(nets))
	order, next := rng.Perm(len(inputs)/width), 0
	var chosen [batch]int
	for step := 1; step <= steps && ctx.Err() == nil; step++ {
		for i := range chosen {
			if next == len(order) {
				rng.Shuffle(len(order), func(a, b int) { order[a], order[b] = order[b], order[a] })
				next = 0
			}
			chosen[i], next = order[next], next+1
			copy(nets[0].input.Row(i), inputs[chosen[i]*width:])
		}
		for _, net := range nets {
			net.forward(nets[0].input)
		}
		for i, sample := range chosen {
			for k, net := range nets {
				outputs[k] = net.last().output.Data[i*dense.Block]
			}
			loss(sample, outputs, slopes)
			for k, net := range nets {
				net.last().slope.Data[i*dense.Block] = slopes[k] / batch
			}
		}
		n := float64(step)
		rate := 0.005 * (1 + math.Cos(math.Pi*(n-1)/float64(steps))) * math.Sqrt(1-math.Pow(0.999, n)) / (1 - math.Pow(0.9, n))
		for _, net := range nets {
			net.backward(nets[0].input)
			dense.Adam(net.weights, net.gradient, net.mean, net.square, float32(rate))
		}
	}
	return ctx.Err()
}

func (t *Trainee) last() *trainedLayer { return &t.layers[len(t.layers)-1] }

// ones is the input that a bias multiplies, for each sample of a batch.
var ones = dense.Matrix[float32]{Rows: batch, Cols: 1, Data: []float32{1}}

func (t *Trainee) forward(x dense.Matrix[float32]) {
	for l, layer := range t.layers {
		out := layer.output
		for filled := copy(out.Data, layer.weights.Data[x.Cols*out.Down:]); filled < len(out.Data); {
			filled += copy(out.Data[filled:], out.Data[:filled])
		}
		dense.MulAdd(out, x, layer.weights.Part(0, 0, x.Cols, out.Cols))
		if l < len(t.layers)-1 {
			dense.Tanh(out.Data)
		}
		x = out
	}
}

func (t *Trainee) backward(input dense.Matrix[float32]) {
	for l := len(t.layers) - 1; l >= 0; l-- {
		layer, x := t.layers[l], input
		if l > 0 {
			x = t.layers[l-1].output
		}
		dense.MulAdd(layer.gradient.Part(0, 0, x.Cols, layer.slope.Cols), x.T(), layer.slope)
		dense.MulAdd(layer.gradient.Part(x.Cols, 0, 1, layer.slope.Cols), ones.T(), layer.slope)
		if l > 0 {
			below := t.layers[l-1].slope
			layer.transposed.Copy(1, layer.weights.Part(0, 0, x.Cols, layer.slope.Cols).T())
			clear(below.Data)
			dense.MulAdd(below, layer.slope, layer.transposed)
			dense.TanhSlope(below.Data, x.Data)
		}
	}
}

// Result returns the hidden layers, and the output's weights followed by its bias.
func (t *Trainee) Result() (hidden Hidden, output []float64) {
	for _, trained := range t.layers {
		layer := make(Layer, trained.weights.Cols)
		for j := range layer {
			for i := range trained.weights.Rows {
				layer[j] = append(layer[j], float64(trained.weights.At(i, j)))
			}
		}
		hidden = append(hidden, layer)
	}
	return hidden[:len(hidden)-1], hidden[len(hidden)-1][0]
}
