package surrogate

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/brink/brink/table"
)

// Format is the version of a learnt model's file.
const Format = 1

// MaxFileBytes is far above the size of any learnt model.
const MaxFileBytes = 32 << 20

// Encode returns the model's file, which is JSON.
func (m *Model) Encode() []byte {
	saved := *m
	saved.Format = Format
	text, _ := json.Marshal(saved, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // fitted numbers are finite
	return append(text, '\n')
}

// Load reads a learnt model's file.
func Load(path string) (*Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	m, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// refuseNull keeps a missing number from being read as 0.
var refuseNull = json.WithUnmarshalers(json.UnmarshalFromFunc(func(dec *jsontext.Decoder, _ *float64) error {
	if dec.PeekKind() == 'n' {
		return errors.New("a number is null")
	}
	return errors.ErrUnsupported // which asks for the usual reading
}))

// Read reads and checks a learnt model.
func Read(r io.Reader) (*Model, error) {
	decoded, err := table.Decode(r, "")
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(decoded, MaxFileBytes+1))
	if err != nil {
		return nil, err
	}
	const again = `"brink learn" and "brink tip" write one as model.json`
	if len(text) > MaxFileBytes || !bytes.Contains(text, []byte(`"brink_learnt_model"`)) {
		return nil, errors.New("this is not a learnt model; " + again)
	}
	m := new(Model)
	err = json.Unmarshal(text, m, refuseNull)
	if m.Format > Format {
		return nil, fmt.Errorf("the learnt model has format %d and this brink reads format %d; use a newer brink, or learn it again", m.Format, Format)
	}
	if err == nil {
		err = m.check()
	}
	if err != nil {
		return nil, fmt.Errorf("the learnt model is damaged (%w); %s", err, again)
	}
	return m, nil
}

func (m *Model) check() error {
	switch {
	case m.Format < 1 || (m.SDE == nil) == (m.Reduced == nil):
		return errors.New("it needs a format and exactly one set of equations")
	case len(m.Outputs) == 0 || !(m.Step > 0):
		return errors.New("it needs outputs and a positive step")
	case m.Parameter != "" && !(m.Range().Bounded() && m.Range().Contains(m.Value)):
		return errors.New("the parameter's value is not within its range")
	}
	for _, exit := range m.Exits {
		if !slices.Contains(m.Outputs, exit.Output) {
			return fmt.Errorf("an exit reads %q, which is no output", exit.Output)
		}
	}
	if m.Reduced != nil {
		return m.Reduced.check(len(m.Start), len(m.Outputs))
	}
	if len(m.Start) != 1 || len(m.Outputs) != 1 || !m.SDE.State.Bounded() {
		return errors.New("an SDE has one output, one starting value and a range of states")
	}
	for _, f := range []Function{m.SDE.Drift, m.SDE.LogVariance} {
		if slices.ContainsFunc(f.Powers, func(n int) bool { return n < 0 || n > math.MaxInt16 }) || f.size() != len(f.Weights) {
			return errors.New("a function has the wrong number of weights")
		}
		if err := f.Network.Check(2); err != nil {
			return err
		}
	}
	return nil
}
