package model

import (
	"cmp"
	"math"
	"slices"
)

// Request asks for one run. Chained requests, each starting from the state that
// the last one kept, give ramps and feedback control.
type Request struct {
	Values []float64 // one per parameter, in the description's order
	Seed   uint64    // of the noise
	// Structure seeds what stays fixed during a run, such as a graph, so that
	// runs with different noise can share one system. Zero means Seed.
	Structure uint64

	Steps   int
	BurnIn  int      // the first part of Steps, left out of the statistics
	Outputs []string // the series wanted
	Vectors []string // the vector outputs wanted
	// VectorEvery is the number of steps between reports of Vectors: they come
	// after steps VectorEvery, 2·VectorEvery and so on. Zero means every step.
	VectorEvery int

	Start []byte  // a State kept by an earlier run; nil for the model's own start
	Lift  *Coarse // build a starting state that has these coarse values, out of Start if given
	Stop  []Stop  // end the run, with outcome OK, after the first step that meets one

	KeepState  bool // return the final state
	KeepSeries bool // the caller needs the series, not just their statistics
}

// StructureSeed is the seed for what stays fixed during the run.
func (r Request) StructureSeed() uint64 { return cmp.Or(r.Structure, r.Seed) }

// Hash mixes the values and the seed into a number that is the same on every machine.
func (r Request) Hash() uint64 {
	mix := func(x uint64) uint64 {
		x = (x ^ x>>32) * 0x9e3779b97f4a7c15
		return x ^ x>>29
	}
	hash := mix(r.Seed + 1)
	for _, v := range r.Values {
		hash = mix(hash + math.Float64bits(v))
	}
	return mix(hash)
}

// Coarse is a partial description of a state, by the names in Description.Lifts.
type Coarse struct {
	Outputs map[string]float64   `json:"outputs,omitempty"`
	Vectors map[string][]float64 `json:"vectors,omitempty"`
}

// Stop is a threshold on one of the request's Outputs.
type Stop struct {
	Output string  `json:"output"`
	Level  float64 `json:"level"`
	Below  bool    `json:"below,omitzero"` // stop at or below Level, rather than at or above
}

// Met reports whether the output's value y has reached the threshold.
func (s Stop) Met(y float64) bool {
	if s.Below {
		return y <= s.Level
	}
	return y >= s.Level
}

// Outcome is how a run ended: OK, or the cause. Models may name their own.
type Outcome string

// The outcomes that mean the same in every model.
const (
	OK         Outcome = "ok"
	Collapse   Outcome = "collapse"        // the modelled system ended
	NoSolution Outcome = "no solution"     // the model has no answer at these values
	NotFinite  Outcome = "not finite"      // an output was NaN or infinite
	EndedEarly Outcome = "ended early"     // it gave too few steps, for no stated reason
	BeyondData Outcome = "beyond the data" // a learnt model cannot say what comes next
	Crash      Outcome = "crash"
	Timeout    Outcome = "timeout"
)

// Failed reports whether the simulator itself crashed or ran out of time.
func (o Outcome) Failed() bool { return o == Crash || o == Timeout }

// EndsSystem reports whether the modelled system came to an end, as in a collapse
// or an outcome that the model names, rather than its simulation going wrong.
func (o Outcome) EndsSystem() bool {
	switch o {
	case OK, NoSolution, NotFinite, EndedEarly, BeyondData, Crash, Timeout:
		return false
	}
	return true
}

// Run is what a request gave.
type Run struct {
	Outcome Outcome
	Detail  string // the cause in words, when the outcome is not OK
	Steps   int    // steps completed; fewer than asked after a stop or a collapse

	Failure *Failure // what an external simulator left behind, if it failed

	// Series holds Steps values, burn-in included, for each of the request's
	// Outputs. A model always fills it; the runner drops it unless KeepSeries.
	Series  [][]float64
	Vectors [][][]float64 // by the request's Vectors, then report, then component
	State   []byte        // the final state, if KeepState

	// Mean and SD summarise each series after the burn-in. The runner fills
	// them, and leaves them nil unless the outcome is OK and the run outlasted
	// the burn-in.
	Mean, SD []float64
}

// Failed reports whether the simulator broke, as opposed to giving an answer such
// as a collapse. Another try may then end differently.
func (r Run) Failed() bool { return r.Outcome.Failed() }

// Bytes is roughly the memory that the run holds.
func (r Run) Bytes() int {
	bytes := 256 + len(r.State) + 16*len(r.Mean)
	for _, series := range r.Series {
		bytes += 8 * len(series)
	}
	for _, reports := range r.Vectors {
		for _, v := range reports {
			bytes += 8 * len(v)
		}
	}
	return bytes
}

// Failure is the evidence from a run of an external simulator that went wrong.
type Failure struct {
	Command []string `json:"command"`
	// ExitCode is -1 if the process was ended by a signal or is still running.
	ExitCode int    `json:"exit_code"`
	Stderr   string `json:"stderr,omitempty"` // the end of its standard error
	Replay   string `json:"replay,omitempty"` // a shell command that repeats the run
	// TimeLimit is the limit, in seconds, that a Timeout ran into.
	TimeLimit float64 `json:"time_limit,omitzero"`
}

// Record is a run as results show it.
type Record struct {
	Parameters map[string]float64 `json:"parameters"`
	Seed       uint64             `json:"seed"`
	Outcome    Outcome            `json:"outcome"`
	Detail     string             `json:"detail,omitempty"`
	Failure    *Failure           `json:"failure,omitempty"`
	Steps      int                `json:"steps"`
	Mean       map[string]float64 `json:"mean"`
	SD         map[string]float64 `json:"sd"`
	// Regime is the first rule that the run matches, or its outcome if it did
	// not end well. Analyses that find regimes themselves fill in the rest.
	Regime string `json:"regime,omitempty"`
}

// Record describes the run that req gave.
func (d Description) Record(req Request, run Run) Record {
	rec := Record{
		Parameters: d.Named(req.Values),
		Seed:       req.Seed,
		Outcome:    run.Outcome,
		Detail:     run.Detail,
		Failure:    run.Failure,
		Steps:      run.Steps,
		Mean:       byName(req.Outputs, run.Mean),
		SD:         byName(req.Outputs, run.SD),
	}
	if run.Outcome != OK {
		rec.Regime = string(run.Outcome)
	} else if i := slices.IndexFunc(d.Rules, func(r Rule) bool { return r.Matches(rec) }); i >= 0 {
		rec.Regime = d.Rules[i].Name
	}
	return rec
}

// RecordSize is about the memory, in 8-byte words, that it takes to ask for a run and
// to keep its [Record].
func (d Description) RecordSize(s Setup) int {
	return 200 + 8*(len(d.Parameters)+3*len(s.Outputs))
}
