package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/brink/brink/explore"
	"github.com/brink/brink/report"
	"github.com/brink/brink/table"
)

// explore groups the runs in a table. Parameters names its parameter columns, if the user did.
func (f *dataFlags) explore(cmd *cobra.Command, path string, flags *analysisFlags, parameters []string) error {
	if err := onlyWith(cmd, false, "a model, not a table of runs",
		"method", "budget", "batch", "set", "range", "within", "steps", "seeds", "launcher", "workers"); err != nil {
		return err
	}
	burnIn := explore.HalfOfEach
	if cmd.Flags().Changed("burn-in") {
		if burnIn = flags.setup.burnIn; burnIn < 0 {
			return fmt.Errorf("--burn-in is %d; it must be at least 0", burnIn)
		}
	}
	folder, err := flags.output.folder(cmd, path)
	if err != nil {
		return err
	}
	t, err := f.read(path, flags.encoding)
	if err != nil {
		return err
	}
	sweep, err := t.Sweep(table.SweepOptions{Run: f.run, Time: f.time, Parameters: parameters, Outputs: trimmed(flags.setup.outputs)})
	if err != nil {
		return err
	}
	res, d, err := explore.Sweep(filepath.Base(path), sweep, burnIn)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	page := report.Exploration(d, res)
	page.Notes = append(page.Notes, sweep.Notes...)
	if burnIn == explore.HalfOfEach && d.Steps > 1 {
		page.Notes = append(page.Notes, "The first half of each run is taken as burn-in; --burn-in sets a number of rows instead. Periods are in rows.")
	}
	return flags.output.publish(cmd, folder, d, findings{res, page, res.Setup})
}
