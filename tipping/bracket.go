package tipping

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/surrogate"
)

// Jump is a sudden change of the simulator's behaviour between two close values of
// the parameter. Noise brings it forward from the fold, more so in longer runs.
type Jump struct {
	Safe   float64 `json:"safe"`   // the last value at which a run stayed
	Tipped float64 `json:"tipped"` // the first at which one did not
	Before float64 `json:"before"` // the output at each
	After  float64 `json:"after"`  // NaN if the run ended
	// Outcome is how the run that tipped ended, if not well.
	Outcome  model.Outcome `json:"outcome,omitempty"`
	Duration float64       `json:"duration"` // of each run
}

// Probe is where one run of the search settled. Level is NaN if it ended early.
type Probe struct{ Parameter, Level, SD float64 }

// probe is a run of the search, with each output's first value, its final level and
// its final spread.
type probe struct {
	p                float64
	first, level, sd []float64
	ended            model.Outcome      // empty if it went the whole way
	rhythm           []surrogate.Rhythm // of the second half of each series
	state            []byte
}

func (s *study) probeOf(req model.Request, run model.Run) probe {
	p := probe{p: req.Values[s.index], state: run.State}
	if run.Outcome != model.OK {
		p.ended = run.Outcome
	} else if run.Steps < req.Steps {
		p.ended = "stopped"
	}
	for k := range req.Outputs {
		y := finitePart(run, k)
		first, level, sd := math.NaN(), math.NaN(), math.NaN()
		if n := len(y); n > 0 && p.ended != "" {
			first, level = y[0], y[n-1]
		} else if n > 0 {
			first, level, sd = y[0], stat.Mean(y[n-1-n/12:], nil), stat.PopStdDev(y[n-1-n/4:], nil)
		}
		p.first, p.level, p.sd = append(p.first, first), append(p.level, level), append(p.sd, sd)
		p.rhythm = append(p.rhythm, surrogate.RhythmOf(y[len(y)/2:]))
	}
	return p
}

// finitePart is an output's series up to the first value that is not a number.
func finitePart(run model.Run, output int) []float64 {
	if output >= len(run.Series) {
		return nil
	}
	y := run.Series[output]
	if bad := slices.IndexFunc(y, stats.NotFinite); bad >= 0 {
		return y[:bad]
	}
	return y
}

// edge is a jump that has been narrowed down.
type edge struct {
	safe, tipped probe
	output       int
	forward      float64 // +1 if it tips as the parameter rises, else −1
	upward       float64 // +1 if the output then rises, else −1
	ownSafe      float64 // a value at which the model's own start leads to the safe state
	landing      float64 // the output after the jump; NaN if runs end instead
	behind       probe   // a little way back from the jump
}

// search is the record of the probes.
type search struct {
	*study
	probes []probe
}

func (s *search) try(ctx context.Context, p float64, from []byte) (probe, error) {
	req := s.request(p, s.probe, s.setup.Seed+1, s.rng)
	req.Start, req.KeepState = from, s.model.Restarts
	run, _, err := s.run(ctx, req)
	s.probes = append(s.probes, s.probeOf(req, run))
	return s.probes[len(s.probes)-1], err
}

const (
	scanPoints = 9
	bisections = 6
)

// bracket looks for a jump, and records what it sees in res. It returns nil if there is none.
func (s *study) bracket(ctx context.Context, res *Result) (*edge, error) {
	reqs, grid := make([]model.Request, scanPoints), make([]probe, scanPoints)
	for i := range reqs {
		reqs[i] = s.request(surrogate.Along(s.Range, float64(i)/(scanPoints-1)), s.probe, s.setup.Seed+1, s.rng)
		reqs[i].KeepState = s.model.Restarts
	}
	s.runner.Expect(scanPoints + 3*bisections)
	err := s.runner.Parallel(ctx, scanPoints, func(ctx context.Context, i int) error {
		run, _, err := s.run(ctx, reqs[i])
		grid[i] = s.probeOf(reqs[i], run)
		return err
	})
	if err != nil {
		return nil, err
	}
	found, hunt := (*edge)(nil), search{s, slices.Clone(grid)}
	for _, e := range s.suspects(grid) {
		if found, err = hunt.narrow(ctx, e); err != nil {
			return nil, err
		} else if found != nil {
			break
		}
	}
	output, judged := max(slices.Index(s.setup.Outputs, s.namedOutput()), 0), grid
	if found != nil {
		output, judged = found.output, []probe{found.safe, found.behind}
		res.Jump = found.jump(float64(s.probe) * s.step)
	} else if widest := slices.MaxFunc(grid, func(a, b probe) int { return cmp.Compare(a.sd[output], b.sd[output]) }); widest.ended == "" {
		// A slow cycle shows only in a long run.
		req := s.request(widest.p, s.budget/4, s.setup.Seed+1, s.rng)
		run, _, err := s.run(ctx, req)
		if err != nil {
			return nil, err
		}
		judged = append(judged, s.probeOf(req, run))
	}
	res.Output = s.setup.Outputs[output]
	for _, p := range hunt.probes {
		if p.ended != "" {
			p.level = slices.Repeat([]float64{math.NaN()}, len(p.level))
		}
		res.Probes = append(res.Probes, Probe{p.p, p.level[output], p.sd[output]})
	}
	if res.Why = s.obstacle(judged, output); res.Why == "" {
		s.ration(res, judged, output)
	}
	return found, nil
}

func (e *edge) jump(duration float64) *Jump {
	return &Jump{Safe: e.safe.p, Tipped: e.tipped.p, Before: e.safe.level[e.output], After: e.landing, Outcome: e.tipped.ended, Duration: duration}
}

// across is the level at a share of the way through the jump. If runs end instead of
// landing it is NaN, which no level is past.
func (e *edge) across(share float64) float64 {
	return e.safe.level[e.output] + share*(e.landing-e.safe.level[e.output])
}

// obstacle says what, in these probes, rules out an equation in one dimension.
func (s *study) obstacle(probes []probe, output int) string {
	lasting := slices.DeleteFunc(slices.Clone(probes), func(p probe) bool { return p.ended != "" })
	if len(lasting) == 0 {
		return fmt.Sprintf("every run in the range ends early (%s), so there is no state to follow; give a range that includes values at which the model settles", probes[0].ended)
	}
	for _, p := range lasting {
		if period := p.rhythm[output].Period; period > 0 {
			return fmt.Sprintf("at %s = %s, %s oscillates with a period of about %s, and one dimension is not enough for that; \"brink escape\" measures waiting times on the model itself",
				s.Parameter, words.Digits(p.p, 5), s.setup.Outputs[output], words.Digits(period*s.step, 2))
		}
	}
	if !slices.ContainsFunc(lasting, func(p probe) bool { return p.sd[output] > 1e-12*math.Abs(p.level[output]) }) {
		return fmt.Sprintf("%s does not fluctuate, so there is no noise to learn; choose another output, or use \"brink continue\"", s.setup.Outputs[output])
	}
	return ""
}

// suspects lists up to three neighbours of the scan that may have a jump between
// them, those nearest to the values that the user speaks of first.
func (s *study) suspects(grid []probe) []edge {
	var found []edge
	output := s.jumpingOutput(grid)
	for i := range len(grid) - 1 {
		low, high := grid[i], grid[i+1]
		e := edge{safe: low, tipped: high, forward: 1, behind: grid[max(i-1, 0)], output: output}
		nearerHigh := math.Abs(low.first[e.output]-high.level[e.output]) < math.Abs(low.first[e.output]-low.level[e.output])
		if s.Side == Above || s.Side == "" && (low.ended != "" || high.ended == "" && nearerHigh) {
			e = edge{safe: high, tipped: low, forward: -1, behind: grid[min(i+2, len(grid)-1)], output: output}
		}
		if e.safe.ended != "" || e.tipped.ended == "" && !standsOut(grid, i, e.output) {
			continue
		}
		// A run that was caught on its way says nothing of where the model lands.
		next := grid[max(0, min(i+(1+3*int(e.forward))/2, len(grid)-1))]
		if e.tipped.ended == "" && (next.ended != "" || (next.level[e.output]-e.safe.level[e.output])/e.rise(e.output) > 2) {
			e.tipped = next
		}
		found = append(found, e)
	}
	near := s.setup.Values[s.index]
	if len(s.At) > 0 {
		near = stat.Mean(s.At, nil)
	}
	// Of two that end at the same run, the other starts from one that may be on its way.
	found = slices.DeleteFunc(slices.Clone(found), func(e edge) bool {
		return slices.ContainsFunc(found, func(wider edge) bool {
			return wider.tipped.p == e.tipped.p && wider.forward == e.forward && e.forward*(e.safe.p-wider.safe.p) > 0
		})
	})
	distance := func(e edge) float64 { return math.Abs(e.safe.p + e.tipped.p - 2*near) }
	slices.SortStableFunc(found, func(a, b edge) int { return cmp.Compare(distance(a), distance(b)) })
	return found[:min(len(found), 3)]
}

// changes lists how far an output moves between neighbours that both last, from the least.
func changes(grid []probe, output int) (sizes []float64) {
	for j := range len(grid) - 1 {
		if grid[j].ended == "" && grid[j+1].ended == "" {
			sizes = append(sizes, math.Abs(grid[j+1].level[output]-grid[j].level[output]))
		}
	}
	slices.Sort(sizes)
	return sizes
}

// standsOut reports whether an output changes between grid points i and i+1 by well
// more than its noise, and more than between most others.
func standsOut(grid []probe, i, output int) bool {
	sizes, change := changes(grid, output), math.Abs(grid[i+1].level[output]-grid[i].level[output])
	return change > 4*min(grid[i].sd[output], grid[i+1].sd[output]) && change >= min(3*sizes[len(sizes)/2], sizes[len(sizes)-1])
}

// jumpingOutput is the one that the user named, else the first that jumps, else the
// first that responds to the parameter. Where runs end, responding is enough.
func (s *study) jumpingOutput(grid []probe) int {
	if named := slices.Index(s.setup.Outputs, s.namedOutput()); named >= 0 {
		return named
	}
	lasting := slices.DeleteFunc(slices.Clone(grid), func(p probe) bool { return p.ended != "" })
	merit := make([]float64, len(s.setup.Outputs))
	for k := range merit {
		sizes := changes(grid, k)
		if len(sizes) == 0 || !slices.ContainsFunc(lasting, func(p probe) bool { return p.sd[k] > 0 && floats.Sum(sizes) > 4*p.sd[k] }) {
			continue
		}
		if merit[k] = 1; len(lasting) == len(grid) && slices.Max(sizes) > 3*sizes[len(sizes)/2] {
			merit[k] = 2
		}
	}
	return floats.MaxIdx(merit)
}

// rise is an output's change on tipping or, if the run left no trace, on the way
// there: towards a fold, a state moves in the direction in which it will leave.
func (e *edge) rise(output int) float64 {
	if change := e.tipped.level[output] - e.safe.level[output]; !math.IsNaN(change) {
		return change
	}
	return e.safe.level[output] - e.behind.level[output]
}

// place files a probe on the side of the jump that it resembles, and reports whether it tipped.
func (e *edge) place(p probe) bool {
	k := e.output
	before, after := e.safe.level[k], e.landing
	if math.IsNaN(after) { // anything that lasts is safe, unless it is already far on its way
		after = before + e.upward*20*max(e.safe.sd[k], math.Abs(before-e.behind.level[k]))
	}
	if p.ended == "" && math.Abs(p.level[k]-before) <= math.Abs(p.level[k]-after) {
		e.safe = p
		return false
	}
	switch {
	case p.ended != "":
		e.landing = math.NaN()
	case math.IsNaN(e.landing):
		p.ended = e.tipped.ended
	case e.past(p.level[k], e.landing): // one that falls short may still be on its way
		e.landing = p.level[k]
	}
	e.tipped = p
	return true
}

// narrow bisects a suspect, and returns nil if the change turns out to be gradual.
func (s *search) narrow(ctx context.Context, e edge) (*edge, error) {
	e.ownSafe = e.safe.p
	if e.behind.ended != "" {
		e.behind = e.safe
	}
	if e.upward, e.landing = math.Copysign(1, e.rise(e.output)), e.tipped.level[e.output]; e.tipped.ended != "" {
		e.landing = math.NaN()
	}
	size, coarse := math.Abs(e.rise(e.output)), e.safe
	// With hysteresis the state outlasts the values at which a fresh start finds it,
	// so a model that can restart is led on from there.
	for tipped := !s.model.Restarts; !tipped; {
		next := s.Range.Clamp(e.safe.p + e.forward*(s.Range.Max-s.Range.Min)/(2*scanPoints-2))
		if next == e.safe.p {
			return nil, nil
		}
		p, err := s.try(ctx, next, e.safe.state)
		if err != nil {
			return nil, err
		}
		tipped = e.place(p)
	}
	for range bisections {
		p, err := s.try(ctx, (e.safe.p+e.tipped.p)/2, e.safe.state)
		if err != nil {
			return nil, err
		}
		e.place(p)
	}
	if left := math.Abs(e.rise(e.output)); e.tipped.ended == "" && (left < 0.3*size || left < 3*min(e.safe.sd[e.output], e.tipped.sd[e.output])) {
		return nil, nil
	}
	if e.behind.p == coarse.p || math.Abs(e.safe.p-coarse.p) > (s.Range.Max-s.Range.Min)/32 {
		e.behind = coarse
	}
	if math.IsNaN(e.tipped.level[e.output]) {
		e.upward = math.Copysign(1, e.rise(e.output)) // the approach is clearer from here
	}
	return &e, nil
}
