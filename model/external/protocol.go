package external

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/brink/brink/internal/proc"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
)

// protocol is the version of the worker protocol, which docs/workers.md defines.
// It rises when a key is removed or changes its meaning.
const protocol = 1

// greeting is a worker's first line.
type greeting struct {
	Protocol int `json:"protocol"`
	model.Description
	Noisy     bool   `json:"noisy,omitzero"`      // lines that are not replies are to be skipped
	WideSeeds bool   `json:"wide_seeds,omitzero"` // seeds may use 64 bits
	Fatal     string `json:"fatal,omitempty"`     // why it cannot serve
}

// request is a model.Request on the wire.
type request struct {
	ID          int                       `json:"id"`
	Parameters  map[string]jsontext.Value `json:"parameters"`
	Seed        uint64                    `json:"seed"`
	Structure   uint64                    `json:"structure_seed"`
	Steps       int                       `json:"steps"`
	BurnIn      int                       `json:"burn_in"`
	Outputs     []string                  `json:"outputs"`
	Vectors     []string                  `json:"vectors,omitempty"`
	VectorEvery int                       `json:"vector_every,omitzero"`
	Start       []byte                    `json:"start,omitzero"`
	Lift        *model.Coarse             `json:"lift,omitzero"`
	Stop        []model.Stop              `json:"stop,omitempty"`
	KeepState   bool                      `json:"keep_state,omitzero"`
	Packed      bool                      `json:"packed,omitzero"` // the asker reads packed numbers
	Binary      bool                      `json:"binary,omitzero"` // and series that follow the line
}

// reply is a model.Run on the wire.
type reply struct {
	ID      int                  `json:"id"`
	Outcome model.Outcome        `json:"outcome,omitempty"`
	Detail  string               `json:"detail,omitempty"`
	Steps   int                  `json:"steps,omitzero"`
	Series  seriesList           `json:"series,omitzero"`
	Binary  []string             `json:"binary_series,omitempty"` // outputs whose Steps values follow the line
	Vectors map[string][]numbers `json:"vectors,omitempty"`
	State   []byte               `json:"state,omitzero"`
	Failure *model.Failure       `json:"failure,omitzero"`
	Fatal   string               `json:"fatal,omitempty"`
	// Protocol is set only if the line is another process's greeting.
	Protocol int `json:"protocol,omitzero"`

	packed, binary bool // how to write its numbers
}

// wire spells single numbers as in lists, and lets an output be just its name.
var wire = json.JoinOptions(
	json.Deterministic(true),
	jsontext.AllowInvalidUTF8(true),
	json.WithMarshalers(json.MarshalFunc(func(x float64) ([]byte, error) { return appendNumber(nil, x), nil })),
	json.WithUnmarshalers(json.JoinUnmarshalers(
		json.UnmarshalFunc(func(text []byte, x *float64) (err error) {
			*x, err = parseNumber(text)
			return err
		}),
		json.UnmarshalFunc(func(text []byte, o *model.Output) error {
			if text[0] == '"' {
				return json.Unmarshal(text, &o.Name)
			}
			return json.Unmarshal(text, o)
		}),
	)),
)

var packedWire = json.JoinOptions(wire, json.WithMarshalers(json.MarshalFunc(numbers.packed)))

func encode(message any) ([]byte, error) {
	options := wire
	if r, ok := message.(reply); ok && r.packed {
		options = packedWire
	}
	line, err := json.Marshal(message, options)
	return append(line, '\n'), err
}

// bareWords finds strings, to pass over them, and the words that Python's json
// module writes for numbers that JSON lacks.
var bareWords = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)

// mostNumbers limits a line, since a short number takes more room read than written.
const mostNumbers = 30_000_000

func decode[T any](line []byte) (T, error) {
	var first, second T
	if len(line) > mostNumbers && bytes.Count(line, []byte(",")) > mostNumbers {
		return first, fmt.Errorf("it holds more than %d numbers", mostNumbers)
	}
	err := json.Unmarshal(line, &first, wire)
	if err == nil || !bytes.Contains(line, []byte("NaN")) && !bytes.Contains(line, []byte("Infinity")) {
		return first, err
	}
	quoted := bareWords.ReplaceAllFunc(line, func(word []byte) []byte {
		if word[0] == '"' {
			return word
		}
		return strconv.AppendQuote(nil, string(word))
	})
	err = json.Unmarshal(quoted, &second, wire)
	return second, err
}

// excerpt is the start of a line, fit for a message.
func excerpt(line []byte) string {
	const most = 60
	text := strings.Join(strings.Fields(proc.Printable(string(line[:min(len(line), most)]))), " ")
	if len(line) > most {
		text += "…"
	}
	return "`" + text + "`"
}

// newRequest spells integers without a point, reals with one and switches as
// true or false, so that each arrives with the type that the simulator expects.
func newRequest(d model.Description, req model.Request) request {
	values := make(map[string]jsontext.Value, len(d.Parameters))
	for i, p := range d.Parameters {
		text := formatValue(p, req.Values[i])
		switch {
		case p.Type == model.Switch:
			text = strconv.FormatBool(req.Values[i] != 0)
		case p.Type != model.Integer && !strings.ContainsAny(text, ".e"):
			text += ".0"
		}
		values[p.Name] = jsontext.Value(text)
	}
	return request{
		Parameters: values, Seed: req.Seed, Structure: req.StructureSeed(), Steps: req.Steps, BurnIn: req.BurnIn,
		Outputs: req.Outputs, Vectors: req.Vectors, VectorEvery: req.VectorEvery,
		Start: req.Start, Lift: req.Lift, Stop: req.Stop, KeepState: req.KeepState,
	}
}

// formatValue gives the shortest text that reads back as x exactly.
func formatValue(p model.Parameter, x float64) string {
	if p.Discrete() && x != 0 {
		return strconv.FormatFloat(x, 'f', -1, 64) // never with an exponent
	}
	return words.Exact(x)
}

// narrowSeeds folds seeds into the range that every language accepts.
func narrowSeeds(req model.Request) model.Request {
	fold := func(seed uint64) uint64 {
		return (seed + (seed>>31)*0x9e3779b97f4a7c15>>33) & model.MaxSeed
	}
	req.Seed, req.Structure = fold(req.Seed), fold(req.Structure)
	return req
}
