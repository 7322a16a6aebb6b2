package continuation

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// reactor is an exothermic reaction in a stirred tank, with two folds and a Hopf point.
var reactor = Problem{F: func(dst, u []float64, p float64) {
	reaction := p * (1 - u[0]) * math.Exp(u[1])
	dst[0], dst[1] = reaction-u[0], 14*reaction-3*u[1]
}}

const autoConstants = `NDIM=2, IPS=1, IRS=0, ILP=1, ICP=[1], ISP=2, ISW=1, JAC=0, NMX=500, NPR=500, MXBF=0, IID=0
EPSL=1e-10, EPSU=1e-10, EPSS=1e-9, ITMX=20, DS=0.01, DSMIN=1e-6, DSMAX=0.15, IADS=1, RL0=-1, RL1=0.2
`

// buildAUTO links the reactor with Debian's auto-07p, and returns a function that runs it.
func buildAUTO(t testing.TB) (run func() string) {
	objects, _ := filepath.Glob("/usr/lib/auto-07p/lib/*.o")
	if _, err := exec.LookPath("gfortran"); err != nil || objects == nil {
		t.Skip("needs the Debian packages auto-07p and gfortran")
	}
	dir := t.TempDir()
	program := filepath.Join(dir, "reactor")
	if out, err := exec.Command("gfortran", append([]string{"-O2", "-fopenmp", "-o", program, "testdata/reactor.f90"}, objects...)...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if err := os.WriteFile(filepath.Join(dir, "fort.2"), []byte(autoConstants), 0o600); err != nil {
		t.Fatal(err)
	}
	return func() string {
		cmd := exec.Command(program)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		table, err := os.ReadFile(filepath.Join(dir, "fort.7"))
		if err != nil {
			t.Fatal(err)
		}
		return string(table)
	}
}

func TestReactorAgreesWithAUTO(t *testing.T) {
	found := map[string][]float64{} // by AUTO's type of point
	for line := range strings.Lines(buildAUTO(t)()) {
		if cells := strings.Fields(line); len(cells) > 4 && cells[0] == "1" {
			p, err := strconv.ParseFloat(cells[4], 64)
			if err != nil {
				t.Fatal(err)
			}
			found[cells[2]] = append(found[cells[2]], p)
		}
	}
	folds, hopfs := found["2"], found["3"]
	if len(folds) != 2 || len(hopfs) != 1 {
		t.Fatalf("AUTO found folds %v and Hopf points %v", folds, hopfs)
	}
	b := trace(t, reactor, []float64{0, 0}, 0, 0, 0.2)
	expect(t, b, Fold, 1e-9, folds...)
	expect(t, b, Hopf, 1e-9, hopfs...)
}

// BenchmarkReactor includes, for AUTO, starting its program and writing its tables.
func BenchmarkReactor(b *testing.B) {
	b.Run("brink", func(b *testing.B) {
		for b.Loop() {
			trace(b, reactor, []float64{0, 0}, 0, 0, 0.2)
		}
	})
	b.Run("AUTO", func(b *testing.B) {
		run := buildAUTO(b)
		for b.Loop() {
			run()
		}
	})
}
