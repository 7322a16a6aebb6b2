package proc

import (
	"strings"
	"sync"
	"unicode"
)

const tailBytes = 2000

// Tail is a writer that keeps only the end of what it is given. It is safe for
// concurrent use.
type Tail struct {
	mu   sync.Mutex
	text []byte
}

// Write implements [io.Writer].
func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p[max(0, len(p)-tailBytes):]...)
	t.text = t.text[max(0, len(t.text)-tailBytes):]
	return len(p), nil
}

// Take returns the text, made safe to print, and starts afresh.
func (t *Tail) Take() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := Printable(string(t.text))
	t.text = nil
	return text
}

// Printable trims text and drops the control characters that a terminal would obey.
func Printable(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text))
}
