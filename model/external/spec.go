// Package external runs simulators that are programs of their own, in any
// language: once per run as a command, or as long-lived workers that speak one
// JSON line per request and reply, here or through a cluster's launcher.
//
// [Open] turns a [Spec] into a model, [Serve] makes a worker of any model, and
// [Launch] spreads runs over a cluster.
package external

import (
	"io"
	"time"

	"github.com/brink/brink/model"
)

// Defaults for what a Spec leaves open.
const (
	defaultSteps      = 1000
	defaultTimeLimit  = time.Hour
	defaultStartLimit = 2 * time.Minute
)

// Hold, as a Spec's EarlyEnd, says that the simulator stops in a state that it
// would never leave, so its last values stand for the remaining steps.
const Hold model.Outcome = "hold"

// Spec describes a simulator. Exactly one of Command and Worker is set.
type Spec struct {
	// Description holds what the user has declared. A worker may supply the rest,
	// and outputs that nobody lists are found by a short run. A negative BurnIn
	// means the worker's own, or else a fifth of the steps.
	Description model.Description

	Dir     string   // the folder that relative paths start from
	Command []string // started for each run; see CheckPlaceholders
	Worker  []string // started once for many runs
	Workers int      // how many to start at once; further ones start when runs need them
	// Depends lists files, folders and patterns that the simulator reads. They
	// count towards its version and appear in each run's scratch folder.
	Depends []string

	Templates  map[string]string // files to fill in: their paths, by their names in the scratch folder
	OutputFile string            // where in the scratch folder the table is; empty for standard output
	Columns    []string          // names for the leading columns of a table without a header
	Encoding   string            // of the table, if not UTF-8 or UTF-16
	Decimal    string            // the table's decimal mark, if its numbers do not show it

	EarlyEnd  model.Outcome         // what too few steps mean; empty for [model.EndedEarly]
	ExitCodes map[int]model.Outcome // exit codes of a command that are not crashes

	TimeLimit  time.Duration // for one run
	StartLimit time.Duration // for a worker to send its greeting

	// Replay is the start of the command that repeats a failed run. Flags for its
	// values, seed and length are added.
	Replay []string
	// CacheDir, if set, is a folder for remembering what a short run found, and the
	// starting states of runs that failed.
	CacheDir string
	// Trace, if set, is shown each command and everything that the simulator
	// prints besides its results. Scratch folders are then kept, and a failed run
	// is neither retried nor investigated.
	Trace io.Writer
}
