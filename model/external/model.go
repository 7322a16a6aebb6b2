package external

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"github.com/brink/brink/model"
)

// simulator is a way of making runs: by a command or on workers.
type simulator interface {
	// attempt makes one run. Its reply always has a Failure, which holds the
	// evidence in case the run turns out to be unusable.
	attempt(ctx context.Context, d model.Description, req model.Request) (reply, error)
	close()
}

// Model is a simulator on this machine. Close it after use.
type Model struct {
	spec        Spec
	description model.Description
	simulator   simulator
	sources     *sources
	remembered  *findings // what a run found about the outputs, if the cache holds it

	verdictsMu sync.Mutex
	verdicts   map[int]error // of checkEverWorks, by the length of a run
}

// Open readies a simulator. It waits for one worker, and makes a short run if nobody
// has listed the outputs.
func Open(ctx context.Context, spec Spec) (*Model, error) {
	if (len(spec.Command) == 0) == (len(spec.Worker) == 0) {
		return nil, errors.New("a simulator needs either a command or a worker")
	}
	var err error
	if spec.Dir, err = filepath.Abs(spec.Dir); err != nil {
		return nil, err
	}
	spec.TimeLimit = cmp.Or(spec.TimeLimit, defaultTimeLimit)
	spec.StartLimit = cmp.Or(spec.StartLimit, defaultStartLimit)
	m := &Model{spec: spec, verdicts: map[int]error{}}
	if m.sources, err = findSources(&m.spec); err != nil {
		return nil, err
	}
	if len(spec.Command) > 0 {
		if m.simulator, err = newCommand(&m.spec, m.sources); err != nil {
			return nil, err
		}
	} else {
		m.simulator = newWorkers(&m.spec, m.sources.args)
	}
	if err := m.describe(ctx); err != nil {
		m.simulator.close()
		return nil, err
	}
	return m, nil
}

// Describe implements [model.Model].
func (m *Model) Describe() model.Description { return m.description }

// Close ends the workers. No run may be under way.
func (m *Model) Close() error {
	m.simulator.close()
	return nil
}

// Run implements [model.Model]. It tries a run that crashes once more, and
// returns an error if the simulator turns out to fail every time.
func (m *Model) Run(ctx context.Context, req model.Request) (model.Run, error) {
	if err := m.description.CheckRequest(req); err != nil {
		return model.Run{}, err
	}
	started := time.Now()
	run, err := m.runOnce(ctx, req)
	if m.spec.Trace != nil {
		return run, err
	}
	if err == nil && run.Outcome == model.Crash {
		run, err = m.runOnce(ctx, req)
	}
	if err == nil && run.Failure != nil {
		err = m.checkEverWorks(ctx, req)
	}
	if err == nil {
		err = m.sources.checkUnchanged(started)
	}
	return run, err
}

func (m *Model) runOnce(ctx context.Context, req model.Request) (model.Run, error) {
	r, err := m.simulator.attempt(ctx, m.description, req)
	if err != nil {
		return model.Run{}, err
	}
	m.forgetIfStale(r)
	return m.finish(req, r), nil
}
