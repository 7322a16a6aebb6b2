package stats

import (
	"math"
	"slices"
)

// fewValues is how many values are sorted by insertion.
const fewValues = 24

// Sorted returns a copy of values in the order of [slices.Sort]. It deals them
// into even bins first, which spares most of the comparisons that a processor
// cannot predict. At worst they share one bin, and are sorted as usual.
func Sorted(values []float64) []float64 {
	n := len(values)
	lo, hi := math.Inf(1), math.Inf(-1)
	for _, v := range values {
		lo, hi = min(lo, v), max(hi, v)
	}
	sorted, perUnit := make([]float64, n), float64(2*n-1)/(hi-lo)
	if n <= fewValues || n > math.MaxInt32 || !(perUnit > 0 && perUnit <= math.MaxFloat64) {
		copy(sorted, values)
		slices.Sort(sorted)
		return sorted
	}
	next := make([]int32, 2*n) // counts, and then the next free place of each bin
	for _, v := range values {
		next[int((v-lo)*perUnit)]++
	}
	var crowded [][]float64
	place := int32(0)
	for bin, count := range next {
		if count > fewValues {
			crowded = append(crowded, sorted[place:place+count])
		}
		next[bin], place = place, place+count
	}
	for _, v := range values {
		free := &next[int((v-lo)*perUnit)]
		sorted[*free] = v
		*free++
	}
	for _, bin := range crowded {
		slices.Sort(bin)
	}
	finishByInsertion(sorted)
	return sorted
}

// finishByInsertion sorts values that are each near their place.
func finishByInsertion(values []float64) {
	for i, v := range values {
		for ; i > 0 && values[i-1] > v; i-- {
			values[i] = values[i-1]
		}
		values[i] = v
	}
}
