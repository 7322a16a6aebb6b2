package main

import (
	"context"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/brink/brink/catalog"
	"github.com/brink/brink/model"
	"github.com/brink/brink/report"
	"github.com/brink/brink/runner"
)

// maxJobs is far above the cores of any one machine.
const maxJobs = 4096

// analysisFlags are the flags that every analysis of a model shares.
type analysisFlags struct {
	setup    setupFlags
	output   outputFlags
	cluster  clusterFlags
	jobs     int
	noRules  bool
	encoding string
	store    storeFlags
	shared   *sharedNames // set when the flags serve several models

	oneRunPerSeed bool // so no more workers than seeds are worth starting
}

func (f *analysisFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	f.setup.register(flags)
	flags.IntVar(&f.jobs, "jobs", 0, "runs at once (default: one per core); results do not depend on it")
	f.cluster.register(flags)
	f.store.register(flags)
	encodingFlag(flags, &f.encoding)
	flags.BoolVar(&f.noRules, "no-rules", false, "ignore the model's names for regimes")
	f.output.register(flags)
}

// session is an open model, ready to run.
type session struct {
	model.Description
	runner *runner.Runner
	setup  model.Setup
}

// findings are what an analysis hands back to be saved and shown.
type findings struct {
	body  any         // its keys in result.json
	page  report.Page // its words, figures and tables
	setup model.Setup // as used, with the analysis's defaults filled in
}

// analyse opens the named model, calls the analysis with progress on show, and
// saves and prints what it finds.
func (f *analysisFlags) analyse(cmd *cobra.Command, name string, analysis func(context.Context, *session) (findings, error)) error {
	folder, err := f.output.folder(cmd, name)
	if err != nil {
		return err
	}
	var found findings
	var d model.Description
	err = f.withModel(cmd, name, func(ctx context.Context, s *session) (err error) {
		d = s.Description
		found, err = s.find(ctx, cmd, analysis)
		return err
	})
	if err != nil {
		return err
	}
	return f.output.publish(cmd, folder, d, found)
}

// withModel keeps the named model open while use runs.
func (f *analysisFlags) withModel(cmd *cobra.Command, name string, use func(context.Context, *session) error) (err error) {
	if f.jobs < 0 || f.jobs > maxJobs {
		return fmt.Errorf("--jobs is %d; it must be from 1 to %d", f.jobs, maxJobs)
	}
	jobs, err := f.cluster.jobs(f.jobs)
	if err != nil {
		return err
	}
	opts := catalog.Options{Encoding: f.encoding, CacheDir: f.store.outputsDir(), Set: f.setup.given(), Vary: variedNames(cmd.Flags())}
	if opts.Workers = min(jobs, runtime.GOMAXPROCS(0)); f.oneRunPerSeed {
		opts.Workers = min(opts.Workers, max(f.setup.seeds, 1))
	}
	m, err := f.cluster.open(cmd, name, opts, jobs)
	if err != nil {
		return err
	}
	defer closeModel(m, &err)
	s := &session{Description: m.Describe()}
	if !s.External {
		jobs = min(jobs, runtime.GOMAXPROCS(0)) // more would only take memory
	}
	if f.noRules {
		s.Rules = nil
	}
	own, err := f.shared.setup(f.setup, s.Description)
	if err != nil {
		return err
	}
	if s.setup, err = own.apply(s.Description, s.Setup()); err != nil {
		return err
	}
	runs, err := f.store.open(cmd, s.Description)
	if err != nil {
		return err
	}
	bar := showProgress(cmd.ErrOrStderr(), cmd.Name())
	crowded := func(fit int) {
		cmd.PrintErrf("brink: runs this long fit in memory %d at a time, not %d; GOMEMLIMIT, as in GOMEMLIMIT=8GiB, allows more\n", fit, jobs)
	}
	s.runner = runner.New(m, runner.Options{Jobs: jobs, Progress: bar.update, Crowded: crowded, NoRules: f.noRules, Store: runs, RetryFailed: f.store.retryFailed})
	defer closeStore(cmd, runs, s.runner)
	defer bar.close()
	return use(cmd.Context(), s)
}
