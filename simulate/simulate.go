// Package simulate runs a model at one point and summarises its series.
package simulate

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/internal/memory"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
)

// maxVectorReports is enough to show the detail of a run that ends early.
const maxVectorReports = 2000

// Result holds the runs at one point.
type Result struct {
	Runs    []model.Record `json:"runs"`
	Summary []Summary      `json:"summary"` // one for each output, over the runs that ended well

	Setup  model.Setup   `json:"-"` // with defaults filled in
	Series [][][]float64 `json:"-"` // by run, then output, then step; shorter after a collapse
	// Vectors holds the first run's vector outputs, by vector, then report, then
	// component. Reports are VectorEvery steps apart.
	Vectors     [][][]float64 `json:"-"`
	VectorEvery int           `json:"-"`
}

// Summary describes one output after the burn-in.
type Summary struct {
	Output string  `json:"output"`
	Runs   int     `json:"runs"`
	Mean   float64 `json:"mean"`   // over time and seeds
	Spread float64 `json:"spread"` // standard deviation of the time mean over seeds; NaN for one run
	SD     float64 `json:"sd"`     // standard deviation over time, averaged over seeds
}

// Run makes one run for each seed of the setup, or one run if it leaves that open.
func Run(ctx context.Context, r *runner.Runner, setup model.Setup) (*Result, error) {
	d := r.Describe()
	setup.Seeds = cmp.Or(setup.Seeds, 1)
	if err := d.Check(setup); err != nil {
		return nil, err
	}
	if err := memory.Check(setup.Seeds*(setup.Steps*len(setup.Outputs)+d.RecordSize(setup)), "these runs", "seeds, steps or outputs"); err != nil {
		return nil, err
	}
	reqs := make([]model.Request, setup.Seeds)
	for s := range reqs {
		reqs[s] = d.Request(setup, setup.Values, s)
		reqs[s].KeepSeries = true
	}
	for _, v := range d.Vectors {
		reqs[0].Vectors, reqs[0].VectorEvery = append(reqs[0].Vectors, v.Name), (setup.Steps-1)/maxVectorReports+1
	}
	runs, err := r.All(ctx, reqs)
	if err != nil {
		return nil, err
	}
	res := &Result{Setup: setup, Vectors: runs[0].Vectors, VectorEvery: reqs[0].VectorEvery}
	if d.External && len(d.Vectors) > 0 && runs[0].Outcome == model.EndedEarly {
		// A run that ends early can be held at its last outputs, but not at its last vectors.
		reqs[0].Vectors, reqs[0].VectorEvery = nil, 0
		if runs[0], err = r.Run(ctx, reqs[0]); err != nil {
			return nil, err
		}
	}
	for s, run := range runs {
		res.Runs = append(res.Runs, d.Record(reqs[s], run))
		res.Series = append(res.Series, run.Series[:min(len(run.Series), len(setup.Outputs))])
	}
	for _, output := range setup.Outputs {
		res.Summary = append(res.Summary, Summarise(res.Runs, output))
	}
	return res, nil
}

// Summarise describes an output over those of the runs that have statistics.
func Summarise(runs []model.Record, output string) Summary {
	var means, sds []float64
	for _, run := range runs {
		if mean, ok := run.Mean[output]; ok {
			means, sds = append(means, mean), append(sds, run.SD[output])
		}
	}
	s := Summary{Output: output, Runs: len(means), Mean: stat.Mean(means, nil), SD: stat.Mean(sds, nil), Spread: math.NaN()}
	if s.Runs > 1 {
		s.Spread = stat.StdDev(means, nil)
	}
	return s
}
