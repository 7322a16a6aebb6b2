//go:build unix

package main

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/brink/brink/store"
)

// resumable is a guided search of a double well, whose simulator logs each run.
type resumable struct {
	*testing.T
	dir   string
	want  []byte // result.json of an undisturbed study
	calls int    // that it makes
	took  time.Duration
}

var resumed = []string{"brink", "explore", "s.toml", "--budget", "40", "--jobs", "2", "--json"}

func newResumable(t *testing.T) *resumable {
	r := &resumable{T: t, dir: folderWith(t, map[string]string{
		"sim.awk": `BEGIN {
			srand(seed); print "x"
			for (t = 0; t < 50; t++) print x += 0.1 * (a * x - x^3 + b - 1) + 0.05 * (rand() - 0.5)
			print "run" >> ENVIRON["RUN_LOG"]
		}`,
		"s.toml": `model.command = ["awk", "-v", "a={a}", "-v", "b={b}", "-v", "seed={seed}", "-f", "sim.awk"]
			parameters.a = { value = 1, min = 0.1, max = 3 }
			parameters.b = { value = 1, min = 0.5, max = 2 }
			outputs.x = ""
			settings.steps = 50`,
	})}
	r.emptyStore()
	start := time.Now()
	r.want, r.calls, _ = r.finish(r.start())
	r.took = time.Since(start)
	return r
}

func (r *resumable) emptyStore() { r.Setenv(cacheVariable, r.TempDir()) }

func (r *resumable) stored() int {
	usage, err := store.List(os.Getenv(cacheVariable))
	if err != nil || len(usage) == 0 {
		return 0
	}
	return usage[0].Runs
}

type logged struct {
	*started
	log string
}

func (r *resumable) start(before ...string) logged {
	log := r.TempDir()
	r.Setenv("RUN_LOG", filepath.Join(log, "runs"))
	r.Setenv("TMPDIR", log)
	return logged{startIn(r, r.dir, append(before, resumed...)...), log}
}

func (r *resumable) finish(l logged) (result []byte, calls int, stderr string) {
	r.Helper()
	result = l.output(r)
	if r.want != nil && !bytes.Equal(result, r.want) {
		r.Fatalf("the result differs from that of an undisturbed study\n%s", &l.stderr)
	}
	return result, len(wordsIn(l.log, "runs")), l.stderr.String()
}

// resume fails the test if a stored run is made again, besides the one that verifies the store.
func (r *resumable) resume(after string) {
	r.Helper()
	stored := r.stored()
	if _, calls, _ := r.finish(r.start()); calls > r.calls-stored+1 {
		r.Errorf("after %s, %d of %d runs were made although %d were stored", after, calls, r.calls, stored)
	}
}

func (r *resumable) killAndResume(times int) {
	rng, midway := rand.New(rand.NewPCG(1, 2)), 0
	for killed := 0; killed < times; {
		r.emptyStore()
		l := r.start()
		time.Sleep(time.Duration(rng.Float64() * float64(r.took)))
		_ = l.Process.Kill()
		if l.Wait() == nil {
			r.took = r.took * 9 / 10 // it had already finished
			continue
		}
		// Each job may have had a run on its way to the store, and one run is made twice.
		stored := r.stored()
		if finished := len(wordsIn(l.log, "runs")); finished > stored+2+1 {
			r.Errorf("%d runs had finished, but only %d were stored", finished, stored)
		}
		if killed++; stored > 0 {
			midway++
		}
		r.resume("a kill")
	}
	r.Logf("%d of %d kills came after a run was stored; the study makes %d runs", midway, times, r.calls)
}

func TestResumeAfterKill(t *testing.T) { newResumable(t).killAndResume(1) }
