package runner

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brink/brink/model"
	"github.com/brink/brink/store"
)

func openStore(t testing.TB, root string, m model.Model) *store.Store {
	t.Helper()
	s, err := store.Open(root, m.Describe(), store.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

type studied struct {
	runs  []model.Run
	calls int
	StoreUse
	err error
}

// study makes the runs as one invocation of brink would.
func study(t *testing.T, root string, run func(model.Request) model.Run, reqs []model.Request, opts Options) (s studied) {
	t.Helper()
	m := giving(run)
	opts.Store = openStore(t, root, m)
	defer opts.Store.Close()
	r := New(m, opts)
	s.runs, s.err = r.All(t.Context(), reqs)
	s.calls, s.StoreUse = int(m.calls.Load()), r.StoreUse()
	return s
}

func shifted(req model.Request) model.Run { return constant(float64(req.Seed) + 0.5) }

func TestResumingRepeatsOneRun(t *testing.T) {
	root := t.TempDir()
	first := study(t, root, echo, requests(10), Options{Jobs: 4})
	second := study(t, root, echo, requests(15), Options{Jobs: 4})
	if first.calls != 10 || second.calls != 5+1 || second.StoreUse != (StoreUse{Reused: 10}) || !reflect.DeepEqual(first.runs, second.runs[:10]) {
		t.Errorf("got %+v after %+v", second, first)
	}
}

func TestAChangedModelIsNoticed(t *testing.T) {
	reqs := requests(10)
	for name, between := range map[string][]model.Request{"at once": reqs[:5], "by a study of other runs": reqs[5:]} {
		root := t.TempDir()
		study(t, root, echo, reqs[:5], Options{Jobs: 4})
		if s := study(t, root, shifted, between, Options{Jobs: 4}); s.StoreUse != (StoreUse{Changed: true}) {
			t.Errorf("%s: %+v", name, s)
		}
		s := study(t, root, shifted, append(reqs[5:10:10], reqs[:5]...), Options{Jobs: 1})
		for _, run := range s.runs {
			if run.Mean[0] == float64(int(run.Mean[0])) || s.Reused != 5 {
				t.Fatalf("%s: a stale run was served in %+v", name, s)
			}
		}
	}
}

func TestAModelThatDoesNotRepeatIsNamed(t *testing.T) {
	root := t.TempDir()
	for _, n := range []int{repeatAfter, 3} {
		s := study(t, root, func(model.Request) model.Run { return constant(rand.Float64()) }, requests(n), Options{})
		if s.err != nil || s.StoreUse != (StoreUse{Unrepeatable: true}) {
			t.Errorf("got %+v", s)
		}
	}
}

func TestAReplaySeesFailuresUntilTheyAreRetried(t *testing.T) {
	root, reqs := t.TempDir(), requests(6)
	first := study(t, root, func(req model.Request) model.Run {
		if req.Seed%3 == 0 {
			return model.Run{Outcome: model.Timeout, Failure: &model.Failure{ExitCode: -1}}
		}
		return echo(req)
	}, reqs, Options{})
	if s := study(t, root, echo, reqs, Options{Jobs: 1}); !reflect.DeepEqual(s.runs, first.runs) || s.calls != 1 || s.ReusedFailures != 2 {
		t.Errorf("the replay gave %+v", s)
	}
	for _, retry := range []bool{true, false} {
		s := study(t, root, echo, reqs, Options{RetryFailed: retry})
		if s.runs[0].Failed() || s.runs[3].Failed() || s.calls != map[bool]int{true: 3, false: 1}[retry] {
			t.Errorf("retry %v gave %+v", retry, s)
		}
	}
}

func TestABrokenSimulatorCostsNoStoredRun(t *testing.T) {
	root, reqs := t.TempDir(), requests(4)
	broken := func(model.Request) model.Run { return model.Run{Outcome: model.Crash} }
	study(t, root, broken, reqs, Options{})
	if s := study(t, root, echo, reqs, Options{}); s.calls != 4 {
		t.Errorf("the mended simulator gave %+v", s)
	}
	study(t, root, broken, reqs, Options{})
	if s := study(t, root, echo, reqs, Options{}); s.StoreUse != (StoreUse{Reused: 4}) {
		t.Errorf("the simulator mended again gave %+v", s)
	}
}

func TestAPanicLosesNoStoredRun(t *testing.T) {
	root := t.TempDir()
	s := study(t, root, func(req model.Request) model.Run {
		if req.Seed == 5 {
			panic("index out of range")
		}
		return echo(req)
	}, requests(10), Options{Jobs: 1})
	if p, ok := errors.AsType[*PanicError](s.err); !ok || p.Value != "index out of range" {
		t.Errorf("got %v", s.err)
	}
	if s := study(t, root, echo, requests(10), Options{}); s.Reused != 5 {
		t.Errorf("got %+v", s)
	}
}

func TestAStudyOutlivesItsStore(t *testing.T) {
	root, m := filepath.Join(t.TempDir(), "store"), giving(echo)
	r := New(m, Options{Store: openStore(t, root, m)})
	if err := os.WriteFile(root, nil, 0o600); err != nil { // so that no folder can be made there
		t.Fatal(err)
	}
	if runs, err := r.All(t.Context(), requests(3)); err != nil || len(runs) != 3 || r.StoreUse().SaveError == nil {
		t.Errorf("got %v, %+v", err, r.StoreUse())
	}
}

func TestALongerTimeLimitRetriesStoredTimeouts(t *testing.T) {
	timedOut := model.Run{Outcome: model.Timeout, Failure: &model.Failure{TimeLimit: 5}}
	for limit, want := range map[float64]bool{2: false, 5: false, 6: true} {
		if r := (&Runner{description: model.Description{TimeLimit: limit}}); r.hasMoreTime(timedOut) != want {
			t.Errorf("with a limit of %v, a retry is %v", limit, !want)
		}
	}
}

func TestOneRunServesEverySeedOfADeterministicModel(t *testing.T) {
	for builtIn, want := range map[bool]int64{true: 1, false: 3} {
		synctest.Test(t, func(t *testing.T) {
			m := giving(func(model.Request) model.Run { time.Sleep(time.Second); return constant(1) })
			m.builtIn = builtIn
			r, reqs := New(m, Options{Jobs: 1, Store: openStore(t, t.TempDir(), m)}), requests(3)
			r.TakeAsDeterministic()
			for i := range reqs {
				reqs[i].Values = reqs[0].Values
			}
			if _, err := r.All(t.Context(), reqs); err != nil || m.calls.Load() != want {
				t.Errorf("built in %v: %d runs, %v", builtIn, m.calls.Load(), err)
			}
		})
	}
}
