package dsge_test

import (
	"testing"

	"github.com/brink/brink/model/dsge"
	"github.com/brink/brink/sloppy"
)

// benchmarked are Smets and Wouters' model, with 41 variables, and one with 134.
var benchmarked = []string{"smets_wouters2007", "andreasen2012"}

func forBenchmarked(b *testing.B, once func(b *testing.B, path string, m *dsge.Model)) {
	for _, name := range benchmarked {
		b.Run(name, func(b *testing.B) {
			path := referencePath(b, name)
			m := loadFile(b, path, nil)
			b.ReportAllocs()
			for b.Loop() {
				once(b, path, m)
			}
		})
	}
}

func BenchmarkLoad(b *testing.B) {
	forBenchmarked(b, func(b *testing.B, path string, _ *dsge.Model) { loadFile(b, path, nil) })
}

func BenchmarkSolve(b *testing.B) {
	forBenchmarked(b, func(b *testing.B, _ string, m *dsge.Model) { solved(b, m) })
}

func BenchmarkHessian(b *testing.B) {
	forBenchmarked(b, func(b *testing.B, _ string, m *dsge.Model) { exact(b, m, nil, nil, sloppy.ExactSettings{}) })
}

func BenchmarkRun(b *testing.B) {
	forBenchmarked(b, func(b *testing.B, _ string, m *dsge.Model) {
		setup := m.Describe().Setup()
		if _, err := m.Run(b.Context(), m.Describe().Request(setup, setup.Values, 0)); err != nil {
			b.Fatal(err)
		}
	})
}
