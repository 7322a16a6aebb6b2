package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/brink/brink/coarse"
	"github.com/brink/brink/report"
)

func continueCommand() *cobra.Command {
	var flags analysisFlags
	var along alongFlags
	var set coarse.Settings
	cmd := &cobra.Command{
		Use:   "continue MODEL --param p",
		Short: "Follow steady states along a parameter, and find where they fold",
		Long: `Follow the stable and unstable steady states along one parameter, and find the
folds at which they end: the tipping points.

A model with equations is solved. Any other must be able to restart from a saved
state or start from a coarse one, and is then studied through short bursts, whose
length and number are chosen as the analysis goes.`,
		Example: "  brink continue trader-fp --param g --range g=35:48\n  brink continue trader --param g --range g=35:48",
		Args:    oneModel,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := positive(cmd, "tolerance", "budget"); err != nil {
				return err
			}
			return flags.analyse(cmd, args[0], func(ctx context.Context, s *session) (_ findings, err error) {
				if set.Parameter, set.Range, err = along.choose(s.Description); err != nil {
					return findings{}, err
				}
				res, err := coarse.Continue(ctx, s.runner, s.setup, set)
				if err != nil {
					return findings{}, err
				}
				simulated := res.Settings.Method != coarse.Equations
				if err := onlyWith(cmd, simulated, "a model that is simulated, not solved", "tolerance", "budget", "seeds", "steps"); err != nil {
					return findings{}, err
				}
				if s.setup.BurnIn = 0; !simulated {
					s.setup.Steps = 0
				}
				return findings{res, report.Continuation(s.Description, s.setup, res), s.setup}, nil
			})
		},
	}
	along.register(cmd)
	cmd.Flags().StringVar((*string)(&set.Method), "method", "", "equations, restart or lift (default: the first that the model allows)")
	cmd.Flags().Float64Var(&set.Tolerance, "tolerance", 0, "half-width wanted of a fold's 95% interval (default: 0.2% of the range)")
	cmd.Flags().IntVar(&set.Budget, "budget", 0, fmt.Sprintf("most `RUNS` spent on narrowing one fold (default: %d)", coarse.DefaultBudget))
	flags.register(cmd)
	cmd.Flags().Lookup("seeds").Usage = fmt.Sprintf("graphs or other random systems to average over, if the model has them (default: %d)", coarse.DefaultSystems)
	cmd.Flags().Lookup("steps").Usage = "steps in which a run usually settles (default: the model's run length)"
	return cmd
}
