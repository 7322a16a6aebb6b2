package dsge

import (
	"context"
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/brink/brink/model"
)

// Run implements [model.Model]. It simulates the first-order solution from the
// steady state, with normal shocks, and reports each variable's level.
func (m *Model) Run(ctx context.Context, req model.Request) (model.Run, error) {
	return m.run(ctx, req, true)
}

// Centred implements [model.WithHessian].
func (m *Model) Centred() model.Model { return centred{m} }

type centred struct{ m *Model }

func (c centred) Describe() model.Description {
	d := c.m.description
	d.Version += "-centred"
	return d
}

func (c centred) Run(ctx context.Context, req model.Request) (model.Run, error) {
	return c.m.run(ctx, req, false)
}

func (m *Model) run(ctx context.Context, req model.Request, levels bool) (model.Run, error) {
	rec, err := model.NewRecorder(m.description, req)
	if err != nil {
		return model.Run{}, err
	}
	// A run of the usual length costs a fraction of its solution, which all seeds share.
	size := m.equations.layout.Size()
	law, err := m.laws.Get(ctx, fmt.Sprintf("%b", req.Values), 8*size*(size+len(m.file.Shocks)), func() (*law, error) {
		return newLaw(m.solveAt(ctx, req.Values, nil)), ctx.Err()
	})
	if err != nil {
		return model.Run{}, err
	}
	if law.outcome != model.OK {
		return model.Run{Outcome: law.outcome, Detail: law.detail}, nil
	}
	sim := simulation{law, make([]float64, law.rule.Cols), make([]float64, law.rule.Rows), rand.New(rand.NewPCG(req.Seed, 0x64736765))}
	outputs := make([]float64, len(law.steady))
	for step, more := 0, true; more; step, more = step+1, rec.Add(outputs) {
		if step%1024 == 0 && ctx.Err() != nil {
			return model.Run{}, ctx.Err()
		}
		if copy(outputs, sim.step()); levels {
			floats.Add(outputs, law.steady)
		}
	}
	return rec.Run(), nil
}

// law is what a run needs of a point: its law of motion, or why it has none.
type law struct {
	outcome model.Outcome
	detail  string

	steady     []float64
	rule       blas64.General // [T R], for independent unit shocks
	states     []int
	firstShock int
}

func newLaw(p *point) *law {
	if p.outcome != model.OK {
		return &law{outcome: p.outcome, detail: p.detail}
	}
	var impact, rule mat.Dense
	impact.Mul(p.rule.R, p.factor)
	rule.Augment(p.rule.T, &impact)
	// A variable that only rounding would move stays exactly still, so that no
	// analysis scales its noise up into a signal.
	if moments, err := p.moments(); err == nil {
		for i, sd := range moments.SD[:len(p.steady)] {
			if sd == 0 {
				clear(rule.RawRowView(i))
			}
		}
	}
	_, firstShock := p.rule.T.Dims()
	return &law{outcome: model.OK, steady: p.steady, rule: rule.RawMatrix(), states: p.rule.States, firstShock: firstShock}
}

type simulation struct {
	*law
	past, x []float64 // past holds the states and then this period's shocks
	rng     *rand.Rand
}

// step returns the next period's deviations from the steady state.
func (s *simulation) step() []float64 {
	for j, state := range s.states {
		s.past[j] = s.x[state]
	}
	for j := s.firstShock; j < len(s.past); j++ {
		s.past[j] = s.rng.NormFloat64()
	}
	blas64.Implementation().Dgemv(blas.NoTrans, s.rule.Rows, s.rule.Cols, 1, s.rule.Data, s.rule.Stride, s.past, 1, 0, s.x, 1)
	return s.x
}
