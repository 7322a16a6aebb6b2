package explore

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/behaviour"
	"github.com/brink/brink/model"
	"github.com/brink/brink/regime"
	"github.com/brink/brink/space"
	"github.com/brink/brink/table"
)

// HalfOfEach, as the burn-in of a sweep, discards the first half of each run.
const HalfOfEach = -1

// Sweep groups and explains runs that were made elsewhere. The burn-in counts
// rows. It also returns a description of the model as far as the table shows it.
func Sweep(name string, sweep *table.Sweep, burnIn int) (*Result, model.Description, error) {
	if len(sweep.Runs) == 0 || len(sweep.Outputs) == 0 {
		return nil, model.Description{}, errors.New("the sweep has no runs or no outputs")
	}
	d := describeSweep(name, sweep)
	res := &Result{Settings: Settings{Method: Data}, Setup: d.Setup(), SearchRuns: len(sweep.Runs)}
	if res.Setup.BurnIn = burnIn; burnIn == HalfOfEach {
		res.Setup.BurnIn = d.Steps / 2
	}
	if err := d.Check(res.Setup); err != nil {
		return nil, d, err
	}
	var sp space.Space
	if len(sweep.Parameters) > 0 {
		var err error
		if sp, err = space.NewBox(d, res.Setup.Values, space.Choice{}); err != nil {
			return nil, d, err
		}
	}
	res.Axes = sp.Axes
	if err := checkRoom(d, res.Setup, len(res.Axes), len(sweep.Runs)); err != nil {
		return nil, d, err
	}

	// Where most runs end together, one that ends sooner failed or was stopped.
	// Where they do not, ending is just what this model does.
	short := 0
	for _, run := range sweep.Runs {
		short += int(indicator(run.Short))
	}
	res.Runs = make([]regime.Observation, 0, len(sweep.Runs))
	for _, run := range sweep.Runs {
		res.Runs = append(res.Runs, observeRows(d, sweep.Outputs, run, burnIn, run.Short && 2*short < len(sweep.Runs)))
		res.Coordinates = append(res.Coordinates, sp.Coordinates(run.Values))
	}
	for _, r := range regime.Find(d, res.Setup, res.Runs).Label(res.Runs, nil) {
		res.Regimes = append(res.Regimes, Regime{Regime: r, Sketches: sketchesOf(sweep.Runs[r.Example].Series, sketchedOutputs)})
	}
	res.explain()
	return res, d, nil
}

// describeSweep centres each parameter on its median.
func describeSweep(name string, sweep *table.Sweep) model.Description {
	d := model.Description{Name: name}
	for j, parameter := range sweep.Parameters {
		values := make([]float64, len(sweep.Runs))
		for i, run := range sweep.Runs {
			values[i] = run.Values[j]
		}
		slices.Sort(values)
		span := model.Between(values[0], values[len(values)-1])
		d.Parameters = append(d.Parameters, model.Parameter{Name: parameter, Value: stat.Quantile(0.5, stat.Empirical, values, nil), Search: span, Fixed: !span.Bounded()})
	}
	for _, output := range sweep.Outputs {
		d.Outputs = append(d.Outputs, model.Output{Name: output})
	}
	for _, run := range sweep.Runs {
		d.Steps = max(d.Steps, len(run.Series[0]))
	}
	return d
}

func observeRows(d model.Description, outputs []string, run table.Run, burnIn int, cutShort bool) regime.Observation {
	rows := len(run.Series[0])
	if burnIn == HalfOfEach {
		burnIn = rows / 2
	}
	ended := model.Run{Outcome: model.OK, Steps: rows}
	var profiles []behaviour.Profile
	if cutShort {
		ended.Outcome, ended.Detail = model.EndedEarly, fmt.Sprintf("the run from line %d has only %d rows", run.Line, rows)
	}
	for k := 0; k < len(outputs) && ended.Outcome == model.OK && rows > burnIn; k++ {
		kept := slices.DeleteFunc(slices.Clone(run.Series[k][burnIn:]), math.IsNaN)
		if len(kept) == 0 || math.IsInf(floats.Norm(kept, 1), 0) {
			ended = model.Run{Outcome: model.NotFinite, Steps: rows, Detail: fmt.Sprintf("%s is missing or infinite in the run from line %d", outputs[k], run.Line)}
			profiles = nil
			break
		}
		p := behaviour.Of(kept)
		profiles, ended.Mean, ended.SD = append(profiles, p), append(ended.Mean, p.Mean), append(ended.SD, p.SD)
	}
	return regime.Profiled(d, model.Request{Values: run.Values, Seed: run.Seed, Outputs: outputs}, ended, profiles)
}
