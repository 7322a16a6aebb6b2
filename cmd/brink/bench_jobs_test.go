//go:build linux

package main

import (
	"context"

	"github.com/brink/brink/analyse"
	"github.com/brink/brink/check"
	"github.com/brink/brink/coarse"
	"github.com/brink/brink/escape"
	"github.com/brink/brink/explore"
	"github.com/brink/brink/model"
	"github.com/brink/brink/model/dsge/gali"
	"github.com/brink/brink/phasemap"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/simulate"
	"github.com/brink/brink/sloppy"
	"github.com/brink/brink/space"
	"github.com/brink/brink/surrogate"
	"github.com/brink/brink/table"
	"github.com/brink/brink/tipping"
)

// job is one command, and the call to the library that does the same.
type job struct {
	name    string
	args    string // N stands for the count, and MODEL, SWEEP and SERIES for inputs
	count   int    // the usual N: runs, seeds, rows or periods
	grows   string // the dimensions that matter
	library func(context.Context, input) (any, error)
}

// input is what the library is called with.
type input struct {
	size
	runner *runner.Runner
	setup  model.Setup
	space  space.Space
}

func (in input) seeded() model.Setup {
	in.setup.Seeds = in.count
	return in.setup
}

var alongP0 = model.Between(1, 2)

var jobs = []job{
	{"version", "version", 0, "", nil},
	{"models", "models", 0, "", nil},
	{"replay", "replay MODEL", 0, "steps", nil},
	{"solve", "solve gali3 --periods N", 40, "count", func(ctx context.Context, in input) (any, error) {
		m := gali.Chapter3()
		return m.Solve(ctx, m.Describe().Setup().Values, in.count)
	}},
	{"simulate", "simulate MODEL --seeds N", 16, "outputs steps count", func(ctx context.Context, in input) (any, error) {
		return simulate.Run(ctx, in.runner, in.seeded())
	}},
	{"check", "check MODEL", 0, "parameters outputs steps", func(ctx context.Context, in input) (any, error) {
		return check.Run(ctx, in.runner, in.setup, in.space.Axes)
	}},
	{"sloppy", "sloppy MODEL --seeds N", 8, "parameters outputs steps count", func(ctx context.Context, in input) (any, error) {
		res, err := sloppy.Behaviour(ctx, in.runner, in.seeded(), in.space, sloppy.BehaviourSettings{})
		if err != nil {
			return nil, err
		}
		return res, res.AddMoves(ctx, in.runner, in.space)
	}},
	{"sloppy-path", "sloppy MODEL --loss path --seeds N", 8, "parameters outputs steps count", func(ctx context.Context, in input) (any, error) {
		res, err := sloppy.Path(ctx, in.runner, in.seeded(), in.space, sloppy.PathSettings{})
		if err != nil {
			return nil, err
		}
		return res, res.AddMoves(ctx, in.runner, in.space)
	}},
	{"explore", "explore MODEL --budget N", 400, "parameters outputs steps count", func(ctx context.Context, in input) (any, error) {
		return explore.Run(ctx, in.runner, in.setup, explore.Settings{Budget: in.count})
	}},
	{"map", "map MODEL --axes p0,p1 --budget N", 400, "outputs steps count", func(ctx context.Context, in input) (any, error) {
		box, err := space.NewBox(in.runner.Describe(), in.setup.Values, space.Choice{Vary: []string{"p0", "p1"}})
		if err != nil {
			return nil, err
		}
		plane, err := phasemap.Across(box, in.setup.Values)
		if err != nil {
			return nil, err
		}
		return phasemap.Make(ctx, in.runner, in.setup, plane, phasemap.Settings{Budget: in.count})
	}},
	{"continue", "continue MODEL --range p0=1:2 --budget N", 1000, "outputs steps count", func(ctx context.Context, in input) (any, error) {
		return coarse.Continue(ctx, in.runner, in.setup, coarse.Settings{Parameter: "p0", Range: alongP0, Budget: in.count})
	}},
	{"tip", "tip MODEL --range p0=1:2 --budget N", 100, "outputs count", func(ctx context.Context, in input) (any, error) {
		return tipping.Learn(ctx, in.runner, in.setup, tipping.Settings{Parameter: "p0", Range: alongP0, Budget: in.count}, surrogate.KindSDE)
	}},
	{"learn", "learn MODEL --range p0=1:2 --kind map --budget N", 40, "outputs count", func(ctx context.Context, in input) (any, error) {
		return tipping.Learn(ctx, in.runner, in.setup, tipping.Settings{Parameter: "p0", Range: alongP0, Budget: in.count}, surrogate.KindMap)
	}},
	{"escape", "escape MODEL --set p0=1.4 --method brute --seeds N", 400, "count", func(ctx context.Context, in input) (any, error) {
		in.setup.Values[0] = 1.4
		return escape.Run(ctx, in.runner, in.seeded(), escape.Settings{Method: escape.BruteForce})
	}},
	{"analyse", "analyse MODEL --budget N", 500, "parameters outputs count", func(ctx context.Context, in input) (any, error) {
		return analyse.Run(ctx, in.runner, in.setup, analyse.Settings{Budget: in.count})
	}},
	{"explore-data", "explore SWEEP", 40_000, "outputs count", func(context.Context, input) (any, error) {
		t, err := table.ReadFile(sweepFile, table.Options{})
		if err != nil {
			return nil, err
		}
		sweep, err := t.Sweep(table.SweepOptions{})
		if err != nil {
			return nil, err
		}
		res, _, err := explore.Sweep(sweepFile, sweep, explore.HalfOfEach)
		return res, err
	}},
	{"tip-data", "tip SERIES --outputs y0", 10_000, "count", func(ctx context.Context, _ input) (any, error) {
		t, err := table.ReadFile(seriesFile, table.Options{})
		if err != nil {
			return nil, err
		}
		series, err := t.Series(table.SeriesOptions{Columns: []string{"y0"}})
		if err != nil {
			return nil, err
		}
		return tipping.LearnData(ctx, series, seriesFile, tipping.Settings{Fit: surrogate.SDESettings{Seed: 1}}, surrogate.KindSDE)
	}},
}
