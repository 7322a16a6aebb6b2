//go:build acceptance

package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brink/brink/internal/project"
)

// The tutorial's town is a Markov chain on the number of evaders. Its drift vanishes
// twice over where x(1 − x) = 1/6, which gives the fold. The wait at audit = 0.092, from
// no evaders to half of them, solves the chain's 150 equations for mean first passages.
const townFold, townWait = 0.089623, 13936

func TestAcceptanceTutorial(t *testing.T) {
	dir, printed := followTutorial(t, func(line string) string { return line })
	wantAll(t, printed, "is fit to analyse", "hysteresis", "matter only as audit·fine")

	type interval struct{ Low, High float64 }
	var tip struct{ Folds, Escapes []interval }
	text, _ := os.ReadFile(filepath.Join(dir, "tipping", "result.json"))
	if err := json.Unmarshal(text, &tip); err != nil || len(tip.Folds) != 1 || len(tip.Escapes) == 0 {
		t.Fatalf("got %+v, %v", tip, err)
	}
	for want, got := range map[float64]interval{townFold: tip.Folds[0], townWait: tip.Escapes[0]} {
		if want < got.Low || want > got.High {
			t.Errorf("%v is outside %v", want, got)
		}
	}
}

// Each page's commands run in order in one folder, which holds the kinds of file that they name.
func TestAcceptanceTheManualsCommandsRun(t *testing.T) {
	needsPython(t)
	for _, page := range project.Pages(t) {
		var lines []string
		for _, block := range page.Blocks {
			lines = append(lines, slices.DeleteFunc(block.Commands(), func(line string) bool { return !brinkCall.MatchString(line) })...)
		}
		if lines == nil || page.Path == "docs/tutorial.md" {
			continue
		}
		t.Run(filepath.Base(page.Path), func(t *testing.T) {
			dir := exampleFiles(t)
			for _, line := range lines {
				t.Run(line, func(t *testing.T) {
					if strings.Contains(line, "--launcher") {
						t.Skip("it needs the reader's cluster; the test of Slurm starts its own")
					}
					if _, err := os.Stat(filepath.Join(dir, "study.toml")); err != nil && strings.Contains(line, " study.toml") {
						shell(t, dir, "brink init")
					}
					shell(t, dir, strings.Replace(line, "bin/brink", "brink", 1))
				})
			}
		})
	}
}

// exampleFiles makes a folder with a Dynare file, a measured series and a sweep.
func exampleFiles(t *testing.T) string {
	rbc, err := os.ReadFile(project.Root + "/model/dsge/testdata/growth.mod")
	if err != nil {
		t.Fatal(err)
	}
	core, sweep := []byte("time,Ca\n"), []byte("run,rate,step,x\n")
	rng, x := rand.New(rand.NewPCG(1, 2)), 1.0
	for i := range 10000 {
		x += 0.1*(x-x*x*x) + 0.16*rng.NormFloat64()
		core = fmt.Appendf(core, "%d,%.4f\n", i, math.Exp(x))
		run := i / 200
		sweep = fmt.Appendf(sweep, "%d,%d,%d,%.4f\n", run, run+1, i%200, float64(run/25*10)+rng.NormFloat64())
	}
	dir := t.TempDir()
	for name, text := range map[string][]byte{"rbc.mod": rbc, "core.csv": core, "sweep.csv": sweep} {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
