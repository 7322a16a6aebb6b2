package external

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brink/brink/internal/proc"
	"github.com/brink/brink/model"
)

// Limits on what a simulator may print for one run. See outputLimit.
const (
	baseOutputBytes = 32 << 20
	bytesPerNumber  = 32
	maxStateBytes   = 256 << 20 // for a state, or for vectors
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

// conn is one worker process, used by one run at a time.
type conn struct {
	greeting
	process *proc.Process
	log     proc.Tail
	logTo   io.Writer // log, and the trace if there is one
	lastID  int

	lines   chan []byte // closed after readErr is set
	readErr error
	limit   atomic.Int64  // on the length of a line
	heard   atomic.Bool   // a line has come since this was last cleared
	dropped chan struct{} // closed when nobody will take more lines
	drop    func()
}

func dial(s *proc.Supervisor, args []string, dir string, trace io.Writer) (*conn, error) {
	c := &conn{lines: make(chan []byte), dropped: make(chan struct{})}
	c.drop = sync.OnceFunc(func() { close(c.dropped) })
	c.limit.Store(baseOutputBytes)
	c.logTo = traced(&c.log, trace)
	var err error
	c.process, err = s.Start(proc.Command{Args: args, Dir: dir, Stdin: true, Stdout: c.read, Stderr: c.logTo})
	return c, err
}

func traced(log, trace io.Writer) io.Writer {
	if trace == nil {
		return log
	}
	return io.MultiWriter(log, trace)
}

func (c *conn) read(stdout io.Reader) error {
	defer close(c.lines)
	r := bufio.NewReaderSize(stdout, 1<<16)
	for {
		line, err := readLine(r, func() int { return int(c.limit.Load()) })
		if _, flooded := errors.AsType[floodError](err); flooded {
			c.readErr = err
			return err
		}
		if err != nil {
			c.readErr = errEnded
			return nil
		}
		c.heard.Store(true)
		if len(line) > 0 {
			select {
			case c.lines <- line:
			case <-c.dropped:
			}
		}
	}
}

// next returns the next line that holds key, if other lines are to be skipped.
func (c *conn) next(ctx context.Context, skip bool, key string) ([]byte, error) {
	for skipped := 0; skipped <= int(c.limit.Load()); {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case line, ok := <-c.lines:
			if !ok {
				return nil, c.readErr
			}
			if !skip || line[0] == '{' && bytes.Contains(line, []byte(key)) {
				return line, nil
			}
			skipped += len(line) + 100 // so that a flood of short lines ends soon too
			_, _ = c.logTo.Write(append(line, '\n'))
		}
	}
	return nil, floodError{int(c.limit.Load())}
}

// greet reads the greeting, passing over what start-up scripts print before it.
func (c *conn) greet(ctx context.Context) error {
	line, err := c.next(ctx, true, `"protocol"`)
	if err != nil {
		return err
	}
	c.greeting, err = decodeGreeting(line)
	return err
}

func decodeGreeting(line []byte) (greeting, error) {
	g, err := decode[greeting](line)
	switch {
	case g.Protocol != Protocol && (err == nil || g.Protocol != 0):
		return g, fmt.Errorf("it speaks protocol %d, and this brink speaks %d", g.Protocol, Protocol)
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
	message.ID = c.lastID
	line, err := encode(message)
	if err != nil {
		return reply{}, err
	}
	c.limit.Store(int64(outputLimit(req, len(d.Outputs))))
	defer context.AfterFunc(ctx, c.process.Kill)() // frees a write that the worker never reads
	_, _ = c.process.Stdin.Write(line)             // if it fails, the reader learns why
	if line, err = c.next(ctx, c.Noisy, `"id"`); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return reply{}, err
	}
	r, err := decode[reply](line)
	switch {
	case line[0] != '{':
		return r, fmt.Errorf("it printed %s in place of a reply; a worker's own messages must go to standard error", excerpt(line))
	case err != nil:
		return r, fmt.Errorf("its reply %s cannot be read: %w", excerpt(line), err)
	case r.Protocol != 0:
		r.Fatal = "two workers share one connection; the launcher must start one task, as srun -n1 does"
	case r.ID != c.lastID:
		return r, fmt.Errorf("its reply has id %d, and the request had %d", r.ID, c.lastID)
	}
	return r, nil
}

// close lets the worker finish, and kills it if it takes longer than patience.
func (c *conn) close(patience time.Duration) {
	c.drop()
	c.process.Stdin.Close()
	select {
	case <-c.process.Done():
	case <-time.After(patience):
		c.process.Kill()
		<-c.process.Done()
	}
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
