//go:build unix

package external

import (
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/store"
)

// ownCPU is the processor time that this process has used, without its children.
func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// storedRuns returns a function that makes a new run and saves it, as a study does.
func storedRuns(b *testing.B, m model.Model, steps int) func() {
	runs, err := store.Open(b.TempDir(), m.Describe(), store.Options{})
	must(b, err)
	b.Cleanup(func() { runs.Close() })
	r, req := runner.New(m, runner.Options{Store: runs}), at(m, 0.5)
	req.Steps, req.BurnIn = steps, 0
	return func() {
		req.Seed++
		if run, err := r.Run(b.Context(), req); err != nil || run.Outcome != model.OK {
			b.Fatal(err, run.Detail)
		}
	}
}

// BenchmarkWorker times whole runs of a model that costs almost nothing. Through a
// launcher, series come packed in the line and not after it.
func BenchmarkWorker(b *testing.B) {
	launched, err := Launch(b.Context(), Pool{Relay: self(b, "relay"), Order: Order{Model: "walk"}, Workers: 1})
	must(b, err)
	defer launched.Close()
	for i, m := range []model.Model{open(b, Spec{Worker: self(b, "serve")}), launched} {
		for _, steps := range []int{10, 1000, 100_000} {
			b.Run(fmt.Sprint([]string{"binary", "packed"}[i], "/steps=", steps), func(b *testing.B) {
				once := storedRuns(b, m, steps)
				start := ownCPU()
				for b.Loop() {
					once()
				}
				b.ReportMetric(float64((ownCPU()-start).Microseconds())/float64(b.N), "own-CPU-µs/op")
			})
		}
	}
}

// BenchmarkCommand alternates runs with bare starts of the same program.
func BenchmarkCommand(b *testing.B) {
	for _, steps := range []int{10, 1000, 100_000} {
		b.Run(fmt.Sprint("steps=", steps), func(b *testing.B) {
			spec := shellSpec(b.TempDir())
			write(b, spec.Dir, "table", "x,y\n"+strings.Repeat("0.5712904471926604,12.25\n", steps))
			spec.Command, spec.Description.Parameters[0].Fixed = []string{"cat", "table"}, true
			once := storedRuns(b, open(b, spec), steps)
			var wall, cpu [2]time.Duration
			for b.Loop() {
				for i, f := range []func(){once, func() { _ = drained("cat", filepath.Join(spec.Dir, "table")).Run() }} {
					start, startCPU := time.Now(), ownCPU()
					f()
					wall[i], cpu[i] = wall[i]+time.Since(start), cpu[i]+ownCPU()-startCPU
				}
			}
			perRun := func(d time.Duration) float64 { return float64(d.Microseconds()) / float64(b.N) }
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(perRun(wall[1]), "bare-µs/op")
			b.ReportMetric(perRun(wall[0]-wall[1]), "extra-µs/op")
			b.ReportMetric(perRun(cpu[0]-cpu[1]), "extra-CPU-µs/op")
		})
	}
}

// drained is a command whose output is read from a pipe and thrown away.
func drained(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Stdout = io.Discard
	return cmd
}
