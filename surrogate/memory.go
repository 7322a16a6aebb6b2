package surrogate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/internal/dense"
	"github.com/brink/brink/internal/stats"
)

// Memory is the correlation between the residuals of successive lags. To first
// order it is the error in σ² that a lag twice as long would remove.
type Memory struct {
	Lag             float64 `json:"lag"`
	Autocorrelation float64 `json:"autocorrelation"`
	Error           float64 `json:"se"`
	// Trend is how the correlation changes over one standard deviation of the coordinate.
	// Memory of one sign in a well and the other on its barrier averages to nothing,
	// and still distorts the barrier.
	Trend      float64 `json:"trend"`
	TrendError float64 `json:"trend_se"`

	relaxation float64 // the lag, in relaxation times
}

// harmless is a correlation that changes even a high barrier by only a few tenths of the noise.
const harmless = 0.01

// excess is the part of the memory that is neither chance nor harmless.
func (m Memory) excess() float64 {
	return max(0, math.Abs(m.Autocorrelation)-max(2.5*m.Error, harmless)) + max(0, math.Abs(m.Trend)-max(3*m.TrendError, harmless))
}

func (m Memory) size() float64 { return math.Hypot(m.Autocorrelation, m.Trend) }

// blur is about the share by which a lag this long distorts a barrier, at the order
// that the fit leaves out.
func (m Memory) blur() float64 { return m.relaxation * m.relaxation / 3 }

func (m Memory) nearlyClean() bool { return m.excess() == 0 || m.size() < 0.1 }

func totalExcess(memory []Memory) (sum float64) {
	for _, m := range memory {
		sum += m.excess()
	}
	return sum
}

// memory is that of pairs that do not overlap.
func (e *estimator) memory(separate pairs) Memory {
	var before, n, squares float64
	var z, products, spread [3]float64 // sums, by the power of z that they are multiplied by
	f := new(forecast)
	for _, b := range separate {
		e.forecast(f, b, false)
		for i, r := range f.residual[:b.n] {
			if x, product := b.z[i], r*before; b.follows[i] {
				n, squares, z[1], z[2] = n+1, squares+(r*r+before*before)/2, z[1]+x, z[2]+x*x
				products[0], products[1] = products[0]+product, products[1]+product*x
				product *= product
				spread[0], spread[1], spread[2] = spread[0]+product, spread[1]+product*x, spread[2]+product*x*x
			}
			before = r
		}
	}
	mean := z[1] / n
	scale := squares * math.Sqrt(z[2]/n-mean*mean)
	return Memory{
		Autocorrelation: products[0] / squares, Error: math.Sqrt(spread[0]) / squares,
		Trend: (products[1] - mean*products[0]) / scale, TrendError: math.Sqrt(spread[2]-2*mean*spread[1]+mean*mean*spread[0]) / scale,
	}
}

// relaxation is the mean length of the pairs, in relaxation times.
func (e *estimator) relaxation() (sum float64) {
	var slope, curvature dense.Column
	for _, b := range e.pairs {
		e.Drift.shapeOver(&slope, &curvature, &b.z, &b.p)
		slope.Mul(&slope, &b.h)
		sum += floats.Norm(slope[:b.n], 1)
	}
	return sum / float64(e.pairs.count())
}

// chooseLag doubles the lag while it stays short against the relaxation time and
// the data can test it. It reports false if there are too few data.
func (s *samples) chooseLag(c *Candidate, given int) bool {
	first := max(given, 1)
	for lag := first; lag <= max(given, 1<<10); lag *= 2 {
		e := estimator{SDE: c.frame, groups: s.groups(), pairs: s.pairs(*c, lag, false)}
		if successive := e.pairs.successive(); successive < minPairs || lag > first && 2*successive < e.pairs.count() {
			break
		}
		e.start(e.polynomial(6, 2), e.polynomial(3, 1))
		e.improve(1)
		m := e.memory(e.pairs)
		m.Lag, m.relaxation = float64(lag)*s.step, e.relaxation()
		if !stats.Finite(m.size()) || lag > first && (m.Error > 0.04 || m.relaxation > 0.5) {
			break
		}
		if c.Memory = append(c.Memory, m); given > 0 {
			break
		}
	}
	if len(c.Memory) == 0 {
		return false
	}
	best := cleanestLag(c.Memory)
	for best > 0 && c.Memory[best-1].size() < c.Memory[best].blur()-c.Memory[best-1].blur() {
		best-- // the longer lag would add more error than it removes
	}
	c.lag, c.Lag = first<<best, c.Memory[best].Lag
	return true
}

// cleanestLag is the shortest from which on there is no memory, else the one with the
// least. If none is nearly clean, it is the shortest, which blurs the drift least.
func cleanestLag(memory []Memory) int {
	least := 0
	for i, m := range memory {
		if totalExcess(memory[i:]) == 0 {
			return i
		}
		if m.size() < memory[least].size() {
			least = i
		}
	}
	if !memory[least].nearlyClean() {
		return 0
	}
	return least
}

// Unexplained is the memory that the chosen lag and the longer ones show beyond
// chance. It is about the share by which σ² may be wrong.
func (c Candidate) Unexplained() float64 {
	return totalExcess(c.Memory[slices.IndexFunc(c.Memory, func(m Memory) bool { return m.Lag == c.Lag }):])
}

// noiseDoubt is the share by which memory may have spoilt σ² at the chosen lag. Fast noise
// that leaves an autocorrelation −ρ at one lag adds a share 2ρ/(1 − 2ρ) there, and less in
// proportion at a longer lag, where it may no longer stand out from chance.
func (c Candidate) noiseDoubt() (share float64) {
	for _, m := range c.Memory {
		if rho := min(m.size(), 0.45); m.excess() > 0 {
			share = max(share, 2*rho/(1-2*rho)*min(m.Lag/c.Lag, 1))
		}
	}
	return share
}

// Remembers reports whether there is memory beyond chance at any lag.
func (c Candidate) Remembers() bool { return totalExcess(c.Memory) > 0 }

// Momentum is the highest autocorrelation of the residuals at any lag. Near 1, the
// coordinate's motion is set by a variable that it leaves out.
func (c Candidate) Momentum() (highest float64) {
	for _, m := range c.Memory {
		highest = max(highest, m.Autocorrelation-2*m.Error)
	}
	return highest
}

// PeakMomentum is [Candidate.Momentum] one standard deviation along the coordinate, on the
// side where it is higher. Fast noise in a well can mask a slow variable on its barrier.
func (c Candidate) PeakMomentum() (highest float64) {
	for _, m := range c.Memory {
		highest = max(highest, m.Autocorrelation-2*m.Error+max(0, math.Abs(m.Trend)-2*m.TrendError))
	}
	return highest
}
