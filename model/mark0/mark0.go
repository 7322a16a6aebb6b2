// Package mark0 is the Mark-0 agent-based economy: firms, one aggregate household
// and a bank (Gualdi, Tarzia, Zamponi and Bouchaud 2015), in the variant that
// Naumann-Woleske, Knicker, Benzaquen and Bouchaud (2021) explore.
//
// The firms are held in single precision and updated by vector kernels; the
// economy as a whole is held in double precision. Random numbers are keyed by
// seed, step and firm, so runs at nearby parameters meet the same noise.
package mark0

import (
	"context"
	"fmt"

	"github.com/brink/brink/internal/memory"
	"github.com/brink/brink/model"
)

// MaxFirms is the largest economy. A run takes 28 bytes for each firm.
const MaxFirms = 10_000_000

// New returns the model.
func New() model.Model { return mark0{describe()} }

type mark0 struct{ description model.Description }

func (m mark0) Describe() model.Description { return m.description }

func (m mark0) Run(ctx context.Context, req model.Request) (model.Run, error) {
	rec, err := model.NewRecorder(m.description, req)
	if err != nil {
		return model.Run{}, err
	}
	p := newParameters(req.Values)
	if err := memory.Check(p.firms*int(quantities)/2, "the economy", "firms"); err != nil {
		return model.Run{}, err
	}
	e := newEconomy(p, req.Seed)
	if req.Start == nil {
		e.found()
	} else if err := e.restore(req.Start); err != nil {
		return model.Run{}, err
	}
	var out [len(outputs)]float64
	for more := true; more; more = rec.Add(out[:]) {
		if err := ctx.Err(); err != nil {
			return model.Run{}, err
		}
		if cause := e.step(&out); cause != carriesOn {
			run := rec.Run()
			run.Outcome, run.Detail = model.Collapse, fmt.Sprintf("%s at step %d", cause, run.Steps+1)
			return run, nil
		}
	}
	run := rec.Run()
	if req.KeepState {
		run.State, err = e.save()
	}
	return run, err
}
