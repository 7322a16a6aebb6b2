//go:build !(goexperiment.simd && go1.27)

package lanes

// Bits is the width of the vectors that kernels use: 128, 256 or 512, or 0 in a
// one-lane build.
func Bits() int { return 0 }

// Emulated reports whether a vector build found no vector hardware, which makes
// it slower than a one-lane build.
func Emulated() bool { return false }
