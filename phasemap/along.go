package phasemap

import (
	"context"
	"fmt"

	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/sloppy"
	"github.com/brink/brink/space"
)

// MakeAlong finds the behaviour Hessian at setup.Values and maps the plane of two
// of its eigenvectors, numbered from 0, out to the given distance either way.
// The Hessian may take half of a budget.
func MakeAlong(ctx context.Context, r *runner.Runner, setup model.Setup, sp space.Space, directions [2]int, distance float64, settings Settings) (*Result, error) {
	if k := max(directions[0], directions[1]); k >= len(sp.Axes) || min(directions[0], directions[1]) < 0 {
		return nil, fmt.Errorf("the directions are v1 to v%d, one for each parameter that varies", len(sp.Axes))
	}
	if !(distance > 0) {
		return nil, fmt.Errorf("the map's half-width is %v; it must be a positive number", distance)
	}
	centre := setup
	centre.Seeds = 0
	hessian, err := sloppy.Behaviour(ctx, r, centre, sp, sloppy.BehaviourSettings{Budget: (settings.Budget + 1) / 2})
	if err != nil {
		return nil, fmt.Errorf("finding the stiff directions, with half of any budget: %w", err)
	}
	plane := Plane{Parameters: sp.Names(), space: sp, origin: setup.Values}
	for i, k := range directions {
		if k >= len(hessian.Eigenvectors) {
			return nil, fmt.Errorf("there is no v%d here: too few runs beside this point ended well", k+1)
		}
		plane.Axes[i] = Axis{Name: fmt.Sprint("v", k+1), Min: -distance, Max: distance, Direction: hessian.Direction(sp, k), Unresolved: k >= hessian.Resolved}
	}
	if settings.Budget > 0 {
		settings.Budget -= hessian.Runs
	}
	res, err := Make(ctx, r, setup, plane, settings)
	if err != nil {
		return nil, err
	}
	res.RunCount, res.Budget = res.RunCount+hessian.Runs, res.Budget+hessian.Runs
	return res, nil
}
