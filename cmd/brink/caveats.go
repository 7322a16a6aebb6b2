package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/brink/brink/behaviour"
)

// measuresNoise lists the analyses whose intervals come from the scatter of seeds. If
// there is none, they are made again, by their methods for a deterministic model.
var measuresNoise = []string{"sloppy", "escape", "tip", "learn", "analyse"}

// drawsOnce lists those that give most points one seed. They rely on each run having
// noise of its own: a single path could hide a second state and sharpen every boundary.
var drawsOnce = []string{"explore", "map"}

const seedIgnored = "Every seed gave the same run, so no interval here allows for noise. If the simulator draws random numbers, this is one draw " +
	"and not to be relied on: pass it {seed}, and seed every generator with that. If it draws none, write deterministic = true under [model]."

// find calls the analysis, and adds what the runs have shown of the model itself.
func (s *session) find(ctx context.Context, cmd *cobra.Command, analysis func(context.Context, *session) (findings, error)) (findings, error) {
	found, err := analysis(ctx, s)
	again := slices.Contains(measuresNoise, cmd.Name())
	restsOnSeeds := again || slices.Contains(drawsOnce, cmd.Name())
	if err == nil && restsOnSeeds {
		err = s.runner.TrySecondSeed(ctx)
	}
	unseeded := s.runner.SeedIgnored() && cmd.Name() != "check" // which has a finding for it
	if unseeded && err == nil && restsOnSeeds {
		err = s.refuseOneDraw(ctx)
	}
	if unseeded && err == nil && again {
		s.Deterministic = true
		s.runner.TakeAsDeterministic()
		if found, err = analysis(ctx, s); err != nil {
			err = fmt.Errorf("%w\n%s", err, seedIgnored)
		}
	}
	if err != nil {
		return found, err
	}
	if unseeded {
		found.page.Answer = append(found.page.Answer, seedIgnored)
	}
	s.addCaveats(&found)
	return found, nil
}

// refuseOneDraw returns an error if a model that ignores the seed looks random all the
// same. It then probably has a seed of its own, and one draw would pass for the answer.
func (s *session) refuseOneDraw(ctx context.Context) error {
	req := s.Request(s.setup, s.setup.Values, 0)
	req.KeepSeries = true
	run, err := s.runner.Run(ctx, req)
	if err != nil || run.Mean == nil {
		return err
	}
	for k, output := range s.setup.Outputs {
		if behaviour.Jitters(run.Series[k][req.BurnIn:]) {
			return fmt.Errorf("every seed gave the same run, yet %s looks random, so any answer would rest on one draw; "+
				"pass the simulator {seed} and seed every generator with that, or, if it draws no random numbers, write deterministic = true under [model]", output)
		}
	}
	return nil
}

// addCaveats adds what the runner saw, so that every analysis reports it alike.
func (s *session) addCaveats(found *findings) {
	found.page.Notes = append(found.page.Notes, s.Notes...)
	found.page.AddLosses(s.Description, s.setup.Values, s.runner.Losses(), s.runner.Done())
	if s.runner.StoreUse().Unrepeatable {
		found.page.Notes = append(found.page.Notes, "The model gave two different runs for the same seed. So these numbers will not repeat exactly, "+
			"runs that share a seed are as noisy as any others, and stored runs are not reused. Draw all of its randomness from the seed.")
	}
}
