package store

import (
	"encoding/binary"
	"math"
	"slices"
)

// codec writes values to buf or reads them from it, so that each layout is
// spelled out once. Writing never changes a value.
type codec struct {
	buf     []byte
	reading bool
	damaged bool // reading ran off the end; later values are zero
}

func (c *codec) take(n int) []byte {
	if n < 0 || n > len(c.buf) {
		c.buf, c.damaged = nil, true
		return nil
	}
	taken := c.buf[:n]
	c.buf = c.buf[n:]
	return taken
}

func (c *codec) fixed(p []byte) {
	if c.reading {
		copy(p, c.take(len(p)))
	} else {
		c.buf = append(c.buf, p...)
	}
}

func (c *codec) word(p *uint64) {
	if !c.reading {
		c.buf = binary.LittleEndian.AppendUint64(c.buf, *p)
	} else if b := c.take(8); b != nil {
		*p = binary.LittleEndian.Uint64(b)
	}
}

func (c *codec) int(p *int) {
	if !c.reading {
		c.buf = binary.AppendVarint(c.buf, int64(*p))
		return
	}
	x, n := binary.Varint(c.buf)
	if n == 0 {
		n = -1
	}
	c.take(n)
	*p = int(x)
}

func (c *codec) bool(p *bool) {
	n := 0
	if *p {
		n = 1
	}
	if c.int(&n); c.reading {
		*p = n != 0
	}
}

func (c *codec) float(p *float64) {
	bits := math.Float64bits(*p)
	if c.word(&bits); c.reading {
		*p = math.Float64frombits(bits)
	}
}

func (c *codec) string(p *string) {
	n := len(*p)
	if c.int(&n); c.reading {
		*p = string(c.take(n))
	} else {
		c.buf = append(c.buf, *p...)
	}
}

// length codes the length of a slice, or that it is nil, and makes room to read it.
func length[T any](c *codec, p *[]T) {
	n := len(*p)
	if *p == nil {
		n = -1
	}
	c.int(&n)
	if c.reading && n > len(c.buf) { // every element takes at least a byte
		c.take(n)
	} else if c.reading && n >= 0 && !c.damaged {
		*p = make([]T, n)
	}
}

func list[T any](c *codec, p *[]T, each func(*T)) {
	length(c, p)
	for i := range *p {
		each(&(*p)[i])
	}
}

func (c *codec) bytes(p *[]byte) {
	length(c, p)
	c.fixed(*p)
}

func (c *codec) floats(p *[]float64) {
	if length(c, p); !c.reading {
		c.buf = slices.Grow(c.buf, 8*len(*p))
		for _, x := range *p {
			c.buf = binary.LittleEndian.AppendUint64(c.buf, math.Float64bits(x))
		}
		return
	}
	b := c.take(8 * len(*p))
	for i := range len(b) / 8 {
		(*p)[i] = math.Float64frombits(binary.LittleEndian.Uint64(b[8*i:]))
	}
}

func (c *codec) strings(p *[]string) { list(c, p, c.string) }
