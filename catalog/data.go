package catalog

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// IsData reports whether name stands for a table rather than a model: a file
// that is no kind of model, or a missing one that is named like a table.
func IsData(name string) bool {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".csv", ".tsv", ".txt":
		return true
	case ".toml", ".mod", ".json":
		return false
	}
	info, err := os.Stat(name)
	return err == nil && !info.IsDir() && !slices.Contains(Names(), name)
}
