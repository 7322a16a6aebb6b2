package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brink/brink/internal/suggest"
	"github.com/brink/brink/model"
	"github.com/brink/brink/report"
	"github.com/brink/brink/result"
	"github.com/brink/brink/sloppy"
)

// maxCompared is about as many spectra as one figure can tell apart.
const maxCompared = 20

// compared is one model's entry in the result of a comparison.
type compared struct {
	Model    result.Model    `json:"model"`
	Settings result.Settings `json:"settings"`
	*sloppy.Result
}

// compareSloppy sets the spectra of several models side by side.
func compareSloppy(cmd *cobra.Command, flags analysisFlags, own sloppyFlags, names []string) error {
	folder, err := flags.output.folder(cmd, "comparison")
	if err != nil {
		return err
	}
	var body struct {
		Models []compared `json:"models"`
	}
	var shown []report.Compared
	flags.shared = &sharedNames{found: map[string]bool{}}
	for _, name := range names {
		err := flags.withModel(cmd, name, func(ctx context.Context, s *session) error {
			own := own
			if own.where, err = flags.shared.where(own.where, s.Description); err != nil {
				return err
			}
			var res *sloppy.Result
			found, err := s.find(ctx, cmd, func(ctx context.Context, s *session) (found findings, err error) {
				found, res, err = own.find(ctx, cmd, s)
				return found, err
			})
			if err != nil {
				return err
			}
			settings := result.Settings{Parameters: s.Named(res.Setup.Values), Setup: res.Setup}
			body.Models = append(body.Models, compared{result.Model{Name: s.Name, Version: s.Version}, settings, res})
			shown = append(shown, report.Compared{Name: s.Name, Result: res, Page: found.page})
			return nil
		})
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	if err := flags.shared.unused(); err != nil {
		return err
	}
	d := model.Description{Name: strings.Join(names, ", ")}
	return flags.output.publish(cmd, folder, d, findings{body, report.Comparison(shown), model.Setup{Seed: flags.setup.seed}})
}

// sharedNames lets one set of flags serve several models. A parameter or output
// that a flag names applies to the models that have it.
type sharedNames struct {
	found map[string]bool // by name in a flag: whether some model has had it
	known []string
}

// keep returns the items, each a name or name=value, whose name is among known.
func (n *sharedNames) keep(items, known []string) []string {
	n.known = append(n.known, known...)
	return slices.DeleteFunc(trimmed(items), func(item string) bool {
		name, _, ok := cutAssignment(item)
		if !ok {
			name = item
		}
		has := slices.Contains(known, name)
		n.found[name] = n.found[name] || has
		return !has
	})
}

// setup returns the part of f that applies to d: all of it, if n is nil.
func (n *sharedNames) setup(f setupFlags, d model.Description) (setupFlags, error) {
	if n == nil {
		return f, nil
	}
	asked := f.outputs
	f.set, f.outputs = n.keep(f.set, d.ParameterNames()), n.keep(asked, append(d.OutputNames(), "all"))
	if len(asked) > 0 && len(f.outputs) == 0 {
		return f, suggest.Unknown("output", asked[0], d.OutputNames())
	}
	return f, nil
}

func (n *sharedNames) where(f spaceFlags, d model.Description) (spaceFlags, error) {
	asked := f.vary
	f.vary, f.ranges = n.keep(asked, d.ParameterNames()), n.keep(f.ranges, d.ParameterNames())
	if len(asked) > 0 && len(f.vary) == 0 {
		return f, suggest.Unknown("parameter", asked[0], d.ParameterNames())
	}
	return f, nil
}

func (n *sharedNames) unused() error {
	for _, name := range slices.Sorted(maps.Keys(n.found)) {
		if !n.found[name] {
			return suggest.Unknown("parameter or output", name, slices.Compact(slices.Sorted(slices.Values(n.known))))
		}
	}
	return nil
}
