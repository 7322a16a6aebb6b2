package surrogate

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/brink/brink/internal/network"
)

// A field model is the integro-differential equation
//
//	∂ρ/∂t = −∂J/∂x,  J = F(x, ρ, ρ_x, ρ_xx, I⁺, I⁻; p),
//
// where I± is the mass in a strip at either end, after Fabiani et al. (2024). It departs
// from them in three ways. It learns the flux J at the edges of cells, which conserves
// mass and absorbs sources. It smooths ρ by keeping to its leading components, in which
// it is also integrated. And the network's last layer is fitted for each edge.

// stripShare is the width of each end strip, as a share of the interval.
const stripShare = 0.05

// fieldSites gives each inner edge its inputs, as departures from the mean profile
// with a spread of one over all edges.
func fieldSites(r *Reduced) ([]Site, []string) {
	cells, size := len(r.Shape), len(r.Box)
	sum := func(from int, weights ...float64) []float64 {
		row := make([]float64, size+1)
		for i, w := range weights {
			floats.AddScaled(row[:size], w, r.Shape[max(0, min(from+i, cells-1))][:size])
		}
		return row
	}
	strip := make([]float64, max(1, int(math.Round(stripShare*float64(cells)))))
	floats.AddConst(1, strip)
	sites, squares := make([]Site, cells-1), make([]float64, 6)
	for j := range sites {
		x := append(make([]float64, size), float64(2*j+2-cells))
		sites[j].Inputs = [][]float64{x, sum(j, 1, 1), sum(j, -1, 1), sum(j-1, 1, -1, -1, 1), sum(cells-len(strip), strip...), sum(0, strip...)}
		for l, row := range sites[j].Inputs {
			squares[l] += floats.Dot(row, row) / float64(len(sites))
		}
	}
	for _, site := range sites {
		for l, row := range site.Inputs {
			floats.Scale(1/math.Sqrt(max(squares[l], 1e-300)), row)
		}
	}
	return sites, []string{"x", "ρ", "ρ_x", "ρ_xx", "I⁺", "I⁻"}
}

// massSlopes is how the mass to the left of an edge grows with each component, in
// units of one cell's width. Its change over a step is minus the flux.
func (r *Reduced) massSlopes(edge int) []float64 {
	slopes := make([]float64, len(r.Box))
	for _, row := range r.Shape[:edge+1] {
		floats.Add(slopes, row[:len(slopes)])
	}
	return slopes
}

func learnField(ctx context.Context, r *Reduced, steps []transition, rng *rand.Rand) error {
	means, size := averaged(steps, r), len(r.Box)
	masses, steady := mat.NewDense(len(r.Sites), size, nil), wellAveraged(means)
	var inputs [][]float64
	var fluxes []float64
	for j, site := range r.Sites {
		masses.SetRow(j, r.massSlopes(j))
		for _, t := range steady {
			inputs, fluxes = append(inputs, r.inputs(site, t.state, t.p)), append(fluxes, floats.Dot(masses.RawRowView(j), t.change))
		}
	}
	if r.Network = network.Random(inputs, fieldNeurons, projectionReach, rng); r.Form == Network {
		floats.Scale(math.Sqrt(float64(len(fluxes)))/floats.Norm(fluxes, 2), fluxes)
		net := network.NewTrainee(len(inputs[0]), []int{fieldNeurons, fieldNeurons}, rng)
		squaredError := func(i int, out, slopes []float32) { slopes[0] = 2 * (out[0] - float32(fluxes[i])) }
		var single []float32
		for _, x := range slices.Concat(inputs...) {
			single = append(single, float32(x))
		}
		if err := network.Train(ctx, []*network.Trainee{net}, single, squaredError, min(200+len(inputs)/15, 3000), rng); err != nil {
			return err
		}
		r.Network, _ = net.Result()
	}
	// The least-squares inverse of masses takes the fluxes back to the components.
	var back mat.Dense
	identity := mat.NewDiagDense(len(r.Sites), slices.Repeat([]float64{1}, len(r.Sites)))
	if err := back.Solve(masses, identity); err != nil {
		return fmt.Errorf("%w: the density has too few cells for a field", ErrTooFewData)
	}
	for j, site := range r.Sites {
		changes := r.lastLayer(site, means)
		flux := make([]float64, len(changes[0]))
		for k, weights := range changes {
			floats.AddScaled(flux, masses.At(j, k), weights)
		}
		r.Sites[j].Weights = make([][]float64, size)
		for k := range size {
			r.Sites[j].Weights[k] = floats.ScaleTo(make([]float64, len(flux)), back.At(k, j), flux)
		}
	}
	return nil
}
