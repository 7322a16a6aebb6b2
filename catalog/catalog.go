// Package catalog opens a model by the name that a user gives.
package catalog

import (
	"context"
	"io"

	"github.com/brink/brink/model"
	"github.com/brink/brink/model/dsge/gali"
	"github.com/brink/brink/model/epidemic"
	"github.com/brink/brink/model/epidemic/meanfield"
	"github.com/brink/brink/model/mark0"
	"github.com/brink/brink/model/trader"
	"github.com/brink/brink/model/trader/density"
	"github.com/brink/brink/surrogate"
)

// builtIn lists the built-in models in the order that users see them.
var builtIn = []struct {
	name string
	open func() model.Model
}{
	{"mark0", mark0.New},
	{"trader", func() model.Model { return trader.Model{} }},
	{"trader-fp", func() model.Model { return density.Model{} }},
	{"epidemic", func() model.Model { return epidemic.Model{} }},
	{"epidemic-mf", func() model.Model { return meanfield.Model{} }},
	{"gali2", func() model.Model { return gali.Chapter2() }},
	{"gali3", func() model.Model { return gali.Chapter3() }},
	{"gali8", func() model.Model { return gali.Chapter8() }},
}

// Names lists the built-in models.
func Names() []string {
	var names []string
	for _, m := range builtIn {
		names = append(names, m.name)
	}
	return names
}

// Options say how a model's file is opened. The zero value suits most.
type Options struct {
	Encoding string    // of a study file, if not UTF-8 or UTF-16
	CacheDir string    // as in [external.Spec]
	Trace    io.Writer // likewise
	Workers  int       // likewise
	// Set gives a Dynare file the values that it lacks or would derive. Names that
	// it does not have are passed over, and other models ignore it.
	Set  map[string]float64
	Vary []string // as in [dsge.Options]
}

// Open returns the named model. If it is an [io.Closer], close it after use.
func Open(ctx context.Context, name string) (model.Model, error) { return Options{}.Open(ctx, name) }

// Open is like the function [Open], with options.
func (o Options) Open(ctx context.Context, name string) (model.Model, error) {
	switch {
	case IsStudy(name):
		return o.openStudy(ctx, name)
	case isDynare(name):
		return o.openDynare(name)
	case isLearnt(name):
		m, err := surrogate.Load(name)
		if err != nil {
			return nil, err
		}
		return m, nil
	}
	for _, m := range builtIn {
		if m.name == name {
			return m.open(), nil
		}
	}
	return nil, unknown(name)
}
