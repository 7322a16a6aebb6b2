//go:build goexperiment.simd && go1.27

package dense

import (
	"simd"
	"unsafe"
)

//go:generate sh -c "sed -e /go:generate/d -e s/32/64/g -e '2a// Code generated from product32.go by go generate. DO NOT EDIT.\\n' product32.go | gofmt >product64.go"

// lanes32 is the vector's worth of numbers at an offset in bytes from p.
// Only n of the array are touched, so it may overhang the matrix; unsafe.Slice would
// add checks to the inner loop.
//
//go:nocheckptr
func lanes32(p unsafe.Pointer, offset uintptr, n int) []float32 {
	return (*[Block]float32)(unsafe.Add(p, offset))[:n]
}

// multiply32 works in tiles of six rows by two vectors, whose twelve sums and
// three operands fit the sixteen registers of AVX2.
func multiply32(p *product) {
	var x simd.Float32s
	n := x.Len()
	vector := uintptr(n) * unsafe.Sizeof(float32(0))
	for j := uintptr(0); j < p.width; j += 2 * vector {
		right := min(vector, p.width-vector-j) // a last odd vector is computed twice
		for i := 0; i < p.rows; i += tileRows {
			a0, c0 := p.row(i, j)
			a1, c1 := p.row(i+1, j)
			a2, c2 := p.row(i+2, j)
			a3, c3 := p.row(i+3, j)
			a4, c4 := p.row(i+4, j)
			a5, c5 := p.row(i+5, j)
			l0, r0 := simd.LoadFloat32s(lanes32(c0, 0, n)), simd.LoadFloat32s(lanes32(c0, right, n))
			l1, r1 := simd.LoadFloat32s(lanes32(c1, 0, n)), simd.LoadFloat32s(lanes32(c1, right, n))
			l2, r2 := simd.LoadFloat32s(lanes32(c2, 0, n)), simd.LoadFloat32s(lanes32(c2, right, n))
			l3, r3 := simd.LoadFloat32s(lanes32(c3, 0, n)), simd.LoadFloat32s(lanes32(c3, right, n))
			l4, r4 := simd.LoadFloat32s(lanes32(c4, 0, n)), simd.LoadFloat32s(lanes32(c4, right, n))
			l5, r5 := simd.LoadFloat32s(lanes32(c5, 0, n)), simd.LoadFloat32s(lanes32(c5, right, n))
			b, end := unsafe.Add(p.b, j), uintptr(p.inner)*p.bDown
			for inA, inB := uintptr(0), uintptr(0); inB < end; inA, inB = inA+p.aAcross, inB+p.bDown {
				l, r := simd.LoadFloat32s(lanes32(b, inB, n)), simd.LoadFloat32s(lanes32(b, inB+right, n))
				x = simd.BroadcastFloat32s(*(*float32)(unsafe.Add(a0, inA)))
				l0, r0 = x.MulAdd(l, l0), x.MulAdd(r, r0)
				x = simd.BroadcastFloat32s(*(*float32)(unsafe.Add(a1, inA)))
				l1, r1 = x.MulAdd(l, l1), x.MulAdd(r, r1)
				x = simd.BroadcastFloat32s(*(*float32)(unsafe.Add(a2, inA)))
				l2, r2 = x.MulAdd(l, l2), x.MulAdd(r, r2)
				x = simd.BroadcastFloat32s(*(*float32)(unsafe.Add(a3, inA)))
				l3, r3 = x.MulAdd(l, l3), x.MulAdd(r, r3)
				x = simd.BroadcastFloat32s(*(*float32)(unsafe.Add(a4, inA)))
				l4, r4 = x.MulAdd(l, l4), x.MulAdd(r, r4)
				x = simd.BroadcastFloat32s(*(*float32)(unsafe.Add(a5, inA)))
				l5, r5 = x.MulAdd(l, l5), x.MulAdd(r, r5)
			}
			l0.Store(lanes32(c0, 0, n))
			r0.Store(lanes32(c0, right, n))
			l1.Store(lanes32(c1, 0, n))
			r1.Store(lanes32(c1, right, n))
			l2.Store(lanes32(c2, 0, n))
			r2.Store(lanes32(c2, right, n))
			l3.Store(lanes32(c3, 0, n))
			r3.Store(lanes32(c3, right, n))
			l4.Store(lanes32(c4, 0, n))
			r4.Store(lanes32(c4, right, n))
			l5.Store(lanes32(c5, 0, n))
			r5.Store(lanes32(c5, right, n))
		}
	}
}
