// Package result writes what an analysis found: result.json and tidy CSV tables.
package result

import (
	"bytes"
	"errors"
	"io"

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

var readable = json.JoinOptions(nullIfNotFinite, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.WithIndent(" "))

// JSON encodes v for people and scripts: indented, with map keys sorted, and with
// null for a number that is unknown or unbounded.
func JSON(v any) ([]byte, error) {
	text, err := json.Marshal(v, readable)
	return append(text, '\n'), err
}

// encode writes one JSON object with the keys of h and then those of body, which is
// never held as text, since that can be many times its size.
func encode(w io.Writer, h Header, body any) error {
	h.Format = Format
	opening, err := json.Marshal(h, readable)
	if err != nil {
		return err
	}
	if err := json.MarshalWrite(&joiner{w, bytes.TrimSuffix(opening, []byte("\n}"))}, body, readable); err != nil {
		return err
	}
	_, err = io.WriteString(w, "\n")
	return err
}

// joiner puts an unclosed object in place of the brace that opens the next.
type joiner struct {
	io.Writer
	opening []byte // nil once written
}

func (j *joiner) Write(p []byte) (int, error) {
	if j.opening == nil {
		return j.Writer.Write(p)
	}
	keys, ok := bytes.CutPrefix(p, []byte("{"))
	if !ok {
		return 0, errors.New("the body of a result must be an object")
	}
	if string(keys) != "}" {
		j.opening = append(j.opening, ',')
	}
	_, err := j.Writer.Write(append(j.opening, keys...))
	j.opening = nil
	return len(p), err
}
