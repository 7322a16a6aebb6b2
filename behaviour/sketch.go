package behaviour

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Sketch is a series thinned for drawing.
type Sketch struct {
	Steps  []int // from 1
	Values []float64
}

// SketchOf keeps about the given number of points of y: the extremes of each
// stretch, so that no spike is lost.
func SketchOf(y []float64, points int) (s Sketch) {
	stretch := 1
	if len(y) > points {
		stretch = 2*len(y)/points + 1
	}
	for start := 0; start < len(y); start += stretch {
		part := y[start:min(start+stretch, len(y))]
		lo, hi := floats.MinIdx(part), floats.MaxIdx(part)
		for _, i := range slices.Compact([]int{min(lo, hi), max(lo, hi)}) {
			s.Steps, s.Values = append(s.Steps, start+i+1), append(s.Values, part[i])
		}
	}
	return s
}
