package external

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
)

// pipeBytes is what a pipe holds.
const pipeBytes = 64 << 10

// floodError says that a simulator printed more than any result could need.
type floodError struct{ limit int }

func (e floodError) Error() string {
	return fmt.Sprintf("it printed more than %d MB, far more than the run could need", e.limit>>20)
}

// lineSize gives the bytes that a sound line could take, and the most that it may have.
type lineSize struct{ usual, limit int }

// oversized is held while a line is read that is over a megabyte longer than usual. So
// many workers that flood their output at once cost no more memory than one.
var oversized = make(chan struct{}, 1)

// readLine returns the next line, without the space around it. It lasts until the next read.
func readLine(ctx context.Context, r *bufio.Reader, size lineSize) ([]byte, error) {
	var pieces [][]byte // joined once, so that a flood costs no more than its size
	for length, turn := 0, false; ; {
		piece, err := r.ReadSlice('\n')
		switch length += len(piece); {
		case length > size.limit:
			return nil, floodError{size.limit}
		case err == bufio.ErrBufferFull:
			pieces = append(pieces, bytes.Clone(piece))
		case err != nil && length == 0:
			return nil, err
		case pieces == nil:
			return bytes.TrimSpace(piece), nil
		default:
			return bytes.TrimSpace(bytes.Join(append(pieces, piece), nil)), nil
		}
		if !turn && length > size.usual+1<<20 {
			select {
			case oversized <- struct{}{}:
				turn = true
				defer func() { <-oversized }()
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
	}
}

// endOfBinary follows the series. Any bytes pass for doubles, so only this shows that
// nothing was printed among them, and that they were counted rightly.
const endOfBinary = "end\n"

// readBinary adds the series that follow the reply's line, as little-endian doubles.
func (r *reply) readBinary(in *bufio.Reader, limit int) error {
	if len(r.Binary) == 0 {
		return nil
	}
	if r.Steps < 0 || r.Steps > limit/8/len(r.Binary) {
		return fmt.Errorf("it announced %d values of each output, far from what was asked for", r.Steps)
	}
	for _, name := range r.Binary {
		values := make([]float64, r.Steps)
		for rest := values; len(rest) > 0; {
			if _, err := in.Peek(8); err != nil {
				return errEnded
			}
			n := min(in.Buffered()/8, len(rest))
			raw, _ := in.Peek(8 * n)
			readDoubles(rest[:n], raw)
			_, _ = in.Discard(8 * n) // these bytes are buffered
			rest = rest[n:]
		}
		r.Series = append(r.Series, column{name, values})
	}
	for _, want := range []byte(endOfBinary) {
		if got, err := in.ReadByte(); err != nil {
			return errEnded
		} else if got != want {
			return fmt.Errorf("%q did not follow its %d values of each output; they are miscounted, or something else printed to its standard output", endOfBinary, r.Steps)
		}
	}
	return nil
}

func readDoubles(values []float64, raw []byte) {
	for i := range values {
		values[i] = math.Float64frombits(binary.LittleEndian.Uint64(raw[8*i : 8*i+8]))
	}
}

func appendDoubles(raw []byte, values []float64) []byte {
	for _, x := range values {
		raw = binary.LittleEndian.AppendUint64(raw, math.Float64bits(x))
	}
	return raw
}

// sendBinary writes a reply with its series after its line.
func sendBinary(out *bufio.Writer, r reply) error {
	series := r.Series
	r.Series, r.Binary = nil, series.names()
	if err := send(out, r); err != nil {
		return err
	}
	for _, c := range series {
		for rest := c.values; len(rest) > 0; {
			n := min(max(out.Available()/8, 1), len(rest))
			if _, err := out.Write(appendDoubles(out.AvailableBuffer(), rest[:n])); err != nil {
				return err
			}
			rest = rest[n:]
		}
	}
	_, _ = out.WriteString(endOfBinary) // Flush gives any error
	return out.Flush()
}

func send(out io.Writer, message any) error {
	line, err := encode(message)
	if err == nil {
		_, err = out.Write(line)
	}
	return err
}
