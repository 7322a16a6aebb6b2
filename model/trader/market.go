package trader

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// DensityCells is the number of equal cells from −1 to 1 in the density output.
const DensityCells = 40

// market is the whole state at the end of a window.
type market struct {
	// x holds the preferences. Zeros fill its capacity up to a whole row.
	x                 []float32
	buyRate, sellRate float64
}

// reset puts the market at its own start, with every number zero.
func (m *market) reset(agents int) {
	padded := m.x[:cap(m.x)]
	if len(padded) == wholeRows(agents) {
		clear(padded)
	} else {
		padded = make([]float32, wholeRows(agents))
	}
	*m = market{x: padded[:agents]}
}

func wholeRows(n int) int { return (n + rowLanes - 1) / rowLanes * rowLanes }

func (m *market) mean() float64 {
	total := 0.0
	for rest := m.x[:cap(m.x)]; len(rest) > 0; {
		n := min(len(rest), 4*tileAgents) // few enough for single precision
		var sums [rowLanes]float32
		sumRows(&sums, rest[:n])
		for _, s := range sums {
			total += float64(s)
		}
		rest = rest[n:]
	}
	return total / float64(len(m.x))
}

// density is the histogram of preferences, scaled to integrate to 1.
func (m *market) density(cells int) []float64 {
	counts := make([]int32, cells+1)
	perUnit := float32(cells) / 2
	for _, x := range m.x {
		counts[int((x+1)*perUnit)]++
	}
	counts[cells-1] += counts[cells] // x+1 can round up to 2
	density := make([]float64, cells)
	for i := range density {
		density[i] = float64(counts[i]) * float64(perUnit) / float64(len(m.x))
	}
	return density
}

// A saved state is stateHeader, the two rates as float64 and the preferences as
// float32, all little-endian.
const stateHeader = "brink trader 1\n\x00"

func (m *market) encode() []byte {
	state := make([]byte, len(stateHeader)+16+4*len(m.x))
	body := state[copy(state, stateHeader):]
	binary.LittleEndian.PutUint64(body, math.Float64bits(m.buyRate))
	binary.LittleEndian.PutUint64(body[8:], math.Float64bits(m.sellRate))
	for i, x := range m.x {
		binary.LittleEndian.PutUint32(body[16+4*i:20+4*i:20+4*i], math.Float32bits(x))
	}
	return state
}

func (m *market) decode(state []byte) error {
	body, ok := bytes.CutPrefix(state, []byte(stateHeader))
	if !ok {
		return errors.New("the saved state is not from this version of the model; make it again")
	}
	damaged := errors.New("the saved state is damaged; make it again")
	if len(body) < 16 || len(body)%4 != 0 {
		return damaged
	}
	if saved := len(body)/4 - 4; saved != len(m.x) {
		return fmt.Errorf("the saved state has %d agents, but the run has %d; keep agents fixed, or lift from a density", saved, len(m.x))
	}
	m.buyRate = math.Float64frombits(binary.LittleEndian.Uint64(body))
	m.sellRate = math.Float64frombits(binary.LittleEndian.Uint64(body[8:]))
	if !isRate(m.buyRate) || !isRate(m.sellRate) {
		return damaged
	}
	for i, x := 0, m.x; i < len(x); i++ {
		bits := binary.LittleEndian.Uint32(body[16+4*i : 20+4*i : 20+4*i])
		if bits<<1 > math.Float32bits(1)<<1 { // beyond ±1, or NaN
			return damaged
		}
		x[i] = math.Float32frombits(bits)
	}
	return nil
}

func isRate(r float64) bool { return r >= 0 && !math.IsInf(r, 0) }
