package main

import (
	"fmt"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
)

// repeatCommand is the command line that makes the given run again.
func repeatCommand(name string, d model.Description, setup model.Setup, run model.Record) string {
	args := []string{"brink", "simulate", name}
	for _, p := range d.Parameters {
		if value := run.Parameters[p.Name]; value != p.Value {
			args = append(args, "--set", fmt.Sprintf("%s=%v", p.Name, value))
		}
	}
	return words.Shell(append(args, "--steps", fmt.Sprint(setup.Steps), "--burn-in", fmt.Sprint(setup.BurnIn), "--seeds", "1", "--seed", fmt.Sprint(run.Seed))...)
}
