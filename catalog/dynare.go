package catalog

import (
	"path/filepath"
	"strings"

	"github.com/brink/brink/model"
	"github.com/brink/brink/model/dsge"
)

// isDynare reports whether name is that of a Dynare model file.
func isDynare(name string) bool {
	ext := strings.ToLower(filepath.Ext(name))
	return ext == ".mod" || ext == ".dyn"
}

func (o Options) openDynare(path string) (model.Model, error) {
	m, err := dsge.Load(path, dsge.Options{Set: o.Set, Vary: o.Vary, SkipUnknown: true})
	if err != nil {
		return nil, err
	}
	return m, nil
}
