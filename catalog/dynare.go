package catalog

import (
	"github.com/brink/brink/model"
	"github.com/brink/brink/model/dsge"
)

func (o Options) openDynare(path string) (model.Model, error) {
	m, err := dsge.Load(path, dsge.Options{Set: o.Set, Vary: o.Vary, SkipUnknown: true})
	if err != nil {
		return nil, err
	}
	return m, nil
}
