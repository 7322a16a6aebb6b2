package surrogate

import (
	"math"
	"slices"

	"github.com/brink/brink/internal/network"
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

// Function is a weighted sum of features of z and p: first the monomials, with
// Powers[j] powers of z (from the zeroth) times pʲ, then the neurons of a network.
type Function struct {
	Powers  []int          `json:"powers"`
	Network network.Hidden `json:"network,omitempty"`
	Weights []float64      `json:"weights"`
}

func (f *Function) size() int {
	n := f.Network.Width()
	for _, count := range f.Powers {
		n += count
	}
	return n
}

func (f *Function) features(dst []float64, z, p float64) []float64 {
	dst, ofP := dst[:0], 1.0
	for _, count := range f.Powers {
		term := ofP
		for range count {
			dst, term = append(dst, term), term*z
		}
		ofP *= p
	}
	if f.Network != nil {
		dst = f.Network.Features(dst, []float64{z, p})
	}
	return dst
}

func (f *Function) at(z, p float64) (sum float64) {
	weights, ofP := f.Weights, 1.0
	for _, count := range f.Powers {
		var inZ float64
		for i := count - 1; i >= 0; i-- {
			inZ = inZ*z + weights[i]
		}
		weights, sum, ofP = weights[count:], sum+inZ*ofP, ofP*p
	}
	if f.Network != nil {
		for j, neuron := range f.Network.Features(make([]float64, 0, 32), []float64{z, p}) {
			sum += weights[j] * neuron
		}
	}
	return sum
}

// nudge is the step of finite differences, in the units of a Function.
const nudge = 1e-3

// shape gives the value and its first two derivatives in z.
func (f *Function) shape(z, p float64) (value, slope, curvature float64) {
	below, value, above := f.at(z-nudge, p), f.at(z, p), f.at(z+nudge, p)
	return value, (above - below) / (2 * nudge), (above - 2*value + below) / (nudge * nudge)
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

// Steady lists the zeros of the drift at p within the data, from the lowest.
func (s *SDE) Steady(p float64) []Steady {
	const cells = 200
	var found []Steady
	rising := s.Mu(s.State.Min, p) > 0
	for i := range cells {
		low, high := Along(s.State, float64(i)/cells), Along(s.State, float64(i+1)/cells)
		if (s.Mu(high, p) > 0) == rising {
			continue
		}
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

// Passage is a first passage from Start to Exit at one value of the parameter. On
// the other side of Start, paths are reflected at the edge of the data.
type Passage struct{ Parameter, Start, Exit float64 }

// wall is the reflecting end.
func (s *SDE) wall(pass Passage) float64 {
	if pass.Exit > pass.Start {
		return s.State.Min
	}
	return s.State.Max
}

// Covers reports whether the passage lies within the data.
func (s *SDE) Covers(pass Passage) bool {
	return s.State.Contains(pass.Start) && s.State.Contains(pass.Exit) && s.Parameter.Contains(pass.Parameter) && pass.Start != pass.Exit
}

// Waiting gives the mean and standard deviation of the time that a passage takes,
// by quadrature of μT′ + ½σ²T″ = −1. Both are NaN outside the data.
func (s *SDE) Waiting(pass Passage) (mean, sd float64) {
	if !s.Covers(pass) {
		return math.NaN(), math.NaN()
	}
	const cells = 300
	wall := s.wall(pass)
	dz := (pass.Exit - wall) / cells
	// Across a cell, the slope of a moment is multiplied by carry, and gains gain times the source.
	var carry, gain [cells]float64
	for i := range cells {
		z := wall + (float64(i)+0.5)*dz
		sigma := s.Sigma(z, pass.Parameter)
		rise := -2 * s.Mu(z, pass.Parameter) * dz / (sigma * sigma)
		carry[i], gain[i] = math.Exp(rise), 2*dz*dz/(sigma*sigma)*growth(rise)
	}
	moment := func(source func(cell int) float64) (m [cells + 1]float64) {
		var slope [cells + 1]float64
		for i := range cells {
			slope[i+1] = slope[i]*carry[i] + gain[i]*source(i)
		}
		for i := cells - 1; i >= 0; i-- {
			m[i] = m[i+1] + (slope[i]+slope[i+1])/2
		}
		return m
	}
	first := moment(func(int) float64 { return 1 })
	second := moment(func(i int) float64 { return first[i] + first[i+1] })
	place := (pass.Start - wall) / dz
	i := min(int(place), cells-1)
	share := place - float64(i)
	mean = (1-share)*first[i] + share*first[i+1]
	return mean, math.Sqrt((1-share)*second[i] + share*second[i+1] - mean*mean)
}

// growth is (eˣ − 1)/x.
func growth(x float64) float64 {
	if math.Abs(x) < 0.1 {
		return 1 + x*(1./2+x*(1./6+x*(1./24+x/120)))
	}
	return math.Expm1(x) / x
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
