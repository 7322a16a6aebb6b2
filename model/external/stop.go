package external

import (
	"bytes"
	"context"
	"errors"
	"io"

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

// readUntilStop reads the table so far each time that it has doubled, and returns
// errStopMet with it once that is enough. It looks at fixed sizes, so the result
// does not depend on timing.
func (c *command) readUntilStop(source io.Reader, req model.Request) (seriesList, error) {
	var text bytes.Buffer
	for size := 4 << 10; ; size *= 2 {
		if _, err := io.CopyN(&text, source, int64(size-text.Len())); err != nil {
			return c.readTable(&text, req)
		}
		wholeLines := text.Bytes()[:bytes.LastIndexByte(text.Bytes(), '\n')+1]
		series, err := c.readTable(bytes.NewReader(wholeLines), req)
		if errors.Is(err, table.ErrTooLarge) {
			return nil, err
		}
		if len(series) == 0 || c.takesSteps && len(series[0].values) == req.Steps {
			continue // it has not begun, or is about to end anyway
		}
		if c.printsStart.Load() {
			for i := range series {
				series[i].values = series[i].values[1:]
			}
		}
		if run, err := (reply{Series: series}).run(req); err == nil {
			if _, met := firstStop(req, run.Series); met {
				return series, errStopMet
			}
		}
	}
}
