// Package dense holds the vector kernels behind the learnt models: matrix
// products, the exponential and tanh of whole slices, and Cholesky factors.
//
// Every element of a product is summed in the order of the inner index, so results
// are the same at every vector width.
package dense

import "unsafe"

// Real is the type of a matrix's elements.
type Real interface{ float32 | float64 }

// Matrix is a view of numbers: element (i, j) is Data[i·Down + j·Across].
type Matrix[T Real] struct {
	Rows, Cols   int
	Down, Across int
	Data         []T
}

// Block is the number of columns that kernels treat at once. [New] pads every row
// to a multiple of it.
const Block = 16

// Padded rounds n up to a multiple of Block.
func Padded(n int) int { return (n + Block - 1) / Block * Block }

// New returns a matrix of zeros with padded rows.
func New[T Real](rows, cols int) Matrix[T] {
	return Matrix[T]{Rows: rows, Cols: cols, Down: Padded(cols), Across: 1, Data: make([]T, rows*Padded(cols))}
}

// At returns element (i, j).
func (m Matrix[T]) At(i, j int) T { return m.Data[i*m.Down+j*m.Across] }

// Row returns row i of a matrix that is not transposed.
func (m Matrix[T]) Row(i int) []T { return m.Data[i*m.Down:][:m.Cols] }

// T returns the transpose, which shares m's numbers.
func (m Matrix[T]) T() Matrix[T] {
	return Matrix[T]{Rows: m.Cols, Cols: m.Rows, Down: m.Across, Across: m.Down, Data: m.Data}
}

// Part returns the rows × cols block whose first element is (i, j).
func (m Matrix[T]) Part(i, j, rows, cols int) Matrix[T] {
	m.Rows, m.Cols, m.Data = rows, cols, m.Data[min(i*m.Down+j*m.Across, len(m.Data)):]
	return m
}

// Copy sets m, which is not transposed, to factor times from.
func (m Matrix[T]) Copy(factor T, from Matrix[T]) {
	for i := range m.Rows {
		row := m.Row(i)
		for j := range row {
			row[j] = factor * from.Data[i*from.Down+j*from.Across]
		}
	}
}

// depth is how much of the inner index is summed at a time, so that the strip of
// b in use stays in the first-level cache.
const depth = 128

// MulAdd adds the product a·b to c. Only a may be transposed. Whole blocks of
// columns are treated, so b and c must each end at a multiple of Block or at the
// edge of a matrix made by [New].
func MulAdd[T Real](c, a, b Matrix[T]) {
	if a.Rows != c.Rows || a.Cols != b.Rows || b.Cols != c.Cols || b.Across != 1 || c.Across != 1 {
		panic("dense: the shapes of a product do not match")
	}
	if c.Rows == 0 || c.Cols == 0 || a.Cols == 0 {
		return
	}
	b.Cols, c.Cols = Padded(b.Cols), Padded(c.Cols)
	// These are the only bounds checks; the kernels then walk by pointer.
	_, _, _ = a.At(a.Rows-1, a.Cols-1), b.At(b.Rows-1, b.Cols-1), c.At(c.Rows-1, c.Cols-1)
	size := unsafe.Sizeof(c.Data[0])
	for k := 0; k < a.Cols; k += depth {
		p := product{
			a: unsafe.Pointer(&a.Data[k*a.Across]), b: unsafe.Pointer(&b.Data[k*b.Down]), c: unsafe.Pointer(&c.Data[0]),
			aDown: uintptr(a.Down) * size, aAcross: uintptr(a.Across) * size, bDown: uintptr(b.Down) * size, cDown: uintptr(c.Down) * size,
			rows: c.Rows, inner: min(depth, a.Cols-k), width: uintptr(c.Cols) * size,
		}
		if size == 4 {
			multiply32(&p)
		} else {
			multiply64(&p)
		}
	}
}

// product is one call of a kernel. Strides and the width are in bytes.
type product struct {
	a, b, c                      unsafe.Pointer
	aDown, aAcross, bDown, cDown uintptr
	rows, inner                  int
	width                        uintptr
}

// tileRows is how many rows of c a kernel keeps in registers.
const tileRows = 6

// row returns the start of row i of a, and column offset j of that row of c. A row
// past the end repeats the last one, which is then computed twice to the same value.
func (p *product) row(i int, j uintptr) (a, c unsafe.Pointer) {
	n := uintptr(min(i, p.rows-1))
	return unsafe.Add(p.a, n*p.aDown), unsafe.Add(p.c, n*p.cDown+j)
}
