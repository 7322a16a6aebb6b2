package dsge_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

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

// BenchmarkBesideDynare times whole processes, in processor time. Both programs
// read the same copy of a file, cut off at its first stoch_simul, at order 1.
func BenchmarkBesideDynare(b *testing.B) {
	dynare := cmp.Or(os.Getenv("DYNARE_MATLAB"), "/usr/lib/dynare/matlab")
	if _, err := os.Stat(dynare); err != nil {
		b.Skip("Dynare is not in " + dynare)
	}
	brink := filepath.Join(b.TempDir(), "brink")
	if out, err := exec.Command("go", "build", "-o", brink, "../../cmd/brink").CombinedOutput(); err != nil {
		b.Fatal(string(out))
	}
	for _, name := range benchmarked {
		b.Run(name, func(b *testing.B) {
			dir := firstOrderCopy(b, referencePath(b, name))
			commands := [][]string{
				{"octave-cli", "-q", "--eval", "addpath(getenv('DYNARE_MATLAB')); dynare m.mod nolog"},
				{brink, "solve", "m.mod"},
				{brink, "sloppy", "m.mod"},
			}
			times := make([][]time.Duration, len(commands))
			for b.Loop() {
				for i, args := range commands {
					cmd := exec.Command(args[0], args[1:]...)
					cmd.Dir, cmd.Env = dir, append(os.Environ(), "DYNARE_MATLAB="+dynare, "OMP_NUM_THREADS=1")
					if out, err := cmd.CombinedOutput(); err != nil {
						b.Fatal(string(out))
					}
					times[i] = append(times[i], cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
				}
			}
			var medians []float64
			for i, unit := range []string{"dynare-ms", "solve-ms", "sloppy-ms"} {
				slices.Sort(times[i])
				medians = append(medians, 1000*times[i][len(times[i])/2].Seconds())
				b.ReportMetric(medians[i], unit)
			}
			b.ReportMetric(medians[0]/medians[1], "times-faster")
		})
	}
}

func firstOrderCopy(b *testing.B, path string) (dir string) {
	text, err := os.ReadFile(path)
	if err != nil {
		b.Fatal(err)
	}
	_, listed := loadFile(b, path, nil).Display()
	head := regexp.MustCompile(`(?m)^\s*stoch_simul`).Split(string(text), 2)[0]
	dir = b.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "m.mod"), []byte(head+"\nstoch_simul(order=1, irf=20, noprint, nograph) "+strings.Join(listed, " ")+";\n"), 0o666); err != nil {
		b.Fatal(err)
	}
	return dir
}
