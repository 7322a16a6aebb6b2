package regime

import (
	"math"
	"slices"
	"sort"

	"github.com/brink/brink/internal/stats"
)

const (
	gapShare     = 0.25 // of the range, for an empty stretch to part the runs
	densityBins  = 100
	blockPenalty = 4.0 // log-likelihood that a change of density must earn
	valleyDepth  = 0.5 // of the lower of two peaks' density
	plateauShare = 0.15
)

// candidateCuts proposes where to part values: in wide gaps, on a log scale too
// if their ratios count, and in the valleys of their density. No class is empty.
func candidateCuts(values []float64, ratios bool) []float64 {
	sorted := stats.Sorted(values)
	if width := sorted[len(sorted)-1] - sorted[0]; !(width > 1e-9*math.Abs(sorted[0])) || math.IsInf(width, 0) {
		return nil
	}
	firsts := slices.Concat(wideGaps(sorted), valleys(sorted))
	if ratios {
		firsts = append(firsts, wideGaps(logarithms(sorted))...)
	}
	slices.Sort(firsts)
	var cuts []float64
	for _, i := range slices.Compact(firsts) {
		if cut := (sorted[i-1] + sorted[i]) / 2; sorted[i-1] <= cut && cut < sorted[i] {
			cuts = append(cuts, cut)
		}
	}
	return cuts
}

// wideGaps gives the place of each value that follows a gap too wide for chance:
// n uniform points leave one of share g with probability about n(1 − g)ⁿ⁻².
func wideGaps(sorted []float64) []int {
	n := float64(len(sorted))
	var firsts []int
	for i := 1; i < len(sorted); i++ {
		share := (sorted[i] - sorted[i-1]) / (sorted[len(sorted)-1] - sorted[0])
		if share > gapShare && (n-1)*math.Pow(1-share, n-2) < 0.05 {
			firsts = append(firsts, i)
		}
	}
	return firsts
}

// block is a stretch of even density, holding sorted[from:to].
type block struct {
	from, to int
	density  float64
}

// valleys gives the place of the first value after each valley between peaks of
// density. A valley that holds many runs is a class of its own.
func valleys(sorted []float64) []int {
	blocks := evenBlocks(sorted)
	var firsts []int
	peak := 0
	for next := 1; next < len(blocks); next++ {
		if next+1 < len(blocks) && blocks[next+1].density > blocks[next].density {
			continue // still rising
		}
		floor := valleyDepth * min(blocks[peak].density, blocks[next].density)
		from, to := -1, -1
		for _, b := range blocks[peak+1 : next] {
			if b.density < floor {
				if to = b.to; from < 0 {
					from = b.from
				}
			}
		}
		switch {
		case from < 0 && blocks[next].density <= blocks[peak].density:
			continue // a shoulder of the last peak
		case from < 0:
		case float64(to-from) >= plateauShare*float64(len(sorted)):
			firsts = append(firsts, from, to)
		default:
			firsts = append(firsts, widestGap(sorted, from, to))
		}
		peak = next
	}
	return firsts
}

func widestGap(sorted []float64, from, to int) int {
	widest := from
	for i := from; i <= to; i++ {
		if sorted[i]-sorted[i-1] > sorted[widest]-sorted[widest-1] {
			widest = i
		}
	}
	return widest
}

// evenBlocks finds the best piecewise-constant density by dynamic programming
// over bins, as in Scargle's Bayesian blocks.
func evenBlocks(sorted []float64) []block {
	var before [densityBins + 1]int // values in the bins before each edge
	for e := range densityBins {
		before[e] = sort.SearchFloat64s(sorted, sorted[0]+(sorted[len(sorted)-1]-sorted[0])*float64(e)/densityBins)
	}
	before[densityBins] = len(sorted)
	var best [densityBins + 1]float64
	var start [densityBins + 1]int
	for end := 1; end <= densityBins; end++ {
		best[end] = math.Inf(-1)
		for begin := range end {
			score := best[begin] - blockPenalty
			if n := float64(before[end] - before[begin]); n > 0 {
				score += n * math.Log(n/float64(end-begin))
			}
			if score > best[end] {
				best[end], start[end] = score, begin
			}
		}
	}
	var blocks []block
	for end := densityBins; end > 0; end = start[end] {
		from, to := before[start[end]], before[end]
		blocks = append(blocks, block{from, to, float64(to-from) / float64(end-start[end])})
	}
	slices.Reverse(blocks)
	return blocks
}
