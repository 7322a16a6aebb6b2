package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/brink/brink/catalog"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/model/external"
	"github.com/brink/brink/study"
)

// clusterFlags send runs to other machines.
type clusterFlags struct {
	launcher string
	workers  int
}

func (f *clusterFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.launcher, "launcher", "", "start workers through this `COMMAND`, such as 'srun -p short' or 'ssh host'")
	flags.IntVar(&f.workers, "workers", 0, "workers to keep alive (default: as many as --jobs)")
}

// jobs is the number of runs to make at once, given the value of --jobs.
func (f *clusterFlags) jobs(jobs int) (int, error) {
	switch {
	case f.workers < 0 || f.workers > maxJobs:
		return 0, fmt.Errorf("--workers is %d; it must be from 1 to %d", f.workers, maxJobs)
	case f.launcher == "" && f.workers > 0 && jobs > 0 && f.workers != jobs:
		return 0, errors.New("without --launcher, --workers and --jobs mean the same; give one of them")
	}
	return cmp.Or(f.workers, jobs, runtime.GOMAXPROCS(0)), nil
}

// open returns the named model, on workers if there is a launcher.
func (f *clusterFlags) open(cmd *cobra.Command, name string, opts catalog.Options, workers int) (model.Model, error) {
	if f.launcher == "" {
		return openModel(opts, cmd.Context(), name)
	}
	launcher, err := shellquote.Split(f.launcher)
	if err != nil {
		return nil, fmt.Errorf("--launcher %s: %w; quote it as for a shell", f.launcher, err)
	}
	notify := func(message string) { cmd.PrintErrln("brink:", message) }
	// A slip in the name or the file should not wait in a queue to be found.
	if catalog.IsStudy(name) {
		if _, err := study.Read(name, opts.Encoding); err != nil {
			return nil, err
		}
	} else if m, err := openModel(opts, cmd.Context(), name); err != nil {
		return nil, err
	} else if isSolved(m) {
		notify(name + " is solved from its equations, which takes no workers; --launcher is not used")
		return m, nil
	}
	order := external.Order{Model: name, Encoding: opts.Encoding, CacheDir: opts.CacheDir}
	if !slices.Contains(catalog.Names(), name) {
		if order.Model, err = filepath.Abs(name); err != nil {
			return nil, err
		}
	}
	defer time.AfterFunc(5*time.Second, func() { notify("waiting for the first worker to start") }).Stop()
	cluster, err := external.Launch(cmd.Context(), external.Pool{
		Launcher: launcher, Relay: []string{ownProgram(launcher), "worker", "--relay"}, Order: order, Workers: workers, Notify: notify,
	})
	if err != nil {
		return nil, err
	}
	return cluster, nil
}

// isSolved reports whether a model has exact methods, which workers do not carry.
func isSolved(m model.Model) bool {
	switch m.(type) {
	case model.WithEquations, model.WithHessian:
		return true
	}
	return false
}

// ownProgram is this program's path as the launcher must be given it. ssh hands
// its arguments to a shell, and other launchers do not.
func ownProgram(launcher []string) string {
	path, err := os.Executable()
	if err != nil {
		return "brink"
	}
	if slices.ContainsFunc(launcher, func(arg string) bool { return filepath.Base(arg) == "ssh" }) {
		return words.Shell(path)
	}
	return path
}
