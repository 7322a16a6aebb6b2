package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheNoticesAreCurrent(t *testing.T) {
	want, err := notices()
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile(target)
	if err != nil || !bytes.Equal(bytes.ReplaceAll(got, []byte("\r\n"), []byte("\n")), want) {
		t.Errorf(`%s is out of date; run "go generate ./internal/notices" (%v)`, target, err)
	}
}

func TestEveryEmbeddedLibraryHasALicence(t *testing.T) {
	scripts, _ := filepath.Glob(root + "/report/assets/*.min.js")
	if len(scripts) == 0 {
		t.Fatal("no scripts were found")
	}
	for _, script := range scripts {
		name, _, _ := strings.Cut(filepath.Base(script), ".")
		if _, err := os.Stat(filepath.Join(filepath.Dir(script), name+".LICENSE")); err != nil {
			t.Error(err)
		}
	}
}
