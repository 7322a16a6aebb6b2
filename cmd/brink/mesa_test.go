//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// mesaExamples say how to edit the starter's model for each study in testdata/mesa.
var mesaExamples = map[string]*strings.Replacer{
	"schelling": strings.NewReplacer("EpsteinCivilViolence", "Schelling"),
	"epstein":   strings.NewReplacer(),
	"virus":     strings.NewReplacer("EpsteinCivilViolence", "VirusOnNetwork"),
	"wolf_sheep": strings.NewReplacer(
		"EpsteinCivilViolence as Model", "WolfSheep as Model\nfrom mesa.experimental.devs import ABMSimulator",
		"seed=request.seed", "seed=request.seed, simulator=ABMSimulator()",
		"model.step()", "model.simulator.run_for(1)",
	),
}

// mesaStudy sets up one of Mesa's own examples as a user would, from the starter.
func mesaStudy(t testing.TB, example string) (dir string) {
	python := os.Getenv("MESA_PYTHON")
	if _, err := os.Stat(python); err != nil {
		t.Skip("MESA_PYTHON does not name a Python that has Mesa")
	}
	t.Setenv("PATH", filepath.Dir(python)+":"+os.Getenv("PATH"))
	dir = t.TempDir()
	startIn(t, dir, "brink", "init", "--kind", "mesa").output(t)
	startIn(t, ".", "cp", "testdata/mesa/"+example+".toml", filepath.Join(dir, "study.toml")).output(t)
	edit(t, filepath.Join(dir, "model.py"), mesaExamples[example])
	return dir
}

func edit(t testing.TB, path string, changes *strings.Replacer) {
	text, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, []byte(changes.Replace(string(text))), 0o666)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// BenchmarkMesaSweep makes the same runs with brink and with Mesa's batch_run,
// each on two processes and from a cold start.
func BenchmarkMesaSweep(b *testing.B) {
	const runs = 400
	dir := mesaStudy(b, "virus")
	var wall, cpu [2]time.Duration
	for b.Loop() {
		b.Setenv(cacheVariable, b.TempDir())
		for i, args := range [][]string{
			{"brink", "simulate", filepath.Join(dir, "study.toml"), "--seeds", strconv.Itoa(runs), "--jobs", "2", "--out", b.TempDir()},
			{"python3", "testdata/mesa/batch.py", strconv.Itoa(runs), "2"},
		} {
			start := time.Now()
			program := startIn(b, ".", args...)
			program.output(b)
			wall[i] += time.Since(start)
			cpu[i] += program.ProcessState.UserTime() + program.ProcessState.SystemTime()
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, name := range []string{"brink", "batch_run"} {
		b.ReportMetric(wall[i].Seconds()/float64(b.N), name+"-s")
		b.ReportMetric(cpu[i].Seconds()/float64(b.N), name+"-CPU-s")
	}
}
