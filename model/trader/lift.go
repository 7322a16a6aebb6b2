package trader

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/model"
)

// liftCells is the resolution of the shapes that lifting makes for itself.
const liftCells = 400

// lift gives the market the coarse values. What they leave open comes from the
// saved state if there is one, and otherwise from a market at rest.
func (m *market) lift(p parameters, coarse model.Coarse, saved bool) error {
	mean, hasMean := coarse.Outputs["mean"]
	density, hasDensity := coarse.Vectors["density"]
	if hasDensity || hasMean || !saved {
		switch {
		case hasDensity:
		case saved:
			density = m.density(liftCells)
		default:
			density = restingShape(p)
		}
		mass, err := cellMasses(density)
		if err != nil {
			return err
		}
		if hasMean {
			if err := tilt(mass, mean); err != nil {
				return err
			}
		}
		m.placeAtQuantiles(mass)
	}
	if !saved {
		m.matchRates(p)
	}
	// A solver's trial step can take a small rate below zero.
	if r, ok := coarse.Outputs["buy_rate"]; ok {
		m.buyRate = max(r, 0)
	}
	if r, ok := coarse.Outputs["sell_rate"]; ok {
		m.sellRate = max(r, 0)
	}
	return nil
}

func cellCentre(i, cells int) float64 { return (2*float64(i)+1)/float64(cells) - 1 }

// restingShape is the Gaussian that outside news and decay alone would give,
// thinned near the thresholds as in a diffusion that they absorb.
func restingShape(p parameters) []float64 {
	variance := 1.0
	if spread := p.nuEx * (p.epsPlus*p.epsPlus + p.epsMinus*p.epsMinus) / 2; spread < p.gamma {
		variance = max(spread/p.gamma, 1e-3)
	}
	const overshoot = 0.5 // mean part of a jump that lands beyond the threshold
	shape := make([]float64, liftCells)
	for i := range shape {
		x := cellCentre(i, liftCells)
		above, below := 1-x+overshoot*p.epsPlus, 1+x-overshoot*p.epsMinus
		shape[i] = math.Exp(-x*x/(2*variance)) * math.Expm1(-above/variance) * math.Expm1(-below/variance)
	}
	return shape
}

// cellMasses scales a density to sum to 1. Negative cells, which reconstructions
// from a few components have in their tails, count as empty.
func cellMasses(density []float64) ([]float64, error) {
	mass := make([]float64, len(density))
	for i, d := range density {
		mass[i] = max(d, 0)
	}
	total := floats.Sum(mass)
	if !(total > 1e-300) || math.IsInf(total, 0) {
		return nil, errors.New("cannot start from a density without a positive, finite total")
	}
	floats.Scale(1/total, mass)
	return mass, nil
}

// tilt weights the masses by exp(θx) so that they have the given mean: the least
// change in relative entropy. For a Gaussian it is a shift.
func tilt(mass []float64, mean float64) error {
	for range 2000 {
		var first, second float64
		for i, w := range mass {
			d := cellCentre(i, len(mass)) - mean
			first, second = first+w*d, second+w*d*d
		}
		if math.Abs(first) < 1e-12 {
			return nil
		}
		theta := min(max(-first/(second-first*first+1e-300), -2), 2) // Newton's step, damped
		for i := range mass {
			mass[i] *= math.Exp(theta * cellCentre(i, len(mass)))
		}
		floats.Scale(1/floats.Sum(mass), mass)
	}
	return fmt.Errorf("cannot start from mean = %v; it must lie inside the spread of preferences, between -1 and 1", mean)
}

// placeAtQuantiles puts the agents at evenly spaced quantiles, which adds no noise.
func (m *market) placeAtQuantiles(mass []float64) {
	n, width := float64(len(m.x)), 2/float64(len(mass))
	agent, before := 0, 0.0 // before counts the agents' worth of mass left of the cell
	for i, w := range mass {
		left, spacing, after := float64(i)*width-1, width/(w*n), before+w*n
		for ; agent < len(m.x) && float64(agent)+0.5 < after; agent++ {
			m.x[agent] = float32(left + (float64(agent)+0.5-before)*spacing)
		}
		before = after
	}
}

// matchRates sets the rates that the agents within one jump of a threshold would
// sustain: R = (ν_ex + gR)·share, with the feedback at most doubling it.
func (m *market) matchRates(p parameters) {
	var buyers, sellers int
	high, low := float32(1-p.epsPlus), float32(-1-p.epsMinus)
	for _, x := range m.x {
		if x >= high {
			buyers++
		}
		if x <= low {
			sellers++
		}
	}
	rate := func(near int) float64 {
		share := float64(near) / float64(len(m.x))
		return p.nuEx * share / max(1-p.g*share, 0.5)
	}
	m.buyRate, m.sellRate = rate(buyers), rate(sellers)
}
