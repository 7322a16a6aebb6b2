//go:build unix

package surrogate

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/brink/brink/internal/dense"
	"github.com/brink/brink/internal/peer"
)

func BenchmarkNetworksAgainstPyTorch(b *testing.B) {
	rng, e := rand.New(rand.NewPCG(1, 1)), estimator{}
	var rows [][]float64
	for i := range 100_000 {
		if i%dense.Height == 0 {
			e.pairs = append(e.pairs, &batch{n: dense.Height})
		}
		z, p, h := 2*rng.Float64()-1, 2*rng.Float64()-1, 0.05+0.1*rng.Float64()
		dz := h*(0.3*p+z-2*z*z*z) + math.Sqrt(h)*(0.1+0.05*z*z)*rng.NormFloat64()
		last, row := e.pairs[len(e.pairs)-1], i%dense.Height
		last.z[row], last.p[row], last.dz[row], last.h[row] = z, p, dz, h
		rows = append(rows, []float64{z, p, dz, h})
	}
	torch := peer.Python(b, "torch", "testdata/networks.py", rows, maxTrainingSteps)
	peer.Compare(b, torch, func() {
		if err := e.trainNetworks(b.Context(), rng); err != nil {
			b.Fatal(err)
		}
	})
	// PyTorch's loss leaves out the mean of ln(h/mean h), which no weight changes.
	loss := []float64{0}
	e.addLosses(loss, e.pairs)
	for _, row := range rows {
		loss[0] -= math.Log(row[3] / 0.1)
	}
	if mean := loss[0] / float64(len(rows)); mean > torch.Values[0]+0.003 {
		b.Errorf("the loss is %v, and PyTorch's %v", mean, torch.Values[0])
	}
}

func BenchmarkMonteCarlo(b *testing.B) {
	s, pass := polynomialSDE(0.1, 0, 0, 1), Passage{-0.05, -0.22, 0.8}
	mean, _ := s.Waiting(pass)
	for b.Loop() {
		if _, err := s.Simulate(b.Context(), pass, 5000, math.Inf(1), 1); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/(5000*mean/s.timeStep(pass.Parameter)), "ns/step")
}
