package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/brink/brink/internal/suggest"
	"github.com/brink/brink/model"
	"github.com/brink/brink/model/dsge"
	"github.com/brink/brink/report"
	"github.com/brink/brink/sloppy"
	"github.com/brink/brink/space"
)

// sloppyFlags choose the loss and what to do with its Hessian.
type sloppyFlags struct {
	where      spaceFlags
	loss       string
	path       sloppy.PathSettings
	budget     int
	reduce     bool
	tolerance  float64
	exact      sloppy.ExactSettings
	shockSizes bool
}

func sloppyCommand() *cobra.Command {
	var (
		flags analysisFlags
		own   sloppyFlags
	)
	cmd := &cobra.Command{
		Use:   "sloppy MODEL...",
		Short: "Find the parameter combinations that matter, and those that do not",
		Example: `  brink sloppy mark0 --set theta=2.5 --set rho_star=0.05
  brink sloppy study.toml --reduce
  brink sloppy gali2 gali3 gali8 rbc.mod`,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) == 0:
				return oneModel(cmd, args)
			case len(args) > maxCompared:
				return fmt.Errorf("%d models are named; at most %d can be compared", len(args), maxCompared)
			case len(args) > 1:
				return compareSloppy(cmd, flags, own, args)
			}
			return flags.analyse(cmd, args[0], func(ctx context.Context, s *session) (findings, error) {
				found, _, err := own.find(ctx, cmd, s)
				return found, err
			})
		},
	}
	own.register(cmd.Flags())
	flags.register(cmd)
	return cmd
}

func (f *sloppyFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.loss, "loss", "", "what counts as a change: behaviour ignores timing, path compares runs step by step, exact is path for an infinite sample (default: exact for a DSGE model, else behaviour)")
	flags.IntVar(&f.budget, "budget", 0, "make at most `RUNS` runs (default: enough for 64 seeds)")
	flags.BoolVar(&f.reduce, "reduce", false, "name the parameters that can be fixed or merged, and confirm it by runs")
	flags.Float64Var(&f.tolerance, "tolerance", sloppy.DefaultTolerance, "the change that --reduce may leave, as a share of the stiffest direction's or of the output's size")
	registerPathFlags(flags, &f.path)
	flags.BoolVar(&f.exact.Unscaled, "unscaled", false, "with the exact loss, do not divide outputs by their standard deviations")
	flags.BoolVar(&f.shockSizes, "shock-sizes", false, "vary a DSGE model's shock sizes too")
	f.where.register(flags)
}

// find analyses one model. It fills in, on its own copy of the flags, the
// defaults that depend on the model.
func (f sloppyFlags) find(ctx context.Context, cmd *cobra.Command, s *session) (findings, *sloppy.Result, error) {
	changed := cmd.Flags().Changed
	if _, ok := s.runner.Model().(model.WithHessian); ok && !f.reduce && !changed("budget") {
		f.loss = cmp.Or(f.loss, sloppy.ExactLoss)
	}
	if f.loss = cmp.Or(f.loss, sloppy.BehaviourLoss); !changed("delta") {
		f.path.Step = 0
	}
	if err := f.check(cmd); err != nil {
		return findings{}, nil, err
	}
	bar := showProgress(cmd.ErrOrStderr(), cmd.Name())
	defer bar.close()
	bar.unit, f.exact.Progress = "parameters", bar.update
	res, err := f.analyse(ctx, s)
	if err != nil {
		return findings{}, nil, err
	}
	if res.Exact != nil && slices.ContainsFunc([]string{"steps", "burn-in", "seeds", "delta"}, changed) {
		res.Notes = append(res.Notes, "The exact Hessian makes no runs, so --steps, --burn-in, --seeds and --delta have no effect. For the simulated one, add --loss path.")
	}
	return findings{res, report.Sloppy(s.Description, res), res.Setup}, res, nil
}

func (f *sloppyFlags) check(cmd *cobra.Command) error {
	switch losses := []string{sloppy.BehaviourLoss, sloppy.PathLoss, sloppy.ExactLoss}; {
	case !slices.Contains(losses, f.loss):
		return suggest.Unknown("loss", f.loss, losses)
	case !(f.tolerance > 0 && f.tolerance < 1):
		return fmt.Errorf("--tolerance is %v; it must be above 0 and below 1", f.tolerance)
	}
	return cmp.Or(
		positive(cmd, "budget", "delta", "within"),
		onlyWith(cmd, f.loss == sloppy.PathLoss, "--loss path", "log-transform"),
		onlyWith(cmd, f.loss == sloppy.BehaviourLoss, "--loss behaviour", "budget", "reduce"),
		onlyWith(cmd, f.loss == sloppy.ExactLoss, "the exact loss", "unscaled"),
		onlyWith(cmd, f.reduce, "--reduce", "tolerance"),
	)
}

// analyse finds the Hessian, and then does what the budget leaves room for.
func (f *sloppyFlags) analyse(ctx context.Context, s *session) (*sloppy.Result, error) {
	choice, err := f.where.choice()
	if err != nil {
		return nil, err
	}
	if f.shockSizes {
		if choice.Vary, err = withShockSizes(s, choice); err != nil {
			return nil, err
		}
	}
	sp, err := space.New(s.Description, s.setup.Values, choice)
	if err != nil {
		return nil, err
	}
	res, err := f.hessian(ctx, s, sp)
	if err == nil && f.reduce {
		err = res.Reduce(ctx, s.runner, sp, sloppy.ReduceSettings{Within: choice.Within, Tolerance: f.tolerance, Budget: f.budget})
	}
	if err == nil && res.Exact == nil && (f.budget == 0 || res.Runs+sloppy.MovesCost <= f.budget) {
		err = res.AddMoves(ctx, s.runner, sp)
	}
	return res, err
}

func (f *sloppyFlags) hessian(ctx context.Context, s *session, sp space.Space) (*sloppy.Result, error) {
	switch _, hasExact := s.runner.Model().(model.WithHessian); {
	case f.loss == sloppy.ExactLoss:
		return sloppy.Exact(ctx, s.runner, s.setup, sp, f.exact)
	case f.loss == sloppy.PathLoss && hasExact:
		return sloppy.Simulated(ctx, s.runner, s.setup, sp, f.path)
	case f.loss == sloppy.PathLoss:
		return sloppy.Path(ctx, s.runner, s.setup, sp, f.path)
	}
	return sloppy.Behaviour(ctx, s.runner, s.setup, sp, sloppy.BehaviourSettings{Step: f.path.Step, Budget: f.budget})
}

// withShockSizes adds the sizes that are not 0 to the parameters that choice varies.
func withShockSizes(s *session, choice space.Choice) ([]string, error) {
	m, ok := s.runner.Model().(*dsge.Model)
	if !ok {
		return nil, errors.New("--shock-sizes applies only to a DSGE model")
	}
	sp, _ := space.New(s.Description, s.setup.Values, choice) // a bad choice fails again with the sizes added
	names, values := sp.Names(), s.Named(s.setup.Values)
	for _, name := range slices.Concat(choice.Vary, m.ShockSizes()) {
		if (values[name] != 0 || slices.Contains(choice.Vary, name)) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}

func registerPathFlags(flags *pflag.FlagSet, settings *sloppy.PathSettings) {
	flags.Float64Var(&settings.Step, "delta", sloppy.DefaultStep, "finite-difference step, in log parameters")
	flags.Float64Var(&settings.LogShift, "log-transform", 0, "with the path loss, replace each output y by ln(y + `C`)")
	flags.Lookup("log-transform").NoOptDefVal = fmt.Sprint(sloppy.DefaultLogShift)
}
