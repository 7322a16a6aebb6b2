package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/behaviour"
	"github.com/brink/brink/model"
	"github.com/brink/brink/sloppy"
	"github.com/brink/brink/space"
)

// SketchedWalks is how many walks keep a sketch at each point.
const SketchedWalks = 6

// WalkSettings adjust the walk. Zero values take those of [PaperWalk].
type WalkSettings struct {
	Steps int `json:"steps"`
	// Starts is the number of starting points: the user's values, then Sobol
	// points in the box about them.
	Starts     int  `json:"starts"`
	MostLikely bool `json:"most_likely"` // always follow the stiffest direction
	BothWays   bool `json:"both_ways"`   // also walk from each start with the other sign
	// A step is Stride/√λ long, but from MinStep to MaxStep.
	Stride  float64             `json:"stride"`
	MinStep float64             `json:"min_step"`
	MaxStep float64             `json:"max_step"`
	Path    sloppy.PathSettings `json:"loss"`
}

// PaperWalk returns the settings of Naumann-Woleske et al. (2021).
func PaperWalk() WalkSettings {
	return WalkSettings{Steps: 8, Starts: 1, Stride: 0.1, MinStep: 0.3, MaxStep: 1, Path: sloppy.PathSettings{Step: sloppy.DefaultStep}}
}

// Trail is one walk.
type Trail struct {
	Start    int        `json:"start"`    // from 0
	Reversed bool       `json:"reversed"` // it set out against the sign with the larger loss
	Points   []Waypoint `json:"points"`
	Stopped  string     `json:"stopped,omitempty"` // why it ended before its last step
}

// Waypoint is a point on a walk, and the step taken from it.
type Waypoint struct {
	Parameters  map[string]float64 `json:"parameters"` // those that vary
	Coordinates []float64          `json:"coordinates"`
	Regime      string             `json:"regime"`    // of most of its seeds
	FirstRun    int                `json:"first_run"` // the place of its runs among all, from 0

	Eigenvalues []float64 `json:"eigenvalues,omitempty"`
	Followed    int       `json:"followed,omitzero"`   // 1 or 2: which eigenvector
	Direction   []float64 `json:"direction,omitempty"` // that eigenvector, with the sign taken
	Length      float64   `json:"length,omitzero"`

	Sketch behaviour.Sketch `json:"-"` // of the first output with its first seed, in the first SketchedWalks
}

// station is a point whose runs have been made.
type station struct {
	Waypoint
	values  []float64
	loss    *sloppy.Reference
	hessian *sloppy.Result
	stop    string // why no step can be taken from here
}

func (w *WalkSettings) fillIn() error {
	paper := PaperWalk()
	w.Steps, w.Starts, w.Path.Step = cmp.Or(w.Steps, paper.Steps), cmp.Or(w.Starts, paper.Starts), cmp.Or(w.Path.Step, paper.Path.Step)
	w.Stride, w.MinStep, w.MaxStep = cmp.Or(w.Stride, paper.Stride), cmp.Or(w.MinStep, paper.MinStep), cmp.Or(w.MaxStep, paper.MaxStep)
	const most = 1000
	switch {
	case w.Steps < 1 || w.Steps > most || w.Starts < 1 || w.Starts > most:
		return fmt.Errorf("the walk has %d steps and %d starts; each must be from 1 to %d", w.Steps, w.Starts, most)
	case !(w.Stride > 0 && w.MinStep > 0 && w.MinStep <= w.MaxStep) || math.IsInf(w.MaxStep, 0):
		return fmt.Errorf("the walk's stride is %v and its steps run from %v to %v; all must be positive, the shortest first", w.Stride, w.MinStep, w.MaxStep)
	}
	return nil
}

func (s *search) walk(ctx context.Context) error {
	if err := s.Walk.fillIn(); err != nil {
		return err
	}
	s.Setup.Seeds = sloppy.PathSeeds(s.model, s.Setup)
	if first := s.stepCost() + s.Setup.Seeds; s.Budget > 0 && s.Budget < first+2*s.Setup.Seeds {
		return fmt.Errorf("one step of this walk takes %d runs, over the budget of %d; raise it, or use fewer seeds or parameters", first+2*s.Setup.Seeds, s.Budget)
	}
	starts, err := s.starts()
	if err != nil {
		return err
	}
	signs := []float64{1}
	if s.Walk.BothWays {
		signs = []float64{1, -1}
	}
	perStart := 3*s.Setup.Seeds + s.stepCost() + (len(signs)-1)*s.Setup.Seeds + len(signs)*(s.Walk.Steps-1)*s.stepCost()
	if s.Budget == 0 && len(starts)*perStart > MaxBudget {
		return fmt.Errorf("these walks take %d runs, and the limit is %d; use fewer starts, steps, seeds or parameters", len(starts)*perStart, MaxBudget)
	}
	if err := s.reserve(min(len(starts)*perStart, cmp.Or(s.Budget, MaxBudget))); err != nil {
		return err
	}
	for i, values := range starts {
		if !s.affords(s.Setup.Seeds) {
			break
		}
		if err := s.walkFrom(ctx, i, values, signs); err != nil {
			return err
		}
	}
	return nil
}

// stepCost is the runs for one Hessian and for the point that it leads to.
func (s *search) stepCost() int { return sloppy.PathCost(s.model, s.Setup, s.space) }

func (s *search) affords(runs int) bool { return s.Budget == 0 || len(s.Runs)+runs <= s.Budget }

func (s *search) starts() ([][]float64, error) {
	// A range that leaves out the user's value moves the start to its edge.
	starts := [][]float64{s.space.Values(make([]float64, len(s.Axes)))}
	if s.Walk.Starts == 1 {
		return starts, nil
	}
	box, err := space.NewBox(s.model, s.Setup.Values, s.Space)
	if err != nil {
		return nil, err
	}
	for _, u := range evenPoints(Sobol, s.Walk.Starts-1, len(s.Axes), s.rng) {
		values := box.Across(u)
		for _, a := range s.Axes { // the box may cross zero where the walk's log axis cannot
			values[a.Index] = min(max(values[a.Index], a.Min), a.Max)
		}
		starts = append(starts, values)
	}
	return starts, nil
}

// walkFrom makes one trail for each sign. They share the first Hessian.
func (s *search) walkFrom(ctx context.Context, start int, values, signs []float64) error {
	first, err := s.arrive(ctx, values)
	if err == nil {
		err = s.plan(ctx, first, nil)
	}
	if err != nil {
		return err
	}
	for _, sign := range signs {
		here := *first
		here.Direction = slices.Clone(first.Direction)
		floats.Scale(sign, here.Direction)
		trail := Trail{Start: start, Reversed: sign < 0}
		for step := 1; ; step++ {
			next := s.next(&here)
			if here.stop != "" {
				here.Followed, here.Direction, here.Length = 0, nil, 0
			}
			trail.Points, trail.Stopped = append(trail.Points, here.Waypoint), here.stop
			if here.stop != "" {
				break
			}
			there, err := s.arrive(ctx, next)
			if err != nil {
				return err
			}
			if step == s.Walk.Steps {
				trail.Points = append(trail.Points, there.Waypoint)
				break
			}
			if err := s.plan(ctx, there, here.Direction); err != nil {
				return err
			}
			here = *there
		}
		s.Walks = append(s.Walks, trail)
	}
	return nil
}

// next is where the planned step leads. It stops the walk if that is nowhere.
func (s *search) next(at *station) []float64 {
	if at.stop != "" {
		return nil
	}
	values := s.space.Move(at.values, at.Direction, at.Length)
	if slices.Equal(values, at.values) {
		at.stop = "the bounds or whole-number parameters leave no room for the step"
	} else if !s.affords(s.Setup.Seeds) {
		at.stop = "the budget is spent"
	}
	return values
}

// arrive makes the runs at a point.
func (s *search) arrive(ctx context.Context, values []float64) (*station, error) {
	at := &station{values: values, Waypoint: Waypoint{Parameters: s.space.Named(values), Coordinates: s.space.Coordinates(values), FirstRun: len(s.Runs)}}
	setup, settings := s.Setup, s.Walk.Path
	setup.Values = values
	settings.Observe = func(req model.Request, run model.Run) {
		if len(s.Runs) == at.FirstRun && len(run.Series) > 0 && len(s.Walks) < SketchedWalks {
			at.Sketch = behaviour.SketchOf(run.Series[0], behaviour.FullSketch)
		}
		s.add(s.observe(len(s.Runs), req, run))
	}
	var err error
	at.loss, err = sloppy.NewReference(ctx, s.runner, setup, settings)
	return at, at.stopOn(err)
}

// stopOn ends the walk, and not the study, at a point without a Hessian.
func (at *station) stopOn(err error) error {
	if errors.Is(err, sloppy.ErrNoHessian) {
		at.stop = "its Hessian is " + err.Error()
		return nil
	}
	return err
}

// plan chooses the step from a point, given the direction of the one before.
func (s *search) plan(ctx context.Context, at *station, previous []float64) (err error) {
	cost := s.stepCost()
	if previous == nil {
		cost += 2 * s.Setup.Seeds
	}
	if at.stop == "" && !s.affords(cost) {
		at.stop = "the budget is spent"
	}
	if at.stop != "" {
		return nil
	}
	if at.hessian, err = at.loss.Hessian(ctx, s.space); err != nil {
		return at.stopOn(err)
	}
	λ := at.hessian.Eigenvalues
	if at.Eigenvalues = λ; λ[0] <= 0 {
		at.stop = "no parameter has any effect there"
		return nil
	}
	k := 0
	if len(λ) > 1 && !s.Walk.MostLikely && s.rng.Float64()*(λ[0]+λ[1]) >= λ[0] {
		k = 1
	}
	at.Followed, at.Direction = k+1, at.hessian.Direction(s.space, k)
	at.Length = min(max(s.Walk.Stride/math.Sqrt(λ[k]), s.Walk.MinStep), s.Walk.MaxStep)
	turn := previous != nil && floats.Dot(at.Direction, previous) < 0
	if previous == nil {
		turn, err = s.largerLossBehind(ctx, at)
	}
	if turn {
		floats.Scale(-1, at.Direction)
	}
	return err
}

// largerLossBehind tries the first step with both signs. A side on which every
// run fails has no loss, and would end the walk, so the other side wins.
func (s *search) largerLossBehind(ctx context.Context, at *station) (bool, error) {
	ahead, err := at.loss.Loss(ctx, s.space.Move(at.values, at.Direction, at.Length))
	if err != nil {
		return false, err
	}
	behind, err := at.loss.Loss(ctx, s.space.Move(at.values, at.Direction, -at.Length))
	return behind > ahead || math.IsNaN(ahead), err
}

// labelWalks gives each point the regime of most of its seeds.
func (s *search) labelWalks() {
	for _, trail := range s.Walks {
		for i := range trail.Points {
			p := &trail.Points[i]
			var names []string
			for _, run := range s.Runs[p.FirstRun:][:s.Setup.Seeds] {
				names = append(names, run.Regime)
			}
			p.Regime = commonest(names)
		}
	}
}
