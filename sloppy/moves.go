package sloppy

import (
	"context"
	"slices"

	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
)

// moveSeeds is enough to show what a move does and whether seeds agree on it.
const moveSeeds = 4

// MovesCost is the most runs that AddMoves makes.
const MovesCost = 4 * moveSeeds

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

// add keeps a run, if the move has too few.
func (m *Move) add(d model.Description, req model.Request, run model.Run) {
	if len(m.Runs) == moveSeeds || len(m.Runs) == 1 && d.Deterministic {
		return
	}
	endedWell := func(r model.Record) bool { return r.Outcome == model.OK }
	if m.Series == nil || run.Outcome == model.OK && !slices.ContainsFunc(m.Runs, endedWell) {
		m.Series = run.Series
	}
	m.Runs = append(m.Runs, d.Record(req, run))
}

// AddMoves runs the model one unit either way along the result's stiffest and
// sloppiest direction, to show beside the runs at its point.
func (res *Result) AddMoves(ctx context.Context, r *runner.Runner, sp space.Space) error {
	d := r.Describe()
	moves, last := []Move{res.start, {Along: Stiffest, Distance: 1}, {Along: Stiffest, Distance: -1}}, len(res.Eigenvalues)-1
	if moves[0].Along = Nowhere; last > 0 {
		moves = append(moves, Move{Along: Sloppiest, Distance: 1}, Move{Along: Sloppiest, Distance: -1})
	}
	seeds := min(max(res.Setup.Seeds, 1), moveSeeds)
	if d.Deterministic {
		seeds = 1
	}
	var reqs []model.Request
	var owners []*Move
	for i, m := range moves {
		values := res.Setup.Values
		switch m.Along {
		case Stiffest:
			values = sp.Move(values, res.Direction(sp, 0), m.Distance)
		case Sloppiest:
			values = sp.Move(values, res.Direction(sp, last), m.Distance)
		}
		for s := len(m.Runs); s < seeds; s++ {
			req := d.Request(res.Setup, values, s)
			req.KeepSeries = true
			reqs, owners = append(reqs, req), append(owners, &moves[i])
		}
	}
	err := r.Each(ctx, reqs, func(i int, run model.Run) error {
		owners[i].add(d, reqs[i], run)
		return nil
	})
	if err != nil {
		return err
	}
	res.Moves = moves
	res.Runs += len(reqs)
	return nil
}
