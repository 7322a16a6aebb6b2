package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/brink/brink/model"
	"github.com/brink/brink/space"
)

// setupFlags choose the point in parameter space and how runs are made.
type setupFlags struct {
	flags                *pflag.FlagSet
	set, outputs         []string
	steps, burnIn, seeds int
	seed                 uint64
}

func (f *setupFlags) register(flags *pflag.FlagSet) {
	f.flags = flags
	flags.StringArrayVar(&f.set, "set", nil, "give a parameter a value, as `name=value` (repeats)")
	flags.StringSliceVar(&f.outputs, "outputs", nil, "outputs to use, as `a,b`, or all (default: the model's main ones)")
	flags.IntVar(&f.steps, "steps", 0, "length of a run (default: the model's)")
	flags.IntVar(&f.burnIn, "burn-in", 0, "part of the steps to discard (default: the model's, less for short runs)")
	flags.IntVar(&f.seeds, "seeds", 0, "runs at each point (default: chosen by the analysis)")
	flags.Uint64Var(&f.seed, "seed", 1, "seed of the study")
}

// apply changes the defaults in setup by the flags that were given.
func (f *setupFlags) apply(d model.Description, setup model.Setup) (model.Setup, error) {
	for _, text := range f.set {
		name, value, err := parseSet(text)
		if err != nil {
			return setup, err
		}
		if err := d.Set(&setup, name, value); err != nil {
			return setup, fmt.Errorf("--set %s: %w", text, err)
		}
	}
	if len(f.outputs) > 0 {
		setup.Outputs = trimmed(f.outputs)
		if _, err := d.OutputIndex("all"); err != nil && len(f.outputs) == 1 && f.outputs[0] == "all" {
			setup.Outputs = d.OutputNames()
		}
	}
	if f.flags.Changed("steps") {
		if 0 < f.steps && f.steps < setup.Steps {
			setup.BurnIn = setup.BurnIn * f.steps / setup.Steps
		}
		setup.Steps = f.steps
	}
	if f.flags.Changed("burn-in") {
		setup.BurnIn = f.burnIn
	}
	if f.flags.Changed("seed") {
		setup.Seed = f.seed
	}
	if f.flags.Changed("seeds") {
		if setup.Seeds = f.seeds; f.seeds < 1 {
			return setup, fmt.Errorf("--seeds is %d; it is the number of runs at each point, so at least 1", f.seeds)
		}
	}
	return setup, d.Check(setup)
}

// given returns the values of --set, for a model that needs them in order to load.
// Any that are malformed are left for apply to report.
func (f *setupFlags) given() map[string]float64 {
	values := map[string]float64{}
	for _, text := range f.set {
		if name, value, err := parseSet(text); err == nil {
			values[name] = value
		}
	}
	return values
}

// variedNames gathers the parameters that any command's flags ask to vary, for a
// model that offers some only on request.
func variedNames(flags *pflag.FlagSet) []string {
	return namedParameters(flags, "vary", "range", "axes", "param")
}

// namedParameters gathers the parameters that some of the flags name.
func namedParameters(flags *pflag.FlagSet, among ...string) (names []string) {
	flags.Visit(func(f *pflag.Flag) {
		if !slices.Contains(among, f.Name) {
			return
		}
		items := []string{f.Value.String()}
		if list, ok := f.Value.(pflag.SliceValue); ok {
			items = list.GetSlice()
		}
		for _, item := range items {
			name, _, _ := strings.Cut(item, "=")
			names = append(names, strings.TrimSpace(name))
		}
	})
	return names
}

// spaceFlags choose which parameters vary and how far.
type spaceFlags struct {
	vary, ranges []string
	within       float64
}

func (f *spaceFlags) register(flags *pflag.FlagSet) {
	flags.StringSliceVar(&f.vary, "vary", nil, "parameters to vary, as `a,b` (default: those given a --range, else the model's)")
	flags.StringArrayVar(&f.ranges, "range", nil, "vary a parameter between bounds, as `name=lo:hi` (repeats)")
	flags.Float64Var(&f.within, "within", 0, "keep to a box of ±`W` in log parameters")
}

func (f *spaceFlags) choice() (space.Choice, error) {
	ranges, err := parseRanges(f.ranges)
	return space.Choice{Vary: trimmed(f.vary), Ranges: ranges, Within: f.within}, err
}

func encodingFlag(flags *pflag.FlagSet, encoding *string) {
	flags.StringVar(encoding, "encoding", "", "`NAME` of the encoding of the study file or table, if not UTF-8 or UTF-16")
}
