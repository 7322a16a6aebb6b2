package external

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brink/brink/internal/proc"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
)

const maxTemplateBytes = 16 << 20

// command makes each run by starting a program in a scratch folder.
type command struct {
	spec       *Spec
	args       []template
	files      map[string]template // by name in the scratch folder
	links      []string            // entries of the study's folder that appear in the scratch folder
	takesSteps bool
	used       map[string]bool // placeholders
	supervisor proc.Supervisor

	printsStart          atomic.Bool // a table has begun with the starting state
	sampleMu             sync.Mutex
	sampled, sampleWhole bool // see canStopEarly
}

func newCommand(spec *Spec, s *sources) (*command, error) {
	c := &command{spec: spec, files: map[string]template{}, args: []template{{s.args[0]}}, used: map[string]bool{}}
	parse := func(text string) (template, error) {
		t, err := parseTemplate(text, spec.Description.ParameterNames())
		for i := 1; i < len(t); i += 2 {
			c.used[t[i]] = true
		}
		return t, err
	}
	for _, arg := range s.args[1:] {
		t, err := parse(arg)
		if err != nil {
			return nil, err
		}
		c.args = append(c.args, t)
	}
	written := []string{spec.OutputFile}
	for name, path := range spec.Templates {
		text, err := os.ReadFile(s.absolute(path)) // findSources has checked its size
		if err == nil {
			c.files[name], err = parse(string(text))
		}
		if err != nil {
			return nil, fmt.Errorf("template %s: %w", path, err)
		}
		written = append(written, name)
	}
	for _, name := range written {
		if name != "" && !filepath.IsLocal(name) {
			return nil, fmt.Errorf("%q is outside the scratch folder; give a relative name, so that runs do not share the file", name)
		}
	}
	c.takesSteps = c.used["steps"]
	c.chooseLinks(s.depends, written)
	return c, nil
}

func (c *command) close() { c.supervisor.Close() }

func (c *command) attempt(ctx context.Context, d model.Description, req model.Request) (reply, error) {
	if early, err := c.canStopEarly(ctx, d, req); err != nil {
		return reply{}, err
	} else if !early {
		req.Stop = nil // they are applied to the whole table later
	}
	scratch, err := os.MkdirTemp("", "brink-run-")
	if err != nil {
		return reply{}, fmt.Errorf("making a scratch folder: %w; set TMPDIR to a folder with room", err)
	}
	if c.spec.Trace == nil {
		defer os.RemoveAll(scratch)
	}
	values := c.placeholders(d, narrowSeeds(req), scratch)
	if err := c.furnish(scratch, values); err != nil {
		return reply{}, fmt.Errorf("filling the scratch folder: %w", err)
	}
	args := make([]string, len(c.args))
	for i, arg := range c.args {
		args[i] = arg.fill(values)
	}
	if c.spec.Trace != nil {
		fmt.Fprintf(c.spec.Trace, "Command: %s\nScratch folder, which is kept: %s\n", words.Shell(args...), scratch)
	}
	limit := outputLimit(req, max(len(d.Outputs), len(c.spec.Columns)))
	r, err := c.execute(ctx, args, scratch, limit, req)
	if err != nil {
		return reply{}, err
	}
	// The folder's name is random, and results must not be.
	anonymous := strings.NewReplacer(scratch, ".")
	for i, arg := range args {
		args[i] = anonymous.Replace(arg)
	}
	r.Detail, r.Failure.Stderr = anonymous.Replace(r.Detail), anonymous.Replace(r.Failure.Stderr)
	return r, nil
}

func (c *command) placeholders(d model.Description, req model.Request, scratch string) map[string]string {
	values := map[string]string{
		"seed":           strconv.FormatUint(req.Seed, 10),
		"structure_seed": strconv.FormatUint(req.StructureSeed(), 10),
		"steps":          strconv.Itoa(req.Steps),
		"study":          c.spec.Dir,
		"scratch":        scratch,
	}
	for i, p := range d.Parameters {
		values[p.Name] = formatValue(p, req.Values[i])
	}
	return values
}

// execute runs the program and reads its table.
func (c *command) execute(ctx context.Context, args []string, scratch string, limit int, req model.Request) (reply, error) {
	var r reply
	var log, printed proc.Tail
	var unreadable, flood error
	logTo := traced(&log, c.spec.Trace)
	p, err := c.supervisor.Start(proc.Command{Args: args, Dir: scratch, Stderr: logTo, Stdout: func(stdout io.Reader) error {
		if c.spec.OutputFile != "" {
			_, _ = io.Copy(logTo, stdout)
			return nil
		}
		// The table is read as it comes, so a flood takes no memory.
		limited := &io.LimitedReader{R: io.TeeReader(stdout, &printed), N: int64(limit)}
		if r.Series, unreadable = c.readTable(limited, req); errors.Is(unreadable, errStopMet) {
			return errStopMet
		}
		if _, _ = io.Copy(io.Discard, limited); limited.N == 0 {
			flood = floodError{limit}
		}
		return flood
	}})
	if err != nil {
		return reply{}, cannotStart(args, err)
	}
	stopped := c.wait(ctx, p, scratch, limit)
	if ctx.Err() != nil {
		return reply{}, ctx.Err()
	}
	code, ending := p.Ending()
	failure := &model.Failure{Command: args, ExitCode: code, Stderr: log.Take()}
	if errors.Is(unreadable, errStopMet) {
		return reply{Series: r.Series, Failure: failure}, nil
	}
	meant, expected := c.spec.ExitCodes[code]
	if stopped = cmp.Or(stopped, flood); stopped != nil {
		failure.ExitCode = -1
		return reply{Outcome: outcomeOf(stopped), Detail: stopped.Error(), Failure: failure}, nil
	}
	if code != 0 && !expected {
		failure.Stderr = cmp.Or(failure.Stderr, printed.Take()) // some programs complain on standard output
		return reply{Outcome: model.Crash, Detail: withLastLine(ending, failure.Stderr), Failure: failure}, nil
	}
	if c.spec.OutputFile != "" {
		r.Series, unreadable = c.readOutputFile(scratch, limit, req)
	}
	switch r.Failure = failure; {
	case expected && meant != model.OK:
		r.Outcome, r.Detail = meant, withLastLine(ending, failure.Stderr)
	case unreadable != nil:
		r.Outcome, r.Detail = model.Crash, withLastLine(unreadable.Error(), failure.Stderr)
	}
	return r, nil
}

// wait returns when the program has ended, with the reason if it had to be killed.
func (c *command) wait(ctx context.Context, p *proc.Process, scratch string, limit int) error {
	ctx, cancel := c.spec.limited(ctx)
	defer cancel()
	watch := time.NewTicker(100 * time.Millisecond)
	defer watch.Stop()
	if c.spec.OutputFile == "" {
		watch.Stop()
	}
	var reason error
	for reason == nil {
		select {
		case <-p.Done():
			return nil
		case <-ctx.Done():
			reason = context.Cause(ctx)
		case <-watch.C:
			if info, err := os.Stat(filepath.Join(scratch, c.spec.OutputFile)); err == nil && info.Size() > int64(limit) {
				reason = floodError{limit}
			}
		}
	}
	p.Kill()
	<-p.Done()
	return reason
}
