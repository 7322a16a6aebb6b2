// Package model is the vocabulary that simulators and analyses share.
//
// A [Model] takes parameter values and a seed and gives named series or a named
// [Outcome]. Analyses know nothing else about it, except the optional abilities
// that its [Description] declares or that it offers as small extra interfaces.
package model

import (
	"context"
	"slices"

	"github.com/brink/brink/internal/suggest"
)

// Model is a simulator.
type Model interface {
	// Describe returns the same description every time. Callers do not modify it.
	Describe() Description

	// Run simulates once. It is safe for concurrent use, gives the same run for
	// the same request, and returns ctx.Err() soon after ctx ends. A run that
	// collapses or crashes is a Run with that outcome; an error means that the
	// whole study cannot go on.
	Run(ctx context.Context, req Request) (Run, error)
}

// Description says what a model takes, what it gives and what it can do.
type Description struct {
	Name    string `json:"name"`
	Summary string `json:"summary,omitempty"`
	// Version changes whenever the same request could give a different run.
	Version string `json:"version,omitempty"`

	// Notes are sentences that belong beside every result, such as what was
	// ignored in the model's file.
	Notes []string `json:"notes,omitempty"`

	Parameters []Parameter `json:"parameters"`
	Outputs    []Output    `json:"outputs"`           // one number per step
	Vectors    []Output    `json:"vectors,omitempty"` // a list per step, such as a histogram
	Rules      []Rule      `json:"rules,omitempty"`   // names for regimes; the first match wins
	// Exits are the thresholds past which the model counts as having tipped.
	Exits []Stop `json:"exits,omitempty"`

	// Steps and BurnIn are the usual run length and the part of it to discard.
	Steps  int `json:"steps"`
	BurnIn int `json:"burn_in"`
	// Seeds, if not zero, is the number of runs at each point that the model's
	// owner has chosen.
	Seeds int `json:"seeds,omitzero"`
	// TimeStep names the parameter that holds the length of a step in the
	// model's unit of time. Without one, a step is one unit.
	TimeStep string `json:"time_step,omitempty"`

	// Structure names what Request.Structure seeds, such as "graph", if anything.
	Structure string `json:"structure,omitempty"`

	// External marks a model whose runs are costly or depend on things outside
	// brink. Its runs are stored, and the store is verified against it.
	External bool `json:"external,omitzero"`
	// TimeLimit, if not zero, is the seconds after which a run is a Timeout.
	TimeLimit float64 `json:"time_limit,omitzero"`

	Deterministic bool     `json:"deterministic,omitzero"` // the seed has no effect
	Restarts      bool     `json:"restarts,omitzero"`      // honours Request.Start and KeepState
	Lifts         []string `json:"lifts,omitempty"`        // outputs and vectors that Request.Lift may set
}

// Output is a quantity that a model reports at each step.
type Output struct {
	Name    string `json:"name"`
	Meaning string `json:"meaning,omitempty"`
	// Secondary outputs are analysed only when asked for by name.
	Secondary bool `json:"secondary,omitzero"`
	// Over is the interval that a vector's components cover in equal cells, if any.
	Over Range `json:"over,omitzero"`
}

// ParameterNames lists the parameters in the order that values are given.
func (d Description) ParameterNames() []string {
	names := make([]string, len(d.Parameters))
	for i, p := range d.Parameters {
		names[i] = p.Name
	}
	return names
}

// OutputNames lists every output.
func (d Description) OutputNames() []string { return outputNames(d.Outputs) }

func outputNames(outputs []Output) []string {
	names := make([]string, len(outputs))
	for i, o := range outputs {
		names[i] = o.Name
	}
	return names
}

// ParameterIndex finds a parameter by name. Its error suggests the nearest name.
func (d Description) ParameterIndex(name string) (int, error) {
	return index("parameter", name, d.ParameterNames())
}

// OutputIndex finds an output by name. Its error suggests the nearest name.
func (d Description) OutputIndex(name string) (int, error) {
	return index("output", name, d.OutputNames())
}

func index(kind, name string, known []string) (int, error) {
	if i := slices.Index(known, name); i >= 0 {
		return i, nil
	}
	return 0, suggest.Unknown(kind, name, known)
}

// finder looks up one name after another. Each search starts where the last ended,
// so names that come in the list's order cost one pass in all.
type finder struct {
	names []string
	last  int
}

// find returns the place of name, or -1.
func (f *finder) find(name string) int {
	i := slices.Index(f.names[f.last:], name)
	if i >= 0 {
		i += f.last
	} else {
		i = slices.Index(f.names[:f.last], name)
	}
	f.last = max(i, 0)
	return i
}

// Named pairs each of values with its parameter's name.
func (d Description) Named(values []float64) map[string]float64 {
	return byName(d.ParameterNames(), values)
}

func byName(names []string, values []float64) map[string]float64 {
	named := make(map[string]float64, len(values))
	for i, v := range values {
		named[names[i]] = v
	}
	return named
}

// StepLength is the length of one step at values, in the model's unit of time.
func (d Description) StepLength(values []float64) float64 {
	if i := slices.Index(d.ParameterNames(), d.TimeStep); i >= 0 {
		return values[i]
	}
	return 1
}
