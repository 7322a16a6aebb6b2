// Package memory divides the memory that a study may use: half for what an analysis
// holds, a quarter for the runs under way, and the rest for working and for garbage.
package memory

import (
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/brink/brink/internal/words"
)

// UsualNumbers is what [Check] allows a process of 1 GB. A choice that changes a result
// must go by this, so that it is the same on every machine.
const UsualNumbers = 900_000_000 / 2 / 8

// Limit is the bytes that a study may use: the Go runtime's limit, if one is set.
func Limit() int64 {
	if limit := debug.SetMemoryLimit(-1); limit < math.MaxInt64 {
		return limit
	}
	return allowed()
}

// allowed is a quarter of the machine, which leaves room for simulators and other
// work, or less under the cap of a container, a cluster's job or a shell.
var allowed = sync.OnceValue(func() int64 {
	limit := shellCap()
	if machine, err := memlimit.FromSystem(); err == nil {
		limit = min(limit, machine/4)
	}
	if group, err := memlimit.FromCgroup(); err == nil {
		limit = min(limit, group/10*9)
	}
	return int64(limit)
})

// ballast makes a small heap seem larger, or garbage would be collected every few runs.
// It takes no memory, since it is never touched.
var ballast []byte //nolint:unused // it only has to be there

// Enforce tunes the garbage collector of the whole process, so it is for a program's
// main function. Without the limit, garbage could double the memory in use.
func Enforce() {
	debug.SetMemoryLimit(Limit())
	// Only after the first collection, which a quick command never comes to.
	runtime.AddCleanup(new(*int), func(size int) { ballast = make([]byte, size) }, 8<<20)
}

// ForRuns is the bytes of series that the runs under way may have together.
func ForRuns() int64 { return Limit() / 4 }

// Check returns an error unless an analysis may hold so many 8-byte numbers. What
// names their holder, and fewer says what the user could ask less of.
func Check(numbers int, what, fewer string) error {
	bytes := 8 * int64(numbers)
	if bytes <= Limit()/2 {
		return nil
	}
	return fmt.Errorf("%s would hold %s in memory, and the limit is %s; use fewer %s, or set GOMEMLIMIT=%dGiB if the machine has that much",
		what, words.Bytes(bytes), words.Bytes(Limit()/2), fewer, 2*bytes>>30+1)
}
