package model

import (
	"slices"
	"testing"
)

func TestFinderTakesNamesInAnyOrder(t *testing.T) {
	f := finder{names: []string{"a", "b", "c"}}
	for _, name := range []string{"b", "b", "c", "a", "none", "c", "b"} {
		if got, want := f.find(name), slices.Index(f.names, name); got != want {
			t.Errorf("%q is at %d, want %d", name, got, want)
		}
	}
}
