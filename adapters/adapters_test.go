package adapters

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/brink/brink/model"
	"github.com/brink/brink/model/external"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/study"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// starter writes a starter and reads its study file. The second path is its model.
func starter(t testing.TB, kind string) (external.Spec, []string) {
	paths, err := Write(filepath.Join(t.TempDir(), "a {b} 'c'"), kind)
	must(t, err)
	spec, err := study.Read(paths[0], "")
	must(t, err)
	program := append(spec.Command, spec.Worker...)[0]
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("%s is not installed", program)
	}
	return spec, paths
}

func open(t testing.TB, spec external.Spec) *runner.Runner {
	m, err := external.Open(t.Context(), spec)
	must(t, err)
	t.Cleanup(func() { m.Close() })
	return runner.New(m, runner.Options{})
}

func TestStarters(t *testing.T) {
	for _, kind := range []string{"command", "python", "r"} {
		t.Run(kind, func(t *testing.T) { testStarter(t, kind) })
	}
}

// testStarter compares the starter's mean with its steady state, the upper root of
// rate·(1 − x/10) = harvest·x/(1 + x²).
func testStarter(t *testing.T, kind string) {
	spec, _ := starter(t, kind)
	r := open(t, spec)
	d := r.Describe()
	req := d.Request(d.Setup(), []float64{0.5, 0.8, 0.002}, 0)
	var means []float64
	for _, seed := range []uint64{1, 2, 1} {
		req.Seed = seed
		run, err := r.Run(t.Context(), req)
		must(t, err)
		if rec := d.Record(req, run); rec.Regime != "healthy" || math.Abs(rec.Mean["stock"]-8.0436) > 0.15 {
			t.Fatalf("got %+v", rec)
		}
		means = append(means, run.Mean[0])
	}
	if means[0] == means[1] || means[0] != means[2] {
		t.Errorf("seeds 1, 2 and 1 gave %v", means)
	}
}

func TestAdapters(t *testing.T) {
	for _, kind := range []string{"python", "r"} {
		t.Run(kind, func(t *testing.T) { testAdapter(t, kind) })
	}
}

// testAdapter puts the model in testdata, which prints freely, through every ability.
func testAdapter(t *testing.T, kind string) {
	spec, paths := starter(t, kind)
	text, err := os.ReadFile(filepath.Join("testdata", filepath.Base(paths[1])))
	must(t, err)
	must(t, os.WriteFile(paths[1], text, 0o666))
	spec.Description = model.Description{Steps: 4, Parameters: []model.Parameter{
		{Name: "rate", Value: 1}, {Name: "mode", Type: model.Integer}, {Name: "on é", Type: model.Switch},
	}}
	m := open(t, spec).Model()
	if names := m.Describe().OutputNames(); !reflect.DeepEqual(names, []string{"x", "y"}) {
		t.Fatalf("found outputs %q", names)
	}
	run := func(rate, mode float64, req model.Request) model.Run {
		req.Values, req.Seed, req.Steps, req.Outputs = []float64{rate, mode, 1}, model.MaxSeed, 4, []string{"x", "y"}
		run, err := m.Run(t.Context(), req)
		must(t, err)
		return run
	}
	stopped := run(1, 0, model.Request{KeepState: true, Stop: []model.Stop{{Output: "x", Level: -1, Below: true}, {Output: "x", Level: 2}}})
	for name, c := range map[string]struct{ got, want any }{
		"all digits":  {run(math.Pi*1e-7, 0, model.Request{}).Series[0][0], math.Pi * 1e-7},
		"seed":        {stopped.Series[1][0], float64(model.MaxSeed)},
		"stop":        {stopped.Series[0], "[1 2]"},
		"restart":     {run(1, 0, model.Request{Start: stopped.State}).Series[0], "[3 4 5 6]"},
		"lift":        {run(1, 0, model.Request{Lift: &model.Coarse{Outputs: map[string]float64{"x": 10}}}).Series[0], "[11 12 13 14]"},
		"vector lift": {run(1, 0, model.Request{Lift: &model.Coarse{Vectors: map[string][]float64{"pair": {2, 0.5}}}}).Series[0][0], 3.5},
		"vectors":     {run(1, 0, model.Request{Vectors: []string{"pair"}, VectorEvery: 2}).Vectors, "[[[2 -2] [4 -4]]]"},
		"no solution": {run(1, 1, model.Request{}), model.Run{Outcome: model.NoSolution, Detail: "singular", Series: make([][]float64, 2)}},
		"not finite":  {run(1, 3, model.Request{}).Series[1], "[NaN +Inf -Inf NaN]"},
		"early end":   {run(1, 4, model.Request{}).Outcome, model.EndedEarly},
	} {
		if fmt.Sprint(c.got) != fmt.Sprint(c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
	if crash := run(1, 2, model.Request{}); crash.Outcome != model.Crash || !strings.Contains(crash.Detail, `a "bad" mode`) || !strings.Contains(crash.Failure.Stderr, "bad") {
		t.Errorf("an exception gave %+v", crash)
	}
}

func TestWriteReplacesNothing(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, StudyFile), []byte("mine"), 0o666))
	_, err := Write(dir, "python")
	if entries, _ := os.ReadDir(dir); err == nil || len(entries) != 1 {
		t.Errorf("got %v and %v", err, entries)
	}
}

func TestWriteGoesBesideTheUsersModel(t *testing.T) {
	for kind, files := range starters {
		dir, name := t.TempDir(), filepath.Base(files[0])
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("mine"), 0o666))
		paths, err := Write(dir, kind)
		must(t, err)
		spec, err := study.Read(paths[0], "")
		must(t, err)
		mine, _ := os.ReadFile(filepath.Join(dir, name))
		if string(mine) != "mine" || !slices.Contains(append(spec.Command, spec.Worker...), "brink_"+name) || filepath.Base(paths[1]) != "brink_"+name {
			t.Errorf("%s: wrote %q, which runs %q %q; the user's file holds %q", kind, paths, spec.Command, spec.Worker, mine)
		}
	}
}
