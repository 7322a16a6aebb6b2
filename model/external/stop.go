package external

import (
	"context"
	"errors"

	"github.com/brink/brink/model"
	"github.com/brink/brink/table"
)

// errStopMet ends a program whose table has met a stopping rule. Its steps are
// then only a cut-off, often far beyond where the run needs to go.
var errStopMet = errors.New("a stopping rule is met")

// canStopEarly reports whether a run may be ended once it meets a stopping rule.
// Only a whole table shows whether the first row is the starting state, so one
// short run is made to see.
func (c *command) canStopEarly(ctx context.Context, d model.Description, req model.Request) (bool, error) {
	if len(req.Stop) == 0 || c.spec.OutputFile != "" {
		return false, nil
	}
	c.sampleMu.Lock()
	defer c.sampleMu.Unlock()
	if !c.sampled && c.takesSteps {
		r, err := c.attempt(ctx, d, trials(d, shortRun)[0])
		if err != nil {
			return false, err
		}
		c.sampled, c.sampleWhole = true, len(r.Series) > 0 && len(r.Series[0].values) == shortRun
	}
	return c.sampleWhole || !c.takesSteps, nil
}

// untilStop returns the series of a table's start if they meet a stopping rule.
func (c *command) untilStop(t *table.Table, req model.Request) seriesList {
	from := 0
	if c.printsStart.Load() {
		from = 1
	}
	series, _ := c.pickSeries(t, req, from) // a fault is reported for the whole table
	if run, err := (reply{Series: series}).run(req); err == nil {
		if _, met := firstStop(req, run.Series); met {
			return series
		}
	}
	return nil
}
