package catalog

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brink/brink/internal/suggest"
)

func endsIn(name string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(name)))
}

// IsStudy reports whether name is that of a study file.
func IsStudy(name string) bool { return endsIn(name, ".toml") }

func isDynare(name string) bool { return endsIn(name, ".mod", ".dyn") }
func isLearnt(name string) bool { return endsIn(name, ".json") }

// IsData reports whether name stands for a table rather than a model: a file
// that is no kind of model, or a missing one that is named like a table.
func IsData(name string) bool {
	if IsStudy(name) || isDynare(name) || isLearnt(name) || slices.Contains(Names(), name) {
		return false
	}
	info, err := os.Stat(name)
	return err == nil && !info.IsDir() || endsIn(name, ".csv", ".tsv", ".txt")
}

// Files lists the study files and Dynare files in the working folder.
func Files() []string {
	entries, _ := os.ReadDir(".") // a folder that cannot be read offers none
	var names []string
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && name != "go.mod" && (IsStudy(name) || isDynare(name)) {
			names = append(names, name)
		}
	}
	return names
}

// unknown explains why name is no model.
func unknown(name string) error {
	info, err := os.Stat(name)
	if err != nil {
		return suggest.Unknown("model", name, append(Names(), Files()...))
	}
	if inside, _ := filepath.Glob(filepath.Join(name, "*.toml")); info.IsDir() && len(inside) > 0 {
		return fmt.Errorf("%s is a folder; name the study file in it, as in %s", name, inside[0])
	}
	return fmt.Errorf(`%s is not a model that brink can open; a simulator of your own needs a study file (.toml), which "brink init" writes`, name)
}
