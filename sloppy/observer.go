package sloppy

import (
	"context"
	"math"
	"slices"

	"github.com/brink/brink/behaviour"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
)

// nudge is the relative change of the parameters that stands in for a new seed
// in a deterministic model. It reshuffles chaos and leaves smooth responses be.
const nudge = 1e-9

// stoppedEarly is the cause for a run that ended well but within its burn-in.
const stoppedEarly = "stopped within the burn-in"

// reading is what is kept of a run.
type reading struct {
	profiles []behaviour.Profile // nil if the run gave no statistics
	ending   model.Run           // without its series
}

// cause is why the run gave no statistics.
func (r reading) cause() string {
	if r.ending.Outcome == model.OK {
		return stoppedEarly
	}
	return string(r.ending.Outcome)
}

// observer describes the behaviour of runs near one point.
type observer struct {
	runner *runner.Runner
	setup  model.Setup
	space  space.Space
	runs   int
}

func (o *observer) request(values []float64, replicate int) model.Request {
	d := o.runner.Describe()
	if d.Deterministic && replicate > 0 {
		values = slices.Clone(values)
		for _, a := range o.space.Axes {
			if v := values[a.Index]; !a.Discrete && v != a.Max && v != a.Min {
				values[a.Index] = max(a.Min, min(a.Max, v*(1-nudge*float64(replicate))))
			}
		}
	}
	req := d.Request(o.setup, values, replicate)
	req.KeepSeries = true
	return req
}

func (o *observer) read(ctx context.Context, reqs []model.Request) ([]reading, error) {
	o.runs += len(reqs)
	return runner.Map(ctx, o.runner, reqs, func(i int, run model.Run) reading { return o.reading(reqs[i], run) })
}

func (o *observer) reading(req model.Request, run model.Run) reading {
	return reading{o.profiles(req, run), model.Run{Outcome: run.Outcome, Detail: run.Detail, Steps: run.Steps}}
}

// profiles describes a run. Where a cycle is cut off at the two ends depends on
// its phase, which would pass for an effect of the parameters. So one period is
// left out, shared between the ends in a way that differs from seed to seed.
func (o *observer) profiles(req model.Request, run model.Run) []behaviour.Profile {
	const fewestCycles = 5
	profiles := behaviour.OfRun(req, run, len(o.setup.Outputs))
	for k, p := range profiles {
		if period := int(math.Round(p.Period)); period > 0 && fewestCycles*period <= p.Steps {
			start := req.BurnIn + int(float64(period)*float64(req.Seed)/(model.MaxSeed+1))
			profiles[k] = behaviour.Of(run.Series[k][start : start+p.Steps-period])
		}
	}
	return profiles
}
