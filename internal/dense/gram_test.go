package dense

import (
	"math/rand/v2"
	"testing"
)

func TestGramIsThePlainLoop(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, shape := range [][2]int{{1, 1}, {7, 3}, {8, 16}, {21, 37}} {
		x := New[float64](shape[0], shape[1])
		for r := range x.Rows {
			for j := range x.Cols {
				x.Row(r)[j] = rng.NormFloat64()
			}
		}
		g := Gram(x)
		for i := range x.Cols {
			for j := i; j < x.Cols; j++ {
				want := 0.0
				for r := range x.Rows {
					want += float64(x.At(r, i) * x.At(r, j))
				}
				if g.At(i, j) != want {
					t.Fatalf("%v: element %d, %d is %v, want %v", shape, i, j, g.At(i, j), want)
				}
			}
		}
	}
}
