//go:build linux

package main

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brink/brink/catalog"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
)

// Each timing is of a new process, so that it has a peak memory of its own. The
// test binary plays that part when roleVariable is set.
const (
	roleVariable    = "BRINK_BENCH_ROLE"
	profileVariable = "BRINK_BENCH_PROFILE" // a file for the process's CPU profile

	studyFile, sweepFile, seriesFile = "study.toml", "sweep.csv", "series.csv"
)

type size struct {
	name                              string
	parameters, outputs, steps, count int
}

// sizes are a small input, a usual one, and that with one dimension ten times larger.
func (j job) sizes() []size {
	usual := size{"usual", 10, 3, 500, j.count}
	if j.grows == "" {
		return []size{usual}
	}
	sizes := []size{{"small", 2, 1, 200, j.count / 2}, usual}
	for dimension := range strings.FieldsSeq(j.grows) {
		s := usual
		s.name = "10x-" + dimension
		*map[string]*int{"parameters": &s.parameters, "outputs": &s.outputs, "steps": &s.steps, "count": &s.count}[dimension] *= 10
		sizes = append(sizes, s)
	}
	return sizes
}

// BenchmarkCommands gives the CPU time and peak memory of each command through the
// library, the command line and a worker, and how much of the time is the model's.
func BenchmarkCommands(b *testing.B) {
	for _, j := range jobs {
		for _, s := range j.sizes() {
			for _, way := range j.ways() {
				var figures map[string]float64
				b.Run(j.name+"/"+s.name+"/"+way, func(b *testing.B) {
					if figures == nil { // once, whatever b.N is, or the table would take minutes
						figures = j.time(b, s, way)
					}
					for unit, figure := range figures {
						b.ReportMetric(figure, unit)
					}
				})
			}
		}
	}
}

func (j job) ways() (ways []string) {
	if j.library != nil {
		ways = append(ways, "library")
	}
	if ways = append(ways, "command"); strings.Contains(j.args, "MODEL") {
		ways = append(ways, "worker")
	}
	return ways
}

func (j job) time(b *testing.B, s size, way string) map[string]float64 {
	self, err := os.Executable()
	if err != nil {
		b.Fatal(err)
	}
	dir := b.TempDir()
	j.writeInputs(b, dir, self, s)
	cmd := exec.CommandContext(b.Context(), self, j.arguments(s, way)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), roleVariable+"="+way)
	out, err := cmd.CombinedOutput()
	if err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	used := cmd.ProcessState // with that of its workers
	figures := map[string]float64{
		"ns/op":   0, // which hides it
		"cpu-ms":  (used.UserTime() + used.SystemTime()).Seconds() * 1000,
		"peak-MB": float64(used.SysUsage().(*syscall.Rusage).Maxrss) / 1024,
	}
	if steps, _ := strconv.Atoi(string(out)); steps > 0 { // only the library's process prints them
		figures["model-ms"] = float64(steps) * stepSeconds(b, s) * 1000
	}
	return figures
}

func (j job) arguments(s size, way string) []string {
	if way == "library" {
		return []string{j.name, s.name}
	}
	name, text := newWell(s).description.Name, j.args
	if way == "worker" {
		name = studyFile
	}
	if strings.Contains(text, "MODEL") && j.library != nil {
		text += " --no-cache"
	}
	return strings.Fields(strings.NewReplacer("MODEL", name, "SWEEP", sweepFile, "SERIES", seriesFile, "N", fmt.Sprint(s.count)).Replace(text))
}

// stepSeconds is the least time that the model takes for a step.
func stepSeconds(b *testing.B, s size) float64 {
	w, least := newWell(s), time.Hour
	setup := w.description.Setup()
	for range 20 {
		start := time.Now()
		if _, err := w.Run(b.Context(), w.description.Request(setup, setup.Values, 0)); err != nil {
			b.Fatal(err)
		}
		least = min(least, time.Since(start))
	}
	return least.Seconds() / float64(s.steps)
}

func (j job) writeInputs(b *testing.B, dir, self string, s size) {
	name, write := studyFile, func(w *bufio.Writer) {
		fmt.Fprintf(w, "[model]\nworker = [%q, \"worker\", %q]\n", self, newWell(s).description.Name)
	}
	if strings.Contains(j.args, "SWEEP") {
		name, write = sweepFile, func(w *bufio.Writer) { writeRows(w, s, 100, 0.05) }
	} else if strings.Contains(j.args, "SERIES") {
		name, write = seriesFile, func(w *bufio.Writer) { writeRows(w, s, s.count, 0.16) }
	}
	file, err := os.Create(filepath.Join(dir, name))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	w := bufio.NewWriter(file)
	write(w)
	if err := w.Flush(); err != nil {
		b.Fatal(err)
	}
}

// writeRows writes runs of a double well, each of the given length, as one table.
func writeRows(w *bufio.Writer, s size, length int, noise float64) {
	fmt.Fprintf(w, "run,tilt,step,%s\n", strings.Join(newWell(s).description.OutputNames(), ","))
	rng := rand.New(rand.NewPCG(1, 1))
	for run := range s.count / length {
		x, tilt := -1.0, float64(run*length)/float64(s.count)
		for step := range length {
			x += 0.1*(tilt+x-x*x*x) + noise*rng.NormFloat64()
			fmt.Fprintf(w, "%d,%g,%d,%.5f", run, tilt, step, x)
			for range s.outputs - 1 {
				fmt.Fprintf(w, ",%.5f", x+0.1*rng.Float64())
			}
			fmt.Fprintln(w)
		}
	}
}

func init() {
	if way := os.Getenv(roleVariable); way != "" {
		go func() { os.Exit(play(way)) }() // this goroutine is tied to its thread, which would slow every wake-up
		select {}
	}
}

// play is the life of a timed process, or of its worker.
func play(way string) int {
	if path := os.Getenv(profileVariable); path != "" {
		if os.Args[1] == "worker" {
			path += fmt.Sprint(".worker", os.Getpid())
		}
		if file, err := os.Create(path); err == nil && pprof.StartCPUProfile(file) == nil {
			defer pprof.StopCPUProfile()
		}
	}
	if way == "library" {
		if err := callLibrary(os.Args[1], os.Args[2]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return exitError
		}
		return exitOK
	}
	openModel = func(opts catalog.Options, ctx context.Context, name string) (model.Model, error) {
		var s size
		if _, err := fmt.Sscanf(name, wellName, &s.parameters, &s.outputs, &s.steps); err == nil {
			return newWell(s), nil
		}
		return opts.Open(ctx, name)
	}
	return run()
}

// callLibrary does a job, and prints the steps that the model made.
func callLibrary(jobName, sizeName string) (err error) {
	j := jobs[slices.IndexFunc(jobs, func(j job) bool { return j.name == jobName })]
	in := input{size: j.sizes()[slices.IndexFunc(j.sizes(), func(s size) bool { return s.name == sizeName })]}
	w := newWell(in.size)
	in.runner, in.setup = runner.New(w, runner.Options{}), w.description.Setup()
	if in.space, err = space.New(w.description, in.setup.Values, space.Choice{}); err != nil {
		return err
	}
	_, err = j.library(context.Background(), in)
	fmt.Print(w.steps.Load())
	return err
}
