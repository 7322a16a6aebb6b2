package density

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/model"
)

// stateHeader opens a saved state and gives the version of its format. The two
// rates follow, then the mesh's edges, then the coefficients.
const stateHeader = "trader-fp 1\n"

func (m *market) encode(s state) ([]byte, error) {
	return binary.Append([]byte(stateHeader), binary.LittleEndian, slices.Concat(s.trades[:], m.mesh, s.rho))
}

// decode moves the saved density onto this market's mesh, if that differs.
func (m *market) decode(saved []byte) (state, error) {
	unusable := errors.New("the saved state is damaged or from another version of the model; make it again")
	body, ok := bytes.CutPrefix(saved, []byte(stateHeader))
	numbers := make([]float64, len(body)/8)
	cells := (len(numbers) - 3) / (order + 1)
	if _, err := binary.Decode(body, binary.LittleEndian, numbers); !ok || err != nil || cells < 1 || len(body) != 8*(3+cells*(order+1)) {
		return state{}, unusable
	}
	s, edges := state{rho: numbers[3+cells:], trades: pair(numbers)}, mesh(numbers[2:3+cells])
	if size := floats.Norm(numbers, 1); !(size < math.MaxFloat64) || !slices.IsSorted(edges) {
		return state{}, unusable
	}
	if old := s.rho; !slices.Equal(edges, m.mesh) {
		s.rho = m.mesh.project(-1, 1, edges, func(x float64) float64 { return edges.at(old, x) })
	}
	if !(math.Abs(floats.Dot(m.mass, s.rho)-1) < 1e-6) {
		return state{}, unusable
	}
	return s, nil
}

// start returns the state that req asks for: by default, every preference at 0.
func (m *market) start(req model.Request) (s state, err error) {
	s.rho = m.mesh.origin()
	if req.Start != nil {
		s, err = m.decode(req.Start)
	}
	if req.Lift == nil || err != nil {
		return s, err
	}
	if density, ok := req.Lift.Vectors["density"]; ok {
		if s.rho, err = m.lift(density); err != nil {
			return s, err
		}
	}
	for side, name := range []string{"buy_rate", "sell_rate"} {
		if r, ok := req.Lift.Outputs[name]; ok {
			s.trades[side] = max(r, 0)
		}
	}
	return s, nil
}

// lift joins the centres of a histogram's cells by straight lines, down to zero at
// the thresholds: the Fokker–Planck flow across a step would be infinite.
func (m *market) lift(density []float64) ([]float64, error) {
	centres, heights := mesh{-1}, []float64{0}
	for i, d := range density {
		centres, heights = append(centres, float64(2*i+1)/float64(len(density))-1), append(heights, max(d, 0))
	}
	centres, heights = append(centres, 1), append(heights, 0)
	rho := m.mesh.project(-1, 1, centres, func(x float64) float64 {
		i := centres.cell(x)
		return heights[i] + (heights[i+1]-heights[i])*(x-centres[i])/(centres[i+1]-centres[i])
	})
	total := floats.Dot(m.mass, rho)
	if !(total > 1e-300) || math.IsInf(total, 0) {
		return nil, errors.New("cannot start from a density without a positive, finite total")
	}
	floats.Scale(1/total, rho)
	return rho, nil
}
