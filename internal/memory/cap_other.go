//go:build !linux

package memory

import "math"

func shellCap() uint64 { return math.MaxInt64 - 1 }
