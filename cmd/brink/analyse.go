package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/brink/brink/analyse"
	"github.com/brink/brink/report"
)

func analyseCommand() *cobra.Command {
	var (
		flags    analysisFlags
		where    spaceFlags
		settings analyse.Settings
	)
	cmd := &cobra.Command{
		Use:     "analyse MODEL",
		Aliases: []string{"analyze"},
		Short:   "Run the whole chain, from a check of the model to its tipping point, in one report",
		Example: "  brink analyse study.toml --time 10m\n  brink analyse trader --param g",
		Args:    oneModel,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if settings.Space, err = where.choice(); err != nil {
				return err
			}
			if settings.Time <= 0 {
				return fmt.Errorf("--time is %v; it must be above 0, such as 90s or 5m", settings.Time)
			}
			if err := cmp.Or(positive(cmd, "budget"), onlyWith(cmd, false, "the single analyses; here each stage chooses its own", "seeds")); err != nil {
				return err
			}
			settings.KeepBurnIn = cmd.Flags().Changed("burn-in")
			return flags.analyse(cmd, args[0], func(ctx context.Context, s *session) (findings, error) {
				res, err := analyse.Run(ctx, s.runner, s.setup, settings)
				if err != nil {
					return findings{}, err
				}
				if res.Explore != nil {
					addCommands(cmd, res.Explore, s.Description)
				}
				page := report.Analysis(s.Description, res)
				if settings.Budget == 0 {
					page.Chosen = []string{"--budget", fmt.Sprint(res.Budget)}
				}
				return findings{res, page, res.Setup}, nil
			})
		},
	}
	f := cmd.Flags()
	f.DurationVar(&settings.Time, "time", analyse.DefaultTime, "about how long to take at most, such as 90s or 2h")
	f.IntVar(&settings.Budget, "budget", 0, "`RUNS` to divide among the stages, in place of a time; a result's own budget reproduces it")
	f.StringVar(&settings.Parameter, "param", "", "look for the boundary along this parameter (default: the way to the nearest one)")
	where.register(f)
	flags.register(cmd)
	f.Lookup("seeds").Hidden = true
	return cmd
}
