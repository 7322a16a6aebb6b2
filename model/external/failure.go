package external

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
)

type timeoutError struct{ limit time.Duration }

func (e timeoutError) Error() string {
	return fmt.Sprintf("it was stopped after %v; time_limit under [settings] allows more", e.limit)
}

// limited ends with a timeoutError as its cause when a run has had its time.
func (s *Spec) limited(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, s.TimeLimit, timeoutError{s.TimeLimit})
}

func outcomeOf(err error) model.Outcome {
	if _, ok := errors.AsType[timeoutError](err); ok {
		return model.Timeout
	}
	return model.Crash
}

func cannotStart(args []string, err error) error {
	if errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("the program %q is not on the PATH; install it, or give its path, each argument being a string of its own", args[0])
	}
	return fmt.Errorf("cannot start %s: %w; it must be an executable file, and a script needs its interpreter before it", words.Shell(args[0]), err)
}

// withLastLine adds the end of a simulator's messages, which usually names the fault.
func withLastLine(detail, stderr string) string {
	last := strings.TrimSpace(stderr[strings.LastIndexByte(stderr, '\n')+1:])
	if last == "" {
		return detail
	}
	return detail + ": " + shorten(last)
}

func shorten(text string) string {
	const most = 400
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

const shownLines = 20 // of a simulator's messages, in an error

// explain makes an error of a failure, with the simulator's own message.
func explain(what, detail string, f *model.Failure) error {
	text := fmt.Sprintf("%s: %s\nCommand: %s", what, detail, words.Shell(f.Command...))
	if f.Stderr != "" {
		lines := strings.Split(f.Stderr, "\n")
		text += "\nIts last messages:\n    " + strings.Join(lines[max(0, len(lines)-shownLines):], "\n    ")
	}
	if f.Replay != "" {
		text += "\nTo repeat the run: " + f.Replay
	}
	return errors.New(text)
}

// trials are the runs that decide whether a model ever works: two seeds at its
// own values, and a point towards either end of its ranges. They are always the
// same, so the verdict does not depend on which run happened to fail first.
func trials(d model.Description, steps int) []model.Request {
	var reqs []model.Request
	for n, share := range []float64{0, 0, 0.1, 0.9} {
		setup := d.Setup()
		setup.Steps, setup.BurnIn = steps, 0
		for i, p := range d.Parameters {
			if share > 0 && !p.Fixed && p.Search.Bounded() {
				setup.Values[i] = p.Search.Min + share*(p.Search.Max-p.Search.Min)
				if p.Discrete() {
					setup.Values[i] = math.Round(setup.Values[i])
				}
			}
		}
		reqs = append(reqs, d.Request(setup, setup.Values, n))
	}
	return reqs
}

// firstAccepted tries the first request, then the others together, and returns
// the earliest reply that accept takes. Failing that, it returns the first reply.
func (m *Model) firstAccepted(ctx context.Context, reqs []model.Request, accept func(model.Request, reply) bool) (first reply, ok bool, err error) {
	replies := make([]reply, len(reqs))
	if replies[0], err = m.simulator.attempt(ctx, m.description, reqs[0]); err != nil || accept(reqs[0], replies[0]) {
		return replies[0], err == nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	for i := 1; i < len(reqs); i++ {
		group.Go(func() (err error) {
			replies[i], err = m.simulator.attempt(ctx, m.description, reqs[i])
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return reply{}, false, err
	}
	for i := 1; i < len(reqs); i++ {
		if accept(reqs[i], replies[i]) {
			return replies[i], true, nil
		}
	}
	return replies[0], false, nil
}

// checkEverWorks returns an error if every trial, as long as the run that failed,
// breaks, or if all end early at one and the same step.
func (m *Model) checkEverWorks(ctx context.Context, failed model.Request) error {
	steps := failed.Steps
	if len(failed.Stop) > 0 {
		steps = min(steps, m.description.Steps) // it was only a cut-off
	}
	m.verdictsMu.Lock()
	defer m.verdictsMu.Unlock()
	if verdict, judged := m.verdicts[steps]; judged {
		return verdict
	}
	reqs := trials(m.description, steps)
	shortLength := 0
	first, works, err := m.firstAccepted(ctx, reqs, func(req model.Request, r reply) bool {
		run := m.finish(req, r)
		if run.Outcome == model.EndedEarly {
			shortLength = cmp.Or(shortLength, run.Steps)
			return run.Steps != shortLength
		}
		return !run.Outcome.Failed()
	})
	if err != nil {
		return err
	}
	if m.verdicts[steps] = nil; !works {
		run := m.finish(reqs[0], first)
		m.verdicts[steps] = m.failsEveryTime(ctx, reqs[0], run.Outcome, run.Detail, run.Failure)
	}
	return m.verdicts[steps]
}

// failsEveryTime words the verdict on the first of the trials, with a mend where
// the cause is a usual one.
func (m *Model) failsEveryTime(ctx context.Context, req model.Request, outcome model.Outcome, detail string, f *model.Failure) error {
	err := explain(fmt.Sprintf("the simulator fails every time (%s)", outcome), detail, f)
	said := strings.ToLower(detail + f.Stderr)
	if m.spec.Command != nil && (strings.Contains(said, "no such file") || strings.Contains(said, "no module named")) {
		return fmt.Errorf("%w\nEach run starts in an empty folder. List the files that it reads there in depends, under [model]", err)
	}
	if m.spec.Worker != nil && outcome == model.Crash {
		if names := m.wantedAsIntegers(ctx, req); names != nil {
			return fmt.Errorf("%w\nIt runs when given %s without a decimal point. Add type = \"integer\" to each parameter that must be whole", err, words.List(names))
		}
	}
	return err
}

// wantedAsIntegers names the reals whose values are whole, if a worker that
// rejects 200.0 makes the run when they are sent as 200.
func (m *Model) wantedAsIntegers(ctx context.Context, req model.Request) (names []string) {
	d := m.description
	d.Parameters = slices.Clone(d.Parameters)
	for i, p := range d.Parameters {
		if !p.Discrete() && req.Values[i] == math.Round(req.Values[i]) {
			d.Parameters[i].Type, names = model.Integer, append(names, p.Name)
		}
	}
	if names != nil {
		if r, err := m.simulator.attempt(ctx, d, req); err == nil && !m.finish(req, r).Outcome.Failed() {
			return names
		}
	}
	return nil
}
