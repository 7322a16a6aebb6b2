// Package memory divides the memory that a study may use: half for what an analysis
// holds, a quarter for the runs under way, and the rest for working and for garbage.
package memory

import (
	"fmt"
	"math"
	"runtime"
	"runtime/debug"

	"github.com/brink/brink/internal/words"
)

// usual keeps the whole process within 1 GB.
const usual = 900_000_000

// UsualNumbers is what [Check] allows if no limit is set. A choice that changes a
// result must go by this, so that it is the same on every machine.
const UsualNumbers = usual / 2 / 8

// Limit is the bytes that a study may use: the Go runtime's limit, if one is set.
func Limit() int64 {
	if limit := debug.SetMemoryLimit(-1); limit < math.MaxInt64 {
		return limit
	}
	return usual
}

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
