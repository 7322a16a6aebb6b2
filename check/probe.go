package check

import (
	"context"
	"math"
	"slices"

	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
)

// Moves along an axis, in its coordinate: on a log scale, 0.05 is about 5%.
var smallMoves = [...]float64{0.05, 0.005, 0.0005}

const (
	largeMove   = 0.5
	pairedSeeds = 2 // for each move, shared with runs at the user's values
)

// Response is how runs with one seed change as a parameter moves.
type Response string

// The responses.
const (
	Smooth   Response = "smooth"   // in proportion to a small move
	Rough    Response = "rough"    // by far more than that: the move reshuffles the noise
	Stepped  Response = "stepped"  // not at all over whole stretches, with jumps between them
	Discrete Response = "discrete" // they change, and the parameter has no small moves
	None     Response = "none"     // not at all
	Unknown  Response = "not resolved"
)

// Effect is what moving one parameter does.
type Effect struct {
	Name     string   `json:"name"`
	Value    float64  `json:"value"`
	Response Response `json:"response"`
	// Size is the greatest shift in an output's mean after a large move, in
	// standard deviations over seeds, and Output the output that shows it.
	Size   float64 `json:"size"`
	Output string  `json:"output,omitempty"`
	// Clear is set if some move changes a mean, a standard deviation or the outcome
	// by more than seeds do.
	Clear bool `json:"clear"`
	// WholeOnly is set if the model fails on fractions but takes another whole number.
	WholeOnly bool   `json:"whole_only,omitzero"`
	Moves     []Move `json:"moves"`
}

// Move is the runs at one other value of a parameter.
type Move struct {
	Value float64 `json:"value"`
	By    float64 `json:"by"` // in the axis's coordinate
	// Distances are those from the runs with the same seeds at the user's values, as
	// shares of the outputs' sizes. They are NaN where a run failed.
	Distances []float64 `json:"distances"`

	small, large bool // else it is to an end of the range
	samples      []sample
}

// movesAlong lists the small moves in falling order, then those that are not small.
func movesAlong(p model.Parameter, a space.Axis) (moves []Move) {
	add := func(m Move) {
		if m.By = a.Coordinate(m.Value); m.Value != a.Origin && !slices.ContainsFunc(moves, func(o Move) bool { return o.Value == m.Value }) {
			moves = append(moves, m)
		}
	}
	_, furthest := a.Around(a.Origin, smallMoves[0])
	upward := a.Coordinate(furthest) > 0.99*smallMoves[0]
	for i := 0; i < len(smallMoves) && !a.Discrete; i++ {
		value, after := a.Around(a.Origin, smallMoves[i])
		if upward {
			value = after
		}
		add(Move{Value: value, small: true})
	}
	before, after := a.Around(a.Origin, largeMove)
	add(Move{Value: before, large: true})
	add(Move{Value: after, large: true})
	if p.Search.Bounded() {
		for _, end := range []float64{p.Search.Min, p.Search.Max} {
			if end = min(max(end, a.Min), a.Max); p.Check(end) == nil && math.Abs(a.Coordinate(end)) < 100 {
				add(Move{Value: end})
			}
		}
	}
	return moves
}

// MoveRuns is the most runs that a check spends on moving along the axes.
func MoveRuns(d model.Description, axes []space.Axis) (runs int) {
	for _, a := range axes {
		runs += pairedSeeds * len(movesAlong(d.Parameters[a.Index], a))
	}
	return runs
}

// probe moves each parameter in turn.
func (c *checker) probe(ctx context.Context, axes []space.Axis) error {
	var reqs []model.Request
	var slots []func(run model.Run)
	c.Parameters = make([]Effect, len(axes))
	for i, a := range axes {
		moves := movesAlong(c.model.Parameters[a.Index], a)
		if !c.repeats {
			moves = slices.DeleteFunc(moves, func(m Move) bool { return m.small })
		}
		c.Parameters[i] = Effect{Name: a.Name, Value: a.Origin, Moves: moves}
		for j := range moves {
			m, seeds := &moves[j], 1
			if c.noisy {
				seeds = pairedSeeds
			}
			m.samples, m.Distances = make([]sample, seeds), make([]float64, seeds)
			for s := range seeds {
				req := c.request(c.valuesWith(a, m.Value), s)
				reqs, slots = append(reqs, req), append(slots, func(run model.Run) {
					if m.samples[s], m.Distances[s] = c.summarise(req, run), math.NaN(); !run.Failed() && !c.base[s].failed {
						m.Distances[s] = distance(c.Series[s], c.seriesOf(run))
					}
				})
			}
		}
	}
	if _, err := runner.Map(ctx, c.runner, reqs, func(i int, run model.Run) (none struct{}) { slots[i](run); return none }); err != nil {
		return err
	}
	for i, a := range axes {
		if err := c.assess(ctx, &c.Parameters[i], a); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) valuesWith(a space.Axis, value float64) []float64 {
	values := slices.Clone(c.Setup.Values)
	values[a.Index] = value
	return values
}

func (c *checker) assess(ctx context.Context, e *Effect, a space.Axis) (err error) {
	if e.WholeOnly, err = c.takesWholeOnly(ctx, e, a); err != nil {
		return err
	}
	for _, m := range e.Moves {
		if !e.WholeOnly || m.Value == math.Round(m.Value) {
			c.moved = append(c.moved, m.samples...)
		}
		c.weigh(e, m)
	}
	if e.Response = Unknown; c.repeats && !e.WholeOnly {
		e.Response = responseTo(e.Moves)
	}
	e.Clear = e.Clear || e.Response == Smooth
	return nil
}

// takesWholeOnly tries a whole number if every fraction has failed.
func (c *checker) takesWholeOnly(ctx context.Context, e *Effect, a space.Axis) (bool, error) {
	fractions := slices.DeleteFunc(slices.Clone(e.Moves), func(m Move) bool { return m.Value == math.Round(m.Value) })
	worked := slices.ContainsFunc(fractions, func(m Move) bool { return !m.samples[0].failed })
	if len(fractions) == 0 || worked || e.Value != math.Round(e.Value) {
		return false, nil
	}
	whole := e.Value + 1
	if whole > a.Max {
		whole = e.Value - 1
	}
	if whole < a.Min {
		return false, nil
	}
	run, err := c.runner.Run(ctx, c.request(c.valuesWith(a, whole), 0))
	return !run.Failed(), err
}

// responseTo classes a parameter by the worst that any seed shows.
func responseTo(moves []Move) Response {
	var small []Move
	changed, compared := false, false
	for _, m := range moves {
		changed = changed || slices.ContainsFunc(m.Distances, func(d float64) bool { return d > 0 })
		compared = compared || slices.Contains(m.Distances, 0)
		if m.small {
			small = append(small, m)
		}
	}
	switch {
	case !changed && compared:
		return None
	case changed && len(small) == 0:
		return Discrete
	case len(small) < len(smallMoves):
		return Unknown
	}
	var seen []Response
	for s := range small[0].Distances {
		seen = append(seen, responseOfSeed(small[0].Distances[s], small[1].Distances[s], small[2].Distances[s]))
	}
	for _, r := range []Response{Rough, Stepped, Smooth} {
		if slices.Contains(seen, r) {
			return r
		}
	}
	return Unknown
}

// responseOfSeed takes the distances after three moves, each a tenth of the last.
// A smooth response falls tenfold each time, until it is lost in the digits printed.
func responseOfSeed(first, second, third float64) Response {
	falls := func(from, to float64) bool { return 0 < to && to <= from/4 }
	const negligible = 1e-5 // about the rounding of a number printed to six digits
	switch {
	case math.IsNaN(first + second + third):
		return Unknown
	case falls(second, third), falls(first, second) && third == 0, 0 < first && first < negligible:
		return Smooth
	case first == second || second == third: // two values give the very same run
		return Stepped
	}
	return Rough
}

// weigh compares a move's statistics with their spread over seeds at the user's values.
func (c *checker) weigh(e *Effect, m Move) {
	if m.small {
		return
	}
	sameOutcome := func(s sample) bool {
		return s.failed || slices.ContainsFunc(c.base, func(b sample) bool { return b.outcome == s.outcome })
	}
	e.Clear = e.Clear || !slices.ContainsFunc(m.samples, sameOutcome)
	comparisons := 2 * len(c.Setup.Outputs) * len(e.Moves)
	critical := criticalValues(0.01 / float64(comparisons)) // the 1% level, shared among them
	for k, output := range c.Setup.Outputs {
		size, shifts := shift(c.base, m.samples, critical, func(s sample) float64 { return s.mean[k] })
		_, widens := shift(c.base, m.samples, critical, func(s sample) float64 { return s.sd[k] })
		if e.Clear = e.Clear || shifts || widens; m.large && size > e.Size {
			e.Size, e.Output = size, output
		}
	}
}

// criticalValues gives Student's t by the number of samples. It remembers each,
// since one costs more than the comparison that it serves.
func criticalValues(chance float64) func(samples int) float64 {
	known := map[int]float64{}
	return func(samples int) float64 {
		if known[samples] == 0 {
			known[samples] = stats.Student(float64(samples-1), chance)
		}
		return known[samples]
	}
}

// shift is how far a statistic moves, in its standard deviations over seeds, and
// whether Student's test finds that.
func shift(base, moved []sample, critical func(samples int) float64, statistic func(sample) float64) (size float64, clear bool) {
	finite := func(samples []sample) (values []float64) {
		for _, s := range samples {
			if x := statistic(s); stats.Finite(x) {
				values = append(values, x)
			}
		}
		return values
	}
	before, after := finite(base), finite(moved)
	if len(before) < minSeeds || len(after) == 0 {
		return 0, false
	}
	from, spread := meanAndSD(before)
	to, _ := meanAndSD(after)
	if math.Abs(to-from) <= 1e-12*math.Abs(from) {
		return 0, false
	}
	size = math.Abs(to-from) / spread
	return size, size > critical(len(before))*math.Sqrt(1/float64(len(before))+1/float64(len(after)))
}
