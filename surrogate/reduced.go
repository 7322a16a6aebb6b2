package surrogate

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/internal/network"
	"github.com/brink/brink/model"
)

// Kind is a sort of learnt model.
type Kind string

// The kinds.
const (
	KindSDE   Kind = "sde"   // a stochastic equation for one coordinate
	KindMap   Kind = "map"   // one step of a few components of the density and outputs
	KindField Kind = "field" // an integro-differential equation for the density
)

// Reduced is a deterministic model of a few principal components, each measured
// in standard deviations of the data.
type Reduced struct {
	Kind      Kind          `json:"kind"`
	Form      Form          `json:"form"`
	Parameter model.Range   `json:"parameter"`
	Box       []model.Range `json:"box"` // that the data fill
	Vector    model.Output  `json:"vector,omitzero"`

	// Each row of these matrices is the weights of the state, and then a constant.
	Readout [][]float64 `json:"readout"`         // gives the outputs
	Shape   [][]float64 `json:"shape,omitempty"` // gives the vector

	// Sites are the places at which the network is evaluated: one for a map, and each
	// inner edge of the density's cells for a field.
	Sites   []Site         `json:"sites"`
	Network network.Hidden `json:"network"`
}

// Site is one use of a reduced model's network.
type Site struct {
	// Inputs gives the network's inputs from the state; the parameter comes after them.
	Inputs [][]float64 `json:"inputs"`
	// Weights gives the site's share of each component's change over one step, from
	// the site's features: 1, the inputs and the neurons.
	Weights [][]float64 `json:"weights"`
}

// affine applies rows that end in a constant.
func affine(rows [][]float64, x []float64) []float64 {
	y := make([]float64, len(rows), len(rows)+1)
	for i, row := range rows {
		y[i] = floats.Dot(row[:len(x)], x) + row[len(x)]
	}
	return y
}

func (r *Reduced) inputs(site Site, state []float64, p float64) []float64 {
	return append(affine(site.Inputs, state), unit(r.Parameter, p))
}

func (r *Reduced) features(dst, inputs []float64) []float64 {
	return r.Network.Features(append(append(dst[:0], 1), inputs...), inputs)
}

// change is that of the state over one step.
func (r *Reduced) change(state []float64, p float64) []float64 {
	change := make([]float64, len(state))
	var features []float64
	for _, site := range r.Sites {
		features = r.features(features, r.inputs(site, state, p))
		for k, weights := range site.Weights {
			change[k] += floats.Dot(weights, features)
		}
	}
	return change
}

func (r *Reduced) vector(state []float64) []float64 { return affine(r.Shape, state) }

func (r *Reduced) inside(state []float64) bool {
	for k, x := range state {
		if !r.Box[k].Contains(x) {
			return false
		}
	}
	return true
}

func (r *Reduced) check(size, outputs int) error {
	ragged := func(rows [][]float64, width int) bool {
		return slices.ContainsFunc(rows, func(row []float64) bool { return len(row) != width })
	}
	mismatch := errors.New("its matrices do not fit together")
	if r.Kind != KindMap && r.Kind != KindField {
		return errors.New("its kind is neither map nor field")
	}
	if size == 0 || len(r.Box) != size || len(r.Readout) != outputs || ragged(r.Readout, size+1) || ragged(r.Shape, size+1) {
		return mismatch
	}
	for _, site := range r.Sites {
		inputs := len(site.Inputs) + 1
		if ragged(site.Inputs, size+1) || len(site.Weights) != size || ragged(site.Weights, 1+inputs+r.Network.Width()) || r.Network.Check(inputs) != nil {
			return mismatch
		}
	}
	return nil
}
