package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/brink/brink/internal/suggest"
)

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
