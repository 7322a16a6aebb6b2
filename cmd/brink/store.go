package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/store"
)

// The environment says where the store is and how large it may grow.
const (
	cacheVariable = "BRINK_CACHE"
	capVariable   = "BRINK_CACHE_GB"
)

func cacheDir() (string, error) {
	if dir := os.Getenv(cacheVariable); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "brink"), err
}

func cacheCap() (int64, error) {
	text := os.Getenv(capVariable)
	if text == "" {
		return store.DefaultMaxBytes, nil
	}
	gigabytes, err := strconv.ParseFloat(text, 64)
	if err != nil || !(gigabytes >= 0 && gigabytes <= 1e6) {
		return 0, fmt.Errorf("%s is %q; it must be a number of gigabytes, such as 0.5 or 20", capVariable, text)
	}
	return max(int64(gigabytes*1e9), 1), nil
}

// storeFlags say how a study uses the run store.
type storeFlags struct{ noCache, retryFailed bool }

func (f *storeFlags) register(flags *pflag.FlagSet) {
	flags.BoolVar(&f.noCache, "no-cache", false, "neither reuse stored runs nor save new ones")
	flags.BoolVar(&f.retryFailed, "retry-failed", false, "make stored runs that crashed or timed out again")
}

// outputsFolder is where, in the store's folder, the outputs of simulators are remembered.
const outputsFolder = "outputs"

func (f *storeFlags) outputsDir() string {
	if dir, err := cacheDir(); err == nil && !f.noCache {
		return filepath.Join(dir, outputsFolder)
	}
	return ""
}

// open returns nil if runs are not to be stored, or cannot be: a study is worth
// making even then.
func (f *storeFlags) open(cmd *cobra.Command, d model.Description) (*store.Store, error) {
	if f.noCache || d.Version == "" {
		return nil, nil
	}
	maxBytes, err := cacheCap()
	if err != nil {
		return nil, err
	}
	var runs *store.Store
	dir, err := cacheDir()
	if err == nil {
		runs, err = store.Open(dir, d, store.Options{MaxBytes: maxBytes})
	}
	if err != nil && d.External {
		cmd.PrintErrf("brink: runs will not be saved (%v); set %s to a folder for them\n", err, cacheVariable)
	}
	return runs, nil
}

// closeStore says what the store did. That goes to standard error and not into the
// result, which is the same whether or not runs were reused.
func closeStore(cmd *cobra.Command, runs *store.Store, r *runner.Runner) {
	if runs == nil {
		return
	}
	use, closeErr := r.StoreUse(), runs.Close()
	if !r.Describe().External {
		return // nothing of value is at stake
	}
	if use.Changed {
		cmd.PrintErrln("brink: a stored run no longer comes out the same, so none was reused; list the files that the model imports in depends")
	}
	if use.Reused > 0 {
		cmd.PrintErrf("brink: reused %s\n", words.Count(use.Reused, "stored run"))
	}
	if use.ReusedFailures > 0 {
		cmd.PrintErrf("brink: %d of them had failed; --retry-failed makes those again\n", use.ReusedFailures)
	}
	if errors.Is(use.SaveError, store.ErrFull) {
		cmd.PrintErrf("brink: the series of some runs did not fit in the store, so a repeat would make those runs again; %s raises its cap\n", capVariable)
	} else if err := errors.Join(use.SaveError, closeErr); err != nil {
		cmd.PrintErrf("brink: some runs could not be saved (%v); free some space, or set %s to another folder\n", err, cacheVariable)
	}
}
