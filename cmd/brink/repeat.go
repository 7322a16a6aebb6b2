package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/brink/brink/explore"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
)

// notCarried are the flags of simulate that repeatCommand sets itself, and those that
// cannot change a run. Every other is carried over, so a new one cannot be forgotten.
var notCarried = []string{
	"set", "steps", "burn-in", "seeds", "seed",
	"jobs", "launcher", "workers", "no-cache", "retry-failed", "out", "json",
}

// addCommands gives each regime the command that repeats its example.
func addCommands(cmd *cobra.Command, res *explore.Result, d model.Description) {
	for i, r := range res.Regimes {
		res.Regimes[i].Command = repeatCommand(cmd, d, res.Setup, res.Runs[r.Example].Record())
	}
}

// repeatCommand is the command line that makes one of cmd's runs again.
func repeatCommand(cmd *cobra.Command, d model.Description, setup model.Setup, run model.Record) string {
	args := []string{"brink", "simulate", cmd.Flags().Arg(0)}
	named := namedParameters(cmd.Flags(), "set", "vary", "range") // naming one may have changed its default
	for _, p := range d.Parameters {
		if value := run.Parameters[p.Name]; value != p.Value || slices.Contains(named, p.Name) {
			args = append(args, "--set", fmt.Sprintf("%s=%v", p.Name, value))
		}
	}
	accepted := simulateCommand().Flags()
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if accepted.Lookup(f.Name) != nil && !slices.Contains(notCarried, f.Name) {
			args = append(args, spellFlag(f)...)
		}
	})
	return words.Shell(append(args, "--steps", fmt.Sprint(setup.Steps), "--burn-in", fmt.Sprint(setup.BurnIn), "--seeds", "1", "--seed", fmt.Sprint(run.Seed))...)
}

func spellFlag(f *pflag.Flag) []string {
	text := f.Value.String()
	switch _, isList := f.Value.(pflag.SliceValue); {
	case isList:
		text = text[1 : len(text)-1] // a line of CSV in brackets
	case f.NoOptDefVal == text:
		return []string{"--" + f.Name}
	case f.NoOptDefVal != "":
		return []string{"--" + f.Name + "=" + text}
	}
	return []string{"--" + f.Name, text}
}
