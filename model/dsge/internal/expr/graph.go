// Package expr holds arithmetic as a graph that can be evaluated again at other
// inputs and differentiated exactly.
package expr

import "math"

// Node is a value in a [Graph]. It comes after the nodes it is computed from.
type Node int32

// Zero is the constant 0 in every graph.
const Zero Node = 0

type node struct {
	op    Op
	a, b  Node
	label int32  // an input's slot or a mark's column
	bits  uint64 // a constant, in a form that lets NaN be a map key
}

// Graph is a straight-line program in which equal expressions share a node.
// Once built it may be used concurrently.
type Graph struct {
	nodes []node
	known map[node]Node
}

// NewGraph returns a graph that holds only [Zero].
func NewGraph() *Graph {
	g := &Graph{known: map[node]Node{}}
	g.Constant(0)
	return g
}

func (g *Graph) push(n node) Node {
	g.nodes = append(g.nodes, n)
	return Node(len(g.nodes) - 1)
}

func (g *Graph) intern(n node) Node {
	id, ok := g.known[n]
	if !ok {
		id = g.push(n)
		g.known[n] = id
	}
	return id
}

// Constant is the number v.
func (g *Graph) Constant(v float64) Node {
	return g.intern(node{op: constant, bits: math.Float64bits(v)})
}

// Input is the value in the given slot of the inputs.
func (g *Graph) Input(slot int) Node { return g.intern(node{op: input, label: int32(slot)}) }

// Apply is op on a and b. For a function of one argument, b is Zero. A literal
// zero cancels its factor, which then needs no value.
func (g *Graph) Apply(op Op, a, b Node) Node {
	if op == Mul && (a == Zero || b == Zero) {
		return Zero
	}
	// Growth rates of negative quantities are written so, and work in MATLAB
	// because the imaginary parts cancel.
	if x, y := g.nodes[a], g.nodes[b]; op == Sub && x.op == logarithm && y.op == logarithm {
		return g.Apply(logarithm, g.Apply(Div, x.a, y.a), Zero)
	}
	return g.intern(node{op: op, a: a, b: b})
}

// Call is the named function of one argument, which must exist.
func (g *Graph) Call(name string, a Node) Node {
	op, _ := Function(name, 1)
	return g.Apply(op, a, Zero)
}

// Alias is a new node equal to a, shared with no other expression, so that
// [Graph.Free] can change it alone.
func (g *Graph) Alias(a Node) Node { return g.push(node{op: alias, a: a}) }

// Free cuts an alias from its value and makes it read an input slot.
func (g *Graph) Free(n Node, slot int) { g.nodes[n] = node{op: input, label: int32(slot)} }

// Held is the column of a mark that has no derivative.
const Held = -1

// Mark equals a, but [Graph.ByMarks] treats it as the independent variable of
// the given column.
func (g *Graph) Mark(a Node, column int) Node {
	return g.intern(node{op: mark, a: a, label: int32(column)})
}

// Operands returns what n is computed from; Zero stands in for those it lacks.
func (g *Graph) Operands(n Node) (a, b Node) { return g.nodes[n].a, g.nodes[n].b }

// Evaluate returns the value of every node, in dst if that has room.
func (g *Graph) Evaluate(dst, inputs []float64) []float64 {
	if len(dst) < len(g.nodes) {
		dst = make([]float64, len(g.nodes))
	}
	for i, n := range g.nodes {
		switch n.op {
		case constant:
			dst[i] = math.Float64frombits(n.bits)
		case input:
			dst[i] = inputs[n.label]
		default:
			dst[i] = n.op.Apply(dst[n.a], dst[n.b])
		}
	}
	return dst
}

// Needed reports for each node whether any of roots is computed from it.
func (g *Graph) Needed(roots []Node) []bool {
	needed := make([]bool, len(g.nodes))
	for _, r := range roots {
		needed[r] = true
	}
	for i := len(g.nodes) - 1; i > 0; i-- {
		if needed[i] {
			needed[g.nodes[i].a], needed[g.nodes[i].b] = true, true
		}
	}
	return needed
}

// Slots calls visit for each input that any of roots is computed from.
func (g *Graph) Slots(roots []Node, visit func(slot int)) {
	for i, needed := range g.Needed(roots) {
		if needed && g.nodes[i].op == input {
			visit(int(g.nodes[i].label))
		}
	}
}
