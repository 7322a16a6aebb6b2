package solver

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// implicit gives the change in a solution that a change in its equations causes.
//
// Write K = [T R], W = A·T + B and F = −W⁻¹·A, and let a subscript s or f pick the
// rows of the lagged or the led variables. Differentiating A·T_f·K_s + B·K + [C D] = 0 gives
//
//	dK = −W⁻¹·(dA·T_f·K_s + dB·K + [dC dD]) + F·dT_f·K_s,
//
// of which the rows f and the columns of T are a closed equation for dT_f. All of
// it is in natural units.
type implicit struct {
	solution    *Solution
	t, k, ks, f *mat.Dense
	next        *mat.Dense // T_f·K_s
	forward     series     // sums the equation for dT_f
}

// implicit returns nil if the arithmetic fails.
func (sol *Solution) implicit() *implicit {
	s := sol.system
	g := &implicit{solution: sol, t: sol.natural(sol.T), k: new(mat.Dense), f: zeros(s.size, len(s.led))}
	r := mat.DenseCopyOf(sol.R)
	for i, unit := range s.units {
		floats.Scale(1/unit, r.RawRowView(i))
	}
	g.k.Augment(g.t, r)
	g.ks = pick(g.k, s.lagged)
	g.next = product(pick(g.t, s.led), g.ks)
	for _, e := range s.entries {
		if e.block == blockA {
			addTo(g.f, e.row, e.column, -e.value)
		}
	}
	if sol.w.SolveTo(g.f, false, g.f) != nil || !g.forward.prepare(pick(g.f, s.led), pick(g.t, s.lagged)) {
		return nil
	}
	return g
}

// respond returns dK, given the entries of dA, dB, dC and dD.
func (g *implicit) respond(entries []entry) *mat.Dense {
	_, states := g.t.Dims()
	dK := zeros(g.k.Dims())
	for _, e := range entries {
		switch row := dK.RawRowView(e.row); {
		case e.value == 0:
		case e.block == blockA:
			floats.AddScaled(row, -e.value, g.next.RawRowView(e.column))
		case e.block == blockB:
			floats.AddScaled(row, -e.value, g.k.RawRowView(e.column))
		case e.block == blockC:
			row[e.column] -= e.value
		case e.block == blockD:
			row[states+e.column] -= e.value
		}
	}
	_ = g.solution.w.SolveTo(dK, false, dK) // it has solved for T with the same factors
	led := pick(dK, g.solution.system.led)
	dTf := g.forward.sum(mat.DenseCopyOf(led.Slice(0, led.RawMatrix().Rows, 0, states)))
	dK.Add(dK, product(g.f, product(dTf, g.ks)))
	return dK
}

// refine takes a step of Newton's method, which is the response to the equations'
// own residual. It recovers the digits that clustered roots cost the Schur vectors.
func (sol *Solution) refine() {
	g, s := sol.implicit(), sol.system
	if g == nil {
		return
	}
	_, states := g.t.Dims()
	_, columns := g.k.Dims()
	g.k.Add(g.k, g.respond(s.entries))
	sol.T.Copy(g.k)
	sol.R.Copy(g.k.Slice(0, s.size, states, columns))
	sol.unscale()
}

func (sol *Solution) unscale() {
	rescale(sol.T, sol.Units, reciprocals(sol.Units, sol.States))
	rescale(sol.R, sol.Units, nil)
}
