//go:build unix

// Package peer times a Go function beside a Python script that does the same job,
// each on one core and in processor time.
package peer

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Result is what a script prints, as JSON.
type Result struct {
	Seconds float64   `json:"seconds"`
	Values  []float64 `json:"values"` // by which its accuracy is compared
}

// Python runs a script with rows on its standard input, as little-endian doubles, and
// with their width and args as its arguments. The benchmark is skipped if the
// interpreter, which SCIENCE_PYTHON may name, lacks the module.
func Python(b *testing.B, module, script string, rows [][]float64, args ...any) Result {
	python := cmp.Or(os.Getenv("SCIENCE_PYTHON"), "/usr/bin/python3")
	if exec.Command(python, "-c", "import "+module).Run() != nil {
		b.Skipf("%s cannot import %s", python, module)
	}
	cmd := exec.Command(python, script, fmt.Sprint(len(rows[0])))
	for _, arg := range args {
		cmd.Args = append(cmd.Args, fmt.Sprint(arg))
	}
	input, _ := binary.Append(nil, binary.LittleEndian, slices.Concat(rows...)) // doubles always encode
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
	// A setting that holds OpenBLAS to an older kernel would flatter brink.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "OPENBLAS_") })
	cmd.Env = append(cmd.Env, "OPENBLAS_NUM_THREADS=1", "OMP_NUM_THREADS=1")
	out, err := cmd.Output()
	var res Result
	if err := cmp.Or(err, json.Unmarshal(out, &res)); err != nil {
		b.Fatal(script, ": ", err)
	}
	return res
}

// Compare times job, and reports how many times faster it is than the script was.
func Compare(b *testing.B, script Result, job func()) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	start := processorTime()
	for b.Loop() {
		job()
	}
	seconds := (processorTime() - start).Seconds() / float64(b.N)
	b.ReportMetric(seconds, "cpu-s")
	b.ReportMetric(script.Seconds, "peer-cpu-s")
	b.ReportMetric(script.Seconds/seconds, "times-faster")
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
