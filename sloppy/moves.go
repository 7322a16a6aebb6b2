package sloppy

import (
	"context"

	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
)

// moveSeeds is enough to show what a move does and whether seeds agree on it.
const moveSeeds = 4

// MovesCost is the most runs that AddMoves makes.
const MovesCost = 5 * moveSeeds

// Along names the direction of a move.
type Along string

// The directions that AddMoves tries.
const (
	Nowhere   Along = "start"
	Stiffest  Along = "stiffest"
	Sloppiest Along = "sloppiest"
)

// Move is the model's behaviour some distance along a direction.
type Move struct {
	Along    Along          `json:"along"`
	Distance float64        `json:"distance"` // signed, in coordinates, before bounds are applied
	Runs     []model.Record `json:"runs"`
	Series   [][]float64    `json:"-"` // of the first run that ended well, else the first, by output
}

// AddMoves runs the model at the result's point and one unit either way along
// its stiffest and its sloppiest direction.
func (res *Result) AddMoves(ctx context.Context, r *runner.Runner, sp space.Space) error {
	d := r.Describe()
	moves := []Move{{Along: Nowhere}, {Along: Stiffest, Distance: 1}, {Along: Stiffest, Distance: -1}}
	last := len(res.Eigenvalues) - 1
	if last > 0 {
		moves = append(moves, Move{Along: Sloppiest, Distance: 1}, Move{Along: Sloppiest, Distance: -1})
	}
	seeds := min(max(res.Setup.Seeds, 1), moveSeeds)
	if d.Deterministic {
		seeds = 1
	}
	var reqs []model.Request
	for _, m := range moves {
		direction := res.Direction(sp, 0)
		if m.Along == Sloppiest {
			direction = res.Direction(sp, last)
		}
		values := res.Setup.Values
		if m.Along != Nowhere {
			values = sp.Move(values, direction, m.Distance)
		}
		for s := range seeds {
			req := d.Request(res.Setup, values, s)
			req.KeepSeries = true
			reqs = append(reqs, req)
		}
	}
	shown := make([]bool, len(moves))
	err := r.Each(ctx, reqs, func(i int, run model.Run) error {
		m := &moves[i/seeds]
		m.Runs = append(m.Runs, d.Record(reqs[i], run))
		if ok := run.Outcome == model.OK; m.Series == nil || ok && !shown[i/seeds] {
			m.Series, shown[i/seeds] = run.Series, ok
		}
		return nil
	})
	if err != nil {
		return err
	}
	res.Moves = moves
	res.Runs += len(reqs)
	return nil
}
