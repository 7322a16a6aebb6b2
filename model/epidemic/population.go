package epidemic

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
)

// set holds one bit for each node.
type set []uint64

func (s set) has(node int32) bool { return s[node>>6]>>(node&63)&1 != 0 }
func (s set) flip(node int32)     { s[node>>6] ^= 1 << (node & 63) }

func (s set) size() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// population is the whole state. Nodes in neither set are susceptible.
type population struct {
	nodes               int
	structure           uint64 // the graph's seed
	infected, recovered set
}

func newPopulation(nodes int, structure uint64) *population {
	words := (nodes + 63) / 64
	return &population{nodes: nodes, structure: structure, infected: make(set, words), recovered: make(set, words)}
}

func (p *population) fractions() (infected, recovered float64) {
	return float64(p.infected.size()) / float64(p.nodes), float64(p.recovered.size()) / float64(p.nodes)
}

// present marks the bits of a word that stand for nodes.
func (p *population) present(word int) uint64 {
	return math.MaxUint64 >> max(64*(word+1)-p.nodes, 0)
}

// reassign moves as few nodes as it can, chosen at random, to reach the fractions.
// The two sets fill from opposite ends of one order, so nearby fractions with one
// seed give nearby states.
func (p *population) reassign(infected, recovered float64, seed uint64) {
	rng := rand.New(rand.NewPCG(seed, 0x6c696674))
	order := make([]int32, p.nodes)
	for i := range order {
		j := rng.IntN(i + 1)
		order[i], order[j] = order[j], int32(i)
	}
	wantInfected := int(math.Round(infected * float64(p.nodes)))
	wantRecovered := min(int(math.Round(recovered*float64(p.nodes))), p.nodes-wantInfected)
	change := func(s set, count int, backwards bool, eligible func(int32) bool) {
		for i := 0; count > 0; i++ {
			node := order[i]
			if backwards {
				node = order[len(order)-1-i]
			}
			if eligible(node) {
				s.flip(node)
				count--
			}
		}
	}
	susceptible := func(node int32) bool { return !p.infected.has(node) && !p.recovered.has(node) }
	change(p.infected, p.infected.size()-wantInfected, false, p.infected.has)
	change(p.recovered, p.recovered.size()-wantRecovered, true, p.recovered.has)
	change(p.infected, wantInfected-p.infected.size(), false, susceptible)
	change(p.recovered, wantRecovered-p.recovered.size(), true, susceptible)
}

// A saved state is stateHeader and then little-endian 64-bit words: the number of
// nodes, the graph's seed, and the words of the two sets in pairs.
const stateHeader = "brink epidemic 1\n"

func (p *population) encode() []byte {
	state := append(make([]byte, 0, len(stateHeader)+16+16*len(p.infected)), stateHeader...)
	pair := func(a, b uint64) {
		state = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(state, a), b)
	}
	pair(uint64(p.nodes), p.structure)
	for w := range p.infected {
		pair(p.infected[w], p.recovered[w])
	}
	return state
}

func (p *population) decode(state []byte) error {
	body, ok := bytes.CutPrefix(state, []byte(stateHeader))
	if !ok {
		return errors.New("the saved state is not from this version of the model; make it again")
	}
	damaged := errors.New("the saved state is damaged; make it again")
	if len(body) < 16 {
		return damaged
	}
	pair := func(i int) (a, b uint64) {
		return binary.LittleEndian.Uint64(body[16*i:]), binary.LittleEndian.Uint64(body[16*i+8:])
	}
	var nodes uint64
	if nodes, p.structure = pair(0); nodes != uint64(p.nodes) {
		return fmt.Errorf("the saved state has %d nodes, but the run has %d; keep nodes fixed, or lift from the fractions", nodes, p.nodes)
	}
	if len(body) != 16+16*len(p.infected) {
		return damaged
	}
	for w := range p.infected {
		i, r := pair(1 + w)
		if i&r != 0 || (i|r)&^p.present(w) != 0 {
			return damaged
		}
		p.infected[w], p.recovered[w] = i, r
	}
	return nil
}
