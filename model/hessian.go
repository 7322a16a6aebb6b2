package model

import "context"

// WithHessian is a model that can compute the Hessian of the path loss, over an
// infinite sample, without making runs.
type WithHessian interface {
	Model
	Hessian(ctx context.Context, req HessianRequest) (*Hessian, error)
	// Centred returns the model whose outputs the Hessian measures: each is the
	// deviation from its own steady state.
	Centred() Model
}

// HessianRequest asks for a Hessian at one point.
type HessianRequest struct {
	Values   []float64 // one per parameter
	Vary     []Varied
	Outputs  []string
	Unscaled bool // do not divide outputs by their standard deviations
	Jobs     int  // zero means one per core
	// Progress, if not nil, is told how many of the varied parameters are done, one call at a time.
	Progress func(done, total int)
}

// Varied is a parameter with its coordinate.
type Varied struct {
	Index int
	Unit  float64 // the rate at which the value changes along the coordinate
}

// Hessian is the mean over outputs y of E[∂ᵢy·∂ⱼy]/sd², with the same shocks at
// all values and with sd held at the point's.
type Hessian struct {
	Parameters []string // those asked for that it covers, in order
	Matrix     [][]float64
	// Noise bounds the arithmetic's error in each diagonal entry. A direction
	// whose curvature is below the noise along it has no effect.
	Noise []float64

	Outputs []string // likewise
	SD      []float64
	LeftOut []Omission
	Notes   []string // sentences
}

// Omission is a parameter or an output that a Hessian does not cover.
type Omission struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
	// Wanders marks an output that has no long-run distribution.
	Wanders bool `json:"-"`
}
