package memory

import (
	"runtime/debug"
	"strings"
	"testing"
)

func TestTheAdvisedLimitIsEnough(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(900e6))
	const numbers = 300_000_000
	if err := Check(numbers, "it", "seeds"); err == nil || !strings.Contains(err.Error(), "GOMEMLIMIT=5GiB") {
		t.Errorf("got %v", err)
	}
	debug.SetMemoryLimit(5 << 30)
	if err := Check(numbers, "it", "seeds"); err != nil {
		t.Error(err)
	}
}
