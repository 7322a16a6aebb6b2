package main

import (
	"cmp"
	"context"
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
		return opts.Open(cmd.Context(), name)
	}
	launcher, err := shellquote.Split(f.launcher)
	if err != nil {
		return nil, fmt.Errorf("--launcher %s: %w; quote it as for a shell", f.launcher, err)
	}
	if err := checkBeforeQueueing(cmd.Context(), name, opts); err != nil {
		return nil, err
	}
	order := external.Order{Model: name, Encoding: opts.Encoding, CacheDir: opts.CacheDir}
	if !slices.Contains(catalog.Names(), name) {
		if order.Model, err = filepath.Abs(name); err != nil {
			return nil, err
		}
	}
	notify := func(message string) { fmt.Fprintln(cmd.ErrOrStderr(), "brink:", message) }
	defer time.AfterFunc(5*time.Second, func() { notify("waiting for the first worker to start") }).Stop()
	cluster, err := external.Launch(cmd.Context(), external.Pool{
		Launcher: launcher, Relay: []string{ownProgram(launcher), "worker", "--relay"}, Order: order, Workers: workers, Notify: notify,
	})
	if err != nil {
		return nil, err
	}
	return cluster, nil
}

// checkBeforeQueueing finds a slip in the model's name or file without running it.
func checkBeforeQueueing(ctx context.Context, name string, opts catalog.Options) (err error) {
	if catalog.IsStudy(name) {
		_, err = study.Read(name, opts.Encoding)
	} else {
		_, err = opts.Open(ctx, name)
	}
	return err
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
