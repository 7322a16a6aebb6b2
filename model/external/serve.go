package external

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/brink/brink/model"
)

// Serve makes a worker of m: it writes a greeting to out and answers each request
// from in, until in ends.
func Serve(ctx context.Context, m model.Model, in io.Reader, out io.Writer) error {
	d := m.Describe()
	if err := send(out, greeting{Protocol: Protocol, Description: d, WideSeeds: true}); err != nil {
		return err
	}
	lines, failed := make(chan []byte), make(chan error, 1)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() { failed <- readRequests(ctx, in, lines) }()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-failed:
			return err
		case line := <-lines:
			r := answer(ctx, m, d, line)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if err := send(out, r); err != nil {
				return err
			}
		}
	}
}

func send(out io.Writer, message any) error {
	line, err := encode(message)
	if err == nil {
		_, err = out.Write(line)
	}
	return err
}

func readRequests(ctx context.Context, in io.Reader, lines chan<- []byte) error {
	r := bufio.NewReaderSize(in, 1<<16)
	for {
		line, err := readLine(r, func() int { return baseOutputBytes + maxStateBytes })
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("reading a request: %w", err)
		}
		if len(line) > 0 {
			select {
			case lines <- line:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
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
	r := reply{ID: message.ID, Outcome: run.Outcome, Detail: run.Detail, Steps: run.Steps, State: run.State, Failure: run.Failure, packed: message.Packed}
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
