package tipping

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/brink/brink/model"
	"github.com/brink/brink/surrogate"
)

// sampler places bursts about a jump. A burst starts from a saved state, and those
// are kept evenly spread from the stable state to beyond the barrier, where a long
// run would hardly ever go. Choosing by the present state leaves the law of the next
// step as it is, so the fit needs no weights.
type sampler struct {
	*study
	*edge
	window
	data     surrogate.Data
	families []family
	length   int // of a burst
}

// family is a line of bursts on one structure.
type family struct {
	rng          *rand.Rand
	structure    uint64
	starts       []start
	paths        []surrogate.Path
	bursts, lost int
	credit       int // steps that it may still spend
}

// start is a saved state or, for a model that can only lift, a coarse one.
type start struct {
	level float64
	state []byte
	lift  *model.Coarse
}

// rounds are the shares of the budget after each of which the window is placed again.
// What they leave is for the check.
var rounds = []float64{0.05, 0.05, 0.07, 0.13, 0.22, 0.35}

// startLevels is the number of saved states that a family keeps.
const startLevels = 8

func newSampler(s *study, e *edge) *sampler {
	b := &sampler{study: s, edge: e, data: s.emptyData(s.setup.Outputs[e.output]), families: make([]family, families)}
	for i := range b.families {
		b.families[i] = family{rng: rand.New(rand.NewPCG(s.rng.Uint64(), 8)), structure: 1 + s.rng.Uint64N(model.MaxSeed)}
	}
	b.window = b.firstWindow()
	b.setLength(float64(s.probe) / 16)
	return b
}

func (b *sampler) resumes() bool {
	return b.model.Restarts || slices.Contains(b.model.Lifts, b.data.Outputs[0])
}

// setLength keeps bursts long enough to test several lags, and few enough that
// starting them costs little.
func (b *sampler) setLength(steps float64) {
	if b.length = b.plainLength(); b.resumes() {
		b.length = max(int(min(steps, float64(b.probe)/4, float64(b.budget)/(20*families))), 34*b.thin, b.budget/6000)
	}
}

// sample spends the budget in rounds, and returns the paths within the last window.
func (b *sampler) sample(ctx context.Context) (surrogate.Data, error) {
	total := float64(max(b.left(), b.budget/2))
	for round, share := range rounds {
		var ahead float64
		for _, later := range rounds[round:] {
			ahead += later
		}
		b.runner.Expect(int(1.3 * ahead * total / float64(b.length)))
		if err := b.spend(ctx, share*total); err != nil {
			return surrogate.Data{}, err
		}
		if round == len(rounds)-1 {
			break
		}
		pilot, err := surrogate.LearnSDE(ctx, b.data, surrogate.SDESettings{Coordinate: b.data.Outputs[0], Rough: true, Within: b.fitted()})
		if err == nil && round > 0 && pilot.Coordinate.Momentum() > maxMomentum {
			// If no coordinate does better, the rest of the budget would be wasted.
			b.Fit.Within = b.fitted()
			if pilot, err = surrogate.LearnSDE(ctx, b.data, b.Fit); err == nil && pilot.Coordinate.Momentum() > maxMomentum {
				break
			}
		}
		if err == nil {
			b.adapt(pilot)
		} else if !errors.Is(err, surrogate.ErrTooFewData) {
			return surrogate.Data{}, err
		}
	}
	return b.data, nil
}

// spend shares steps among the families, and collects the paths within the window.
func (b *sampler) spend(ctx context.Context, steps float64) error {
	err := b.runner.Parallel(ctx, families, func(ctx context.Context, i int) error {
		return b.work(ctx, &b.families[i], int(steps/families))
	})
	b.collect()
	return err
}

func (b *sampler) collect() {
	b.data.Paths = nil
	group := 0
	for _, f := range b.families {
		before := len(b.data.Paths)
		for _, path := range f.paths {
			if path.Group = group; between(b.far, b.near).Contains(path.Parameter[0]) {
				b.data.Paths = append(b.data.Paths, path)
			}
		}
		if len(b.data.Paths) > before {
			group++
		}
	}
}

func between(a, b float64) model.Range { return model.Between(min(a, b), max(a, b)) }

// lossProblem is empty unless so many bursts vanished that the rest mislead.
func (b *sampler) lossProblem() string {
	var bursts, lost int
	for _, f := range b.families {
		bursts, lost = bursts+f.bursts, lost+f.lost
	}
	if 20*lost <= bursts {
		return ""
	}
	return fmt.Sprintf("%d of %d bursts failed and left no series, so those that tipped are missing from the data; let the model stop, or keep its output, when it runs away", lost, bursts)
}

// work makes a family's bursts for one round.
func (b *sampler) work(ctx context.Context, f *family, steps int) error {
	f.starts = slices.DeleteFunc(f.starts, func(s start) bool { return b.past(s.level, b.reach) })
	for f.credit += steps; f.credit > 0; {
		act := b.burst
		if b.resumes() && len(f.starts) == 0 {
			act = b.warmUp
		}
		cost, err := act(ctx, f)
		if err != nil {
			return err
		}
		f.credit -= cost
	}
	return nil
}

// past reports whether the output's value y has reached a level, in the direction of escape.
func (e *edge) past(y, level float64) bool { return e.upward*(y-level) >= 0 }

func (b *sampler) stopAt(level float64) []model.Stop {
	return []model.Stop{{Output: b.data.Outputs[0], Level: level, Below: b.upward < 0}}
}

// warmUp gives a family its first state: it settles where the model's own start is
// safe, and is led from there to the far end of the window.
func (b *sampler) warmUp(ctx context.Context, f *family) (cost int, err error) {
	settle, values := max(b.setup.BurnIn, b.probe/8), []float64{b.far}
	if b.forward*(b.far-b.ownSafe) > 0 {
		values = []float64{b.ownSafe, (b.ownSafe + 2*b.far) / 3, b.far}
	}
	var from start
	for i, p := range values {
		req := b.request(p, settle/(1+3*min(i, 1)), f.structure, f.rng)
		req.Outputs, req.Start, req.Lift, req.KeepState = b.ordered(b.data.Outputs[0]), from.state, from.lift, b.model.Restarts
		run, spent, err := b.run(ctx, req)
		if cost += spent; err != nil || run.Outcome != model.OK || run.Steps < req.Steps {
			return cost, err
		}
		from = b.startAfter(run)
	}
	if b.keep(f, from); b.cut && len(f.starts) > 0 {
		return 0, nil
	}
	return cost, nil
}

func (b *sampler) startAfter(run model.Run) start {
	s := start{level: run.Series[0][run.Steps-1], state: run.State}
	if !b.model.Restarts {
		s.lift = &model.Coarse{Outputs: map[string]float64{}}
		for k, name := range b.ordered(b.data.Outputs[0]) {
			if slices.Contains(b.model.Lifts, name) {
				s.lift.Outputs[name] = run.Series[k][run.Steps-1]
			}
		}
	}
	return s
}

// keep saves a start in place of any at a similar level.
func (b *sampler) keep(f *family, s start) {
	if b.past(s.level, b.reach) {
		return
	}
	rung := func(s start) float64 { return max(0, math.Floor(startLevels*(s.level-b.well)/(b.reach-b.well))) }
	f.starts = append(slices.DeleteFunc(f.starts, func(old start) bool { return rung(old) == rung(s) }), s)
}

func (b *sampler) burst(ctx context.Context, f *family) (cost int, err error) {
	// The ends of the window are drawn now and then, so that the fit holds up to them.
	p := surrogate.Along(between(b.far, b.near), max(0, 1.04*f.rng.Float64()-0.02))
	req := b.recording(b.request(p, b.length, f.structure, f.rng), b.data)
	var skip int // steps that still show how the run was started
	switch {
	case !b.resumes():
		skip = min(b.setup.BurnIn, b.probe/8)
	case !b.model.Restarts:
		skip = b.length / 4
		fallthrough
	default:
		from := f.starts[f.rng.IntN(len(f.starts))]
		req.Start, req.Lift, req.KeepState = from.state, from.lift, b.model.Restarts
	}
	if b.resumes() || !b.past(b.safe.first[b.output], b.reach) {
		req.Stop = b.stopAt(b.stop())
	}
	run, cost, err := b.run(ctx, req)
	if err != nil {
		return 0, err
	}
	y := finitePart(run, 0)
	if f.bursts++; len(y) == 0 {
		f.lost++
		return cost, nil
	}
	end := len(y)
	if t := slices.IndexFunc(y[min(skip, end):], func(v float64) bool { return b.past(v, b.stop()) }); t >= 0 {
		end = skip + t + 1
	}
	if path, ok := b.path(req, run, skip, end, b.data); ok {
		f.paths = append(f.paths, path)
	}
	if b.resumes() && run.Outcome == model.OK && end == req.Steps {
		b.keep(f, b.startAfter(run))
	}
	return cost, nil
}
