package memory

import (
	"math"
	"syscall"
)

// shellCap is the heap that fits under ulimit -d and -v. Of the address space, the Go
// runtime reserves up to three quarters for itself.
func shellCap() uint64 {
	limit := uint64(math.MaxInt64 - 1)
	var set syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_DATA, &set) == nil {
		limit = min(limit, set.Cur/10*8)
	}
	if syscall.Getrlimit(syscall.RLIMIT_AS, &set) == nil {
		limit = min(limit, set.Cur/4)
	}
	return limit
}
