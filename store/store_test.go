package store

import (
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/brink/brink/model"
)

var toy = model.Description{Name: "toy", Version: "1", External: true, Parameters: []model.Parameter{{Name: "a"}}}

func open(t testing.TB, root string, d model.Description, maxBytes int64) *Store {
	t.Helper()
	s, err := Open(root, d, Options{MaxBytes: maxBytes})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func request(n int) model.Request {
	return model.Request{Values: []float64{float64(n)}, Seed: 7, Steps: 2, Outputs: []string{"x", "y"}}
}

func withSeries(req model.Request) model.Request {
	req.KeepSeries = true
	return req
}

// runFor makes up a run in which every number depends on the request.
func runFor(req model.Request) model.Run {
	run := model.Run{Outcome: model.OK, Steps: req.Steps}
	for _, name := range req.Outputs {
		x := req.Values[0] + float64(name[0])/1000
		run.Mean, run.SD = append(run.Mean, x), append(run.SD, x/2)
		if req.KeepSeries {
			run.Series = append(run.Series, slices.Repeat([]float64{x}, req.Steps))
		}
	}
	for _, name := range req.Vectors {
		run.Vectors = append(run.Vectors, [][]float64{{float64(name[0]), math.Inf(1)}})
	}
	if req.KeepState {
		run.State = []byte("state")
	}
	return run
}

func put(t testing.TB, s *Store, reqs ...model.Request) {
	t.Helper()
	for _, req := range reqs {
		if err := s.Put(req, runFor(req), time.Second); err != nil {
			t.Error(err)
		}
	}
}

// has reports whether s serves req, and fails the test if it serves a wrong run.
func has(t rapid.TB, s *Store, req model.Request) bool {
	t.Helper()
	found, ok := s.Get(req)
	if ok && !reflect.DeepEqual(found.Run, runFor(req)) {
		t.Errorf("%+v gave %+v", req, found.Run)
	}
	return ok
}

func filesOf(t testing.TB, root, kind string) []storedFile {
	t.Helper()
	files, err := listAll(root)
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(files, func(f storedFile) bool { return f.kind != kind })
}

func TestWhatARunServes(t *testing.T) {
	root := t.TempDir()
	stored := withSeries(request(1))
	stored.Vectors, stored.KeepState, stored.Start = []string{"h", "k"}, true, []byte{1}
	stored.Stop, stored.Lift = []model.Stop{{Output: "x", Level: 1}}, &model.Coarse{Outputs: map[string]float64{"x": 1, "y": 2}}
	put(t, open(t, root, toy, 0), stored, request(2))
	s := open(t, root, toy, 0)
	for name, c := range map[string]struct {
		change func(*model.Request)
		served bool
	}{
		"same":           {func(*model.Request) {}, true},
		"fewer outputs":  {func(r *model.Request) { r.Outputs = []string{"y"} }, true},
		"other order":    {func(r *model.Request) { r.Outputs, r.Vectors = []string{"y", "x"}, []string{"k"} }, true},
		"summary only":   {func(r *model.Request) { r.KeepSeries, r.KeepState, r.Vectors = false, false, nil }, true},
		"more outputs":   {func(r *model.Request) { r.Outputs = []string{"x", "z"} }, false},
		"value":          {func(r *model.Request) { r.Values = []float64{math.Nextafter(1, 2)} }, false},
		"seed":           {func(r *model.Request) { r.Seed++ }, false},
		"structure":      {func(r *model.Request) { r.Structure++ }, false},
		"steps":          {func(r *model.Request) { r.Steps++ }, false},
		"burn-in":        {func(r *model.Request) { r.BurnIn++ }, false},
		"vector spacing": {func(r *model.Request) { r.VectorEvery = 2 }, false},
		"start":          {func(r *model.Request) { r.Start = []byte{2} }, false},
		"lift":           {func(r *model.Request) { r.Lift = &model.Coarse{Outputs: map[string]float64{"x": 2, "y": 1}} }, false},
		"stop":           {func(r *model.Request) { r.Stop = []model.Stop{{Output: "x", Level: 1, Below: true}} }, false},
		"unkept series":  {func(r *model.Request) { *r = withSeries(request(2)) }, false},
	} {
		req := stored
		if c.change(&req); has(t, s, req) != c.served {
			t.Errorf("%s: served is not %v", name, c.served)
		}
	}
	edited := toy
	edited.Version = "2"
	if has(t, open(t, root, edited, 0), stored) {
		t.Error("another version of the model was served")
	}
}

// A field that the store does not know would be left out of keys or lost from runs.
func TestEveryFieldIsKnown(t *testing.T) {
	for kind, fields := range map[reflect.Type]int{
		reflect.TypeFor[model.Request](): 13, reflect.TypeFor[model.Run](): 9,
		reflect.TypeFor[model.Stop](): 3, reflect.TypeFor[model.Coarse](): 2, reflect.TypeFor[model.Failure](): 5,
	} {
		if kind.NumField() != fields {
			t.Errorf("%v has changed; update record.go, the format's version and this count", kind)
		}
	}
}

func TestFailureOutlastsLaterRunsUntilReplaced(t *testing.T) {
	root := t.TempDir()
	crash := model.Run{Outcome: model.Crash, Detail: "boom", Failure: &model.Failure{Command: []string{"sim"}, ExitCode: 3, Stderr: "no", Replay: "again"}}
	s := open(t, root, toy, 0)
	if err := s.Put(request(1), crash, 0); err != nil {
		t.Fatal(err)
	}
	put(t, s, withSeries(request(1)))
	s = open(t, root, toy, 0)
	if found, _ := s.Get(request(1)); !reflect.DeepEqual(found, Found{crash, true}) {
		t.Errorf("got %+v", found)
	}
	put(t, s, request(1))
	if !has(t, open(t, root, toy, 0), request(1)) {
		t.Error("the retried run was lost")
	}
}

func TestDiscardedRunsReturnUnlessReplaced(t *testing.T) {
	root := t.TempDir()
	s := open(t, root, toy, 0)
	put(t, s, request(1))
	s.Discard()
	if err := errors.Join(s.Put(request(2), model.Run{Outcome: model.Crash}, 0), s.Close()); err != nil {
		t.Fatal(err)
	}
	if s = open(t, root, toy, 0); !has(t, s, request(1)) || has(t, s, request(2)) {
		t.Error("failures displaced good runs")
	}
	s.Discard()
	put(t, s, request(3))
	if s = open(t, root, toy, 0); has(t, s, request(1)) || !has(t, s, request(3)) || len(filesOf(t, root, keptKind)) != 1 {
		t.Error("discarded runs remain")
	}
}

func TestDamageLosesOnlyTheRunsItTouches(t *testing.T) {
	const runs = 12
	root := t.TempDir()
	s := open(t, root, toy, 0)
	for n := range runs {
		put(t, s, request(n))
	}
	places, path := s.places, filesOf(t, root, keptKind)[0].path()
	whole, _ := os.ReadFile(path)
	rapid.Check(t, func(rt *rapid.T) {
		from := rapid.IntRange(0, len(whole)-1).Draw(rt, "from")
		to := min(from+rapid.IntRange(1, 300).Draw(rt, "length"), len(whole))
		rubbish := rapid.SliceOfN(rapid.SampledFrom([]byte(mark+"\x00\xff")), 0, 40).Draw(rt, "rubbish")
		if rapid.Bool().Draw(rt, "truncate") {
			to, rubbish = len(whole), nil
		}
		_ = s.Close()
		_, _, _ = Clear(root)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, slices.Concat(whole[:from], rubbish, whole[to:]), 0o600)); err != nil {
			rt.Fatal(err)
		}
		s = open(t, root, toy, 0)
		put(t, s, request(runs)) // after the damage, in the same file
		_ = s.Close()
		s = open(t, root, toy, 0)
		for n := range runs {
			p := places[KeyOf(request(n))][0]
			if untouched := p.offset+p.length <= from || p.offset >= to; !has(rt, s, request(n)) && untouched {
				rt.Fatalf("run %d was lost", n)
			}
		}
		if !has(rt, s, request(runs)) {
			rt.Fatal("the run put after the damage was lost")
		}
	})
}

func TestDamagedSeriesLeaveTheSummary(t *testing.T) {
	root := t.TempDir()
	put(t, open(t, root, toy, 0), withSeries(request(1)), withSeries(request(2)))
	path := filesOf(t, root, bulkKind)[0].path()
	data, _ := os.ReadFile(path)
	data[5] ^= 1
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	if s := open(t, root, toy, 0); has(t, s, withSeries(request(1))) || !has(t, s, request(1)) || !has(t, s, withSeries(request(2))) {
		t.Error("one flipped bit should cost one run's series and nothing else")
	}
}

func TestWritersShareFewFiles(t *testing.T) {
	const writers, rounds, each = 3, 4, 20
	root := t.TempDir()
	for round := range rounds {
		var group sync.WaitGroup
		for w := range writers {
			s := open(t, root, toy, 0)
			group.Go(func() {
				for n := range each {
					put(t, s, withSeries(request((round*writers+w)*each+n)))
				}
				_ = s.Close()
			})
		}
		group.Wait()
	}
	s := open(t, root, toy, 0)
	for n := range writers * rounds * each {
		if !has(t, s, withSeries(request(n))) {
			t.Fatalf("run %d was lost", n)
		}
	}
	if n := len(filesOf(t, root, keptKind)); n > writers+1 {
		t.Errorf("%d writers at a time left %d files", writers, n)
	}
}

func TestCapDropsOldSeriesButNoSummary(t *testing.T) {
	const maxBytes, runs = 64_000, 60
	root := t.TempDir()
	long := func(n int) model.Request {
		req := withSeries(request(n))
		req.Steps = 100
		return req
	}
	for study := range 2 {
		s, full := open(t, root, toy, maxBytes), false
		for n := study * runs; n < (study+1)*runs; n++ {
			full = errors.Is(s.Put(long(n), runFor(long(n)), 0), ErrFull)
		}
		_ = s.Close()
		if usage, _ := List(root); !full || usage[0].SeriesBytes > maxBytes || usage[0].SeriesBytes < maxBytes*3/4 {
			t.Fatalf("full is %v with %+v", full, usage)
		}
	}
	s := open(t, root, toy, maxBytes)
	if has(t, s, long(0)) || !has(t, s, long(runs)) {
		t.Error("the second study's first series should have replaced the first study's")
	}
	for n := range 2 * runs {
		req := long(n)
		if req.KeepSeries = false; !has(t, s, req) {
			t.Fatalf("summary %d was lost", n)
		}
	}
}

func TestQuickAndBulkyBuiltInRunsAreNotKept(t *testing.T) {
	root, builtIn := t.TempDir(), toy
	builtIn.External = false
	s := open(t, root, builtIn, 0)
	bulky := runFor(request(2))
	bulky.State = make([]byte, 1<<20)
	if err := errors.Join(s.Put(request(1), runFor(request(1)), time.Millisecond), s.Put(request(2), bulky, 20*time.Millisecond)); err != nil {
		t.Fatal(err)
	}
	if entries, _ := os.ReadDir(root); len(entries) > 0 {
		t.Error("runs that were not worth keeping touched the disk")
	}
	if put(t, s, request(3)); !has(t, s, request(3)) {
		t.Error("a slow run was not kept")
	}
}

func TestClearSparesOtherFilesAndRunningStudies(t *testing.T) {
	root, hostile := t.TempDir(), toy
	hostile.Name = "../; rm x" + strings.Repeat("é", 300)
	idle := open(t, root, hostile, 0)
	put(t, idle, request(1))
	put(t, open(t, root, toy, 0), request(1))
	notes := filepath.Join(idle.dir, "notes.runs")
	if err := errors.Join(idle.Close(), os.WriteFile(notes, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	freed, inUse, err := Clear(root)
	usage, _ := List(root)
	if _, gone := os.Stat(notes); err != nil || gone != nil || freed == 0 || inUse != 1 || len(usage) != 1 || usage[0].Model != "toy" {
		t.Errorf("freed %d, left %d in use and %+v: %v, %v", freed, inUse, usage, err, gone)
	}
}

// FuzzRead takes its bytes both as a file and, with a true checksum, as a record.
func FuzzRead(f *testing.F) {
	req := withSeries(request(1))
	r := record{heading: heading{key: KeyOf(req), glance: req.Hash(), worth: convincing}, req: req, run: runFor(req)}
	r.run.Failure = &model.Failure{Command: []string{"sim"}}
	var bulk codec
	bulk.bulk(&r.run)
	for _, seed := range [][]byte{r.frame(), r.frame()[frameHeader:], bulk.buf} {
		f.Add(seed)
	}
	good := r.frame()
	f.Fuzz(func(t *testing.T, data []byte) {
		file := slices.Concat(data, seal(append(make([]byte, frameHeader), data...)), good)
		end := 0
		scanFrames(strings.NewReader(string(file)), len(file), func(offset int, frame []byte) {
			end = offset + len(frame)
			r, c := &record{}, codec{buf: frame[frameHeader:], reading: true}
			c.record(r)
			(&codec{buf: data, reading: true}).bulk(&r.run)
			if r.answers(req) || r.covers(req) {
				r.narrow(req)
			}
		})
		if end != len(file) {
			t.Error("the frame after the rubbish was not found")
		}
	})
}

// typical is a run of a model with 20 parameters and 5 outputs.
func typical(rng *rand.Rand) model.Request {
	req := model.Request{Values: make([]float64, 20), Seed: rng.Uint64(), Steps: 1000, Outputs: []string{"output", "prices", "unemployment", "wages", "debt"}}
	for i := range req.Values {
		req.Values[i] = rng.Float64()
	}
	return req
}

func BenchmarkStoreOf100000(b *testing.B) {
	root, rng := b.TempDir(), rand.New(rand.NewPCG(1, 2))
	s := open(b, root, toy, 0)
	reqs := make([]model.Request, 100_000)
	for i := range reqs {
		reqs[i] = typical(rng)
	}
	put(b, s, reqs...)
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			if s, err := Open(root, toy, Options{}); err != nil || len(s.places) != len(reqs) {
				b.Fatal(err)
			}
		}
	})
	b.Run("get", func(b *testing.B) {
		for b.Loop() {
			if _, ok := s.Get(reqs[rng.IntN(len(reqs))]); !ok {
				b.Fatal("not found")
			}
		}
	})
	b.Run("put", func(b *testing.B) {
		req, run := reqs[0], runFor(reqs[0])
		for b.Loop() {
			if req.Seed++; s.Put(req, run, time.Second) != nil {
				b.Fatal("not saved")
			}
		}
	})
}
