package regime

import (
	"iter"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/brink/brink/behaviour"
	"github.com/brink/brink/model"
)

// Observation is what is kept of a run to place it in a regime. It holds all of a
// [model.Record], in a fraction of the memory, and is written as one.
type Observation struct {
	Values  []float64 // one per parameter
	Seed    uint64
	Outcome model.Outcome
	Detail  string
	Failure *model.Failure
	Steps   int
	// Regime is at first that of a rule or of the outcome, or "".
	Regime   string
	Mean, SD []float64           // by output of the request
	Profiles []behaviour.Profile // by output of the setup; nil if the run has no statistics

	parameters []model.Parameter
	outputs    []string
}

// Observe describes a run that was made with KeepSeries.
func Observe(d model.Description, setup model.Setup, req model.Request, run model.Run) Observation {
	if slices.Equal(req.Outputs, setup.Outputs) {
		req.Outputs = setup.Outputs // one list for all runs
	}
	return Profiled(d, req, run, behaviour.OfRun(req, run, len(setup.Outputs)))
}

// Profiled is the observation of a run whose series have been described already.
func Profiled(d model.Description, req model.Request, run model.Run, profiles []behaviour.Profile) Observation {
	o := Observation{
		Values: req.Values, Seed: req.Seed, Outcome: run.Outcome, Detail: run.Detail, Failure: run.Failure, Steps: run.Steps,
		Mean: run.Mean, SD: run.SD, Profiles: profiles, parameters: d.Parameters, outputs: req.Outputs,
	}
	if run.Outcome != model.OK || len(d.Rules) > 0 {
		o.Regime = d.Record(req, run).Regime
	}
	return o
}

// Size is about the memory, in 8-byte words, of one observation.
func Size(d model.Description, setup model.Setup) int {
	const fixed, perOutput = 40, 20
	return fixed + len(d.Parameters)*9/8 + perOutput*len(d.Request(setup, nil, 0).Outputs)
}

// Record is the run as results show it.
func (o *Observation) Record() model.Record {
	rec := model.Description{Parameters: o.parameters}.Record(
		model.Request{Values: o.Values, Seed: o.Seed, Outputs: o.outputs},
		model.Run{Outcome: o.Outcome, Detail: o.Detail, Failure: o.Failure, Steps: o.Steps, Mean: o.Mean, SD: o.SD})
	rec.Regime = o.Regime
	return rec
}

// Records gives the record of each run in turn.
func Records(runs []Observation) iter.Seq[model.Record] {
	return func(yield func(model.Record) bool) {
		for i := 0; i < len(runs) && yield(runs[i].Record()); i++ {
		}
	}
}

// MarshalJSONTo writes the record, with the encoder's options.
func (o *Observation) MarshalJSONTo(enc *jsontext.Encoder) error {
	return json.MarshalEncode(enc, o.Record())
}

// MarshalJSON does the same for the standard library's encoder.
func (o *Observation) MarshalJSON() ([]byte, error) {
	return json.Marshal(o.Record(), json.Deterministic(true))
}
