package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/brink/brink/catalog"
	"github.com/brink/brink/explore"
	"github.com/brink/brink/report"
)

func exploreCommand() *cobra.Command {
	var (
		flags    analysisFlags
		where    spaceFlags
		data     dataFlags
		method   string
		settings explore.Settings
	)
	walk := explore.PaperWalk()
	cmd := &cobra.Command{
		Use:   "explore MODEL|DATA",
		Short: "Find the regimes of a model, or of a sweep that you already have",
		Example: "  brink explore mark0 --set theta=1 --set rho_star=0.03 --within 0.3\n" +
			"  brink explore mark0 --method walk --vary theta,rho_star --both-ways\n" +
			"  brink explore sweep.csv",
		Args: oneModel,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			settings.Method = explore.Method(method)
			if settings.Method == explore.Walk {
				settings.Walk = walk
			}
			if settings.Space, err = where.choice(); err != nil {
				return err
			}
			if err := cmp.Or(
				onlyWith(cmd, settings.Method == explore.Guided, "--method guided", "batch"),
				onlyWith(cmd, settings.Method == explore.Walk, "--method walk",
					"walk-steps", "starts", "most-likely", "both-ways", "stride", "min-step", "max-step", "delta", "log-transform"),
				positive(cmd, "budget", "batch", "within", "walk-steps", "starts", "stride", "min-step", "max-step", "delta"),
			); err != nil {
				return err
			}
			if catalog.IsData(args[0]) {
				return data.explore(cmd, args[0], &flags, settings.Space.Vary)
			}
			if err := onlyWith(cmd, false, "a table of runs", "run-column", "time-column", "decimal"); err != nil {
				return err
			}
			return flags.analyse(cmd, args[0], func(ctx context.Context, s *session) (findings, error) {
				res, err := explore.Run(ctx, s.runner, s.setup, settings)
				if err != nil {
					return findings{}, err
				}
				addCommands(cmd, res, s.Description)
				return findings{res, report.Exploration(s.Description, res), res.Setup}, nil
			})
		},
	}
	f := cmd.Flags()
	f.StringVar(&method, "method", string(explore.Guided), "how to choose points: guided, walk, lhs or sobol")
	f.IntVar(&settings.Budget, "budget", 0, fmt.Sprintf("the most `RUNS` to make (default %d; a walk has no limit)", explore.DefaultBudget))
	f.IntVar(&settings.Batch, "batch", 0, fmt.Sprintf("guided: fewest runs to ask for at once; raise it to fill many workers (default %d)", explore.DefaultBatch))
	where.register(f)
	flags.register(cmd)
	f.IntVar(&walk.Steps, "walk-steps", walk.Steps, "walk: number of steps")
	f.IntVar(&walk.Starts, "starts", walk.Starts, "walk: starting points; your values, then Sobol points in the box")
	f.BoolVar(&walk.MostLikely, "most-likely", false, "walk: always follow the stiffest direction")
	f.BoolVar(&walk.BothWays, "both-ways", false, "walk: go in both directions from each start")
	f.Float64Var(&walk.Stride, "stride", walk.Stride, "walk: a step is this over the root of its eigenvalue")
	f.Float64Var(&walk.MinStep, "min-step", walk.MinStep, "walk: shortest step")
	f.Float64Var(&walk.MaxStep, "max-step", walk.MaxStep, "walk: longest step")
	registerPathFlags(f, &walk.Path)
	data.register(f)
	return cmd
}
