// Package sobol generates scrambled Sobol points in the unit cube.
//
// Primitive polynomials are found by search. The free initial direction numbers
// are chosen, dimension by dimension, to make the early points even in each pair
// of dimensions, which is the aim of Joe and Kuo (2008) too.
package sobol

import (
	"math/bits"
	"math/rand/v2"
)

const (
	width      = 32 // binary digits of a coordinate
	candidates = 24 // sets of initial direction numbers tried for each dimension
	neighbours = 50 // earlier dimensions that a new one is judged against
	judgedBits = 9  // pairs are judged on the first 2⁹ points
)

// matrix holds direction numbers: the digits that each bit of a point's index flips.
type matrix [width]uint32

// Sequence gives one point after another.
type Sequence struct {
	directions []matrix
	digits     []uint32
	index      uint32
}

// New starts a sequence, scrambled with numbers from rng.
func New(dimensions int, rng *rand.Rand) *Sequence {
	s := &Sequence{directions: directions(dimensions)}
	for j := range s.directions {
		s.directions[j].scramble(rng)
		s.digits = append(s.digits, rng.Uint32())
	}
	return s
}

// Next returns a point strictly inside the cube.
func (s *Sequence) Next() []float64 {
	s.index++
	point := make([]float64, len(s.digits))
	for j := range point {
		point[j] = (float64(s.digits[j]) + 0.5) / (1 << width)
		s.digits[j] ^= s.directions[j][bits.TrailingZeros32(s.index)] // Gray-code order
	}
	return point
}

// scramble multiplies by a random lower-triangular matrix, which keeps the
// points' evenness (Matoušek 1998).
func (m *matrix) scramble(rng *rand.Rand) {
	var mixed matrix
	for digit := range width {
		own := uint32(1) << (width - 1 - digit)
		column := own | rng.Uint32()&(own-1)
		for k, v := range m {
			if v&own != 0 {
				mixed[k] ^= column
			}
		}
	}
	*m = mixed
}

func directions(dimensions int) []matrix {
	rng := rand.New(rand.NewPCG(1, 1)) // fixed, so that the sequence is always the same one
	all := make([]matrix, dimensions)
	for k := range all[0] {
		all[0][k] = 1 << (width - 1 - k)
	}
	rows := []generator{all[0].generator()}
	polynomial := uint32(1)
	for j := 1; j < dimensions; j++ {
		polynomial = nextPrimitive(polynomial)
		least := -1
		for range candidates {
			m := extend(polynomial, rng)
			g, flaw := m.generator(), 0
			for _, earlier := range rows[max(0, j-neighbours):] {
				flaw += g.unevenness(earlier)
			}
			if least < 0 || flaw < least {
				least, all[j] = flaw, m
			}
		}
		rows = append(rows, all[j].generator())
	}
	return all
}

// nextPrimitive finds the next polynomial over GF(2) modulo which x has full order.
func nextPrimitive(after uint32) uint32 {
	for p := after + 2; ; p += 2 {
		top := uint32(1) << (bits.Len32(p) - 1)
		order := uint32(0)
		for power := uint32(1); order == 0 || power != 1; order++ {
			if power <<= 1; power&top != 0 {
				power ^= p
			}
		}
		if order == top-1 {
			return p
		}
	}
}

// extend draws the initial direction numbers and continues them by the polynomial's recurrence.
func extend(polynomial uint32, rng *rand.Rand) matrix {
	degree := bits.Len32(polynomial) - 1
	var m matrix
	for k := range m {
		if k < degree {
			m[k] = (rng.Uint32() | 1) << (width - 1 - k)
			continue
		}
		m[k] = m[k-degree] >> degree
		for back := 1; back <= degree; back++ {
			if polynomial>>(degree-back)&1 == 1 {
				m[k] ^= m[k-back]
			}
		}
	}
	return m
}

// generator holds, for each leading digit of a coordinate, the index bits that it depends on.
type generator [3]uint32

func (m matrix) generator() generator {
	var g generator
	for digit := range g {
		for k := range judgedBits {
			g[digit] |= (m[k] >> (width - 1 - digit) & 1) << k
		}
	}
	return g
}

// unevenness adds up how long each pattern in the leading digits of one
// coordinate mirrors one in the other's. Coarser patterns count for more.
func (g generator) unevenness(other generator) int {
	sums := func(g generator) [8]uint32 {
		return [8]uint32{0, g[0], g[1], g[0] ^ g[1], g[2], g[2] ^ g[0], g[2] ^ g[1], g[2] ^ g[1] ^ g[0]}
	}
	a, b := sums(g), sums(other)
	total := 0
	for i := uint(1); i < 8; i++ {
		for j := uint(1); j < 8; j++ {
			points := 1 << bits.TrailingZeros32(a[i]^b[j]|1<<judgedBits)
			total += points * points << (12 - 2*bits.Len(i) - 2*bits.Len(j))
		}
	}
	return total
}
