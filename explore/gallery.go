package explore

import (
	"math"
	"slices"
	"sync"

	"github.com/brink/brink/behaviour"
	"github.com/brink/brink/regime"
)

const (
	// openingRuns are all sketched. They hold typical runs of every common regime.
	openingRuns = 500
	// sketchedOutputs is as many as a report draws of one run.
	sketchedOutputs = 4
)

// gallery keeps sketches of the runs that may become a regime's example: the opening
// ones, and then the first of each look. Its size does not grow with the budget, and
// no run need be made twice.
type gallery struct {
	centre, width []float64 // of the opening runs' values, by output

	mu      sync.Mutex
	opening [openingRuns][]behaviour.Sketch
	later   map[look]exhibit
}

// look is one output's behaviour, in steps finer than those that part regimes.
type look struct {
	regime                        string
	output                        int
	level, swings, rhythm, period int
}

type exhibit struct {
	run      int
	sketches []behaviour.Sketch
}

func sketchesOf(series [][]float64, outputs int) (sketches []behaviour.Sketch) {
	for _, y := range series[:min(len(series), outputs)] {
		sketches = append(sketches, behaviour.SketchOf(y, behaviour.FullSketch))
	}
	return sketches
}

// calibrate sets the scale of looks, once the opening runs are among runs.
func (g *gallery) calibrate(runs []regime.Observation) {
	if g.later != nil || len(runs) < openingRuns {
		return
	}
	g.later = map[look]exhibit{}
	g.centre, g.width = make([]float64, sketchedOutputs), make([]float64, sketchedOutputs)
	for k := range g.width {
		var ends []float64
		for _, o := range runs[:openingRuns] {
			if k < len(o.Profiles) {
				ends = append(ends, o.Profiles[k].Low, o.Profiles[k].High)
			}
		}
		if slices.Sort(ends); ends != nil {
			g.centre[k], g.width[k] = ends[len(ends)/2], ends[len(ends)*19/20]-ends[len(ends)/20]
		}
		g.width[k] = max(g.width[k], 1e-9*math.Abs(g.centre[k]), 1e-9)
	}
}

// looks gives one for each output, or one in all for a run without statistics.
func (g *gallery) looks(o *regime.Observation) []look {
	if o.Profiles == nil {
		return []look{{regime: o.Regime}}
	}
	// Steps are even up to 1, then even in the logarithm, and far out in its logarithm.
	step := func(x, perUnit float64) int { return int(math.Round(4 * perUnit * math.Asinh(math.Asinh(x)/4))) }
	looks := make([]look, min(len(o.Profiles), sketchedOutputs))
	for k := range looks {
		p := &o.Profiles[k]
		looks[k] = look{o.Regime, k, step((p.Mean-g.centre[k])/g.width[k], 6), step(100*p.SD/g.width[k], 1.5), int(3 * p.Rhythm), 0}
		if p.Rhythm > 0.5 {
			looks[k].period = int(2 * math.Log2(p.Period))
		}
	}
	return looks
}

// offer shows the gallery a run. What it keeps does not depend on the order of offers.
func (g *gallery) offer(run int, o *regime.Observation, series [][]float64, outputs int) {
	outputs = min(outputs, sketchedOutputs)
	if run < openingRuns {
		g.opening[run] = sketchesOf(series, outputs)
		return
	}
	looks := g.looks(o)
	g.mu.Lock()
	defer g.mu.Unlock()
	var sketches []behaviour.Sketch
	for _, l := range looks {
		if earlier, seen := g.later[l]; !seen || run < earlier.run {
			if sketches == nil {
				sketches = sketchesOf(series, outputs)
			}
			g.later[l] = exhibit{run, sketches}
		}
	}
}

// byRun gives all that was kept.
func (g *gallery) byRun() map[int][]behaviour.Sketch {
	kept := map[int][]behaviour.Sketch{}
	for run, sketches := range g.opening {
		kept[run] = sketches
	}
	for _, e := range g.later {
		kept[e.run] = e.sketches
	}
	return kept
}
