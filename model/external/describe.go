package external

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/brink/brink/model"
)

// Limits on a simulator, far above real use.
const (
	MaxParameters = 1000
	maxOutputs    = 10_000
)

// describe completes the description from the worker's greeting and, if need be, a run.
func (m *Model) describe(ctx context.Context) error {
	d := &m.description
	*d = m.spec.Description
	d.External, d.TimeLimit = true, m.spec.TimeLimit.Seconds()
	if w, ok := m.simulator.(*workers); ok {
		g, err := w.greeting(ctx)
		if err != nil {
			return err
		}
		m.sources.noteLogs()
		if err := adopt(d, g.Description); err != nil {
			return err
		}
	}
	if err := checkParameters(*d); err != nil {
		return err
	}
	d.Version = m.sources.digest(&m.spec, *d)

	c, isCommand := m.simulator.(*command)
	if isCommand {
		if err := c.checkReached(d); err != nil {
			return err
		}
	}
	ownLength := isCommand && !c.takesSteps && d.Steps == 0
	d.Steps = cmp.Or(d.Steps, defaultSteps)
	if len(d.Outputs) == 0 {
		for _, name := range m.spec.Columns {
			if name != "" && !isTimeColumn(name) {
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

// checkReached refuses a parameter that would vary but has no placeholder, since every
// analysis would find that it has no effect.
func (c *command) checkReached(d *model.Description) error {
	for _, p := range d.Parameters {
		switch {
		case c.used[p.Name]:
		case !p.Fixed:
			return fmt.Errorf("parameter %q never reaches the simulator; put {%[1]s} in the command or a template, or give it fixed = true", p.Name)
		case p.Name != d.TimeStep:
			d.Notes = append(d.Notes, fmt.Sprintf("%s never reaches the simulator, since neither the command nor a template holds {%[1]s}.", p.Name))
		}
	}
	return nil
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
	if err := checkNames("output", d.OutputNames(), maxOutputs); err != nil {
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
