package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/brink/brink/internal/suggest"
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
func variedNames(flags *pflag.FlagSet) (names []string) {
	flags.Visit(func(f *pflag.Flag) {
		if !slices.Contains([]string{"vary", "range", "axes", "param"}, f.Name) {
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

func parseSet(text string) (name string, value float64, err error) {
	name, number, ok := cutAssignment(text)
	if !ok {
		return "", 0, fmt.Errorf("--set %s: write it as name=value", text)
	}
	if value, err = parseNumber(number); err != nil {
		return "", 0, fmt.Errorf("--set %s: %w", text, err)
	}
	return name, value, nil
}

func parseRanges(texts []string) (map[string]model.Range, error) {
	ranges := map[string]model.Range{}
	for _, text := range texts {
		name, bounds, ok := cutAssignment(text)
		low, high, hasColon := strings.Cut(bounds, ":")
		if !ok || !hasColon {
			return nil, fmt.Errorf("--range %s: write it as name=lo:hi", text)
		}
		var ends [2]float64
		for i, end := range []string{low, high} {
			var err error
			if ends[i], err = parseNumber(end); err != nil {
				return nil, fmt.Errorf("--range %s: %w", text, err)
			}
		}
		ranges[name] = model.Between(ends[0], ends[1])
	}
	return ranges, nil
}

// cutAssignment splits at the last "=", since a name may hold one and a number cannot.
func cutAssignment(text string) (name, value string, ok bool) {
	i := strings.LastIndex(text, "=")
	if i < 1 {
		return "", "", false
	}
	return strings.TrimSpace(text[:i]), text[i+1:], true
}

func parseNumber(text string) (float64, error) {
	switch text = strings.TrimSpace(text); strings.ToLower(text) {
	case "true", "on":
		return 1, nil
	case "false", "off":
		return 0, nil
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not a number; write one such as 0.25 or 1e-3", text)
	}
	return value, nil
}

func trimmed(names []string) []string {
	var out []string
	for _, name := range names {
		out = append(out, strings.TrimSpace(name))
	}
	return out
}

// explainFlagError adds what to do next to the parser's message.
func explainFlagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var known []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { known = append(known, f.Name) })
		if near := suggest.Nearest(unknown.GetSpecifiedName(), known); near != "" {
			return fmt.Errorf("%w; did you mean --%s?", err, near)
		}
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		kind := map[string]string{"int": "a whole number", "uint64": "a whole number from 0 up", "float64": "a number"}[invalid.GetFlag().Value.Type()]
		if kind != "" {
			return fmt.Errorf("--%s is %q; it must be %s", invalid.GetFlag().Name, invalid.GetValue(), kind)
		}
	}
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}

// onlyWith refuses the named flags unless the mode that they belong to is active,
// since a flag that is silently ignored misleads.
func onlyWith(cmd *cobra.Command, active bool, mode string, names ...string) error {
	for _, name := range names {
		if !active && cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s applies only with %s", name, mode)
		}
	}
	return nil
}

// oneModel is the argument check of a command that takes a MODEL.
func oneModel(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("%s takes one model, as in %q; \"brink models\" lists those built in", cmd.Name(), cmd.CommandPath()+" mark0")
	}
	return nil
}

// positive refuses the named numeric flags if they were given as zero or less.
// To the library, zero would mean the default.
func positive(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		f := cmd.Flags().Lookup(name)
		if value, _ := parseNumber(f.Value.String()); f.Changed && !(value > 0) {
			return fmt.Errorf("--%s is %s; it must be above 0", name, f.Value)
		}
	}
	return nil
}
