package dsge

import (
	"cmp"
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/brink/brink/internal/memory"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/model/dsge/internal/solver"
)

// Hessian implements [model.WithHessian].
//
// The sum over time is in closed form. Only the equations' coefficients are
// differenced, to fourth order, with the whole calibration replayed at each step.
func (m *Model) Hessian(ctx context.Context, req model.HessianRequest) (*model.Hessian, error) {
	if err := m.description.CheckRequest(model.Request{Values: req.Values, Outputs: req.Outputs, Steps: 1}); err != nil {
		return nil, err
	}
	d, err := m.newDifferentiator(ctx, req.Values)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	rule := m.equations.layout.Size() * (len(d.base.rule.States) + len(m.file.Shocks))
	if err := memory.Check(2*rule*len(req.Vary), "the exact Hessian", "parameters in --vary"); err != nil {
		return nil, err
	}
	h := &model.Hessian{Notes: d.notes()}
	if d.chooseOutputs(req.Outputs, h); d.outputs == nil {
		advice := "choose other outputs"
		if off := d.shocksOff(); off != nil {
			advice = "switch on a shock. " + off[0]
		}
		return nil, errors.New("none of the outputs has a finite, non-zero variance; " + advice)
	}
	loss := d.newLoss(d.outputs, req.Unscaled)
	overall := sync.OnceValue(func() *pathLoss { return d.newLoss(d.moving(), false) })
	columns := make([]column, len(req.Vary))
	finished := counter(len(req.Vary), req.Progress)
	var group errgroup.Group
	group.SetLimit(cmp.Or(req.Jobs, runtime.GOMAXPROCS(0)))
	for k, v := range req.Vary {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			derivative, err := d.differentiate(ctx, v)
			if err == nil {
				columns[k] = loss.column(derivative)
			}
			if err == nil && columns[k].noise > 1e-6*max(loss.typical, columns[k].derivative.Dot(columns[k].dual)) {
				err = errors.New("rounding errors hide its effect, which is not resolved")
			}
			if err == nil && columns[k].idle && overall().column(derivative).idle {
				err = errors.New("it has no effect on the fluctuations")
			}
			columns[k].name, columns[k].failure = m.description.Parameters[v.Index].Name, err
			finished()
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	assemble(h, columns)
	return h, nil
}

// counter returns a function that reports one more of total to progress, if there is one.
func counter(total int, progress func(done, total int)) func() {
	var mu sync.Mutex
	done := 0
	return func() {
		mu.Lock()
		defer mu.Unlock()
		if done++; progress != nil {
			progress(done, total)
		}
	}
}

// pathLoss weighs the changes in some outputs.
type pathLoss struct {
	*solver.Sensitivity
	typical float64 // the curvature along a parameter that scales every output
}

func (d *differentiator) newLoss(outputs []int, unscaled bool) *pathLoss {
	loss, weights := &pathLoss{}, make([]float64, len(d.moments.SD))
	for _, i := range outputs {
		variance := d.moments.SD[i] * d.moments.SD[i]
		if weights[i] = 1 / float64(len(outputs)); !unscaled {
			weights[i] /= variance
		}
		loss.typical += weights[i] * variance
	}
	loss.Sensitivity = d.moments.Sensitivity(weights)
	return loss
}

// column is one parameter's part in the Hessian.
type column struct {
	name             string
	derivative, dual solver.Change
	noise            float64
	idle             bool // its diagonal entry is within the noise
	failure          error
}

func (l *pathLoss) column(d derivative) column {
	dual, terms := l.Dual(d.slope)
	roundingDual, _ := l.Dual(d.rounding)
	diagonal := d.slope.Dot(dual)
	// The sums round in proportion to their terms. The differences have an error of
	// their own, of which there is one sample, so its margin is wide.
	noise := 1e-13*max(diagonal, terms) + 100*math.Abs(d.rounding.Dot(roundingDual)) + 1e-16*l.typical
	return column{derivative: d.slope, dual: dual, noise: noise, idle: diagonal <= noise}
}

func assemble(h *model.Hessian, columns []column) {
	var kept []column
	for _, c := range columns {
		if c.failure != nil {
			h.LeftOut = append(h.LeftOut, model.Omission{Name: c.name, Reason: c.failure.Error()})
		} else {
			h.Parameters, h.Noise, kept = append(h.Parameters, c.name), append(h.Noise, c.noise), append(kept, c)
		}
	}
	for i, a := range kept {
		h.Matrix = append(h.Matrix, make([]float64, len(kept)))
		for j, b := range kept[:i+1] {
			entry := (a.derivative.Dot(b.dual) + b.derivative.Dot(a.dual)) / 2
			h.Matrix[i][j], h.Matrix[j][i] = entry, entry
		}
	}
}

func (d *differentiator) notes() (notes []string) {
	if derived := d.calibration.derived; derived != nil {
		notes = append(notes, "Derived, and so recomputed at each step instead of varied: "+words.List(derived)+".")
	}
	if undeclared := d.calibration.undeclared; undeclared != nil {
		notes = append(notes, "Assigned but not declared, and so held fixed unless named among those varied: "+words.List(undeclared)+".")
	}
	if d.file.SteadyState == nil && slices.ContainsFunc(d.base.steady, func(x float64) bool { return x != 0 }) && !solver.Isolated(d.base.statics, d.base.steady) {
		notes = append(notes, "The static equations have many solutions, so each step takes the nearest. A steady_state_model block would choose among them.")
	}
	return notes
}

// moving lists the declared variables that have a finite, non-zero variance.
func (d *differentiator) moving() (variables []int) {
	for i := range d.file.Variables {
		if d.moments.SD[i] > 0 {
			variables = append(variables, i)
		}
	}
	return variables
}

func (d *differentiator) chooseOutputs(names []string, h *model.Hessian) {
	for _, name := range names {
		i := d.file.Symbols[name].Index
		switch sd := d.moments.SD[i]; {
		case math.IsNaN(sd):
			h.LeftOut = append(h.LeftOut, model.Omission{Name: name, Reason: "it has a unit root, and so no finite variance", Wanders: true})
		case sd == 0:
			h.LeftOut = append(h.LeftOut, model.Omission{Name: name, Reason: "no shock moves it"})
		default:
			h.Outputs, h.SD, d.outputs = append(h.Outputs, name), append(h.SD, sd), append(d.outputs, i)
		}
	}
}
