package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryTwinIsUpToDate(t *testing.T) {
	changes, err := outOfDate("../../..")
	if err != nil {
		t.Fatal(err)
	}
	for path := range changes {
		t.Errorf("%s is out of date; run go generate ./internal/lanes", path)
	}
}

func TestFindsMissingStaleAndOrphanedTwins(t *testing.T) {
	dir := t.TempDir()
	kernel := kernelMark + "\npackage p\n\nimport \"simd\"\n\nvar _ simd.Float32s\n"
	fresh, err := twin("fresh.go", []byte(kernel))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"fresh.go": kernel, "fresh_onelane.go": string(fresh),
		"stale.go": kernel, "stale_onelane.go": twinMark,
		"missing_test.go": kernel, "orphan_onelane.go": twinMark, "plain.go": "package p\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	changes, err := outOfDate(dir)
	if err != nil || len(changes) != 3 {
		t.Fatalf("got %q, %v; want three changes", changes, err)
	}
	if text, ok := changes[filepath.Join(dir, "orphan_onelane.go")]; !ok || text != nil {
		t.Error("the orphan is not marked for removal")
	}
	for _, name := range []string{"stale_onelane.go", "missing_onelane_test.go"} {
		text := string(changes[filepath.Join(dir, name)])
		if !strings.Contains(text, "//go:build !(") || !strings.Contains(text, `import simd "github.com/`) {
			t.Errorf("%s is not a twin:\n%s", name, text)
		}
	}
}
