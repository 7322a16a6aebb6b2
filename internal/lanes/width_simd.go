//go:build go1.27 && goexperiment.simd

// The constraint is spelt in the other order because this file has no twin.

package lanes

import "simd"

// Bits is the width of the vectors that kernels use: 128, 256 or 512, or 0 in a
// one-lane build.
func Bits() int { return simd.VectorBitSize() }

// Emulated reports whether a vector build found no vector hardware, which makes
// it slower than a one-lane build.
func Emulated() bool { return simd.Emulated() }
