package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brink/brink/phasemap"
	"github.com/brink/brink/report"
	"github.com/brink/brink/space"
)

// mapFlags choose the plane and the effort.
type mapFlags struct {
	axes     []string
	where    spaceFlags
	settings phasemap.Settings
}

func mapCommand() *cobra.Command {
	var (
		flags analysisFlags
		own   mapFlags
	)
	cmd := &cobra.Command{
		Use:   "map MODEL --axes a,b",
		Short: "Draw a phase diagram over two parameters or two stiff directions",
		Example: `  brink map mark0 --axes theta,rho_star --range theta=0.25:10 --range rho_star=0.001:0.2
  brink map mark0 --axes v1,v2 --within 1`,
		Args: oneModel,
		RunE: func(cmd *cobra.Command, args []string) error {
			if own.axes = trimmed(own.axes); len(own.axes) != 2 || own.axes[0] == own.axes[1] {
				return errors.New("a map needs two different axes, as in --axes theta,rho_star; v1,v2 are the two stiffest directions")
			}
			if err := positive(cmd, "budget", "within"); err != nil {
				return err
			}
			return flags.analyse(cmd, args[0], func(ctx context.Context, s *session) (findings, error) {
				return own.analyse(ctx, cmd, s)
			})
		},
	}
	cmd.Flags().StringSliceVar(&own.axes, "axes", nil, "two parameters, as `a,b`, or two stiff directions, as v1,v2")
	cmd.Flags().IntVar(&own.settings.Budget, "budget", 0, fmt.Sprintf("make at most `RUNS` runs (default: %d for each seed, and those for stiff directions)", phasemap.DefaultBudget))
	cmd.Flags().IntVar(&own.settings.Stiff, "stiff", 0, "also draw the stiff directions at `N` × N places, for 36 runs each")
	own.where.register(cmd.Flags())
	flags.register(cmd)
	return cmd
}

func (f *mapFlags) analyse(ctx context.Context, cmd *cobra.Command, s *session) (findings, error) {
	choice, err := f.where.choice()
	if err != nil {
		return findings{}, err
	}
	directions, stiff := f.directions(s)
	if err := cmp.Or(onlyWith(cmd, stiff, "axes such as v1,v2", "vary"), onlyWith(cmd, !stiff, "two parameters as axes", "stiff")); err != nil {
		return findings{}, err
	}
	if stiff {
		return f.along(ctx, s, choice, directions)
	}
	choice.Vary = f.axes
	box, err := space.NewBox(s.Description, s.setup.Values, choice)
	if err != nil {
		return findings{}, err
	}
	plane, err := phasemap.Across(box, s.setup.Values)
	if err != nil {
		return findings{}, err
	}
	res, err := phasemap.Make(ctx, s.runner, s.setup, plane, f.settings)
	if err != nil {
		return findings{}, err
	}
	return findings{res, report.PhaseMap(s.Description, res), res.Setup}, nil
}

// directions reads axes such as v1,v2, unless the model has parameters of those names.
func (f *mapFlags) directions(s *session) (directions [2]int, ok bool) {
	for i, name := range f.axes {
		number, isDirection := strings.CutPrefix(name, "v")
		k, err := strconv.Atoi(number)
		if _, unknown := s.ParameterIndex(name); unknown == nil || !isDirection || err != nil || k < 1 {
			return directions, false
		}
		directions[i] = k - 1
	}
	return directions, true
}

// along maps the plane of two stiff directions.
func (f *mapFlags) along(ctx context.Context, s *session, choice space.Choice, directions [2]int) (findings, error) {
	sp, err := space.New(s.Description, s.setup.Values, choice)
	if err != nil {
		return findings{}, err
	}
	res, err := phasemap.MakeAlong(ctx, s.runner, s.setup, sp, directions, cmp.Or(choice.Within, 1), f.settings)
	if err != nil {
		return findings{}, err
	}
	return findings{res, report.PhaseMap(s.Description, res), res.Setup}, nil
}
