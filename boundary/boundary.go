// Package boundary goes from the user's values to the nearest other regime, and
// says what kind of change lies between them.
package boundary

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/brink/brink/model"
	"github.com/brink/brink/regime"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
)

// ErrNone is wrapped by the error for a search that meets no boundary.
var ErrNone = errors.New("no boundary was found")

// Bounds on the runs of a search. More than the usual number add nothing.
const (
	MinBudget   = 40
	UsualBudget = 300
)

// Kind is how behaviour changes at a boundary.
type Kind string

// The kinds.
const (
	Crossover   Kind = "crossover" // smooth: the regimes' names part what the model does not
	Jump        Kind = "jump"
	CyclesStart Kind = "start of cycles"
	CyclesEnd   Kind = "end of cycles"
	Edge        Kind = "edge" // beyond it the model gives no run at all
)

// Hysteresis is whether the regime depends on the side from which a place is reached.
type Hysteresis string

// The findings on hysteresis.
const (
	Present  Hysteresis = "present"
	NotSeen  Hysteresis = "not seen"
	Untested Hysteresis = "not tested"
)

// Settings say where to look.
type Settings struct {
	Space   space.Space // a box about the user's values
	Regimes *regime.Set
	// Home is the regime at the user's values, then any that count as the same.
	Home []string
	// Nearest is the position of the nearest known run of another regime, and Stiff
	// the stiffest direction, if one is known. Both are over the axes of Space.
	Nearest, Stiff []float64
	Parameter      string // if not empty, the only one to go along
	Budget         int
}

// Result is the nearest boundary on a line. Its places are readings of Line.Name.
type Result struct {
	Line Line   `json:"line"`
	From string `json:"from"`
	To   string `json:"to"`
	// Within marks a jump that parts the regime From. To is then its far side.
	Within bool `json:"within,omitzero"`
	// At best parts the runs that began at the model's own start. Those before
	// First were all in From, and those just past Last were not.
	At         float64            `json:"at"`
	First      float64            `json:"first"`
	Last       float64            `json:"last"`
	Distance   float64            `json:"distance"`
	Parameters map[string]float64 `json:"parameters"` // those that vary, at the boundary

	Kind   Kind   `json:"kind"`
	Output string `json:"output"` // that changes most
	// Sharpness is the share of that output's change over a wide stretch that lies
	// between Before and After: near 0 for a gentle crossover, and 1 for a step.
	Sharpness float64 `json:"sharpness"`
	// Before and After describe that output close to the boundary on each side.
	Before Side `json:"before"`
	After  Side `json:"after"`

	// Onset is where cycles begin to sustain themselves, or NaN if that is not known.
	Onset float64 `json:"onset"`

	Hysteresis Hysteresis `json:"hysteresis"`
	// Leaves is the first place at which a system led slowly from the user's values
	// is out of From, and Returns that at which one led back is in it again. Each
	// is NaN if that did not happen, or was not tried.
	Leaves  float64 `json:"leaves"`
	Returns float64 `json:"returns"`

	Points []Point `json:"points"`
}

// Gentle reports whether the boundary is a crossover at which little happens.
func (res *Result) Gentle() bool { return res.Kind == Crossover && res.Sharpness <= 0.15 }

// Side is the behaviour on one side of a boundary. Its numbers are NaN if runs there do not end well.
type Side struct {
	At     float64   `json:"at"`
	Mean   float64   `json:"mean"`
	SD     float64   `json:"sd"`
	Period float64   `json:"period,omitzero"`
	Series []float64 `json:"-"`
}

// Start is where a run began.
type Start string

// The starts.
const (
	Fresh    Start = "own start"
	Outwards Start = "led outwards"
	Back     Start = "led back"
)

// Point is one run on the line.
type Point struct {
	At    float64 `json:"at"`
	Start Start   `json:"start"`
	model.Record
}

// sample is a run on a line, with what the search needs of it.
type sample struct {
	regime.Observation
	distance float64
	start    Start
	series   [][]float64
	state    []byte
}

type search struct {
	Settings
	runner  *runner.Runner
	model   model.Description
	setup   model.Setup
	line    Line
	samples []sample // on the chosen line
	cliff   *cliff   // on it, that parts the home regime, if any
	asked   int
}

// Find locates the nearest boundary and tells its kind. It follows one parameter if
// that meets a boundary nearly as soon as any direction does.
func Find(ctx context.Context, r *runner.Runner, setup model.Setup, settings Settings) (*Result, error) {
	s, err := newSearch(r, setup, settings)
	if err != nil {
		return nil, err
	}
	for {
		beyond, err := s.chooseLine(ctx)
		if err != nil {
			return nil, err
		}
		res, err := s.describe(ctx, beyond)
		if !errors.Is(err, ErrNone) || s.left() < s.Budget/2 {
			return res, err
		}
		s.samples = nil // the line was chosen for one stray run; fresh seeds may show a real boundary
	}
}

func newSearch(r *runner.Runner, setup model.Setup, settings Settings) (*search, error) {
	if settings.Budget = cmp.Or(settings.Budget, UsualBudget); settings.Budget < MinBudget {
		return nil, fmt.Errorf("a budget of %d runs is too small to describe a boundary; it must be at least %d", settings.Budget, MinBudget)
	}
	r.Expect(settings.Budget / 2)
	return &search{Settings: settings, runner: r, model: r.Describe(), setup: setup}, nil
}

// describe studies the boundary on the chosen line, short of the given distance.
func (s *search) describe(ctx context.Context, beyond float64) (*Result, error) {
	z, err := s.locate(ctx, beyond)
	if err != nil {
		return nil, err
	}
	res := &Result{Line: s.line, From: s.Home[0]}
	if err := s.classify(ctx, z, res); err != nil {
		return nil, err
	}
	if s.partHome(res) {
		z, _ = s.zone()
		if err := s.classify(ctx, z, res); err != nil {
			return nil, err
		}
	}
	res.Within, res.Distance, res.Parameters = res.To == s.farSide(), z.at, s.Space.Named(s.line.Values(z.at))
	res.At, res.First, res.Last = s.line.Reading(z.at), s.line.Reading(z.first), s.line.Reading(z.last)
	if err := s.ramp(ctx, z, res); err != nil {
		return nil, err
	}
	if err := s.findOnset(ctx, z, res); err != nil {
		return nil, err
	}
	for _, p := range s.samples {
		res.Points = append(res.Points, Point{s.line.Reading(p.distance), p.start, p.Record()})
	}
	return res, nil
}

func (s *search) left() int { return s.Budget - s.asked }

func (s *search) atHome(p sample) bool { return slices.Contains(s.Home, p.Regime) }

// request asks for a run with a seed of its own.
func (s *search) request(l Line, distance float64) model.Request {
	s.asked++
	req := s.model.Request(s.setup, l.Values(distance), s.asked)
	req.KeepSeries = true
	return req
}

func (s *search) observe(req model.Request, run model.Run, distance float64, start Start) sample {
	o := regime.Observe(s.model, s.setup, req, run)
	o.Regime = s.Regimes.Name(&o)
	p := sample{o, distance, start, run.Series, run.State}
	if s.cliff != nil && s.homeBeyond(*s.cliff, p) {
		p.Regime = s.farSide()
	}
	return p
}

// probe makes a run from the model's own start at each distance on the chosen line.
func (s *search) probe(ctx context.Context, distances ...float64) ([]sample, error) {
	reqs := make([]model.Request, len(distances))
	for i, distance := range distances {
		reqs[i] = s.request(s.line, distance)
	}
	made, err := runner.Map(ctx, s.runner, reqs, func(i int, run model.Run) sample { return s.observe(reqs[i], run, distances[i], Fresh) })
	for _, p := range made {
		p.series = nil
		s.samples = append(s.samples, p)
	}
	slices.SortStableFunc(s.samples, func(a, b sample) int { return cmp.Compare(a.distance, b.distance) })
	return made, err
}
