package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/brink/brink/check"
	"github.com/brink/brink/explore"
	"github.com/brink/brink/model"
	"github.com/brink/brink/report"
	"github.com/brink/brink/sloppy"
	"github.com/brink/brink/space"
)

func checkCommand() *cobra.Command {
	var (
		flags analysisFlags
		where spaceFlags
	)
	cmd := &cobra.Command{
		Use:     "check MODEL",
		Short:   "Test whether a model is fit to analyse, and what a run costs",
		Example: "  brink check study.toml",
		Args:    oneModel,
		RunE: func(cmd *cobra.Command, args []string) error {
			choice, err := where.choice()
			if err != nil {
				return err
			}
			return flags.analyse(cmd, args[0], func(ctx context.Context, s *session) (findings, error) {
				// A model with nothing to vary still has seeds and outputs to check.
				free := slices.ContainsFunc(s.Parameters, func(p model.Parameter) bool { return !p.Fixed })
				sp, err := space.New(s.Description, s.setup.Values, choice)
				if err != nil && (free || len(choice.Vary)+len(choice.Ranges) > 0) {
					return findings{}, err
				}
				setup := s.setup
				if !cmd.Flags().Changed("seeds") {
					setup.Seeds = max(setup.Seeds, check.DefaultSeeds) // a study file may set fewer than a check needs
				}
				res, err := check.Run(ctx, s.runner, setup, sp.Axes)
				if err != nil {
					return findings{}, err
				}
				sp.Axes = slices.DeleteFunc(sp.Axes, func(a space.Axis) bool { return !slices.Contains(res.Recommended.Vary, a.Name) })
				if len(sp.Axes) > 0 {
					if _, exact := s.runner.Model().(model.WithHessian); !exact { // else sloppy makes no runs
						least, most := sloppy.BehaviourRuns(s.runner, s.setup, sp)
						res.AddEstimate("sloppy", least, most)
					}
					res.AddEstimate("explore", explore.DefaultBudget, explore.DefaultBudget)
				}
				return findings{res, report.Check(s.Description, res), res.Setup}, nil
			})
		},
	}
	where.register(cmd.Flags())
	flags.register(cmd)
	return cmd
}
