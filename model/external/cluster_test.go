//go:build unix

package external

import (
	"path/filepath"
	"reflect"
	"sync/atomic"
	"testing"
	"time"

	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
)

// pool launches the relay for the model in dir through a script, which has its
// own folder in $D.
func pool(t *testing.T, dir, launcher string, workers int) Pool {
	write(t, dir, "launch.sh", "D=${0%/*}\n"+launcher)
	return Pool{Launcher: []string{"sh", filepath.Join(dir, "launch.sh")}, Relay: self(t, "relay"), Order: Order{Model: dir}, Workers: workers}
}

func launch(t *testing.T, p Pool) *Cluster {
	c, err := Launch(t.Context(), p)
	must(t, err)
	t.Cleanup(func() { c.Close() })
	return c
}

func TestClusterMatchesALocalRunDespiteALostWorker(t *testing.T) {
	t.Parallel()
	// One run takes its relay down with it, once. One worker never leaves the queue.
	spec := script(t, `[ $1 = 1 ] && { echo broken >&2; exit 3; }
[ $1 = 0.25 ] && mkdir $D/lost 2>/dev/null && kill -9 $PPID
`+goodTable)
	p := pool(t, spec.Dir, `echo $$ >>$D/pids; echo Welcome; mkdir $D/queued 2>/dev/null && exec sleep 300; exec "$@"`, 2)
	var notes atomic.Int64
	p.Notify = func(string) { notes.Add(1) }
	remote := launch(t, p)
	var reqs []model.Request
	for i := range 9 {
		reqs = append(reqs, at(remote, float64(i)/8))
		reqs[i].Seed, reqs[i].KeepSeries = uint64(i), true
	}
	got, err := runner.New(remote, runner.Options{Jobs: 2}).All(t.Context(), reqs)
	must(t, err)
	local := open(t, spec)
	want, err := runner.New(local, runner.Options{}).All(t.Context(), reqs)
	must(t, err)
	if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(remote.Describe(), local.Describe()) || notes.Load() != 1 {
		t.Errorf("after %d losses, got %+v\nwant %+v", notes.Load(), got, want)
	}
	remote.Close()
	wantEnded(t, spec.Dir)
}

func TestRunThatKillsEveryWorkerIsACrash(t *testing.T) {
	t.Parallel()
	c := launch(t, pool(t, faulty(t, `kill -9 $PPID`).Dir, `exec "$@"`, 1))
	if got := run(t, c, at(c, 1)); got.Outcome != model.Crash || got.Failure == nil {
		t.Errorf("got %+v", got)
	}
	if got := run(t, c, at(c, 0.5)); got.Outcome != model.OK {
		t.Errorf("the next run gave %+v", got)
	}
}

func TestSilentWorkerIsReplaced(t *testing.T) {
	t.Parallel()
	spec := faulty(t, `[ $FIRST ] && sleep 300; `+goodTable)
	// The first relay sends no heartbeat in time. The others get one from their launcher, however slow they are.
	p := pool(t, spec.Dir, `if mkdir $D/once 2>/dev/null; then export FIRST=1; else while sleep 0.05; do echo; done & fi
exec "$@"`, 1)
	p.Silence = time.Second
	c := launch(t, p)
	if got := run(t, c, at(c, 1)); got.Outcome != model.OK {
		t.Errorf("got %+v", got)
	}
}

func TestClusterThatCannotStart(t *testing.T) {
	t.Parallel()
	_, err := Launch(t.Context(), pool(t, t.TempDir(), `echo invalid partition >&2; exit 1`, 3))
	wantError(t, err, "started no worker", "invalid partition")
	_, err = Launch(t.Context(), pool(t, script(t, `echo no licence >&2; exit 1`).Dir, `exec "$@"`, 2))
	wantError(t, err, "fails every time", "no licence")
}

func TestWorkersMustShareOneVersion(t *testing.T) {
	t.Parallel()
	spec := faulty(t, `echo >>$0; kill -9 $PPID`)
	c := launch(t, pool(t, spec.Dir, `exec "$@"`, 1))
	_, err := c.Run(t.Context(), at(c, 1))
	wantError(t, err, "different versions")
}
