// Package result writes what an analysis found: result.json and tidy CSV tables.
package result

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
)

// Format is the version of result.json. It rises when a key is removed or
// changes its meaning, and not when one is added.
const Format = 1

// Header opens every result with what is needed to reproduce it.
type Header struct {
	Format   int      `json:"format"`
	Brink    string   `json:"brink"`    // the program's version
	Analysis string   `json:"analysis"` // the command's name
	Command  []string `json:"command"`  // the arguments as typed
	Model    Model    `json:"model"`
	Settings Settings `json:"settings"`
	Answer   []string `json:"answer"` // the result in words
	Notes    []string `json:"notes"`  // what limits the answer
	// Lost describes the runs that did not end well, by outcome.
	Lost []runner.Loss `json:"lost"`
	// Files gives the SHA-256 of each other file that belongs to the result.
	Files map[string]string `json:"files"`
}

// Model identifies the model that was run.
type Model struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
}

// Settings are those that every analysis shares, with defaults filled in.
type Settings struct {
	Parameters map[string]float64 `json:"parameters"`
	model.Setup
}

// nullIfNotFinite stands in for NaN and infinity, which JSON cannot spell.
var nullIfNotFinite = json.WithMarshalers(json.MarshalToFunc(func(enc *jsontext.Encoder, x float64) error {
	if !stats.Finite(x) {
		return enc.WriteToken(jsontext.Null)
	}
	return enc.WriteToken(jsontext.Float(x))
}))

// JSON encodes v for people and scripts: indented, with map keys sorted, and with
// null for a number that is unknown or unbounded.
func JSON(v any) ([]byte, error) {
	text, err := json.Marshal(v, nullIfNotFinite, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.WithIndent(" "))
	return append(text, '\n'), err
}

// encode gives one JSON object with the keys of h and then those of body.
func encode(h Header, body any) ([]byte, error) {
	keys, err := JSON(body)
	if err != nil {
		return nil, err
	}
	h.Format = Format
	return JSON(struct {
		Header
		Body jsontext.Value `json:",embed"`
	}{h, keys})
}
