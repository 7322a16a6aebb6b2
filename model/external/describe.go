package external

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/brink/brink/model"
)

// Limits on a simulator, far above real use.
const (
	MaxParameters = 1000
	MaxOutputs    = 10_000
)

// shortRun is the number of steps that is enough to learn the outputs' names.
const shortRun = 10

// describe completes the description from the worker's greeting and, if need be, a run.
func (m *Model) describe(ctx context.Context) error {
	d := &m.description
	*d = m.spec.Description
	d.External = true
	if w, ok := m.simulator.(*workers); ok {
		g, err := w.greeting(ctx)
		if err != nil {
			return err
		}
		if err := adopt(d, g.Description); err != nil {
			return err
		}
	}
	if err := checkParameters(*d); err != nil {
		return err
	}
	d.Version = m.sources.digest(&m.spec, *d)

	c, isCommand := m.simulator.(*command)
	ownLength := isCommand && !c.takesSteps && d.Steps == 0
	d.Steps = cmp.Or(d.Steps, DefaultSteps)
	if len(d.Outputs) == 0 {
		for _, name := range m.spec.Columns {
			if name != "" && !IsTimeColumn(name) {
				d.Outputs = append(d.Outputs, model.Output{Name: name})
			}
		}
	}
	if len(d.Outputs) == 0 || ownLength {
		found, err := m.find(ctx, !isCommand || c.takesSteps)
		if err != nil {
			return err
		}
		if len(d.Outputs) == 0 {
			d.Outputs = found.Outputs
		}
		if ownLength {
			d.Steps = found.Steps
		}
	}
	if d.BurnIn < 0 {
		d.BurnIn = d.Steps / 5
	}
	return checkOutputs(*d)
}

// adopt fills what the user left open in d from what a worker says of its model.
func adopt(d *model.Description, own model.Description) error {
	d.Version, d.Vectors, d.Restarts, d.Lifts = own.Version, own.Vectors, own.Restarts, own.Lifts
	d.Deterministic = d.Deterministic || own.Deterministic
	d.Summary, d.TimeStep = cmp.Or(d.Summary, own.Summary), cmp.Or(d.TimeStep, own.TimeStep)
	if d.Steps == 0 && own.Steps > 0 {
		if d.Steps = own.Steps; d.BurnIn < 0 {
			d.BurnIn = own.BurnIn
		}
	}
	if len(d.Exits) == 0 {
		d.Exits = own.Exits
	}
	if len(d.Rules) == 0 {
		d.Rules = own.Rules
	}
	if len(own.Parameters) > 0 {
		listed := d.Parameters
		d.Parameters = slices.Clone(own.Parameters)
		if slices.ContainsFunc(listed, func(p model.Parameter) bool { return !p.Fixed }) {
			for i := range d.Parameters {
				d.Parameters[i].Fixed = true // the user has chosen what varies
			}
		}
		for _, p := range listed {
			i, err := own.ParameterIndex(p.Name)
			if err != nil {
				return fmt.Errorf("the worker has an %w", err)
			}
			d.Parameters[i] = refine(own.Parameters[i], p)
		}
	}
	for _, o := range d.Outputs {
		if _, err := own.OutputIndex(o.Name); err != nil && len(own.Outputs) > 0 {
			return fmt.Errorf("the worker has an %w", err)
		}
	}
	listed := d.OutputNames()
	d.Outputs = slices.Clone(d.Outputs)
	for _, o := range own.Outputs {
		if !slices.Contains(listed, o.Name) {
			o.Secondary = o.Secondary || len(listed) > 0
			d.Outputs = append(d.Outputs, o)
		}
	}
	return nil
}

// refine lays the user's choices over the worker's own account of a parameter.
func refine(own, p model.Parameter) model.Parameter {
	p.Type = own.Type
	p.Meaning, p.Scale, p.Unit = cmp.Or(p.Meaning, own.Meaning), cmp.Or(p.Scale, own.Scale), cmp.Or(p.Unit, own.Unit)
	p.Search = cmp.Or(p.Search, own.Search)
	valid, chosen := own.Valid(), p.Valid()
	if chosen.Min > valid.Min {
		valid.Min, valid.OpenMin = chosen.Min, false
	}
	if chosen.Max < valid.Max {
		valid.Max, valid.OpenMax = chosen.Max, false
	}
	p.Range = valid
	return p
}

func checkParameters(d model.Description) error {
	if err := checkNames("parameter", d.ParameterNames(), MaxParameters); err != nil {
		return err
	}
	for _, p := range d.Parameters {
		if err := p.Check(p.Value); err != nil {
			return err
		}
	}
	if _, err := d.ParameterIndex(d.TimeStep); err != nil && d.TimeStep != "" {
		return fmt.Errorf("time_step names an %w", err)
	}
	return nil
}

func checkOutputs(d model.Description) error {
	if err := checkNames("output", d.OutputNames(), MaxOutputs); err != nil {
		return err
	}
	for _, exit := range d.Exits {
		if _, err := d.OutputIndex(exit.Output); err != nil {
			return fmt.Errorf("an exit reads an %w", err)
		}
	}
	for _, rule := range d.Rules {
		for _, c := range rule.When {
			if _, err := d.OutputIndex(c.Output); err != nil {
				return fmt.Errorf("regime %q reads an %w", rule.Name, err)
			}
		}
	}
	return nil
}

func checkNames(kind string, names []string, most int) error {
	if len(names) > most {
		return fmt.Errorf("the model has %d %ss, and the limit is %d", len(names), kind, most)
	}
	seen := map[string]bool{}
	for _, name := range names {
		if name == "" || seen[name] {
			return fmt.Errorf("every %s needs a name of its own, and %q is empty or used twice", kind, name)
		}
		seen[name] = true
	}
	return nil
}

// findings are what a run shows of a simulator.
type findings struct {
	Outputs []model.Output `json:"outputs"`
	Steps   int            `json:"steps"`

	forget sync.Once
}

// find makes a run to see what the simulator gives, unless that is remembered.
func (m *Model) find(ctx context.Context, takesSteps bool) (*findings, error) {
	found := &findings{}
	if m.spec.CacheDir != "" {
		text, err := os.ReadFile(m.findingsFile())
		if err == nil && json.Unmarshal(text, found) == nil && len(found.Outputs) > 0 && found.Steps > 0 {
			m.remembered = found
			return found, nil
		}
	}
	reqs := trials(m.description)
	if takesSteps {
		reqs = slices.Insert(reqs, 0, reqs[0])
		reqs[0].Steps = min(reqs[0].Steps, shortRun)
	}
	for i := range reqs {
		reqs[i].Outputs, reqs[i].BurnIn = nil, 0 // which asks for everything
		if !takesSteps {
			reqs[i].Steps = model.MaxSamples / 1000
		}
	}
	r, ok, err := m.firstAccepted(ctx, reqs, func(_ model.Request, r reply) bool {
		return len(r.Series) > 0 && len(r.Series[0].values) > 0 && (takesSteps || cmp.Or(r.Outcome, model.OK) == model.OK)
	})
	if err != nil {
		return nil, err
	}
	if !ok {
		r.Failure.Replay = m.replayCommand(reqs[0])
		if r.Outcome == "" || broke(r.Outcome) {
			return nil, m.failsEveryTime(cmp.Or(r.Outcome, model.Crash), cmp.Or(r.Detail, "it gave no values"), r.Failure)
		}
		return nil, errors.New("no trial run got far enough to show the model's outputs; list them under [outputs], and the steps under [settings]")
	}
	found = &findings{Steps: len(r.Series[0].values)}
	for i, c := range r.Series {
		found.Outputs = append(found.Outputs, model.Output{Name: c.name, Secondary: i == 0 && len(r.Series) > 1 && isCounter(c.values)})
	}
	if text, err := json.Marshal(found); err == nil && m.spec.CacheDir != "" && os.MkdirAll(m.spec.CacheDir, 0o777) == nil {
		_ = os.WriteFile(m.findingsFile(), text, 0o666) // if it is lost or cut short, the run is made again
	}
	return found, nil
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
	if !same && m.spec.Command != nil {
		m.remembered.forget.Do(func() { os.Remove(m.findingsFile()) })
	}
}
