package external

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/brink/brink/model"
)

// Serve makes a worker of m: it writes a greeting to out and answers each request
// from in, until in ends.
func Serve(ctx context.Context, m model.Model, in io.Reader, out io.Writer) error {
	d := m.Describe()
	if err := send(out, greeting{Protocol: protocol, Description: d, WideSeeds: true}); err != nil {
		return err
	}
	// Reading cannot be interrupted, so it is left behind when ctx ends. A run is not.
	var running sync.Mutex
	ended := make(chan error, 1)
	go func() {
		requests, replies := bufio.NewReaderSize(in, pipeBytes), bufio.NewWriterSize(out, pipeBytes)
		var err error
		for err == nil {
			var line []byte
			if line, err = readLine(ctx, requests, requestSize); err == nil && len(line) > 0 {
				running.Lock()
				err = respond(ctx, m, d, line, replies)
				running.Unlock()
			}
		}
		ended <- err
	}()
	select {
	case <-ctx.Done():
		running.Lock()
		defer running.Unlock()
		return ctx.Err()
	case err := <-ended:
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	}
}

var requestSize = lineSize{usual: baseOutputBytes + maxStateBytes, limit: baseOutputBytes + maxStateBytes}

func respond(ctx context.Context, m model.Model, d model.Description, line []byte, out *bufio.Writer) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	r := answer(ctx, m, d, line)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if r.binary && len(r.Series) > 0 && !slices.ContainsFunc(r.Series, func(c column) bool { return len(c.values) != r.Steps }) {
		return sendBinary(out, r)
	}
	return cmp.Or(send(out, r), out.Flush())
}

func answer(ctx context.Context, m model.Model, d model.Description, line []byte) reply {
	message, req, err := decodeRequest(d, line)
	var run model.Run
	if err == nil {
		run, err = m.Run(ctx, req)
	}
	if err != nil {
		return reply{ID: message.ID, Fatal: err.Error()}
	}
	r := reply{ID: message.ID, Outcome: run.Outcome, Detail: run.Detail, Steps: run.Steps, State: run.State, Failure: run.Failure, packed: message.Packed, binary: message.Binary}
	for k, values := range run.Series {
		r.Series = append(r.Series, column{req.Outputs[k], values})
	}
	r.Vectors = map[string][]numbers{}
	for v, reports := range run.Vectors {
		for _, report := range reports {
			r.Vectors[req.Vectors[v]] = append(r.Vectors[req.Vectors[v]], report)
		}
	}
	return r
}

func decodeRequest(d model.Description, line []byte) (request, model.Request, error) {
	message, err := decode[request](line)
	if err != nil {
		return message, model.Request{}, fmt.Errorf("the request %s cannot be read: %w", excerpt(line), err)
	}
	req, err := message.request(d)
	return message, req, err
}

// request takes the model's defaults for whatever the message leaves out.
func (r request) request(d model.Description) (model.Request, error) {
	req := model.Request{
		Values: d.Setup().Values, Seed: r.Seed, Steps: cmp.Or(r.Steps, d.Steps), BurnIn: r.BurnIn,
		Outputs: r.Outputs, Vectors: r.Vectors, VectorEvery: r.VectorEvery,
		Start: r.Start, Lift: r.Lift, Stop: r.Stop, KeepState: r.KeepState, KeepSeries: true,
	}
	if r.Structure != r.Seed {
		req.Structure = r.Structure
	}
	if len(req.Outputs) == 0 {
		req.Outputs = d.OutputNames()
	}
	known := 0
	for i, p := range d.Parameters {
		if text, ok := r.Parameters[p.Name]; ok {
			var err error
			if req.Values[i], err = parseNumber(text); err != nil {
				return req, fmt.Errorf("parameter %q: %w", p.Name, err)
			}
			known++
		}
	}
	if known < len(r.Parameters) {
		for name := range r.Parameters {
			if _, err := d.ParameterIndex(name); err != nil {
				return req, err
			}
		}
	}
	return req, d.CheckRequest(req)
}
