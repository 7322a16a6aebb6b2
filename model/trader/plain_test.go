package trader

import (
	"math"
	"math/rand/v2"
)

// plainWindow is the model as it is defined, one event after another in double
// precision. It is the baseline for both speed and accuracy.
func plainWindow(x []float64, p parameters, good, bad float64, rng *rand.Rand) (buys, sells int) {
	rate := good + bad
	for i, xi := range x {
		for left := p.dt; ; {
			wait := rng.ExpFloat64() / rate
			xi *= math.Exp(-p.gamma * min(wait, left))
			if left -= wait; left <= 0 {
				break
			}
			if rng.Float64()*rate < good {
				xi += p.epsPlus
			} else {
				xi += p.epsMinus
			}
			switch {
			case xi >= 1:
				buys, xi = buys+1, 0
			case xi <= -1:
				sells, xi = sells+1, 0
			}
		}
		x[i] = xi
	}
	return buys, sells
}
