//go:build unix

package external

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brink/brink/model"
)

// TestMain lets the test program stand in for brink as a worker or a relay.
func TestMain(m *testing.M) {
	ctx := context.Background()
	switch os.Args[len(os.Args)-1] {
	case "serve":
		_ = Serve(ctx, walk, os.Stdin, os.Stdout)
	case "relay":
		_ = Relay(ctx, func(ctx context.Context, order Order) (model.Model, error) {
			if order.Model == "walk" {
				return walk, nil
			}
			return Open(ctx, shellSpec(order.Model))
		}, os.Stdin, os.Stdout)
	default:
		scratch, _ := os.MkdirTemp("", "brink-test-") // relays that are killed leave their folders
		defer os.RemoveAll(scratch)
		os.Setenv("TMPDIR", scratch)
		m.Run()
	}
}

var rate = model.Parameter{Name: "rate", Value: 0.5, Range: model.Between(0, 1), Search: model.Between(0, 1)}

var walk = model.Func{
	Description: model.Description{
		Name: "walk", Version: "1", Steps: 20, BurnIn: 5,
		Parameters: []model.Parameter{rate, {Name: "n", Type: model.Integer, Value: 3, Range: model.AtLeast(1)}},
		Outputs:    []model.Output{{Name: "x"}, {Name: "n", Secondary: true}},
		Rules:      []model.Rule{{Name: "up", When: []model.Condition{{Statistic: model.Mean, Output: "x", In: model.Above(0)}}}},
	},
	Start: func(values []float64, rng *rand.Rand) func([]float64) {
		x := 0.0
		return func(out []float64) {
			x += values[0] + rng.NormFloat64()
			out[0], out[1] = x, values[1]
		}
	},
}

// shellSpec runs sim.sh with the rate, the seed and the steps.
func shellSpec(dir string) Spec {
	return Spec{
		Description: model.Description{Name: "sim", Parameters: []model.Parameter{rate}, Steps: 4},
		Dir:         dir, Command: []string{"sh", "sim.sh", "{rate}", "{seed}", "{steps}"}, Replay: []string{"brink", "replay", "s.toml"},
	}
}

// goodTable prints x = step and y = seed.
const goodTable = `echo x,y; i=0; while [ $i -lt $3 ]; do i=$((i+1)); echo ${i}0,$2; done`

// script is a command model whose script may use $D, its own folder.
func script(t testing.TB, text string) Spec {
	dir := t.TempDir()
	write(t, dir, "sim.sh", "D=${0%/*}\n"+text)
	return shellSpec(dir)
}

// faulty behaves well unless the rate is 1.
func faulty(t testing.TB, fault string) Spec {
	return script(t, "if [ $1 = 1 ]; then\n"+fault+"\nexit; fi\n"+goodTable)
}

func write(t testing.TB, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(text), 0o777))
}

func lines(dir, name string) []string {
	text, _ := os.ReadFile(filepath.Join(dir, name))
	return strings.Fields(string(text))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, spec Spec) *Model {
	t.Helper()
	m, err := Open(t.Context(), spec)
	must(t, err)
	t.Cleanup(func() { m.Close() })
	return m
}

func at(m model.Model, rate float64) model.Request {
	d := m.Describe()
	setup := d.Setup()
	setup.Values[0] = rate
	return d.Request(setup, setup.Values, 0)
}

func run(t testing.TB, m model.Model, req model.Request) model.Run {
	t.Helper()
	r, err := m.Run(t.Context(), req)
	must(t, err)
	return r
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error is %v; want it to hold %q", err, part)
		}
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting until", what)
		}
	}
}

// wantEnded waits for the end of the processes whose numbers are listed in pids.
func wantEnded(t testing.TB, dir string) {
	t.Helper()
	if len(lines(dir, "pids")) == 0 {
		t.Fatal("no process was started")
	}
	for _, text := range lines(dir, "pids") {
		pid, err := strconv.Atoi(text)
		must(t, err)
		eventually(t, "process "+text+" ends", func() bool {
			state, _ := os.ReadFile("/proc/" + text + "/stat") // nobody may be there to reap it
			return syscall.Kill(pid, 0) != nil || strings.Contains(string(state), ") Z")
		})
	}
}
