package mark0

import "math/bits"

const (
	// groupSize is the number of lanes in the widest vector. Every total is kept
	// as this many partial sums at every width, so the width cannot change a path.
	groupSize = 16
	// chunkGroups bounds the terms that a sum takes in single precision.
	chunkGroups = 512

	// gone is the price and wage of a firm that is not alive. Its production and
	// cash are zero, so it adds nothing to any total. Such firms fill the last group.
	gone = -1
)

// column is one quantity for each firm of a group, or each lane's share of a total.
type column = [groupSize]float32

// group holds neighbouring firms, a cache line for each quantity.
type group struct {
	price, wage, production, demand, cash, profit column
	// weight is scratch: a firm's appeal to workers, then to buyers.
	weight column
}

// firm finds the ith firm.
func firm(groups []group, i int) (g *group, lane uint) {
	return &groups[uint(i)/groupSize], uint(i) % groupSize
}

func sum(c *column) float64 {
	four := func(i int) float64 { return float64((c[i] + c[i+1]) + (c[i+2] + c[i+3])) }
	return (four(0) + four(4)) + (four(8) + four(12))
}

// marks holds a bit for each firm of a chunk: the portable vectors cannot turn a
// mask into an integer, but each lane can collect its own bits. Group i is bit
// i%32 of row i/32.
type marks [chunkGroups / 32][groupSize]uint32

// appendFirms adds the marked firms of a chunk of n groups that starts at first.
func (m *marks) appendFirms(firms []int32, first, n int) []int32 {
	for row := range (n + 31) / 32 {
		for lane, word := range &m[row] {
			for ; word != 0; word &= word - 1 {
				firms = append(firms, int32(first+(row*32+bits.TrailingZeros32(word))*groupSize+lane))
			}
		}
	}
	return firms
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
