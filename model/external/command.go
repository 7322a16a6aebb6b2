package external

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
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
	supervisor proc.Supervisor
}

func newCommand(spec *Spec, s *sources) (*command, error) {
	c := &command{spec: spec, files: map[string]template{}, args: []template{{s.args[0]}}}
	parse := func(text string) (template, error) {
		t, err := parseTemplate(text, spec.Description.ParameterNames())
		c.takesSteps = c.takesSteps || t.uses("steps")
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
		text, err := readFile(s.absolute(path), maxTemplateBytes)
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
	c.chooseLinks(s.depends, written)
	return c, nil
}

// chooseLinks links each dependency, but never so that a file which the run
// writes would land in the user's own folder.
func (c *command) chooseLinks(depends, written []string) {
	within := func(path, folder string) bool {
		return folder == "." || strings.HasPrefix(filepath.Clean(path)+string(filepath.Separator), folder+string(filepath.Separator))
	}
	for _, name := range slices.Sorted(slices.Values(depends)) {
		name = filepath.Clean(name)
		switch {
		case !filepath.IsLocal(name) || slices.ContainsFunc(c.links, func(link string) bool { return within(name, link) }):
		case name == "." || slices.ContainsFunc(written, func(w string) bool { return w != "" && within(w, name) }):
			entries, _ := os.ReadDir(filepath.Join(c.spec.Dir, name)) // none, if it is the written file itself
			var inside []string
			for _, entry := range entries {
				if !isByproduct(entry.Name()) {
					inside = append(inside, filepath.Join(name, entry.Name()))
				}
			}
			c.chooseLinks(inside, written)
		default:
			c.links = append(c.links, name)
		}
	}
}

func (c *command) close() { c.supervisor.Close() }

func (c *command) attempt(ctx context.Context, d model.Description, req model.Request) (reply, error) {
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

// furnish puts the filled templates and the dependencies in the scratch folder.
func (c *command) furnish(scratch string, values map[string]string) error {
	var errs []error
	place := func(name string) string {
		path := filepath.Join(scratch, name)
		if folder := filepath.Dir(path); folder != scratch {
			errs = append(errs, os.MkdirAll(folder, 0o777))
		}
		return path
	}
	for name, t := range c.files {
		errs = append(errs, os.WriteFile(place(name), []byte(t.fill(values)), 0o666))
	}
	for _, name := range c.links {
		errs = append(errs, link(filepath.Join(c.spec.Dir, name), place(name)))
	}
	if c.spec.OutputFile != "" {
		place(c.spec.OutputFile)
	}
	return errors.Join(errs...)
}

// link falls back on a copy, since Windows lets few users make links.
func link(from, to string) error {
	if os.Symlink(from, to) == nil {
		return nil
	}
	if !isFile(from) {
		return os.CopyFS(to, os.DirFS(from))
	}
	text, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, text, 0o777)
}

// execute runs the program and reads its table.
func (c *command) execute(ctx context.Context, args []string, scratch string, limit int, req model.Request) (reply, error) {
	var log proc.Tail
	var printed []byte
	var fault error // why brink ended the run, or cannot use it
	logTo := traced(&log, c.spec.Trace)
	p, err := c.supervisor.Start(proc.Command{Args: args, Dir: scratch, Stderr: logTo, Stdout: func(stdout io.Reader) error {
		if c.spec.OutputFile != "" {
			_, _ = io.Copy(logTo, stdout)
			return nil
		}
		printed, fault = readAtMost(stdout, limit)
		return fault
	}})
	if err != nil {
		return reply{}, cannotStart(args, err)
	}
	stopped := c.wait(ctx, p, scratch, limit)
	if ctx.Err() != nil {
		return reply{}, ctx.Err()
	}
	code, ending := p.Ending()
	r := reply{Failure: &model.Failure{Command: args, ExitCode: code, Stderr: log.Take()}}
	meant, expected := c.spec.ExitCodes[code]
	if fault = cmp.Or(stopped, fault); fault != nil {
		r.Outcome, r.Detail, r.Failure.ExitCode = outcomeOf(fault), fault.Error(), -1
		return r, nil
	}
	if code != 0 && !expected {
		if r.Failure.Stderr == "" { // some programs complain on standard output
			_, _ = log.Write(printed)
			r.Failure.Stderr = log.Take()
		}
		r.Outcome, r.Detail = model.Crash, withLastLine(ending, r.Failure.Stderr)
		return r, nil
	}
	r.Series, err = c.readTable(printed, scratch, limit, req)
	switch {
	case expected && meant != model.OK:
		r.Outcome, r.Detail = meant, withLastLine(ending, r.Failure.Stderr)
	case err != nil:
		r.Outcome, r.Detail = model.Crash, withLastLine(err.Error(), r.Failure.Stderr)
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

// readAtMost treats a pipe that was closed under it as ended.
func readAtMost(r io.Reader, limit int) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(text) > limit {
		return nil, floodError{limit}
	}
	if errors.Is(err, fs.ErrClosed) {
		err = nil
	}
	return text, err
}

func readFile(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := readAtMost(file, limit)
	if _, flooded := errors.AsType[floodError](err); flooded {
		err = fmt.Errorf("%s is larger than the limit of %d MB", filepath.Base(path), limit>>20)
	}
	return text, err
}
