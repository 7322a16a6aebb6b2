package epidemic

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/brink/brink/internal/keyed"
)

// stepper advances a population. Its random numbers are keyed by step and node,
// so runs at nearby parameters stay close.
type stepper struct {
	graph     *graph
	infection []uint64 // the chance of infection, by infected neighbours
	waning    uint64
	catching  []uint8 // 1 for each infected node; a byte is quicker to look up than a bit
	key       uint64
}

// chance is p as a fraction of 2⁶³.
func chance(p float64) uint64 { return min(uint64(p*(1<<63)), 1<<63-1) }

func newStepper(p parameters, g *graph, seed uint64) *stepper {
	s := &stepper{graph: g, waning: chance(p.epsilon), catching: make([]uint8, (p.nodes+63)/64*64), key: keyed.Draw(0, seed)}
	for k := range g.maxDegree + 1 {
		s.infection = append(s.infection, chance(1-math.Pow(1-p.lambda, float64(k))))
	}
	return s
}

// step looks at neighbours, which is most of its cost, only if any node is infected.
func (s *stepper) step(pop *population, recovery float64, anyInfected bool) {
	s.key++
	exposureKey := keyed.Draw(0, s.key)
	leavingKey := keyed.Draw(0, exposureKey)
	recovers := chance(recovery)
	if anyInfected {
		unpack(s.catching, pop.infected)
	}
	for w, infected := range pop.infected {
		recovered, first := pop.recovered[w], 64*w
		var caught uint64
		if anyInfected {
			caught = s.expose(pop.present(w)&^(infected|recovered), first, exposureKey)
		}
		leaving := toss(infected, recovered, recovers, s.waning, leavingKey+uint64(first))
		pop.infected[w] = infected&^leaving | caught
		pop.recovered[w] = recovered&^leaving | infected&leaving
	}
}

// unpack gives each bit of a set a byte.
func unpack(bytes []uint8, s set) {
	for w, word := range s {
		to := (*[64]uint8)(bytes[64*w:])
		for i := 0; i < 64; i, word = i+8, word>>8 {
			binary.LittleEndian.PutUint64(to[i:], unpacked[uint8(word)])
		}
	}
}

var unpacked = func() (table [256]uint64) {
	for b := range table {
		for bit := range 8 {
			table[b] |= uint64(b>>bit&1) << (8 * bit)
		}
	}
	return table
}()

// expose returns those of 64 nodes, from first on, that are susceptible and catch
// the infection.
func (s *stepper) expose(susceptible uint64, first int, key uint64) (caught uint64) {
	offsets, neighbours, catching := s.graph.offsets, s.graph.neighbours, s.catching
	for ; susceptible != 0; susceptible &= susceptible - 1 {
		bit := bits.TrailingZeros64(susceptible)
		node := first + bit
		var k uint64
		for _, other := range neighbours[offsets[node]:offsets[node+1]] {
			k += uint64(catching[other])
		}
		caught |= (keyed.Draw(0, key+uint64(node))>>1 - s.infection[k]) >> 63 << (bit & 63)
	}
	return caught
}

// toss keeps each bit of a with chance pa and each bit of b with chance pb. It
// compares 64 uniform numbers with their chances one binary digit at a time, and
// each digit settles half of those still open.
func toss(a, b, pa, pb, key uint64) (kept uint64) {
	for open := a | b; open != 0 && pa|pb != 0; key++ {
		pa, pb = pa<<1, pb<<1
		digits, random := a&-(pa>>63)|b&-(pb>>63), keyed.Draw(0, key)
		kept |= open & digits &^ random
		open &^= digits ^ random
	}
	return kept
}
