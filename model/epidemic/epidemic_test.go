package epidemic

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/brink/brink/model"
)

func request(set map[string]float64, change func(*model.Request)) model.Request {
	s := description.Setup()
	for name, v := range set {
		s.Values[slices.Index(description.ParameterNames(), name)] = v
	}
	req := description.Request(s, s.Values, 0)
	change(&req)
	return req
}

func mustRun(t interface{ Fatal(...any) }, req model.Request) model.Run {
	run, err := Model{}.Run(context.Background(), req)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

// The reference is an independent program's mean over five graphs of 50,000 nodes.
func TestStationaryFractions(t *testing.T) {
	for _, c := range []struct {
		lambda   float64
		want, se [2]float64 // infected, susceptible
	}{
		{0.1, [2]float64{0.24095, 0.42971}, [2]float64{0.00026, 0.0005}},
		{0.2, [2]float64{0.35928, 0.22046}, [2]float64{0.0002, 0.00025}},
		{0.25, [2]float64{0.39805, 0.1755}, [2]float64{0.00035, 0.0002}},
	} {
		var means [2][]float64
		for seed := range uint64(4) {
			run := mustRun(t, request(map[string]float64{"lambda": c.lambda, "nodes": 50_000}, func(r *model.Request) { r.Seed, r.Steps = seed+1, 500 }))
			for k := range means {
				means[k] = append(means[k], stat.Mean(run.Series[k][100:], nil))
			}
		}
		for k := range means {
			mean, sd := stat.MeanStdDev(means[k], nil)
			z := (mean - c.want[k]) / math.Hypot(c.se[k], sd/2)
			t.Logf("lambda %v: %s %.5f ± %.5f, %+.1f standard errors", c.lambda, description.Outputs[k].Name, mean, sd/2, z)
			if math.Abs(z) > 4 {
				t.Fail()
			}
		}
	}
}

func TestGraphIsSimpleWithPoissonDegrees(t *testing.T) {
	const nodes = 20_000
	g, err := newGraph(t.Context(), graphKey{nodes, 5, 1})
	if err != nil {
		t.Fatal(err)
	}
	of := func(node uint32) []uint32 { return g.neighbours[g.offsets[node]:g.offsets[node+1]] }
	var degrees []float64
	for node := range uint32(nodes) {
		degrees = append(degrees, float64(len(of(node))))
		for i, other := range of(node) {
			if other == node || slices.Contains(of(node)[:i], other) || !slices.Contains(of(other), node) {
				t.Fatalf("link %d–%d is a loop, doubled or one-way", node, other)
			}
		}
	}
	if mean, variance := stat.MeanVariance(degrees, nil); math.Abs(mean-5) > 0.09 || math.Abs(variance-5) > 0.22 {
		t.Errorf("degrees have mean %v and variance %v, want 5", mean, variance)
	}
	if full, _ := newGraph(t.Context(), graphKey{7, 9, 1}); len(full.neighbours) != 7*6 {
		t.Errorf("the complete graph on 7 nodes has %d link ends", len(full.neighbours))
	}
}

func TestToss(t *testing.T) {
	const words, half = 20_000, 0x5555555555555555
	for _, p := range [][2]float64{{0.2, 0.013}, {0.5, 0}, {1, 0.75}} {
		var kept [2]float64
		for w := range uint64(words) {
			k := toss(half, ^uint64(half), chance(p[0]), chance(p[1]), 64*w)
			kept[0], kept[1] = kept[0]+float64(bits.OnesCount64(k&half)), kept[1]+float64(bits.OnesCount64(k&^half))
		}
		for i, want := range p {
			if got := kept[i] / (32 * words); math.Abs(got-want) > 4*math.Sqrt(want*(1-want)/(32*words)) {
				t.Errorf("kept %v, want %v", got, want)
			}
		}
	}
}

func TestSavedStateKeepsItsGraph(t *testing.T) {
	first := mustRun(t, request(nil, func(r *model.Request) { r.Steps, r.Structure, r.KeepState = 20, 9, true }))
	next := func(structure uint64) model.Run {
		return mustRun(t, request(nil, func(r *model.Request) { r.Steps, r.Seed, r.Structure, r.Start = 20, 2, structure, first.State }))
	}
	if !reflect.DeepEqual(next(9), next(0)) {
		t.Error("a restart without the structure seed moved to another graph")
	}
}

func TestLiftGivesTheFractions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes := rapid.IntRange(2, 300).Draw(t, "nodes")
		i := rapid.Float64Range(0, 1).Draw(t, "infected")
		r := rapid.Float64Range(0, 1-i).Draw(t, "recovered")
		given := map[string]float64{"infected": i, "recovered": r, "susceptible": 1 - i - r}
		for _, name := range rapid.SliceOfN(rapid.SampledFrom(description.Lifts), 0, 2).Draw(t, "left out") {
			delete(given, name)
		}
		req := request(map[string]float64{"nodes": float64(nodes)}, func(r *model.Request) { r.Steps, r.KeepState = 3, true })
		if rapid.Bool().Draw(t, "saved") {
			req.Start = mustRun(t, req).State
		}
		req.Lift = &model.Coarse{Outputs: given}
		pop, err := start(parametersOf(req.Values), req)
		if err != nil {
			t.Fatal(err)
		}
		if err := pop.decode(pop.encode()); err != nil {
			t.Fatal(err)
		}
		infected, recovered := pop.fractions()
		got := map[string]float64{"infected": infected, "recovered": recovered, "susceptible": 1 - infected - recovered}
		for name, want := range given {
			if math.Abs(got[name]-want) > 1.001/float64(nodes) {
				t.Fatalf("%s is %v, want %v", name, got[name], want)
			}
		}
	})
}

func TestRefusals(t *testing.T) {
	state := newPopulation(10_000, 1).encode()
	for want, change := range map[string]func(*model.Request){
		"not from this version": func(r *model.Request) { r.Start = []byte("brink trader 1") },
		"has 3 nodes":           func(r *model.Request) { r.Start = newPopulation(3, 1).encode() },
		"damaged":               func(r *model.Request) { r.Start = state[:100] },
		"infected = 40":         func(r *model.Request) { r.Lift = &model.Coarse{Outputs: map[string]float64{"infected": 40}} },
		"add up to 1.5": func(r *model.Request) {
			r.Lift = &model.Coarse{Outputs: map[string]float64{"infected": 0.8, "recovered": 0.7}}
		},
		"lower nodes or degree": func(r *model.Request) { r.Values[5], r.Values[6] = 100, MaxNodes },
	} {
		if _, err := (Model{}).Run(t.Context(), request(nil, change)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want one with %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := (Model{}).Run(ctx, request(nil, func(*model.Request) {})); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v after cancelling", err)
	}
}

func BenchmarkStep(b *testing.B) {
	const steps = 100
	for _, nodes := range []float64{1e4, 1e5, 1e6} {
		b.Run(fmt.Sprintf("%.0f", nodes), func(b *testing.B) {
			req := request(map[string]float64{"nodes": nodes}, func(r *model.Request) { r.Steps, r.Structure = steps, 1 })
			mustRun(b, req)
			for b.Loop() {
				req.Seed++
				mustRun(b, req)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/steps/nodes, "ns/node-step")
		})
	}
}
