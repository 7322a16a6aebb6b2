package surrogate

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
)

const (
	walkerCount    = 256
	chebyshevTerms = 16
	// The cubic that gives a standardised sum of four bytes variance 1 and kurtosis 3.
	bendLinear, bendCubic = 0.9490333, 0.0186424
)

// walkers are paths of an SDE, in units that put the wall at −1 and the exit at 1.
type walkers struct {
	drift, noise [chebyshevTerms]float32 // of one step
	exit         float32
	z, steps     [walkerCount]float32
	s0, s1       [walkerCount]uint32
}

// Simulate draws the times of n passages by Monte Carlo. One that has not ended by
// the time limit is +Inf.
func (s *SDE) Simulate(ctx context.Context, pass Passage, n int, limit float64, seed uint64) ([]float64, error) {
	if !s.Covers(pass) {
		return nil, errors.New("the passage lies outside the data that the equation was learnt from")
	}
	wall, dt := s.wall(pass), s.timeStep(pass.Parameter)
	half := (pass.Exit - wall) / 2
	w := &walkers{
		drift: chebyshev(func(x float64) float64 { return s.Mu(wall+half*(x+1), pass.Parameter) * dt / half }),
		noise: chebyshev(func(x float64) float64 { return s.Sigma(wall+half*(x+1), pass.Parameter) * math.Sqrt(dt) / half }),
		// Moving the exit inwards makes up for crossings between steps (Broadie, Glasserman and Kou, 1997).
		exit: float32(1 - 0.5826*s.Sigma(pass.Exit, pass.Parameter)*math.Sqrt(dt)/math.Abs(half)),
	}
	rng, times := rand.New(rand.NewPCG(seed, 5)), make([]float64, n)
	var drawing [walkerCount]int // the passage that each walker is on, counted from 1
	for started, ended := 0, 0; ended < n; advance(w, 32) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for i, k := range drawing {
			if k > 0 {
				times[k-1], w.steps[i] = times[k-1]+float64(w.steps[i])*dt, 0
				if times[k-1] > limit {
					times[k-1] = math.Inf(1)
				} else if w.z[i] < w.exit {
					continue
				}
				ended, drawing[i] = ended+1, 0
			}
			if started < n {
				started++
				drawing[i], w.z[i], w.steps[i], w.s0[i], w.s1[i] = started, float32((pass.Start-wall)/half-1), 0, rng.Uint32(), rng.Uint32()|1
			}
		}
	}
	return times, nil
}

// chebyshev interpolates f on −1 to 1.
func chebyshev(f func(x float64) float64) (series [chebyshevTerms]float32) {
	for j := range chebyshevTerms {
		angle := math.Pi * (float64(j) + 0.5) / chebyshevTerms
		value := f(math.Cos(angle)) * 2 / chebyshevTerms
		for k := range series {
			series[k] += float32(value * math.Cos(float64(k)*angle))
		}
	}
	series[0] /= 2
	return series
}
