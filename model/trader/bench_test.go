package trader

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/brink/brink/model"
)

// The rates of news in a market at rest at g = 45.
const benchGood, benchBad = 21.66, 20.11

func benchMarket(b *testing.B, agents int) (*market, parameters) {
	p := parametersOf(description.Setup().Values)
	p.agents = agents
	m := newMarket(agents)
	if err := m.lift(p, model.Coarse{Outputs: map[string]float64{"mean": 0.141}}, false); err != nil {
		b.Fatal(err)
	}
	return m, p
}

func reportPerEvent(b *testing.B, p parameters) {
	events := float64(b.N) * float64(p.agents) * (benchGood + benchBad) * p.dt
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/events, "ns/event")
}

func BenchmarkWindow(b *testing.B) {
	b.Run("plain/50000", func(b *testing.B) {
		m, p := benchMarket(b, 50_000)
		x, rng := make([]float64, p.agents), rand.New(rand.NewPCG(1, 2))
		for i := range x {
			x[i] = float64(m.x[i])
		}
		for b.Loop() {
			plainWindow(x, p, benchGood, benchBad, rng)
		}
		reportPerEvent(b, p)
	})
	for _, agents := range []int{500, 5000, 50_000, 500_000, 5_000_000} {
		b.Run(fmt.Sprint("kernel/", agents), func(b *testing.B) {
			m, p := benchMarket(b, agents)
			e := newEngine(1)
			for b.Loop() {
				if err := e.window(b.Context(), m, p, benchGood, benchBad); err != nil {
					b.Fatal(err)
				}
				m.mean()
			}
			reportPerEvent(b, p)
		})
	}
}

// BenchmarkBurst times a whole run of one window, from each kind of start.
func BenchmarkBurst(b *testing.B) {
	m, _ := benchMarket(b, 50_000)
	for name, req := range map[string]model.Request{
		"zeros":   {},
		"saved":   {Start: m.encode(), KeepState: true},
		"lifted":  {Lift: &model.Coarse{Outputs: map[string]float64{"mean": 0.15}}},
		"density": {Start: m.encode(), Vectors: []string{"density"}},
	} {
		req.Values, req.Steps = description.Setup().Values, 1
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := (Model{}).Run(b.Context(), req); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
