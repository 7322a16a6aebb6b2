package mark0

import (
	"math"

	"github.com/brink/brink/internal/lanes"
)

const (
	// groupSize is the number of lanes in the widest vector. Every total is kept
	// as this many partial sums at every width, so the width cannot change a path.
	groupSize = 16
	// chunkGroups bounds the terms that a sum takes in single precision.
	chunkGroups = 512

	// gone is the price and wage of a firm that is not alive. Its production and
	// cash are zero, so it adds nothing to any total.
	gone = -1

	// A smaller payroll or workforce counts as none, and a greater Γ as this one,
	// so that the one over the other cannot overflow.
	negligible = 1e-20
	mostGamma  = 1e10
)

// quantity names what is kept for each firm.
type quantity int

const (
	ofPrice quantity = iota
	ofWage
	ofProduction
	ofDemand
	ofCash
	ofProfit
	ofWeight // scratch; those before it make a saved state
	quantities
)

// firmTable is the firms as scalar code sees them. Firm i is lane i%16 of group
// i/16. A group is cut into blocks as wide as the vectors, and a block holds one
// vector of each quantity. The first blocks of all groups come first, then the
// second, so that a kernel of any width reads memory in order.
type firmTable struct {
	cells         []float32
	groups, width int
}

// newFirmTable makes room for n firms, and fills the last group with absent ones.
// One more group follows, unused, for a kernel's pointer to end on.
func newFirmTable(n int) firmTable {
	groups := (n + groupSize - 1) / groupSize
	t := firmTable{cells: make([]float32, (groups+1)*groupSize*int(quantities)), groups: groups, width: max(lanes.Bits()/32, 1)}
	for i := n; i < groups*groupSize; i++ {
		t.at(i).open(gone, gone, 0, 0)
	}
	return t
}

// firm is a window on one firm's quantities.
type firm struct {
	cells []float32
	width int
}

func (t *firmTable) at(i int) firm {
	group, lane := int(uint(i)/groupSize), i&(groupSize-1)
	inBlock := lane & (t.width - 1)
	return firm{t.cells[((lane-inBlock)*t.groups+group*t.width)*int(quantities)+inBlock:], t.width}
}

func (f firm) get(q quantity) float32    { return f.cells[int(q)*f.width] }
func (f firm) set(q quantity, x float32) { f.cells[int(q)*f.width] = x }

// open sets what a firm needs to trade.
func (f firm) open(price, wage, production, cash float32) {
	f.set(ofPrice, price)
	f.set(ofWage, wage)
	f.set(ofProduction, production)
	f.set(ofCash, cash)
}

// chunk is the groups from first up to end.
type chunk struct {
	table      *firmTable
	first, end int
}

func (t *firmTable) chunks(yield func(chunk) bool) {
	for first := 0; first < t.groups && yield(chunk{t, first, min(first+chunkGroups, t.groups)}); {
		first += chunkGroups
	}
}

// column is each lane's share of a total.
type column = [groupSize]float32

func sum(c *column) float64 {
	four := func(i int) float64 { return float64((c[i] + c[i+1]) + (c[i+2] + c[i+3])) }
	return (four(0) + four(4)) + (four(8) + four(12))
}

// least and greatest compare bit patterns, which is quicker and orders all but
// negative numbers among themselves.
func least(x float32, c *column) float32 {
	low := int32(math.Float32bits(x))
	for _, y := range c {
		low = min(low, int32(math.Float32bits(y)))
	}
	return math.Float32frombits(uint32(low))
}

func greatest(x float32, c *column) float32 {
	high := int32(math.Float32bits(x))
	for _, y := range c {
		high = max(high, int32(math.Float32bits(y)))
	}
	return math.Float32frombits(uint32(high))
}

// single converts x for a kernel. It stops short of infinity, whose product with
// the zeros of a failed firm would not be a number.
func single(x float64) float32 {
	const largest = 1e30
	switch {
	case x > largest:
		return largest
	case x < -largest:
		return -largest
	}
	return float32(x)
}
