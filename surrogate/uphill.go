package surrogate

import (
	"math"

	"github.com/brink/brink/internal/dense"
	"github.com/brink/brink/internal/regress"
)

// uphill is the equation with the noise that an escape would feel, as the residuals of
// pairs that do not overlap measure it. An escape is a long run of residuals against the
// drift, each of about θ = −2μ√h/σ standard deviations. What counts is therefore their
// sum over several lags: its variance 1 + m for each lag, and its third cumulant κ beyond
// that of a diffusion. Together they multiply σ² by about 1 + m + θκ/3.
//
// This is only a measure of doubt. Memory also shifts the drift, by an amount that
// depends on how the data were gathered.
func (e *estimator) uphill(separate pairs) SDE {
	inZ, f, targets := Function{Powers: []int{3}}, new(forecast), dense.Columns(2)
	sums, work := regress.New(inZ.size(), 2), inZ.work()
	var past [4]float64 // the residuals before
	for _, b := range separate {
		e.forecast(f, b, false)
		for i, r := range f.residual[:b.n] {
			if !b.follows[i] {
				past = [4]float64{}
			}
			r = max(-5, min(r, 5)) // an outlier would rule a cube
			before := past[0] + past[1] + past[2] + past[3]
			targets[0][i] = 2 * r * before
			targets[1][i] = r*r*r + 3*(r*r-1)*before - 1.5*f.noiseSlope[i]*math.Sqrt(f.variance[i])
			past = [4]float64{r, past[0], past[1], past[2]}
		}
		sums.AddColumns(append(inZ.features(nil, work, &b.z, &b.p), targets...), dense.First(b.n))
	}
	fitted := sums.Solve(1e-12)
	m, kappa := Function{Powers: inZ.Powers, Weights: fitted[0]}, Function{Powers: inZ.Powers, Weights: fitted[1]}

	change := e.polynomial(widestNoise...)
	sums, work = regress.New(change.size(), 1), change.work()
	for _, b := range separate {
		e.forecast(f, b, false)
		m.over(targets[0], &b.z, &b.p)
		kappa.over(targets[1], &b.z, &b.p)
		for i := range b.n {
			theta := max(-2, min(-2*f.mu[i]*b.h[i]/math.Sqrt(f.variance[i]), 2))
			targets[0][i] += theta * targets[1][i] / 3
		}
		sums.AddColumns(append(change.features(nil, work, &b.z, &b.p), targets[0]), dense.First(b.n))
	}
	change.Weights = sums.Solve(1e-12)[0]
	felt := e.SDE
	felt.LogVariance = e.LogVariance.plus(change)
	return felt
}
