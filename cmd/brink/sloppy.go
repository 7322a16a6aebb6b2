package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/brink/brink/internal/suggest"
	"github.com/brink/brink/report"
	"github.com/brink/brink/sloppy"
	"github.com/brink/brink/space"
)

// sloppyFlags choose the loss and what to do with its Hessian.
type sloppyFlags struct {
	where     spaceFlags
	loss      string
	path      sloppy.PathSettings
	budget    int
	reduce    bool
	tolerance float64
}

func sloppyCommand() *cobra.Command {
	var (
		flags analysisFlags
		own   sloppyFlags
	)
	cmd := &cobra.Command{
		Use:   "sloppy MODEL",
		Short: "Find the parameter combinations that matter, and those that do not",
		Example: `  brink sloppy mark0 --set theta=2.5 --set rho_star=0.05
  brink sloppy study.toml --reduce`,
		Args: oneModel,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := own.check(cmd); err != nil {
				return err
			}
			return flags.analyse(cmd, args[0], func(ctx context.Context, s *session) (findings, error) {
				res, err := own.analyse(ctx, s)
				if err != nil {
					return findings{}, err
				}
				return findings{res, report.Sloppy(s.Description, res), res.Setup}, nil
			})
		},
	}
	own.register(cmd.Flags())
	flags.register(cmd)
	return cmd
}

func (f *sloppyFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.loss, "loss", sloppy.BehaviourLoss, "what counts as a change: behaviour ignores timing, path compares runs step by step")
	flags.IntVar(&f.budget, "budget", 0, "make at most `RUNS` runs (default: enough for 64 seeds)")
	flags.BoolVar(&f.reduce, "reduce", false, "name the parameters that can be fixed or merged, and confirm it by runs")
	flags.Float64Var(&f.tolerance, "tolerance", sloppy.DefaultTolerance, "the change that --reduce may leave, as a share of the stiffest direction's")
	registerPathFlags(flags, &f.path)
	f.where.register(flags)
}

func (f *sloppyFlags) check(cmd *cobra.Command) error {
	switch {
	case f.loss != sloppy.BehaviourLoss && f.loss != sloppy.PathLoss:
		return suggest.Unknown("loss", f.loss, []string{sloppy.BehaviourLoss, sloppy.PathLoss})
	case !(f.tolerance > 0 && f.tolerance < 1):
		return fmt.Errorf("--tolerance is %v; it must be above 0 and below 1", f.tolerance)
	}
	return cmp.Or(
		checkBudget(cmd, f.budget),
		onlyWith(cmd, f.loss == sloppy.PathLoss, "--loss path", "log-transform"),
		onlyWith(cmd, f.loss == sloppy.BehaviourLoss, "--loss behaviour", "budget", "reduce"),
		onlyWith(cmd, f.reduce, "--reduce", "tolerance"),
	)
}

// analyse finds the Hessian, and then does what the budget leaves room for.
func (f *sloppyFlags) analyse(ctx context.Context, s *session) (*sloppy.Result, error) {
	choice, err := f.where.choice()
	if err != nil {
		return nil, err
	}
	sp, err := space.New(s.Description, s.setup.Values, choice)
	if err != nil {
		return nil, err
	}
	res, err := f.hessian(ctx, s, sp)
	if err == nil && f.reduce {
		err = res.Reduce(ctx, s.runner, sp, sloppy.ReduceSettings{Within: choice.Within, Tolerance: f.tolerance, Budget: f.budget})
	}
	if err == nil && (f.budget == 0 || res.Runs+sloppy.MovesCost <= f.budget) {
		err = res.AddMoves(ctx, s.runner, sp)
	}
	return res, err
}

func (f *sloppyFlags) hessian(ctx context.Context, s *session, sp space.Space) (*sloppy.Result, error) {
	if f.loss == sloppy.PathLoss {
		return sloppy.Path(ctx, s.runner, s.setup, sp, f.path)
	}
	return sloppy.Behaviour(ctx, s.runner, s.setup, sp, sloppy.BehaviourSettings{Step: f.path.Step, Budget: f.budget})
}

func registerPathFlags(flags *pflag.FlagSet, settings *sloppy.PathSettings) {
	flags.Float64Var(&settings.Step, "delta", sloppy.DefaultStep, "finite-difference step, in log parameters")
	flags.Float64Var(&settings.LogShift, "log-transform", 0, "with the path loss, replace each output y by ln(y + `C`)")
	flags.Lookup("log-transform").NoOptDefVal = fmt.Sprint(sloppy.DefaultLogShift)
}
