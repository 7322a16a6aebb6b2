package catalog

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/brink/brink/model"
	"github.com/brink/brink/model/external"
	"github.com/brink/brink/study"
)

func (o Options) openStudy(ctx context.Context, name string) (model.Model, error) {
	spec, err := study.Read(name, o.Encoding)
	if err != nil {
		return nil, err
	}
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	spec.CacheDir, spec.Trace, spec.Replay = o.CacheDir, o.Trace, []string{"brink", "replay", path}
	spec.Workers = o.Workers
	if o.Encoding != "" {
		spec.Replay = append(spec.Replay, "--encoding", o.Encoding)
	}
	m, err := external.Open(ctx, spec)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return m, nil
}
