package runner

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/brink/brink/model"
)

// scripted is a model whose runs a test writes itself.
type scripted struct {
	builtIn bool
	calls   atomic.Int64
	run     func(ctx context.Context, req model.Request) (model.Run, error)
}

func (m *scripted) Describe() model.Description {
	return model.Description{
		Name: "toy", Version: "1", External: !m.builtIn, Restarts: true,
		Parameters: []model.Parameter{{Name: "a"}, {Name: "b"}}, Outputs: []model.Output{{Name: "x"}},
	}
}

func (m *scripted) Run(ctx context.Context, req model.Request) (model.Run, error) {
	m.calls.Add(1)
	return m.run(ctx, req)
}

func constant(x float64) model.Run {
	return model.Run{Outcome: model.OK, Steps: 2, Series: [][]float64{{x, x}}}
}

// giving is a model whose run follows at once from the request.
func giving(run func(req model.Request) model.Run) *scripted {
	return &scripted{run: func(_ context.Context, req model.Request) (model.Run, error) { return run(req), nil }}
}

func echo(req model.Request) model.Run { return constant(float64(req.Seed)) }

// requests have seeds from 0 up, at random points of the unit square.
func requests(n int) []model.Request {
	rng := rand.New(rand.NewPCG(1, 2))
	reqs := make([]model.Request, n)
	for i := range reqs {
		reqs[i] = model.Request{Values: []float64{rng.Float64(), rng.Float64()}, Seed: uint64(i), Steps: 2, Outputs: []string{"x"}}
	}
	return reqs
}

func TestOrderAndJobs(t *testing.T) {
	for _, jobs := range []int{1, 3, 64} {
		synctest.Test(t, func(t *testing.T) {
			var running atomic.Int64
			m := giving(func(req model.Request) model.Run {
				if running.Add(1) > int64(jobs) {
					t.Error("more runs than jobs")
				}
				defer running.Add(-1)
				time.Sleep(time.Duration(req.Values[0] * 1e9))
				return echo(req)
			})
			r, next := New(m, Options{Jobs: jobs}), 0
			all, err := r.All(t.Context(), requests(100))
			err = errors.Join(err, r.Each(t.Context(), requests(100), func(i int, run model.Run) error {
				if i != next || run.Mean[0] != float64(i) || !reflect.DeepEqual(run, all[i]) {
					t.Errorf("%d jobs: run %d is %+v", jobs, i, run)
				}
				next++
				return nil
			}))
			if err != nil || next != 100 || r.Done() != 200 {
				t.Errorf("%d jobs: %d taken, %d done: %v", jobs, next, r.Done(), err)
			}
		})
	}
}

func TestCancellingStartsNoFurtherRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &scripted{run: func(ctx context.Context, _ model.Request) (model.Run, error) {
			<-ctx.Done()
			return model.Run{Outcome: model.Crash}, nil // as a simulator that got the signal too
		}}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		r := New(m, Options{Jobs: 3})
		err := r.Each(ctx, requests(100), func(int, model.Run) error { return nil })
		if !errors.Is(err, context.DeadlineExceeded) || m.calls.Load() != 3 || r.Done() != 0 {
			t.Errorf("%d runs started, %d delivered: %v", m.calls.Load(), r.Done(), err)
		}
	})
}

func TestEachHoldsBoundedMemoryBehindAStalledRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		state, release := make([]byte, maxWaitingBytes/8), make(chan struct{})
		m := giving(func(req model.Request) model.Run {
			if req.Seed == 0 {
				<-release
			}
			run := echo(req)
			run.State = state
			return run
		})
		go func() {
			synctest.Wait()
			if n := m.calls.Load(); n < 8 || n > 8+4 {
				t.Errorf("%d runs were started, where 8 fill the queue", n)
			}
			close(release)
		}()
		err := New(m, Options{Jobs: 4}).Each(t.Context(), requests(100), func(i int, _ model.Run) error {
			if i == 1 {
				panic("while others wait")
			}
			return nil
		})
		if _, ok := errors.AsType[*PanicError](err); !ok {
			t.Errorf("got %v", err)
		}
	})
}

func TestStatistics(t *testing.T) {
	req := model.Request{Outputs: []string{"x"}, BurnIn: 1}
	summarised := func(y ...float64) model.Run {
		run := model.Run{Outcome: model.OK, Steps: len(y), Series: [][]float64{y}}
		if err := summarise(req, &run); err != nil {
			t.Fatal(err)
		}
		return run
	}
	rapid.Check(t, func(t *rapid.T) {
		y := rapid.SliceOfN(rapid.Float64Range(1e6, 1e6+1), 3, 50).Draw(t, "y")
		mean, variance := stat.PopMeanVariance(y[1:], nil)
		if run := summarised(y...); math.Abs(run.Mean[0]-mean) > 1e-8 || math.Abs(run.SD[0]*run.SD[0]-variance) > 1e-12 {
			t.Fatalf("got %v and %v", run.Mean, run.SD)
		}
	})
	if run := summarised(math.NaN(), 0.1, 0.1, 0.1); run.Mean[0] != 0.1 || run.SD[0] != 0 {
		t.Errorf("a constant gave %+v", run)
	}
	if run := summarised(0, 1, math.Inf(1)); run.Outcome != model.NotFinite || run.Detail != "x is +Inf at step 3" || run.Mean != nil {
		t.Errorf("infinity gave %+v", run)
	}
}

func TestLossesAreLocatedOnlyWhenTheyHaveAPlace(t *testing.T) {
	m := giving(func(req model.Request) model.Run {
		switch {
		case req.Values[0] > 0.8 && req.Values[1] < 0.5:
			return model.Run{Outcome: model.Collapse}
		case req.Seed%50 == 0:
			return model.Run{Outcome: model.Crash}
		}
		return echo(req)
	})
	lossesOf := func(reqs []model.Request, jobs int) []Loss {
		r := New(m, Options{Jobs: jobs})
		if _, err := r.All(t.Context(), reqs); err != nil {
			t.Fatal(err)
		}
		return r.Losses()
	}
	reqs := requests(3000)
	losses := lossesOf(reqs, 1)
	where := losses[0].Where
	if len(where) != 2 || where[0].Parameter != "a" || where[0].Below || math.Abs(where[0].Level-0.8) > 0.01 ||
		where[1].Parameter != "b" || !where[1].Below || math.Abs(where[1].Level-0.5) > 0.01 {
		t.Errorf("collapses are at %+v", where)
	}
	if losses[1].Outcome != model.Crash || losses[1].Where != nil || len(losses[1].Examples) != maxExamples {
		t.Errorf("random crashes gave %+v", losses[1])
	}
	if slices.Reverse(reqs); !reflect.DeepEqual(lossesOf(reqs, 8), losses) {
		t.Error("losses depend on the order of the runs")
	}
}

// BenchmarkOverhead is the runner's own cost for a run that takes no time.
func BenchmarkOverhead(b *testing.B) {
	run, reqs := constant(1), requests(1<<16)
	m := giving(func(model.Request) model.Run { return run })
	m.builtIn = true
	r := New(m, Options{Jobs: 1, Store: openStore(b, b.TempDir(), m), Progress: func(int, int) {}})
	for i := 0; b.Loop(); i++ {
		if _, err := r.Run(b.Context(), reqs[i%len(reqs)]); err != nil {
			b.Fatal(err)
		}
	}
}

func TestSeedIgnored(t *testing.T) {
	for name, c := range map[string]struct {
		last func(req model.Request) float64
		want bool
	}{
		"no seed":         {func(req model.Request) float64 { return req.Values[0] + 1 }, true},
		"noise somewhere": {func(req model.Request) float64 { return 1 + req.Values[0]*float64(req.Seed) }, false},
		"at rest":         {func(model.Request) float64 { return 0 }, false},
	} {
		r := New(giving(func(req model.Request) model.Run {
			return model.Run{Outcome: model.OK, Steps: 2, Series: [][]float64{{0, c.last(req)}}}
		}), Options{Jobs: 2})
		reqs := requests(6)
		for i := range reqs {
			reqs[i].Values = []float64{float64(i / 3), 0}
		}
		if _, err := r.All(t.Context(), reqs); err != nil || r.SeedIgnored() != c.want {
			t.Errorf("%s: got %v, %v", name, r.SeedIgnored(), err)
		}
	}
}

func TestSecondSeedIsTriedOnce(t *testing.T) {
	for _, noise := range []float64{0, 1} {
		m := giving(func(req model.Request) model.Run {
			return model.Run{Outcome: model.OK, Steps: 2, Series: [][]float64{{0, 1 + noise*float64(req.Seed)}}}
		})
		r := New(m, Options{})
		_, err := r.All(t.Context(), requests(5)) // each at a point of its own
		if err = errors.Join(err, r.TrySecondSeed(t.Context()), r.TrySecondSeed(t.Context())); err != nil || r.SeedIgnored() != (noise == 0) || m.calls.Load() != 6 {
			t.Errorf("noise %v: %v after %d runs: %v", noise, r.SeedIgnored(), m.calls.Load(), err)
		}
	}
}

func TestExamplesOfLossesIgnoreOrder(t *testing.T) {
	var found [2][]Loss
	for i, starts := range []string{"ab", "ba"} {
		r := New(giving(func(req model.Request) model.Run { return model.Run{Outcome: model.Crash, Detail: string(req.Start)} }), Options{})
		for _, start := range []byte(starts) {
			req := requests(1)[0]
			req.Start = []byte{start}
			if _, err := r.Run(t.Context(), req); err != nil {
				t.Fatal(err)
			}
		}
		found[i] = r.Losses()
	}
	if !reflect.DeepEqual(found[0], found[1]) {
		t.Errorf("got %+v", found)
	}
}

func TestLongRunsAreMadeFewAtATime(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(900e6))
	synctest.Test(t, func(t *testing.T) {
		var running, most atomic.Int64
		m := giving(func(model.Request) model.Run {
			most.Store(max(most.Load(), running.Add(1)))
			time.Sleep(time.Second)
			running.Add(-1)
			return model.Run{Outcome: model.Collapse}
		})
		reqs, told := requests(20), []int{}
		for i := range reqs {
			reqs[i].Steps = 10_000_000
		}
		r := New(m, Options{Jobs: 20, Crowded: func(fit int) { told = append(told, fit) }})
		_, err := r.All(t.Context(), reqs)
		err = errors.Join(err, r.Parallel(t.Context(), len(reqs), func(ctx context.Context, i int) error {
			_, err := r.Run(ctx, reqs[i])
			return err
		}))
		if err != nil || most.Load() > 2 || !slices.Equal(told, []int{2}) {
			t.Errorf("%d ran at once, and the caller was told %v: %v", most.Load(), told, err)
		}
	})
}
