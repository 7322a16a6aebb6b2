package lanes

import "runtime"

// Arithmetic names what can change a kernel's rounding, and so the path of a
// chaotic model. The vector width is not among those things.
func Arithmetic() string {
	switch {
	case Bits() == 0:
		return runtime.GOARCH + " one-lane"
	case Emulated():
		return runtime.GOARCH + " emulated"
	}
	return runtime.GOARCH + " vector"
}
