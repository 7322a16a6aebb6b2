package dense

import (
	"math"
	"math/rand/v2"
	"testing"
)

func randomColumns(n int, size float64) []*Column {
	rng, columns := rand.New(rand.NewPCG(uint64(n), 1)), Columns(n)
	for _, c := range columns {
		for i := range c {
			c[i] = size * (2*rng.Float64() - 1)
		}
	}
	return columns
}

func TestColumnsAgreeWithPlainArithmetic(t *testing.T) {
	for _, size := range []float64{1, 299} {
		x, got := randomColumns(2, size), Columns(5)
		got[0].Mul(x[0], x[1])
		got[1].Mix([]float64{2, -4, 1}, x[0], x[1], Ones)
		got[2].Exp(x[0])
		*got[3] = *x[0]
		got[3].Tanh()
		got[4].Where(x[0], x[1])
		for i, a := range x[0] {
			b := x[1][i]
			for k, want := range []float64{a * b, 2*a - 4*b + 1, math.Exp(a), math.Tanh(a), a * max(0, math.Copysign(1, b))} {
				if !(math.Abs(got[k][i]-want) <= 1e-13*max(1, math.Abs(want))) {
					t.Fatalf("operation %d of %v and %v gives %v, want %v", k, a, b, got[k][i], want)
				}
			}
		}
	}
}

func TestAddDots(t *testing.T) {
	for n := 1; n < 14; n++ {
		x, g := randomColumns(n, 1), New[float64](n, n)
		AddDots(g, x, First(100))
		for i := range n {
			for j := range n {
				var want float64
				for row := 0; row < 100 && i <= j; row++ {
					want += x[i][row] * x[j][row]
				}
				if math.Abs(g.At(i, j)-want) > 1e-12 {
					t.Fatalf("of %d columns, (%d, %d) is %v, want %v", n, i, j, g.At(i, j), want)
				}
			}
		}
	}
}

func BenchmarkAddDots(b *testing.B) {
	const n = 15
	x, g := randomColumns(n, 1), New[float64](n, n)
	for b.Loop() {
		AddDots(g, x, Ones)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/Height, "ns/row")
}
