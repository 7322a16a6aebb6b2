package external

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/brink/brink/model"
)

const heartbeat = 10 * time.Second

// Order tells a relay which model to open. It travels on standard input, since
// some launchers hand their arguments to a shell.
type Order struct {
	Model    string `json:"model"`
	Encoding string `json:"encoding,omitempty"`
	CacheDir string `json:"cache_dir,omitempty"`
}

// Relay is the far end of a [Cluster]. It opens the model that it is told to and
// serves it, so that time limits, retries and scratch folders work beside the
// simulator just as they do without a cluster. It gives up its run when in ends.
func Relay(ctx context.Context, open func(context.Context, Order) (model.Model, error), in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	ahead, feed := io.Pipe() // so that the end of in is seen during a run
	defer ahead.Close()
	go func() {
		_, err := io.Copy(feed, in)
		cancel(cmp.Or(err, io.EOF))
		feed.Close()
	}()
	r := bufio.NewReader(ahead)
	line, err := readLine(ctx, r, lineSize{limit: 1 << 20})
	if err != nil {
		return fmt.Errorf("no order came (%w); the launcher must forward standard input", err)
	}
	order, err := decode[Order](line)
	if err != nil {
		return fmt.Errorf("reading the order: %w", err)
	}
	m, err := open(ctx, order)
	if ctx.Err() != nil && err != nil {
		return err // being cancelled is no fault of the model
	}
	if err != nil {
		return errors.Join(err, send(out, greeting{Protocol: protocol, Fatal: err.Error()}))
	}
	if closer, ok := m.(io.Closer); ok {
		defer closer.Close()
	}
	shared := &lockedWriter{w: out}
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(heartbeat):
				_, _ = shared.Write([]byte("\n"))
			}
		}
	}()
	if err := Serve(ctx, m, r, shared); !errors.Is(context.Cause(ctx), io.EOF) {
		return err
	}
	return nil
}

type lockedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lockedWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(p)
}
