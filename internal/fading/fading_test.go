package fading

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestBestIsTheFirstOfTheHighest(t *testing.T) {
	rng, scores := rand.New(rand.NewPCG(1, 2)), make([]float64, 50)
	for i := range scores {
		scores[i] = float64(rng.IntN(20))
	}
	q := New(scores)
	for range 500 {
		best := q.Best(func(i int) float64 { return scores[i] })
		if want := floats.MaxIdx(scores); best != want || q.Top() != scores[want] {
			t.Fatalf("got %d with %v, want %d of %v", best, q.Top(), want, scores)
		}
		scores[best] -= float64(rng.IntN(3))
		scores[rng.IntN(len(scores))]--
	}
}
