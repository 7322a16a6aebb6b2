// Package catalog opens a model by the name that a user gives.
package catalog

import (
	"context"
	"path/filepath"
	"strings"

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

// isLearnt reports whether name is that of a learnt model's file.
func isLearnt(name string) bool { return strings.EqualFold(filepath.Ext(name), ".json") }

// Open returns the named model. If it is an [io.Closer], close it after use.
func Open(ctx context.Context, name string) (model.Model, error) {
	if IsStudy(name) || isDynare(name) {
		return Options{}.Open(ctx, name)
	}
	if isLearnt(name) {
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
