package lanes

import "runtime"

// Arithmetic names what can change a kernel's rounding, and so the path of a
// chaotic model. The vector width is not among those things.
func Arithmetic() string {
	name := runtime.GOARCH + " vector"
	if Bits() == 0 {
		name = runtime.GOARCH + " one-lane"
	} else if Emulated() {
		name = runtime.GOARCH + " emulated"
	}
	if mulAdd(1+0x1p-30, 1-0x1p-30, -1) != 0 {
		name += " fused"
	}
	return name
}

// mulAdd shows whether the compiler fuses scalar products and sums, as it does on
// arm64 and with GOAMD64=v3.
//
//go:noinline
func mulAdd(x, y, z float64) float64 { return x*y + z }
