// Package sloppy finds the combinations of parameters that a model is sensitive
// to (stiff) and those that it barely notices (sloppy).
//
// They are the eigenvectors of the Hessian of a loss that measures how far the
// model's output has moved from that at the user's point.
package sloppy

import (
	"errors"
	"fmt"
	"slices"

	"github.com/brink/brink/model"
	"github.com/brink/brink/space"
)

// ErrNoHessian is wrapped by the error for a point whose runs give no Hessian.
var ErrNoHessian = errors.New("not resolved")

var (
	errNoScale      = fmt.Errorf("%w: every chosen output is always 0 at this point, so changes have no scale; choose other outputs", ErrNoHessian)
	errNoNeighbours = fmt.Errorf("%w: too few runs beside this point ended well; try a smaller step, more seeds or another point", ErrNoHessian)
)

// Result is the Hessian at one point and what follows from it.
type Result struct {
	Loss string `json:"loss"`
	Spectrum
	Axes    []space.Axis `json:"axes"` // the coordinates of Parameters
	LeftOut []Omission   `json:"left_out"`
	Notes   []string     `json:"-"` // the model's own, as sentences

	Seeds int `json:"seeds"` // behind the estimate, not counting those lost
	Runs  int `json:"run_count"`

	Exact     *ExactChecks     `json:"exact,omitempty"`
	Behaviour *BehaviourChecks `json:"behaviour,omitempty"`
	Path      *PathChecks      `json:"path,omitempty"`
	Reduction *Reduction       `json:"reduction,omitempty"`
	Moves     []Move           `json:"moves,omitempty"`

	Setup model.Setup `json:"-"` // with defaults filled in
	start Move        // the first runs at the point, which AddMoves shows
}

// Omission is a parameter or an output that the Hessian does not cover.
type Omission = model.Omission

// Direction returns eigenvector k with one component for each axis of sp, zero
// for those that were left out.
func (res *Result) Direction(sp space.Space, k int) []float64 {
	direction := make([]float64, len(sp.Axes))
	j := 0
	for i, a := range sp.Axes {
		if j < len(res.Parameters) && res.Parameters[j] == a.Name {
			direction[i] = res.Eigenvectors[k][j]
			j++
		}
	}
	return direction
}

// keepComplete leaves out the axes that most seeds have no derivative for, and
// then the seeds that still lack one. Mixing seeds entry by entry instead could
// give negative eigenvalues. Without axes, no seed is complete.
func (res *Result) keepComplete(sp space.Space, missing [][]bool) (axes, seeds []int) {
	for i, a := range sp.Axes {
		lacking := 0
		for _, m := range missing {
			if m[i] {
				lacking++
			}
		}
		if 2*lacking > len(missing) {
			res.LeftOut = append(res.LeftOut, Omission{Name: a.Name, Reason: "on both sides of it, runs jumped or did not end well"})
			continue
		}
		axes, res.Axes = append(axes, i), append(res.Axes, a)
	}
	for s, m := range missing {
		if len(axes) > 0 && !slices.ContainsFunc(axes, func(i int) bool { return m[i] }) {
			seeds = append(seeds, s)
		}
	}
	return axes, seeds
}
