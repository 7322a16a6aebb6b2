package behaviour

import "math"

// FullSketch is about two points for each pixel of a figure's width.
const FullSketch = 1200

// Sketch is a series thinned for drawing.
type Sketch struct {
	Steps  []int32 // from 1
	Values []float64
}

// SketchOf keeps about the given number of points of y: the extremes of each
// stretch, so that no spike is lost.
func SketchOf(y []float64, points int) Sketch {
	stretch, room := 1, len(y)
	if len(y) > points {
		stretch, room = 2*len(y)/points+1, points+2
	}
	s := Sketch{make([]int32, 0, room), make([]float64, 0, room)}
	keep := func(t int) { s.Steps, s.Values = append(s.Steps, int32(t+1)), append(s.Values, y[t]) }
	for start := 0; start < len(y); start += stretch {
		lo, hi := start, start
		for t := start + 1; t < min(start+stretch, len(y)); t++ {
			if y[t] < y[lo] || math.IsNaN(y[lo]) {
				lo = t
			}
			if y[t] > y[hi] || math.IsNaN(y[hi]) {
				hi = t
			}
		}
		if keep(min(lo, hi)); lo != hi {
			keep(max(lo, hi))
		}
	}
	return s
}
