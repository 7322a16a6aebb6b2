package external

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/brink/brink/internal/proc"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
)

// finish judges what the simulator gave.
func (m *Model) finish(req model.Request, r reply) model.Run {
	r.Detail = shorten(proc.Printable(r.Detail))
	r.Outcome = model.Outcome(shorten(proc.Printable(string(r.Outcome))))
	run, err := r.run(req)
	if err == nil && !run.Outcome.Failed() {
		err = m.fit(req, &run)
	}
	if err != nil {
		run = model.Run{Outcome: model.Crash, Detail: withLastLine(err.Error(), r.Failure.Stderr), Series: make([][]float64, len(req.Outputs))}
	}
	if run.Outcome.Failed() || run.Outcome == model.EndedEarly {
		run.Failure = r.Failure
		run.Failure.Replay = m.replayCommand(req)
	}
	if run.Outcome == model.Timeout {
		run.Failure.TimeLimit = m.description.TimeLimit
	}
	return run
}

// run picks out what req asked for.
func (r reply) run(req model.Request) (model.Run, error) {
	run := model.Run{Outcome: cmp.Or(r.Outcome, model.OK), Detail: r.Detail, Steps: r.Steps, State: r.State}
	if run.Outcome != model.OK && len(r.Series) == 0 {
		run.Steps = 0
		run.Series = make([][]float64, len(req.Outputs))
		return run, nil
	}
	byName := make(map[string][]float64, len(r.Series))
	for _, c := range r.Series {
		byName[c.name] = c.values
		if len(req.Outputs) == 0 {
			run.Steps = len(c.values)
		}
	}
	for k, name := range req.Outputs {
		values, ok := byName[name]
		switch {
		case !ok:
			return run, fmt.Errorf("it gave no output %q; it gave %s", name, cmp.Or(shorten(words.List(r.Series.names())), "none"))
		case k > 0 && len(values) != run.Steps:
			return run, fmt.Errorf("it gave %d values of %q but %d of %q", run.Steps, req.Outputs[0], len(values), name)
		}
		run.Series, run.Steps = append(run.Series, values), len(values)
	}
	for _, name := range req.Vectors {
		reports := make([][]float64, len(r.Vectors[name]))
		for i, v := range r.Vectors[name] {
			reports[i] = v
		}
		run.Vectors = append(run.Vectors, reports)
	}
	return run, nil
}

func (s seriesList) names() []string {
	names := make([]string, len(s))
	for i, c := range s {
		names[i] = c.name
	}
	return names
}

// fit applies the stopping rules, which a simulator is free to ignore, and checks
// that the run has the length and the parts that were asked for.
func (m *Model) fit(req model.Request, run *model.Run) error {
	given := run.Steps
	if given > req.Steps {
		return fmt.Errorf("it gave %d values of each output for %s; brink needs one for each step", given, words.Count(req.Steps, "step"))
	}
	stop, stopped := firstStop(req, run.Series)
	switch {
	case stopped && stop < given && req.KeepState:
		return errors.New("it ran past a stopping rule, so the state that it saved is not the one asked for")
	case stopped:
		run.Outcome, run.Detail, run.Steps = model.OK, "", stop
		for k := range run.Series {
			run.Series[k] = run.Series[k][:stop]
		}
	case given < req.Steps && run.Outcome == model.OK:
		if given == 0 && m.spec.EarlyEnd == "" {
			return errors.New("it gave no values")
		}
		m.endEarly(req, run)
	}
	if run.Outcome != model.OK {
		return nil
	}
	if req.KeepState && run.State == nil {
		return errors.New("it was asked to keep its state, and its reply has none")
	}
	reports := run.Steps / max(req.VectorEvery, 1)
	for v, name := range req.Vectors {
		if n := len(run.Vectors[v]); n < reports || n > max(given/max(req.VectorEvery, 1), reports) {
			return fmt.Errorf("it gave %d reports of the vector %q in place of %d", n, name, reports)
		}
		run.Vectors[v] = run.Vectors[v][:reports]
	}
	return nil
}

// firstStop is the number of steps up to the first that meets a stopping rule.
func firstStop(req model.Request, series [][]float64) (steps int, found bool) {
	for _, stop := range req.Stop {
		t := slices.IndexFunc(series[slices.Index(req.Outputs, stop.Output)], stop.Met)
		if t >= 0 && (!found || t+1 < steps) {
			steps, found = t+1, true
		}
	}
	return steps, found
}

func (m *Model) endEarly(req model.Request, run *model.Run) {
	if m.spec.EarlyEnd == Hold && run.Steps > 0 && len(req.Vectors) == 0 {
		for k, series := range run.Series {
			run.Series[k] = append(series, slices.Repeat(series[run.Steps-1:], req.Steps-run.Steps)...)
		}
		run.Steps = req.Steps
		return
	}
	run.Outcome, run.Detail = m.spec.EarlyEnd, fmt.Sprintf("it ended after %d of %d steps", run.Steps, req.Steps)
	switch run.Outcome {
	case Hold:
		run.Outcome = model.EndedEarly
	case "":
		run.Outcome = model.EndedEarly
		run.Detail += `; brink needs one value per step, and if the model stops by design, set early_end = "collapse" or "hold" under [model]`
	}
}
