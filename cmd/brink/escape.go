package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/brink/brink/escape"
	"github.com/brink/brink/model"
	"github.com/brink/brink/report"
)

func escapeCommand() *cobra.Command {
	var (
		flags            analysisFlags
		settings         escape.Settings
		method           string
		from, thresholds []string
	)
	cmd := &cobra.Command{
		Use:   "escape MODEL",
		Short: "Measure how long the model takes to tip",
		Example: `  brink escape trader --set g=45.5
  brink escape trader --param g --at 45.25,45.4 --from mean=0.15
  brink escape study.toml --threshold 'price>2' --threshold 'price<0.5'`,
		Args: oneModel,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := positive(cmd, "precision", "budget"); err != nil {
				return err
			}
			return flags.analyse(cmd, args[0], func(ctx context.Context, s *session) (_ findings, err error) {
				settings.Method = escape.Method(method)
				if cmd.Flags().Changed("steps") {
					settings.CutOff = s.setup.Steps
				}
				if !cmd.Flags().Changed("seeds") {
					s.setup.Seeds = 0 // a model's usual number is far too few here
				}
				if settings.From, err = parseFrom(from, s.setup.Outputs[0]); err != nil {
					return findings{}, err
				}
				if settings.Thresholds, err = s.parseThresholds(ctx, thresholds, settings.From); err != nil {
					return findings{}, err
				}
				res, err := escape.Run(ctx, s.runner, s.setup, settings)
				if err != nil {
					return findings{}, err
				}
				page := report.Escapes(s.Description, res)
				page.Settings = fmt.Sprintf("Study seed %d.", res.Setup.Seed)
				return findings{res, page, res.Setup}, nil
			})
		},
	}
	f := cmd.Flags()
	f.StringSliceVar(&thresholds, "threshold", nil, "what counts as an escape, as `'x>1'`, 'x<0' or x=1 (repeats; default: the model's)")
	f.StringSliceVar(&from, "from", nil, "start from given outputs, as `x=1,y=2` (default: the model's own start)")
	f.StringVar(&settings.Parameter, "param", "", "the parameter `NAME` that --at sets")
	f.Float64SliceVar(&settings.At, "at", nil, "measure at each of the values `v1,v2`")
	f.Lookup("at").DefValue = ""
	f.StringVar(&method, "method", string(escape.Auto), "brute for independent runs, flux for forward flux, or auto")
	f.Float64Var(&settings.Precision, "precision", 0, fmt.Sprintf("standard error to aim for, as a `share` of the mean (default: %v or finer)", escape.DefaultPrecision))
	f.IntVar(&settings.Budget, "budget", 0, fmt.Sprintf("simulation to spend on each value, in `RUNS` of the model's usual length (default: %d)", escape.DefaultBudget))
	f.Uint64Var(&settings.Structure, "structure", 0, "give every run the graph or other fixed structure of this `seed`")
	flags.register(cmd)
	f.Lookup("steps").Usage = "cut off each brute-force run at this length (default: chosen from trial runs)"
	f.Lookup("seeds").Usage = "brute-force runs, or repeats of forward flux (default: chosen for the precision)"
	f.Lookup("burn-in").Usage = "steps for the start to settle before forward flux (default: the model's)"
	f.Lookup("outputs").Usage = "the output that a bare number in --from or --threshold refers to"
	return cmd
}

// parseThresholds reads thresholds. One without a side faces away from the start.
func (s *session) parseThresholds(ctx context.Context, texts []string, from map[string]float64) ([]model.Stop, error) {
	var thresholds []model.Stop
	for _, text := range texts {
		t, sided, err := parseThreshold(text, s.setup.Outputs[0])
		if err != nil {
			return nil, err
		}
		if !sided {
			if t, err = escape.Facing(ctx, s.runner, s.setup, from, t); err != nil {
				return nil, err
			}
		}
		thresholds = append(thresholds, t)
	}
	return thresholds, nil
}
