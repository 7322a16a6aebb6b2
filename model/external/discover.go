package external

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
)

const (
	shortRun = 10 // steps, which are enough to learn the outputs' names
	// longestOwnLength is the most steps read from a program that chooses its own
	// number, unless more are asked for.
	longestOwnLength = 1_000_000
)

// findings are what a run shows of a simulator.
type findings struct {
	Outputs []model.Output `json:"outputs"`
	Steps   int            `json:"steps"`

	forget sync.Once
}

// find makes a run to see what the simulator gives, unless that is remembered.
func (m *Model) find(ctx context.Context, takesSteps bool) (*findings, error) {
	found := &findings{}
	remember := m.spec.CacheDir != "" && m.spec.Command != nil // a live worker is quick to ask
	if remember {
		text, err := os.ReadFile(m.findingsFile())
		if err == nil && json.Unmarshal(text, found) == nil && len(found.Outputs) > 0 && found.Steps > 0 {
			m.remembered = found
			return found, nil
		}
	}
	found, err := m.observe(ctx, takesSteps)
	if err != nil {
		return nil, err
	}
	if text, err := json.Marshal(found); err == nil && remember && os.MkdirAll(m.spec.CacheDir, 0o777) == nil {
		_ = os.WriteFile(m.findingsFile(), text, 0o666) // if it is lost or cut short, the run is made again
	}
	return found, nil
}

func (m *Model) observe(ctx context.Context, takesSteps bool) (*findings, error) {
	reqs := trials(m.description, longestOwnLength)
	if takesSteps {
		reqs = trials(m.description, m.description.Steps)
		reqs = slices.Insert(reqs, 0, reqs[0])
		reqs[0].Steps = min(reqs[0].Steps, shortRun)
	}
	for i := range reqs {
		reqs[i].Outputs = nil // which asks for everything
	}
	trace := m.spec.Trace
	m.spec.Trace = nil // these are not the runs that the caller wants to watch
	r, ok, err := m.firstAccepted(ctx, reqs, func(_ model.Request, r reply) bool {
		return len(r.Series) > 0 && len(r.Series[0].values) > 0 && (takesSteps || cmp.Or(r.Outcome, model.OK) == model.OK)
	})
	if m.spec.Trace = trace; err == nil && !ok && trace != nil {
		_, err = m.simulator.attempt(ctx, m.description, reqs[0]) // unless there will be no other
	}
	if err != nil {
		return nil, err
	}
	if !ok {
		if m.spec.Replay != nil && trace == nil {
			r.Failure.Replay = words.Shell(m.spec.Replay...)
		}
		if r.Outcome == "" || r.Outcome.Failed() {
			return nil, m.failsEveryTime(ctx, reqs[0], cmp.Or(r.Outcome, model.Crash), cmp.Or(r.Detail, "it gave no values"), r.Failure)
		}
		return nil, errors.New("no trial run got far enough to show the model's outputs; list them under [outputs], and the steps under [settings]")
	}
	return &findings{Outputs: sortOutputs(m.description, r.Series), Steps: len(r.Series[0].values)}, nil
}

// sortOutputs makes secondary the columns that only label a row. Analysed, a
// parameter's own column would make it look stiff, and the seed's would be noise.
func sortOutputs(d model.Description, series seriesList) []model.Output {
	settings := append(d.ParameterNames(), "seed", "structure_seed", "random_seed", "rng")
	outputs, mains := make([]model.Output, len(series)), 0
	for i, c := range series {
		isSetting := slices.ContainsFunc(settings, func(name string) bool { return strings.EqualFold(name, c.name) }) &&
			!slices.ContainsFunc(c.values, func(x float64) bool { return x != c.values[0] })
		isLabel := isSetting || isTimeColumn(c.name) || mains == 0 && isCounter(c.values)
		if outputs[i] = (model.Output{Name: c.name, Secondary: isLabel}); !isLabel {
			mains++
		}
	}
	if mains == 0 {
		outputs[len(outputs)-1].Secondary = false
	}
	return outputs
}

// isCounter reports whether the values just number the rows.
func isCounter(values []float64) bool {
	for t, x := range values {
		if x != values[0]+float64(t) {
			return false
		}
	}
	return len(values) > 2 && (values[0] == 0 || values[0] == 1)
}

func (m *Model) findingsFile() string {
	return filepath.Join(m.spec.CacheDir, m.description.Version+".outputs.json")
}

// forgetIfStale drops remembered outputs when a run shows others, as it may after
// a change to a file that the simulator imports.
func (m *Model) forgetIfStale(r reply) {
	if m.remembered == nil || len(r.Series) == 0 {
		return
	}
	same := slices.EqualFunc(r.Series, m.remembered.Outputs, func(c column, o model.Output) bool { return c.name == o.Name })
	if !same {
		m.remembered.forget.Do(func() { os.Remove(m.findingsFile()) })
	}
}
