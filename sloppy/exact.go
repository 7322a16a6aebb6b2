package sloppy

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
)

// ExactLoss names the path loss over an infinite sample, as a [model.WithHessian] gives it.
const ExactLoss = "exact"

// simulatedStep is the default step of [Simulated]. Common shocks leave no noise
// for a long step to overcome, and one of 0.1 takes a persistence of 0.91 past 1.
const simulatedStep = 1e-4

// ExactSettings adjust the exact Hessian.
type ExactSettings struct {
	Unscaled bool // leave outputs in their own units
	// Progress is as in [model.HessianRequest].
	Progress func(done, total int)
}

// ExactChecks say what the exact Hessian covers, and what it cannot identify.
type ExactChecks struct {
	Rank    int     `json:"rank"`
	Decades float64 `json:"decades"` // spanned by the eigenvalues that are not 0
	// Null spans the directions that have no effect at all, each with few parameters.
	Null     []NullDirection `json:"null_directions"`
	Scales   []Scale         `json:"scales"`
	Unscaled bool            `json:"unscaled"`
}

// NullDirection is a unit vector along which no output changes.
type NullDirection struct {
	Parameters []string  `json:"parameters"`
	Components []float64 `json:"components"`
}

// Exact asks the model for its Hessian at setup.Values. It makes no runs.
func Exact(ctx context.Context, r *runner.Runner, setup model.Setup, sp space.Space, settings ExactSettings) (*Result, error) {
	d := r.Describe()
	m, ok := r.Model().(model.WithHessian)
	if !ok {
		return nil, fmt.Errorf("%s has no exact Hessian; use the behaviour or the path loss", d.Name)
	}
	req := model.HessianRequest{Values: setup.Values, Outputs: setup.Outputs, Unscaled: settings.Unscaled, Jobs: r.Jobs(), Progress: settings.Progress}
	for _, a := range sp.Axes {
		req.Vary = append(req.Vary, model.Varied{Index: a.Index, Unit: a.Unit})
		if a.Scale == model.Log {
			req.Vary[len(req.Vary)-1].Unit = setup.Values[a.Index]
		}
	}
	h, err := m.Hessian(ctx, req)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("%w: %w", ErrNoHessian, err))
	}
	if len(h.Parameters) == 0 {
		last := h.LeftOut[len(h.LeftOut)-1]
		return nil, fmt.Errorf("%w: every parameter is left out (%s: %s); vary others", ErrNoHessian, last.Name, last.Reason)
	}
	res := &Result{
		Loss: ExactLoss, LeftOut: h.LeftOut, Notes: h.Notes, Exact: &ExactChecks{Unscaled: settings.Unscaled},
		Axes:  slices.DeleteFunc(slices.Clone(sp.Axes), func(a space.Axis) bool { return !slices.Contains(h.Parameters, a.Name) }),
		Setup: model.Setup{Values: setup.Values, Outputs: h.Outputs, Seed: setup.Seed},
	}
	for k, name := range h.Outputs {
		res.Exact.Scales = append(res.Exact.Scales, Scale{Output: name, By: "sd", Value: h.SD[k]})
	}
	for i, p := range d.Parameters {
		if setup.Values[i] == 0 && p.Range == (model.Range{}) && !slices.Contains(sp.Names(), p.Name) {
			res.LeftOut = append(res.LeftOut, Omission{Name: p.Name, Reason: "it is 0, which has no logarithm (name it among those varied to move it in its own units)"})
		}
	}
	return res, res.decompose(h)
}

// decompose splits null directions from sloppy ones after dividing each parameter
// by its noise, so that a very stiff direction cannot make a weak one look null.
// The eigenvalues then come from a square root of the rest, which keeps the small
// ones accurate.
func (res *Result) decompose(h *model.Hessian) error {
	n := len(h.Parameters)
	noise, scaled := make([]float64, n), mat.NewSymDense(n, nil)
	for i := range n {
		noise[i] = math.Sqrt(h.Noise[i])
		for j := range i + 1 {
			scaled.SetSym(i, j, h.Matrix[i][j]/(noise[i]*noise[j]))
		}
	}
	aboveNoise, err := NewSpectrum(h.Parameters, scaled)
	if err != nil {
		return err
	}
	root, rank := mat.NewDense(n, n, nil), 0
	for ; rank < n && aboveNoise.Eigenvalues[rank] > 1; rank++ {
		row := root.RawRowView(rank)
		floats.Scale(math.Sqrt(aboveNoise.Eigenvalues[rank]), floats.MulTo(row, aboveNoise.Eigenvectors[rank], noise))
	}
	var svd mat.SVD
	if !svd.Factorize(root, mat.SVDFullV) {
		return fmt.Errorf("%w: the Hessian cannot be decomposed", ErrNoHessian)
	}
	var vectors mat.Dense
	svd.VTo(&vectors)
	res.Spectrum = Spectrum{Parameters: h.Parameters, Eigenvalues: make([]float64, n), Resolved: rank, Hessian: h.Matrix}
	values := svd.Values(nil)[:rank]
	floats.MulTo(res.Eigenvalues[:rank], values, values)
	for k := range n {
		res.addDirection(mat.Col(nil, k, &vectors))
	}
	if res.Exact.Rank = rank; rank > 0 {
		res.Exact.Decades = -math.Log10(res.Relative[rank-1])
	}
	for _, v := range sparseBasis(aboveNoise.Eigenvectors[rank:]) {
		res.Exact.Null = append(res.Exact.Null, nullDirection(h.Parameters, v, noise))
	}
	return nil
}

// sparseBasis gives each vector a component that the others lack (Gauss–Jordan
// elimination with pivoting), which parts groups that have no parameter in common.
func sparseBasis(vectors [][]float64) [][]float64 {
	for _, v := range vectors {
		pivot := floats.MaxIdx(v)
		if least := floats.MinIdx(v); -v[least] > v[pivot] {
			pivot = least
		}
		floats.Scale(1/v[pivot], v)
		for _, other := range vectors {
			if &other[0] != &v[0] {
				floats.AddScaled(other, -other[pivot], v)
			}
		}
	}
	return vectors
}

func nullDirection(parameters []string, scaled, noise []float64) (null NullDirection) {
	const rounding = 1e-5 // of a component, beside the pivot's 1
	for i, component := range scaled {
		if math.Abs(component) > rounding {
			null.Parameters, null.Components = append(null.Parameters, parameters[i]), append(null.Components, component/noise[i])
		}
	}
	floats.Scale(math.Copysign(1, null.Components[0])/floats.Norm(null.Components, 2), null.Components)
	return null
}

// Simulated is [Path] for a model that has an exact Hessian, to which it converges
// as the sample grows. It covers the same parameters and outputs, as deviations.
func Simulated(ctx context.Context, r *runner.Runner, setup model.Setup, sp space.Space, settings PathSettings) (*Result, error) {
	exact, err := Exact(ctx, r, setup, sp, ExactSettings{})
	if err != nil {
		return nil, err
	}
	setup.Outputs, sp.Axes = exact.Setup.Outputs, exact.Axes
	settings.Step = cmp.Or(settings.Step, simulatedStep)
	res, err := Path(ctx, r.For(r.Model().(model.WithHessian).Centred()), setup, sp, settings)
	if err != nil {
		return nil, err
	}
	res.LeftOut = append(exact.LeftOut, res.LeftOut...)
	res.Notes = append(exact.Notes, "The outputs are deviations from the steady state.")
	res.Resolved, res.start = min(res.Resolved, exact.Resolved), Move{} // moves show the model itself
	return res, nil
}
