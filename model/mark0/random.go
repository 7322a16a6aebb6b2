package mark0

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
