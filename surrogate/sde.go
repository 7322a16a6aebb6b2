package surrogate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/internal/dense"
	"github.com/brink/brink/model"
)

// SDE is the Itô equation dz = μ(z, p) dt + σ(z, p) dW. It holds only within its
// two ranges, and its functions work in units that map each range onto −1 to 1.
type SDE struct {
	State       model.Range `json:"state"`
	Parameter   model.Range `json:"parameter"` // of no width if there is none
	Drift       Function    `json:"drift"`
	LogVariance Function    `json:"log_variance"` // ln σ²
}

func (s *SDE) halfWidth() float64 { return (s.State.Max - s.State.Min) / 2 }

// Mu is the drift μ(z, p).
func (s *SDE) Mu(z, p float64) float64 {
	return s.halfWidth() * s.Drift.at(unit(s.State, z), unit(s.Parameter, p))
}

// Sigma is the size of the noise, σ(z, p).
func (s *SDE) Sigma(z, p float64) float64 {
	return s.halfWidth() * math.Exp(s.LogVariance.at(unit(s.State, z), unit(s.Parameter, p))/2)
}

// Slope is ∂μ/∂z: the growth rate of a small disturbance.
func (s *SDE) Slope(z, p float64) float64 {
	_, slope, _ := s.Drift.shape(unit(s.State, z), unit(s.Parameter, p))
	return slope
}

// Steady is a zero of the drift.
type Steady struct {
	Z      float64
	Stable bool
}

// evenly is a column of evenly spaced numbers.
func evenly(first, step float64) *dense.Column {
	var c dense.Column
	c.Mix([]float64{first, step}, dense.Ones, &rowNumbers)
	return &c
}

var rowNumbers = dense.Column(floats.Span(make([]float64, dense.Height), 0, dense.Height-1))

// Steady lists the zeros of the drift at p within the data, from the lowest.
func (s *SDE) Steady(p float64) []Steady {
	const cells = dense.Height - 1
	var mu dense.Column
	s.Drift.over(&mu, evenly(-1, 2./cells), evenly(unit(s.Parameter, p), 0))
	var found []Steady
	rising := mu[0] > 0
	for i := range cells {
		if (mu[i+1] > 0) == rising {
			continue
		}
		low, high := Along(s.State, float64(i)/cells), Along(s.State, float64(i+1)/cells)
		for range 30 {
			if middle := (low + high) / 2; (s.Mu(middle, p) > 0) == rising {
				low = middle
			} else {
				high = middle
			}
		}
		found, rising = append(found, Steady{low, rising}), !rising
	}
	return found
}

// Fold solves μ = ∂μ/∂z = 0 by Newton's method from a guess. It reports false
// unless it finds a solution within the data.
func (s *SDE) Fold(z, p float64) (foldZ, foldP float64, ok bool) {
	z, p = unit(s.State, z), unit(s.Parameter, p)
	for range 50 {
		mu, slope, curvature := s.Drift.shape(z, p)
		shifted, shiftedSlope, _ := s.Drift.shape(z, p+nudge)
		byP, slopeByP := (shifted-mu)/nudge, (shiftedSlope-slope)/nudge
		det := slope*slopeByP - curvature*byP
		dz, dp := (slope*byP-mu*slopeByP)/det, (mu*curvature-slope*slope)/det
		size := math.Hypot(dz, dp)
		if size < 1e-9 {
			return Along(s.State, (z+1)/2), Along(s.Parameter, (p+1)/2), max(math.Abs(z), math.Abs(p)) < 1
		}
		damping := min(1, 0.3/size)
		z, p = z+damping*dz, p+damping*dp
	}
	return 0, 0, false
}

// Potential gives −∫ 2μ/σ² dz at the rising points z, with its least value at zero.
// A barrier of height Φ multiplies the waiting time by about e^Φ.
func (s *SDE) Potential(z []float64, p float64) []float64 {
	phi := make([]float64, len(z))
	for i := 1; i < len(z); i++ {
		middle := (z[i-1] + z[i]) / 2
		sigma := s.Sigma(middle, p)
		phi[i] = phi[i-1] - 2*s.Mu(middle, p)/(sigma*sigma)*(z[i]-z[i-1])
	}
	least := slices.Min(phi)
	for i := range phi {
		phi[i] -= least
	}
	return phi
}

// timeStep is short enough for Euler steps at p: a small part of the shortest relaxation time
// in the middle of the data, with noise that takes many steps to cross them.
func (s *SDE) timeStep(p float64) float64 {
	step := math.Inf(1)
	for i := 2; i <= 18; i++ {
		z := Along(s.State, float64(i)/20)
		step = min(step, 0.04/math.Abs(s.Slope(z, p)), math.Pow(s.halfWidth()/(15*s.Sigma(z, p)), 2))
	}
	return step
}
