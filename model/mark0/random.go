package mark0

// draw is the nth number of the SplitMix64 sequence that starts at key (Steele,
// Lea and Flood 2014). A draw can be the key of further draws.
func draw(key, n uint64) uint64 {
	x := key + (n+1)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// uniform turns a draw into a number from 0 up to 1.
func uniform(x uint64) float64 { return float64(int64(x>>11)) * 0x1p-53 }

// firmStride spreads the firms' counters evenly over 32 bits: 2³² over the golden ratio.
const firmStride = 0x9e3779b9

// The multipliers of the kernel's hash. Any odd numbers with well mixed bits serve.
const mix1, mix2 = 0x21f0aaad, 0x735a2d97

// noise keys the 32 bits that each firm gets in a step. Both halves are drawn
// anew for every step, so the kernel's short hash need only separate the firms.
type noise struct {
	counter uint32 // of the first firm
	salt    uint32
}

// laneCounters are the counters of a group's firms, less that of its first.
var laneCounters = func() (counters [groupSize]uint32) {
	for lane := range counters {
		counters[lane] = uint32(lane) * firmStride
	}
	return counters
}()
