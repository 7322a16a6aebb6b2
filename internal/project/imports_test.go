package project

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/brink/brink"

// layer is a package's place in the flow of data.
type layer int

const (
	helper layer = iota
	vocabulary
	support
	simulator
	running
	analysis
	opening
	saving
	reporting
	command
)

// mayImport lists the layers that each may use, besides helpers and its own.
var mayImport = map[layer][]layer{
	support:   {vocabulary},
	simulator: {vocabulary, support},
	running:   {vocabulary},
	analysis:  {vocabulary, support, running},
	opening:   {vocabulary, support, simulator, analysis},
	saving:    {vocabulary, running},
	reporting: {vocabulary, support, running, analysis, saving},
	command:   {vocabulary, support, simulator, running, analysis, opening, saving, reporting},
}

// "brink solve" reports a DSGE's own solution, with no analysis in between.
var exception = [2]string{"report", "model/dsge"}

// layerOf takes any package that it does not know for an analysis.
func layerOf(pkg string) layer {
	switch top, _, nested := strings.Cut(pkg, "/"); top {
	case "internal":
		return helper
	case "model":
		if nested {
			return simulator
		}
		return vocabulary
	case "table", "space", "continuation":
		return support
	case "runner", "store":
		return running
	case "catalog", "study", "adapters":
		return opening
	case "result":
		return saving
	case "report":
		return reporting
	case "cmd":
		return command
	}
	return analysis
}

// imports maps each package to those of ours that it imports in any build, tests aside.
func imports(t *testing.T) map[string][]string {
	graph := map[string][]string{}
	err := fs.WalkDir(os.DirFS(Root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "bin", "dist", "brink-out", "testdata"}, entry.Name()):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path.Join(Root, name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		used := graph[path.Dir(name)]
		for _, spec := range file.Imports {
			if pkg, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module+"/"); ours && !slices.Contains(used, pkg) {
				used = append(used, pkg)
			}
		}
		graph[path.Dir(name)] = used
		return nil
	})
	if err != nil || !slices.Contains(graph["runner"], "model") {
		t.Fatalf("the imports were not read: %v", err)
	}
	return graph
}

func TestImportsFlowOneWay(t *testing.T) {
	for pkg, used := range imports(t) {
		for _, other := range used {
			from, to := layerOf(pkg), layerOf(other)
			if to != helper && to != from && !slices.Contains(mayImport[from], to) && exception != [2]string{pkg, other} {
				t.Errorf("%s imports %s, against the flow in docs/architecture.md", pkg, other)
			}
		}
	}
}

func TestTheArchitectureNamesEveryPackage(t *testing.T) {
	page := Read(t, "docs/architecture.md").Prose
	for pkg := range imports(t) {
		if top, _, _ := strings.Cut(pkg, "/"); !strings.Contains(page, "`"+top+"`") && !strings.Contains(page, "`"+top+"/") {
			t.Errorf("docs/architecture.md does not name %s", top)
		}
	}
}
