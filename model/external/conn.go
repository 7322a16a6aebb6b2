package external

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/brink/brink/internal/proc"
	"github.com/brink/brink/model"
)

// Limits on what a simulator may print for one run. See outputLimit.
const (
	baseOutputBytes = 32 << 20
	bytesPerNumber  = 32
	maxStateBytes   = 128 << 20 // for a state, or for vectors
	maxReplyBytes   = 256 << 20 // unless the run asked for needs more
)

// outputLimit is generous for a run that reports the given number of outputs, or
// up to 64 that nobody has listed.
func outputLimit(req model.Request, outputs int) int {
	limit := baseOutputBytes + max(bytesPerNumber*req.Steps*(outputs+1), min(bytesPerNumber*req.Steps*64, 128<<20))
	if req.KeepState || len(req.Vectors) > 0 {
		limit += maxStateBytes
	}
	return limit
}

// exitGrace is how long a worker has to end by itself once its input or output has closed.
const exitGrace = time.Second

var errEnded = errors.New("the worker ended")

// conn is one worker process, used by one run at a time. That run's own goroutine
// reads the reply, since waking another would cost more than a quick run.
type conn struct {
	greeting
	process *proc.Process
	out     *bufio.Reader
	log     proc.Tail
	logTo   io.Writer // log, and the trace if there is one
	lastID  int
	// launched is set if a launcher stands between, which may print too, and is
	// trusted only with text.
	launched bool
	heard    func() // if set, called for each line
}

func dial(s *proc.Supervisor, args []string, dir string, trace io.Writer) (*conn, error) {
	c := &conn{}
	c.logTo = traced(&c.log, trace)
	var err error
	if c.process, err = s.Start(proc.Command{Args: args, Dir: dir, Stderr: c.logTo}); err != nil {
		return nil, cannotStart(args, err)
	}
	c.out = bufio.NewReaderSize(c.process.Stdout, pipeBytes)
	return c, nil
}

func traced(log, trace io.Writer) io.Writer {
	if trace == nil {
		return log
	}
	return io.MultiWriter(log, trace)
}

// next returns the next line that holds key, if other lines are to be skipped. It
// lasts until the next read.
func (c *conn) next(ctx context.Context, size lineSize, skip bool, key string) ([]byte, error) {
	for skipped := 0; skipped <= size.limit; {
		line, err := readLine(ctx, c.out, size)
		if _, flooded := errors.AsType[floodError](err); flooded {
			return nil, err
		} else if err != nil {
			return nil, errEnded
		}
		if c.heard != nil {
			c.heard()
		}
		switch {
		case len(line) == 0:
		case !skip || line[0] == '{' && bytes.Contains(line, []byte(key)):
			return line, nil
		default:
			skipped += len(line) + 100 // so that a flood of short lines ends soon too
			fmt.Fprintf(c.logTo, "%s\n", line)
		}
	}
	return nil, floodError{size.limit}
}

// greet reads the greeting, passing over what start-up scripts print before it.
func (c *conn) greet(ctx context.Context) error {
	stop := context.AfterFunc(ctx, c.process.Kill)
	line, err := c.next(ctx, lineSize{limit: baseOutputBytes}, true, `"protocol"`)
	if !stop() {
		return context.Cause(ctx)
	}
	if err == nil {
		c.greeting, err = decodeGreeting(line)
	}
	return err
}

func decodeGreeting(line []byte) (greeting, error) {
	g, err := decode[greeting](line)
	switch {
	case g.Protocol != protocol && (err == nil || g.Protocol != 0):
		return g, fmt.Errorf("it speaks protocol %d, and this brink speaks %d", g.Protocol, protocol)
	case err != nil:
		return g, fmt.Errorf("its greeting %s cannot be read: %w", excerpt(line), err)
	}
	return g, nil
}

// exchange sends a request and waits for its reply. After an error the worker is
// of no further use.
func (c *conn) exchange(ctx context.Context, d model.Description, req model.Request) (reply, error) {
	if !c.WideSeeds {
		req = narrowSeeds(req)
	}
	c.lastID++
	message := newRequest(d, req)
	message.ID, message.Packed, message.Binary = c.lastID, true, !c.launched
	stop := context.AfterFunc(ctx, c.process.Kill) // which frees a write or a read
	_ = send(c.process.Stdin, message)             // if it fails, reading shows why
	asked := bytesPerNumber * req.Steps * len(req.Outputs)
	size := lineSize{usual: bytesPerNumber * req.Steps * len(d.Outputs), limit: min(outputLimit(req, len(d.Outputs)), max(maxReplyBytes, asked))}
	if req.KeepState || len(req.Vectors) > 0 {
		size.usual = size.limit // a sound reply must not wait for another worker while its time runs out
	}
	r, err := c.receive(ctx, size)
	if !stop() {
		return reply{}, context.Cause(ctx)
	}
	return r, err
}

func (c *conn) receive(ctx context.Context, size lineSize) (reply, error) {
	line, err := c.next(ctx, size, c.Noisy || c.launched, `"id"`)
	if err != nil {
		return reply{}, err
	}
	if line[0] != '{' {
		return reply{}, fmt.Errorf("it printed %s in place of a reply; a worker's own messages must go to standard error", excerpt(line))
	}
	r, err := decode[reply](line)
	switch {
	case err != nil:
		return r, fmt.Errorf("its reply %s cannot be read: %w", excerpt(line), err)
	case r.Protocol != 0:
		r.Fatal = "two workers share one connection; the launcher must start one task, as srun -n1 does"
	case r.ID != c.lastID:
		return r, fmt.Errorf("its reply has id %d, and the request had %d", r.ID, c.lastID)
	}
	return r, r.readBinary(c.out, size.limit)
}

// close lets the worker finish, and kills it if it takes longer than patience.
func (c *conn) close(patience time.Duration) {
	c.process.Stdin.Close()
	defer time.AfterFunc(patience, c.process.Kill).Stop()
	<-c.process.Done()
}

// abandon ends a worker after err, and says what happened to it.
func (c *conn) abandon(err error, args []string) (detail string, failure *model.Failure) {
	if !errors.Is(err, errEnded) {
		c.close(0)
		return err.Error(), &model.Failure{Command: args, ExitCode: -1, Stderr: c.log.Take()}
	}
	c.close(exitGrace)
	code, ending := c.process.Ending()
	failure = &model.Failure{Command: args, ExitCode: code, Stderr: c.log.Take()}
	return withLastLine(fmt.Sprintf("%v (%s)", err, ending), failure.Stderr), failure
}

func (c *conn) ended() bool {
	select {
	case <-c.process.Done():
		return true
	default:
		return false
	}
}
