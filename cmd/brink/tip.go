package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/brink/brink/catalog"
	"github.com/brink/brink/model"
	"github.com/brink/brink/report"
	"github.com/brink/brink/surrogate"
	"github.com/brink/brink/table"
	"github.com/brink/brink/tipping"
)

func tipCommand() *cobra.Command {
	flags := tipFlags{kind: surrogate.KindSDE}
	cmd := &cobra.Command{
		Use:   "tip MODEL|DATA --param p",
		Short: "Find the tipping point, and how soon the model tips before it",
		Long: `Find where a model jumps, learn a stochastic equation from short bursts of
simulation there, and give its fold and its waiting times with 95% intervals. The
equation is checked against fresh runs, and saved as a model of its own.

Given a table of measured series, find their stable states and the waits between
them. --param then names a column, and is optional.`,
		Example: `  brink tip trader --param g --range g=35:48 --at 45.25,45.4,45.5
  brink tip core.csv --outputs Ca --log Ca`,
		Args: oneModel,
		RunE: func(cmd *cobra.Command, args []string) error { return flags.run(cmd, args[0], report.Tipping) },
	}
	f := cmd.Flags()
	flags.along.register(cmd)
	f.Float64SliceVar(&flags.settings.At, "at", nil, "give waiting times at the values `v1,v2`")
	f.Lookup("at").DefValue = ""
	f.StringSliceVar(&flags.thresholds, "threshold", nil, "what counts as an escape, as `'x>1'`, 'x<0' or x=1 (default: the model's, else a point of no return)")
	f.StringSliceVar(&flags.from, "from", nil, "start the clock at `x=1` (default: the stable state)")
	flags.register(cmd, "polynomial or network (default: the better on held-out data)")
	return cmd
}

func learnCommand() *cobra.Command {
	var flags tipFlags
	cmd := &cobra.Command{
		Use:   "learn MODEL|DATA",
		Short: "Learn coarse coordinates and a small model, and save it as a MODEL",
		Long: `Learn a small model of a simulator about its tipping point, or over the whole
range if it has none, or of measured series. The result, model.json, is a MODEL for
simulate, continue and escape. It holds only within the data that it was learnt from.

  sde    a stochastic equation for one coordinate; it alone gives waiting times
  map    one step of a few principal components of the density and the outputs
  field  an integro-differential equation for the density`,
		Example: `  brink learn trader --param g --out learnt
  brink continue learnt/model.json --param g`,
		Args: oneModel,
		RunE: func(cmd *cobra.Command, args []string) error { return flags.run(cmd, args[0], report.Learning) },
	}
	flags.along.register(cmd)
	cmd.Flags().StringVar((*string)(&flags.kind), "kind", "", "sde, map or field (default: with a density, the first of map and field that is valid; else sde)")
	flags.register(cmd, "polynomial or network for an sde, projection or network for a field (default: chosen)")
	return cmd
}

// tipFlags are those of tip and learn.
type tipFlags struct {
	analysis         analysisFlags
	along            alongFlags
	settings         tipping.Settings
	kind             surrogate.Kind
	from, thresholds []string

	series table.SeriesOptions
	data   dataFlags
}

var (
	onlyForData   = []string{"log", "time-column", "time-step", "direction", "dates", "run-column", "decimal"}
	onlyForModels = []string{"side", "budget", "structure", "set", "steps", "burn-in", "launcher", "workers"}
)

func (t *tipFlags) register(cmd *cobra.Command, forms string) {
	f := cmd.Flags()
	f.StringVar((*string)(&t.settings.Side), "side", "", "follow the state that lives below or above the jump (default: the model's own)")
	f.IntVar(&t.settings.Budget, "budget", 0, "simulation to spend, in `RUNS` of the usual length (default: 100, more if runs are short)")
	f.Uint64Var(&t.settings.Structure, "structure", 0, "give every run the graph or other fixed structure of this `seed`")
	f.StringVar(&t.settings.Fit.Coordinate, "coordinate", "", "an output, combination, curved or diffusion (default: the one with the least memory)")
	f.IntVar(&t.settings.Fit.Lag, "lag", 0, "samples between the ends of a pair (default: the fewest that leave no memory)")
	f.StringVar((*string)(&t.settings.Fit.Form), "form", "", forms)
	f.StringSliceVar(&t.series.Log, "log", nil, "DATA: columns to take the natural logarithm of, as `a,b`")
	f.Float64Var(&t.series.Step, "time-step", 0, "DATA: the time between rows, in place of a column")
	f.StringVar((*string)(&t.series.Direction), "direction", "", "DATA: forward, or backward if the column of time is an age (default: worked out)")
	f.StringVar(&t.series.Dates, "dates", "", "DATA: dmy or mdy, where dates could be either")
	t.data.register(f)
	t.analysis.register(cmd)
	f.Lookup("outputs").Usage = "outputs or columns to use, as `a,b`; the first that jumps is followed (default: the main ones)"
	f.Lookup("steps").Usage = "steps in which a run usually settles (default: the model's run length)"
	f.Lookup("seeds").Hidden = true
}

func (t *tipFlags) run(cmd *cobra.Command, source string, present func(model.Description, *tipping.Result) report.Page) error {
	isData := catalog.IsData(source)
	err := cmp.Or(
		onlyWith(cmd, isData, "a table of series", onlyForData...),
		onlyWith(cmd, !isData, "a model, not a table of series", onlyForModels...),
		onlyWith(cmd, false, "other commands; --budget sets the amount of simulation here", "seeds"),
		positive(cmd, "lag", "budget", "time-step"),
	)
	if err != nil {
		return err
	}
	if isData {
		return t.runData(cmd, source, present)
	}
	return t.analysis.analyse(cmd, source, func(ctx context.Context, s *session) (_ findings, err error) {
		if t.settings.Parameter, t.settings.Range, err = t.along.choose(s.Description); err != nil {
			return findings{}, err
		}
		if t.settings.From, err = parseFrom(t.from, s.setup.Outputs[0]); err != nil {
			return findings{}, err
		}
		if t.settings.Thresholds, err = t.parseThresholds(s.setup.Outputs[0]); err != nil {
			return findings{}, err
		}
		res, err := tipping.Learn(ctx, s.runner, s.setup, t.settings, t.kind)
		if err != nil {
			return findings{}, err
		}
		page := present(s.Description, res)
		page.Settings = fmt.Sprintf("A budget of %d runs of %d steps; study seed %d.", res.Budget, s.setup.Steps, s.setup.Seed)
		return findings{res, page, s.setup}, nil
	})
}

// parseThresholds lets a threshold without a side stand for both, of which the
// analysis takes the one that lies ahead.
func (t *tipFlags) parseThresholds(output string) (thresholds []model.Stop, err error) {
	for _, text := range t.thresholds {
		stop, sided, err := parseThreshold(text, output)
		if err != nil {
			return nil, err
		}
		if thresholds = append(thresholds, stop); !sided {
			thresholds = append(thresholds, model.Stop{Output: stop.Output, Level: stop.Level, Below: true})
		}
	}
	return thresholds, nil
}
