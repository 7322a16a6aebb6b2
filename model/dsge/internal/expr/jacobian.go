package expr

import (
	"fmt"
	"math"
	"slices"
)

// maxSweep bounds the nodes visited for one Jacobian. Shared expressions count
// once for each row that uses them.
const maxSweep = 10_000_000

// Jacobian computes exact derivatives by one reverse sweep for each row.
type Jacobian struct {
	graph  *Graph
	leaf   Op
	sweeps [][]Node // for each row, the nodes that lead to a leaf, last first
}

// ByInputs prepares the derivatives of rows by the first n input slots.
func (g *Graph) ByInputs(rows []Node, n int) (*Jacobian, error) {
	return g.jacobian(rows, input, func(slot int32) bool { return int(slot) < n })
}

// ByMarks prepares the derivatives of rows by the outermost marks in them.
func (g *Graph) ByMarks(rows []Node) (*Jacobian, error) {
	return g.jacobian(rows, mark, func(column int32) bool { return column != Held })
}

func (g *Graph) jacobian(rows []Node, leaf Op, wanted func(label int32) bool) (*Jacobian, error) {
	active := make([]bool, len(g.nodes))
	for i, n := range g.nodes {
		if active[i] = active[n.a] || active[n.b]; n.op == leaf {
			active[i] = wanted(n.label)
		}
	}
	j := &Jacobian{graph: g, leaf: leaf}
	lastRow := make([]int, len(g.nodes))
	total := 0
	for r, root := range rows {
		var sweep []Node
		reach := func(n Node) {
			if active[n] && lastRow[n] != r+1 {
				lastRow[n] = r + 1
				sweep = append(sweep, n)
			}
		}
		reach(root)
		for i := 0; i < len(sweep); i++ {
			if n := g.nodes[sweep[i]]; n.op != leaf {
				reach(n.a)
				reach(n.b)
			}
		}
		if total += len(sweep); total > maxSweep {
			return nil, fmt.Errorf("with their # locals written out, the equations have more than %d terms, which is the limit", maxSweep)
		}
		slices.Sort(sweep)
		slices.Reverse(sweep)
		j.sweeps = append(j.sweeps, sweep)
	}
	return j, nil
}

// Pattern calls visit for every entry that can be other than zero.
func (j *Jacobian) Pattern(visit func(row, column int)) {
	for row, sweep := range j.sweeps {
		for _, id := range sweep {
			if n := j.graph.nodes[id]; n.op == j.leaf {
				visit(row, int(n.label))
			}
		}
	}
}

// Each calls visit with every such entry, given the result of [Graph.Evaluate].
func (j *Jacobian) Each(values []float64, visit func(row, column int, slope float64)) {
	adjoints := make([]adjoint, len(values))
	for row, sweep := range j.sweeps {
		for i, id := range sweep {
			adjoints[id] = adjoint{sum: indicator(i == 0)}
		}
		for _, id := range sweep {
			n, weight := j.graph.nodes[id], adjoints[id].value()
			if n.op == j.leaf {
				visit(row, int(n.label), weight)
			} else if weight != 0 { // a term that is switched off may have an infinite slope
				da, db := n.op.slopes(values[n.a], values[n.b], values[id])
				adjoints[n.a].add(weight * da)
				adjoints[n.b].add(weight * db)
			}
		}
	}
}

// An adjoint is the derivative of a row by one node, summed over the node's uses.
type adjoint struct{ sum, size float64 }

func (a *adjoint) add(term float64) {
	a.sum += term
	a.size += math.Abs(term)
}

// value is zero where the terms cancel, as those of c(+1)/c do in the steady
// state. Their rounding error would pass for a real slope once rows are scaled.
func (a adjoint) value() float64 {
	if math.Abs(a.sum) < 1e-15*a.size {
		return 0
	}
	return a.sum
}
