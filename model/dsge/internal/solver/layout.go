// Package solver finds steady states, solves linear rational-expectations
// models, and gives the moments and sensitivities of their solutions.
package solver

import (
	"fmt"
)

// MaxSize bounds the variables of a system, with the auxiliary ones. The work
// grows as its cube.
const MaxSize = 2000

// Term is a variable or shock at a date; Lag is positive for a lead.
type Term struct {
	Shock      bool
	Index, Lag int
}

// Use is the appearance of a term in an equation.
type Use struct {
	Equation int
	Term
}

// Layout places the terms of a model in the system
//
//	A x(t+1) + B x(t) + C x(t−1) + D e(t) = 0,
//
// adding auxiliary variables for longer leads and lags and for lagged shocks.
type Layout struct {
	size, shocks int
	lagged, led  []int   // the variables that have a column in C and in A
	uses         []entry // without their values
	links        []entry // of the auxiliary variables' equations
}

type block int

const (
	dropped block = iota // a led shock, whose expectation is zero
	blockA
	blockB
	blockC
	blockD
)

type cell struct {
	block  block
	column int
}

type entry struct {
	row int
	cell
	value float64
}

// NewLayout lays out a model that has as many equations as variables.
func NewLayout(variables, shocks int, uses []Use) (*Layout, error) {
	l := &Layout{size: variables, shocks: shocks}
	p := placer{Layout: l, cells: map[Term]cell{}, holders: map[Term]int{}}
	for _, u := range uses {
		e, reach := entry{row: u.Equation}, max(u.Lag, -u.Lag)
		if reach <= MaxSize && (!u.Shock || u.Lag <= 0) {
			e.cell = p.place(u.Term)
		}
		if max(l.size, reach) > MaxSize {
			return nil, fmt.Errorf("with its leads and lags the model needs more than %d variables, which is the limit", MaxSize)
		}
		l.uses = append(l.uses, e)
	}
	return l, nil
}

// Size is the number of variables, with the auxiliary ones.
func (l *Layout) Size() int { return l.size }

type placer struct {
	*Layout
	cells   map[Term]cell
	holders map[Term]int
}

func (p placer) place(t Term) cell {
	c, ok := p.cells[t]
	switch {
	case ok:
	case t.Lag == 0 && t.Shock:
		c = cell{blockD, t.Index}
	case t.Lag == 0:
		c = cell{blockB, t.Index}
	case t.Lag < 0:
		held := p.holder(Term{t.Shock, t.Index, t.Lag + 1})
		c, p.lagged = cell{blockC, len(p.lagged)}, append(p.lagged, held)
	default:
		held := p.holder(Term{t.Shock, t.Index, t.Lag - 1})
		c, p.led = cell{blockA, len(p.led)}, append(p.led, held)
	}
	p.cells[t] = c
	return c
}

// holder returns the variable whose present value is t.
func (p placer) holder(t Term) int {
	if t.Lag == 0 && !t.Shock {
		return t.Index
	}
	v, ok := p.holders[t]
	if !ok {
		source := p.place(t)
		v = p.size
		p.size++
		p.holders[t] = v
		p.links = append(p.links, entry{v, cell{blockB, v}, 1}, entry{v, source, -1})
	}
	return v
}

// system is a layout with coefficients, scaled by balance.
type system struct {
	*Layout
	entries     []entry
	rows, units []float64 // the factors of the equations and the variables
}

// variable is the one that an entry multiplies, unless that is a shock.
func (s *system) variable(e entry) (int, bool) {
	switch e.block {
	case blockA:
		return s.led[e.column], true
	case blockC:
		return s.lagged[e.column], true
	}
	return e.column, e.block == blockB
}

// factor is what scaling has multiplied an entry by.
func (s *system) factor(e entry) float64 {
	if v, ok := s.variable(e); ok {
		return s.rows[e.row] * s.units[v]
	}
	return s.rows[e.row]
}
