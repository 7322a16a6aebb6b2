package sobol

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestPrimitivePolynomialsAreTheKnownOnes(t *testing.T) {
	p := uint32(1)
	for _, want := range []uint32{3, 7, 11, 13, 19, 25, 37, 41, 47, 55, 59, 61, 67} {
		if p = nextPrimitive(p); p != want {
			t.Fatalf("got %d, want %d", p, want)
		}
	}
}

func TestEachCoordinateIsStratified(t *testing.T) {
	const n, dimensions = 256, 60
	s := New(dimensions, rand.New(rand.NewPCG(1, 2)))
	var cells [dimensions][n]int
	var square [16][16]int
	for range n {
		point := s.Next()
		square[int(16*point[0])][int(16*point[1])]++
		for j, u := range point {
			if cells[j][int(n*u)]++; cells[j][int(n*u)] > 1 || square[int(16*point[0])][int(16*point[1])] > 1 {
				t.Fatalf("dimension %d has two points in one cell", j)
			}
		}
	}
}

func TestIntegratesFarBetterThanRandomPoints(t *testing.T) {
	const n, dimensions, trials = 1024, 14, 10
	squares := 0.0
	for seed := range uint64(trials) {
		s, mean := New(dimensions, rand.New(rand.NewPCG(seed, 2))), 0.0
		for range n {
			sum := 0.0
			for _, u := range s.Next() {
				sum += u - 0.5
			}
			mean += sum * sum * 12 / dimensions / n
		}
		squares += (mean - 1) * (mean - 1) / trials
	}
	if random := math.Sqrt(2.0 / n); math.Sqrt(squares) > random/4 {
		t.Errorf("error %v, against %v for random points", math.Sqrt(squares), random)
	}
}
