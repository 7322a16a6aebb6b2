package escape

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/brink/brink/model"
)

// side is the way to one threshold. Heights are its output, negated for a
// threshold below, so that the way out is always up.
type side struct {
	*study
	threshold  model.Stop
	name       string              // of the threshold
	stateBytes int                 // of one saved state
	room       *semaphore.Weighted // for the states of the repeats under way
	basin      float64             // a run at or below this height has come home
	levels     []float64           // rising heights; the last of a finished ladder is the threshold
	chances    []float64           // rough, of each level after the first
	rate       float64             // rough, of excursions to the last level so far, per step
	// ceiling is the rate at the last level before any that was hard to pass. An output
	// that leaps over levels makes the later rates far too low.
	ceiling float64
}

func (s *side) height(y float64) float64 {
	if s.threshold.Below {
		return -y
	}
	return y
}

func (s *side) top() float64 { return s.height(s.threshold.Level) }

func (s *side) atLeast(height float64) model.Stop {
	return model.Stop{Output: s.threshold.Output, Level: s.height(height), Below: s.threshold.Below}
}

func (s *side) home() model.Stop {
	return model.Stop{Output: s.threshold.Output, Level: s.height(s.basin), Below: !s.threshold.Below}
}

// point is a saved state on the way out.
type point struct {
	state  []byte
	height float64 // infinite once the run has escaped on this side
	trail  *trail
}

// trail is the output on the way to a point. It is apart from the point so that
// earlier states can be freed.
type trail struct {
	before *trail
	values []float64
}

func (t *trail) all() []float64 {
	if t == nil {
		return nil
	}
	return append(t.before.all(), t.values...)
}

// trouble is a run that forward flux cannot account for. It leaves the estimate unresolved.
type trouble struct {
	why      string
	cutOff   bool
	restless bool // the runs have no resting state, so only brute force can time them
}

func (t *trouble) Error() string { return t.why }

// trialSteps is the cut-off of one leg of an excursion.
func (s *study) trialSteps() int { return s.runLength(max(50*float64(s.pilotSteps), s.budget/10)) }

// advance runs from a point for at most the given steps, or until a rule or a threshold is met.
func (s *side) advance(ctx context.Context, from point, seed uint64, steps int, keep bool, rules ...model.Stop) (point, leg, error) {
	req := s.request(from.state, seed, steps, rules...)
	req.KeepState = keep
	run, err := s.runner.Run(ctx, req)
	if err != nil {
		return point{}, leg{}, err
	}
	l := s.read(req, run)
	values := s.values(l, s.threshold.Output)
	to := point{state: l.state, height: from.height, trail: &trail{from.trail, values}}
	if len(values) > 0 {
		to.height = s.height(values[len(values)-1])
	}
	switch {
	case l.failure != "":
		err = &trouble{why: fmt.Sprintf("a run failed (%s)%s", l.failure, remedy(l))}
	case l.exit == s.name, l.ended && from.state != nil && from.height >= s.levels[0] && to.height > s.basin:
		to.state, to.height, l.exit = nil, math.Inf(1), s.name
	case l.ended:
		err = &trouble{why: fmt.Sprintf("a run ended in %q without nearing a threshold, which forward flux cannot count; use --method brute", l.exit)}
	case l.exit != "":
		to.state, to.height = nil, math.Inf(-1) // it left by another side
	case l.cutOff() && len(rules) > 0:
		err = &trouble{cutOff: true, why: "a run neither escaped nor came back, so another resting state lies on the way; put the threshold before it, or raise --burn-in if the start is slow to settle"}
	case keep && (l.steps != run.Steps || run.State == nil):
		err = fmt.Errorf("%s did not stop at a threshold and save its state there, which forward flux needs; use --method brute", s.model.Name)
	}
	return to, l, err
}

// until runs from a point until one of the rules holds, which takes no step if one already does.
func (s *side) until(ctx context.Context, from point, seed uint64, keep bool, rules ...model.Stop) (point, leg, error) {
	if from.gone() || slices.ContainsFunc(rules, func(r model.Stop) bool { return r.Met(s.height(from.height)) }) {
		return from, leg{}, nil
	}
	return s.advance(ctx, from, seed, s.trialSteps(), keep, rules...)
}

func (p point) gone() bool { return math.IsInf(p.height, 0) }

// arrival is how a run from the start first came to the edge of the basin.
type arrival struct {
	seed  uint64 // of its start
	steps int
	exit  string // if it escaped first
}

// settle runs from the start, or the point given, through the burn-in, and then until it next enters the basin.
func (s *side) settle(ctx context.Context, from point, rng *rand.Rand) (point, arrival, error) {
	seed := drawSeed(rng)
	p, l, err := s.advance(ctx, from, seed, max(s.setup.BurnIn, 1), true)
	exit := l.exit
	for _, rule := range []model.Stop{s.atLeast(s.basin), s.home()} {
		if err == nil && !p.gone() {
			p, l, err = s.until(ctx, p, drawSeed(rng), true, rule)
			exit = l.exit
		}
	}
	if err != nil {
		return p, arrival{}, err
	}
	values := p.trail.all()
	p.trail = nil
	crossed := s.home()
	if crossed.Met(values[0]) {
		crossed = s.atLeast(s.basin)
	}
	if t := slices.IndexFunc(values, crossed.Met); t >= 0 && (exit == "" || t+1 < len(values)) {
		return p, arrival{seed: seed, steps: t + 1}, nil
	}
	return p, arrival{seed, len(values), exit}, nil
}

// depart follows a run through n excursions, or until it escapes. It returns the
// points where they reached the first level, and the steps that it took to get
// there from the basin. The way back is left for the trials to time.
func (s *side) depart(ctx context.Context, p point, n int, rng *rand.Rand) (points []point, steps int, err error) {
	for len(points) < n {
		if p, _, err = s.until(ctx, p, drawSeed(rng), true, s.home()); err != nil || p.gone() {
			break
		}
		var l leg
		p.trail = nil
		if p, l, err = s.until(ctx, p, drawSeed(rng), true, s.atLeast(s.levels[0])); err != nil {
			break
		}
		if steps += l.steps; p.height >= s.levels[0] {
			points = append(points, p)
		}
	}
	return points, steps, err
}
