package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/brink/brink/internal/suggest"
	"github.com/brink/brink/report"
	"github.com/brink/brink/sloppy"
	"github.com/brink/brink/space"
)

func sloppyCommand() *cobra.Command {
	var (
		flags    analysisFlags
		where    spaceFlags
		loss     string
		settings sloppy.PathSettings
	)
	cmd := &cobra.Command{
		Use:     "sloppy MODEL",
		Short:   "Find the parameter combinations that matter, and those that do not",
		Example: "  brink sloppy mark0 --loss path --set theta=2.5 --set rho_star=0.05",
		Args:    oneModel,
		RunE: func(cmd *cobra.Command, args []string) error {
			if loss != sloppy.PathLoss {
				return suggest.Unknown("loss", loss, []string{sloppy.PathLoss})
			}
			choice, err := where.choice()
			if err != nil {
				return err
			}
			return flags.analyse(cmd, args[0], func(ctx context.Context, s *session) (findings, error) {
				sp, err := space.New(s.Description, s.setup.Values, choice)
				if err != nil {
					return findings{}, err
				}
				res, err := sloppy.Path(ctx, s.runner, s.setup, sp, settings)
				if err != nil {
					return findings{}, err
				}
				if err := res.AddMoves(ctx, s.runner, sp); err != nil {
					return findings{}, err
				}
				return findings{res, report.Sloppy(s.Description, res), res.Setup}, nil
			})
		},
	}
	cmd.Flags().StringVar(&loss, "loss", sloppy.PathLoss, "what counts as a change: path compares runs step by step")
	registerPathFlags(cmd.Flags(), &settings)
	where.register(cmd.Flags())
	flags.register(cmd)
	return cmd
}

func registerPathFlags(flags *pflag.FlagSet, settings *sloppy.PathSettings) {
	flags.Float64Var(&settings.Step, "delta", sloppy.DefaultStep, "finite-difference step, in log parameters")
	flags.Float64Var(&settings.LogShift, "log-transform", 0, "with the path loss, replace each output y by ln(y + `C`)")
	flags.Lookup("log-transform").NoOptDefVal = fmt.Sprint(sloppy.DefaultLogShift)
}
