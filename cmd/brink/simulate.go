package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/brink/brink/report"
	"github.com/brink/brink/simulate"
)

func simulateCommand() *cobra.Command {
	flags := analysisFlags{oneRunPerSeed: true}
	cmd := &cobra.Command{
		Use:     "simulate MODEL",
		Short:   "Run a model and summarise its series",
		Example: "  brink simulate mark0 --set theta=1.4 --set rho_star=0.001 --seeds 4",
		Args:    oneModel,
		RunE: func(cmd *cobra.Command, args []string) error {
			return flags.analyse(cmd, args[0], func(ctx context.Context, s *session) (findings, error) {
				if !cmd.Flags().Changed("outputs") {
					s.setup.Outputs = s.OutputNames() // secondary outputs are worth seeing, if not analysing
				}
				res, err := simulate.Run(ctx, s.runner, s.setup)
				if err != nil {
					return findings{}, err
				}
				return findings{res, report.Simulation(s.Description, res), res.Setup}, nil
			})
		},
	}
	flags.register(cmd)
	return cmd
}
