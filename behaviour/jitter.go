package behaviour

import "math"

// Jitters reports whether a series turns as often as noise or chaos does, and is no
// short cycle. A random walk turns after half of its moves, and white noise after two thirds.
func Jitters(y []float64) bool {
	const (
		fewestMoves = 20
		turnShare   = 0.35
		solverError = 1e-5 // of the level
	)
	moves, turns, last := 0, 0, 0.0
	for t := 1; t < len(y); t++ {
		if move := y[t] - y[t-1]; move != 0 {
			if move*last < 0 {
				turns++
			}
			moves, last = moves+1, move
		}
	}
	if moves < fewestMoves || float64(turns) < turnShare*float64(moves) {
		return false
	}
	p := Of(y)
	return p.SD > solverError*math.Abs(p.Mean) && p.Rhythm < 0.9
}
