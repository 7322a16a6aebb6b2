package stats

import (
	"math"
	"slices"
	"sync"
)

const (
	fewValues = 32   // are simply sorted
	mostBins  = 1024 // keeps the counts in the first-level cache
	// A crowded bin is binned once more, unless another copy of it would be large.
	// Values spread over hundreds of decades would otherwise take a pass for every three.
	deepest, mostRebinned = 2, 1 << 20
)

// Ranked replaces each of at most 255 ranks, counted from 0, by the value that
// [slices.Sort] would put there. It leaves values, which run from lo to hi, as they are.
func Ranked(values []float64, lo, hi float64, ranks []float64) {
	s := selectors.Get().(*selector)
	defer selectors.Put(s)
	s.find(values, lo, hi, ranks, 0)
}

// selector is the working space of one call.
type selector struct {
	bins   []uint16 // by value
	copied []float64
	held   [deepest][][]float64 // by depth: the values of each bin that holds a rank
}

var selectors = sync.Pool{New: func() any { return new(selector) }}

// find counts the values in even bins, and looks only into those that hold a rank.
// That spares nearly all the comparisons that a processor cannot predict.
func (s *selector) find(values []float64, lo, hi float64, ranks []float64, depth int) {
	bins := min(len(values), mostBins)
	perUnit := float64(bins-1) / (hi - lo)
	if len(values) <= fewValues || depth == deepest || depth > 0 && len(values) > mostRebinned || !(perUnit > 0 && perUnit <= math.MaxFloat64) {
		if depth == 0 { // they are the caller's
			s.copied = append(s.copied[:0], values...)
			values = s.copied
		}
		slices.Sort(values)
		for i, rank := range ranks {
			ranks[i] = values[int(rank)]
		}
		return
	}

	var ends [mostBins]int32 // the count of each bin, and then of all up to it
	s.bins = slices.Grow(s.bins[:0], len(values))[:len(values)]
	binOf := s.bins
	for i, v := range values {
		bin := math.Float64bits(float64((v-lo)*perUnit)+1<<52) % mostBins // the sum rounds it to a whole number
		binOf[i] = uint16(bin)
		ends[bin]++
	}
	total := int32(0)
	for bin, count := range ends[:bins] {
		total += count
		ends[bin] = total
	}

	var holder [mostBins]uint8 // by bin: a place in held, or 0
	var holderOf [math.MaxUint8]uint8
	held := slices.Grow(s.held[depth][:0], len(ranks)+1)[:len(ranks)+1]
	for i, rank := range ranks {
		bin, _ := slices.BinarySearch(ends[:bins], int32(rank)+1)
		var before int32
		if bin > 0 {
			before = ends[bin-1]
		}
		ranks[i] -= float64(before)
		if holder[bin] == 0 {
			holder[bin], held[i+1] = uint8(i+1), slices.Grow(held[i+1][:0], int(ends[bin]-before))
		}
		holderOf[i] = holder[bin]
	}
	for i, bin := range binOf {
		if h := holder[bin%mostBins]; h != 0 {
			held[h] = append(held[h], values[i])
		}
	}
	s.held[depth] = held
	for from, to := 0, 1; from < len(ranks); to++ {
		if to == len(ranks) || holderOf[to] != holderOf[from] {
			inside := held[holderOf[from]]
			lo, hi := bounds(inside)
			s.find(inside, lo, hi, ranks[from:to], depth+1)
			from = to
		}
	}
}

// bounds gives the least and the greatest of values, or NaN if one is.
func bounds(values []float64) (lo, hi float64) {
	lo, hi = values[0], values[0]
	for _, v := range values {
		if !(v >= lo) {
			if lo = v; math.IsNaN(v) {
				return v, v
			}
		} else if v > hi {
			hi = v
		}
	}
	return lo, hi
}
