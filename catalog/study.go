package catalog

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/brink/brink/model"
	"github.com/brink/brink/model/external"
	"github.com/brink/brink/study"
)

// Options say how a study file is opened. The zero value suits most.
type Options struct {
	Encoding string    // of the file, if not UTF-8 or UTF-16
	CacheDir string    // as in [external.Spec]
	Trace    io.Writer // likewise
	Workers  int       // likewise
	// Set gives a Dynare file the values that it lacks or would derive. Names that
	// it does not have are passed over, and other models ignore it.
	Set  map[string]float64
	Vary []string // as in [dsge.Options]
}

// IsStudy reports whether name is that of a study file.
func IsStudy(name string) bool { return strings.EqualFold(filepath.Ext(name), ".toml") }

// Open is like the function [Open], with options.
func (o Options) Open(ctx context.Context, name string) (model.Model, error) {
	if isDynare(name) {
		return o.openDynare(name)
	}
	if !IsStudy(name) {
		return Open(ctx, name)
	}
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
