//go:build acceptance && unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAcceptanceResumeAfter50Kills(t *testing.T) { newResumable(t).killAndResume(50) }

func TestAcceptanceDamagedStore(t *testing.T) {
	r := newResumable(t)
	for name, change := range map[string]func([]byte) []byte{
		"a cut":                func(data []byte) []byte { return data[:len(data)-20] },
		"a flipped first byte": func(data []byte) []byte { data[0] ^= 0xff; return data },
		"a flipped bit":        func(data []byte) []byte { data[len(data)/2] ^= 1; return data },
	} {
		if lost := r.damage(change); lost != 1 {
			t.Errorf("%s cost %d runs", name, lost)
		}
		r.resume(name)
	}
}

func TestAcceptanceFullDisk(t *testing.T) {
	r := newResumable(t)
	r.emptyStore()
	// Past 2,048 bytes, writes to a file come up short and then fail, as on a full disk.
	l := r.start("sh", "-c", `ulimit -f 4; exec "$@"`, "sh")
	if l.Wait() == nil || !strings.Contains(l.stderr.String(), "some runs could not be saved") {
		t.Errorf("a full disk gave the message %q", &l.stderr)
	}
	const fitted = 5 // series of 50 numbers
	if _, calls, _ := r.finish(r.start()); calls > r.calls-fitted+1 {
		t.Errorf("%d of %d runs were made although %d had been saved whole", calls, r.calls, fitted)
	}
}

func TestAcceptanceTwoStudiesAtOnce(t *testing.T) {
	r := newResumable(t)
	r.emptyStore()
	first, second := r.start(), r.start()
	r.finish(first)
	r.finish(second)
	if _, calls, _ := r.finish(r.start()); calls != 1 {
		t.Errorf("a third study made %d runs", calls)
	}
}

// damage changes the store's file of summaries, and returns how many runs that cost.
func (r *resumable) damage(change func([]byte) []byte) (lost int) {
	paths, _ := filepath.Glob(filepath.Join(os.Getenv(cacheVariable), "*", "*", "*.runs"))
	if len(paths) != 1 {
		r.Fatalf("the store has these files of summaries: %q", paths)
	}
	before := r.stored()
	data, err := os.ReadFile(paths[0])
	if err == nil {
		err = os.WriteFile(paths[0], change(data), 0o600)
	}
	if err != nil {
		r.Fatal(err)
	}
	return before - r.stored()
}
