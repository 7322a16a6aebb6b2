package coarse

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/model"
)

// burst is a short run at one parameter value.
type burst struct {
	p       float64
	group   int
	y       []float64   // the slow coordinate
	outputs [][]float64 // every output, if they were kept
}

// healings is the length of a burst in healing times.
const healings = 4

// aim is the present belief about the branch near one level of the coordinate,
// which decides where bursts go.
type aim struct {
	y, height   float64
	p           float64
	slope, bend float64 // the branch is near p + slope·dy + bend·dy²
	dither      float64 // spread of the parameter about that
	healing     int
}

func (t aim) branch(y float64) float64 { return t.p + (y-t.y)*(t.slope+t.bend*(y-t.y)) }

func (t aim) window() window {
	return window{y: t.y, height: t.height, p: t.p, breadth: t.dither + 0.7*t.height*(math.Abs(t.slope)+0.7*t.height*math.Abs(t.bend))}
}

// redither sets the spread of the parameter that moves a burst by half the
// window, given the drift's growth rate and its response to the parameter.
func (t *aim) redither(rate, response, widest float64) {
	steps := float64(healings * t.healing)
	if rate = clamp(rate, -0.9, 1.5/float64(t.healing)); math.Abs(rate) > 1e-9 {
		// An unstable burst may leave once it has healed and been measured as long.
		steps = math.Expm1(steps*math.Log1p(rate)/(1.5+math.Copysign(0.5, rate))) / rate
	}
	t.dither = min(clamp(0.5/math.Abs(response*steps), t.dither/3, 3*t.dither), widest)
}

// fire runs n bursts from starts about the aim. To explore is to keep every
// output, and to add some ends to the libraries: states are large.
func (m *march) fire(ctx context.Context, t aim, n int, explore bool) ([]burst, error) {
	if b := t.window().breadth + t.p + t.y; !(t.height > 0) || !stats.Finite(b) {
		return nil, nil // a fit without meaning: the caller gives up for want of data
	}
	bursts, reqs := make([]burst, n), make([]model.Request, n)
	starts := make([]snapshot, n)
	reach := escaped * t.height
	if m.Settings.Method == Lift { // healing may swing wide
		reach = 4*t.height + math.Abs(m.liftError)
	}
	var stops []model.Stop
	for k, name := range m.setup.Outputs {
		centre, reach := t.y, reach
		if k != m.coordinate {
			centre, reach = m.edge.anchor.mean[k], 2*m.remote(k)
		}
		if !math.IsInf(reach, 0) {
			stops = append(stops, model.Stop{Output: name, Level: centre + reach}, model.Stop{Output: name, Level: centre - reach, Below: true})
		}
	}
	for i := range n {
		m.fired++
		lib := &m.libraries[m.fired%len(m.libraries)]
		y := t.y + 0.9*t.height*(m.rng.Float64()-m.rng.Float64())
		if m.Settings.Method == Lift {
			starts[i] = lib.shifted(y-m.liftError, 2*t.height)
		} else {
			starts[i] = lib.nearest(y)
			y = clamp(starts[i].values[m.coordinate], t.y-t.height, t.y+t.height)
		}
		centre := clamp(t.branch(y), m.reach.Min+t.dither, m.reach.Max-t.dither)
		bursts[i] = burst{p: clamp(centre+t.dither*(2*m.rng.Float64()-1), m.reach.Min, m.reach.Max), group: m.fired}
		reqs[i] = m.request(starts[i], bursts[i].p, healings*t.healing+1, explore && i < levelBursts)
		reqs[i].Stop = stops
	}
	var moves []float64
	err := m.runAll(ctx, reqs, func(i int, run model.Run) {
		if run.Outcome != model.OK {
			m.failed++
			return
		}
		b := &bursts[i]
		b.y = run.Series[m.coordinate]
		if !explore || len(b.y) == 0 {
			return
		}
		b.outputs = run.Series[:len(m.setup.Outputs)]
		moves = append(moves, b.y[min(t.healing, len(b.y)-1)]-starts[i].values[m.coordinate])
		if end, ok := m.end(starts[i].system, reqs[i], run); ok && i < levelBursts && (m.Settings.Method == Restart || run.Steps > t.healing) {
			m.libraries[b.group%len(m.libraries)].add(end, t.height/12)
		}
	})
	if len(moves) > 0 && m.Settings.Method == Lift {
		slices.Sort(moves)
		m.liftError += 0.7 * (stat.Quantile(0.5, stat.Empirical, moves, nil) - m.liftError)
	}
	return bursts, err
}

// remote is the distance from the anchor at which output k is far from anything
// that the stable branches show. Runs there can cost a great deal and tell little.
func (m *march) remote(k int) float64 {
	if scale := m.span(k) + m.edge.anchor.sd[k]; scale > 0 && !m.isLoose(k) {
		return 20 * scale
	}
	return math.Inf(1)
}

func (m *march) isRemote(l level) bool {
	for k, y := range l.outputs {
		if math.Abs(y-m.edge.anchor.mean[k]) > m.remote(k) {
			return true
		}
	}
	return false
}

// groups is the number of parts for the jackknife: about want, and a multiple of
// the number of systems, so that each group belongs to one system.
func (m *march) groups(want int) int {
	n := len(m.libraries)
	return n * ((want + n - 1) / n)
}

// starts is the number of systems that a march follows. A saved state may hold
// what its run drew at the start, such as its agents' traits, so several are
// followed even if the structure seed does nothing.
func (a *analysis) starts() int {
	if a.Systems == 0 && a.Settings.Method == Restart && !a.model.Deterministic {
		return cmp.Or(a.setup.Seeds, DefaultSystems)
	}
	return a.Systems
}

// stock gives each system a library. Systems other than the survey's retrace its
// route to the anchor, and are left out if that takes them elsewhere.
func (m *march) stock(ctx context.Context, e *edge, height float64) error {
	m.libraries = []library{{m.coordinate, []snapshot{e.anchor.end, e.brink.end}}}
	var route []*stage
	for s := e.anchor; s != nil; s = s.parent {
		route = append(route, s)
	}
	var ends []snapshot
	for system := 1; system < m.starts(); system++ {
		ends = append(ends, snapshot{system: system})
	}
	for _, s := range slices.Backward(route) {
		steps := len(s.series[0])
		if s != e.anchor && s.parent != nil { // on the way, a system need only keep up
			steps = min(steps, max(m.patience/8, 64))
		}
		var reqs []model.Request
		for _, from := range ends {
			reqs = append(reqs, m.request(from, s.p, steps, true))
		}
		var next []snapshot
		err := m.runAll(ctx, reqs, func(i int, run model.Run) {
			if end, ok := m.end(ends[i].system, reqs[i], run); ok {
				next = append(next, end)
			}
		})
		if ends = next; err != nil {
			return err
		}
	}
	for _, end := range ends {
		if math.Abs(end.values[m.coordinate]-e.anchor.mean[m.coordinate]) < 2*height {
			m.libraries = append(m.libraries, library{m.coordinate, []snapshot{end}})
		}
	}
	return nil
}
