package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/brink/brink/model"
)

// alongFlags choose the one parameter that an analysis moves, and how far.
type alongFlags struct {
	parameter string
	ranges    []string
}

func (f *alongFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.parameter, "param", "", "the parameter to move")
	cmd.Flags().StringArrayVar(&f.ranges, "range", nil, "its bounds, as `name=lo:hi` (default: the model's)")
}

func (f *alongFlags) choose(d model.Description) (name string, over model.Range, err error) {
	ranges, err := parseRanges(f.ranges)
	if err != nil {
		return "", over, err
	}
	name = f.parameter
	for _, given := range slices.Sorted(maps.Keys(ranges)) {
		if name == "" {
			name = given
		}
		if given != name {
			return "", over, fmt.Errorf("--range names %q, but only %q moves; use --set to give another parameter a value", given, name)
		}
	}
	if name == "" {
		return "", over, fmt.Errorf("say which parameter to move, as in --param NAME; \"brink models %s\" lists them", d.Name)
	}
	i, err := d.ParameterIndex(name)
	if err != nil {
		return "", over, err
	}
	if given, ok := ranges[name]; ok {
		if !(given.Min < given.Max) {
			return "", over, fmt.Errorf("--range %s=%v:%v: the first bound must be below the second", name, given.Min, given.Max)
		}
		return name, given, nil
	}
	// A built-in model's valid range is far wider than anyone would search.
	if p := d.Parameters[i]; p.Search.Bounded() {
		return name, p.Search, nil
	} else if d.External && p.Range.Bounded() {
		return name, p.Range, nil
	}
	return "", over, fmt.Errorf("parameter %q has no usual range; give one, as in --range %s=lo:hi", name, name)
}
